"""Reading a payload from a flag, a file or stdin."""

import json
import os
import sys
from argparse import Namespace
from typing import Any, BinaryIO

from django_chronis.cli.output import Failure
from django_chronis.errors import shown
from django_chronis.storable import JSON_BYTES, JSON_DEPTH

_MOST_BYTES = 16 * JSON_BYTES  # The limit is on compact UTF-8. Indented or as UTF-16, the same data is larger.


def read_payload(options: Namespace) -> dict[str, Any] | None:
    if options.payload is not None:
        return _parsed(os.fsencode(options.payload), "--payload")
    if options.payload_stdin:
        return _parsed(standard_input().read(_MOST_BYTES + 1), "The payload on stdin")
    if options.payload_file is None:
        return None
    source = f"The payload file {options.payload_file!r}"
    try:
        with open(os.path.expanduser(options.payload_file), "rb") as file:
            return _parsed(file.read(_MOST_BYTES + 1), source)
    except OSError as error:
        raise Failure(f"{source} cannot be read: {error.strerror}.") from None


def standard_input() -> BinaryIO:
    if sys.stdin is None:
        raise Failure("Standard input is closed. Pipe the data in, or redirect a file with <.")
    return sys.stdin.buffer


def _parsed(data: bytes, source: str) -> dict[str, Any]:
    if len(data) > _MOST_BYTES:
        raise Failure(f"{source} is larger than 1 MiB as JSON. Store the data elsewhere and pass its id.")
    try:
        payload = json.loads(data)
    except UnicodeDecodeError as error:
        raise Failure(f"{source} is not UTF-8 or UTF-16 text (byte {error.start}). Save it as UTF-8.") from None
    except RecursionError:
        raise Failure(f"{source} is nested more than {JSON_DEPTH} deep. Flatten it.") from None
    except ValueError as error:
        cause = f"is not valid JSON: {error}" if data.strip() else "is empty"
        raise Failure(f'{source} {cause}. Give one object, as in {{"text": "Hello"}}.') from None
    if not isinstance(payload, dict):
        raise Failure(f'{source} is {shown(payload)}, not a JSON object. Wrap it, as in {{"value": ...}}.')
    return payload
