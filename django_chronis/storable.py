"""What may be stored: the sizes, the check on JSON that comes in, and the cleaning of text that goes out."""

import json
import math
import re
from typing import Any

from django_chronis.errors import InvalidScheduleError, shown

LABEL_LENGTH = 190
TITLE_LENGTH = 500
OWNER_BYTES = 64 * 1024  # What an owner may store in one schedule, unless a quota says otherwise.
JSON_BYTES = 1024 * 1024
JSON_DEPTH = 30
OUTPUT_BYTES = 64 * 1024

UNSTORABLE = re.compile("[\x00\ud800-\udfff]")

_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def json_text(value: object, name: str) -> str:
    """`value` as JSON, or an InvalidScheduleError that names the part of it that cannot be stored."""
    if _weigh(value, name, 1, JSON_BYTES) >= 0:
        text = _encode(value)
        if len(text.encode()) <= JSON_BYTES:
            return text
    raise _too_large(name)


def check_json(value: object, name: str, also: tuple[type, ...]) -> None:
    """Raises as `json_text` does, except that values of the types in `also` pass, and count as their text."""
    if _weigh(value, name, 1, JSON_BYTES, also) < 0:
        raise _too_large(name)


def _too_large(name: str) -> InvalidScheduleError:
    return InvalidScheduleError(f"{name} is larger than 1 MiB as JSON. Store the data elsewhere and pass its id.")


def _weigh(value: object, path: str, depth: int, room: int, also: tuple[type, ...] = ()) -> int:
    """Check one value and return the room left, at least. Stops early once there is none."""
    if isinstance(value, str):
        if len(value) <= room and UNSTORABLE.search(value):
            raise InvalidScheduleError(
                f"{path} holds a NUL or a lone surrogate, which databases cannot store: {shown(value)}. Remove it."
            )
        return room - len(value) - 2
    if isinstance(value, float) and not math.isfinite(value):
        raise InvalidScheduleError(f"{path} is {value}, which JSON cannot hold. Use None or a string.")
    if isinstance(value, int) and value.bit_length() > 4096:
        raise InvalidScheduleError(f"{path} is an integer too long for JSON readers. Pass it as a string.")
    if value is None or isinstance(value, int | float):
        return room - 1
    if not isinstance(value, dict | list | tuple):
        if isinstance(value, also):
            return room - len(str(value))
        if hasattr(value, "_meta") and hasattr(value, "pk") and not isinstance(value, type):
            raise InvalidScheduleError(
                f"{path} is a model instance ({value.__class__.__name__}), which would be out of date by the time "
                "it is used. Instead, pass its pk, and read the row then."
            )
        others = "".join(f"{each.__name__}, " for each in also)
        raise InvalidScheduleError(
            f"{path} is a {type(value).__name__} ({shown(value)}), which is not JSON. "
            f"Pass a string, number, boolean, None, {others}list or dict: an id rather than an object."
        )
    if depth > JSON_DEPTH:
        raise InvalidScheduleError(f"{path[:80]} is nested more than {JSON_DEPTH} deep. Flatten it.")
    room -= 1
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        if isinstance(value, dict):
            if not isinstance(key, str):
                raise InvalidScheduleError(f"{path} has the key {shown(key)}. JSON keys are strings: use str().")
            room = _weigh(key, f"A key of {path}", depth, room)
        room = _weigh(item, f"{path}[{key!r:.40}]", depth + 1, room, also) - 1
        if room < 0:
            break
    return room


def storable(text: str) -> str:
    """A job's output, cleaned and cut so that any database takes it. Keeps both ends of a long text."""
    data = UNSTORABLE.sub("\ufffd", text).encode()
    if len(data) > OUTPUT_BYTES:
        half = OUTPUT_BYTES // 2 - 16
        data = data[:half] + b"\n[... cut ...]\n" + data[-half:]
    return data.decode(errors="ignore")


def result_text(value: Any) -> str | None:
    """A job's return value as JSON. What is not JSON is kept as its repr."""
    if value is None:
        return None
    try:
        text = json.dumps(value, ensure_ascii=False, allow_nan=False, default=repr)
    except Exception:
        text = _encode(shown(value))
    text = UNSTORABLE.sub("\ufffd", text).replace("\\\\", "\0").replace("\\u0000", "\ufffd").replace("\0", "\\\\")
    if len(text.encode()) <= OUTPUT_BYTES:
        return text
    # Quoting the cut text again can double it.
    start = text.encode()[: OUTPUT_BYTES // 2 - 16].decode(errors="ignore")
    return _encode(start + " [... cut]")


def decoded(text: str | None, otherwise: Any) -> Any:
    """Stored JSON, or `otherwise` if it is missing, damaged or of another type."""
    if text == "{}" and otherwise == {}:
        return otherwise
    try:
        value = otherwise if text is None else json.loads(text)
    except ValueError:
        return otherwise
    return value if otherwise is None or type(value) is type(otherwise) else otherwise


def with_text_keys(value: Any, name: str) -> Any:
    """A copy in which each key that is a number, a flag or None is text, as JSON would have it."""
    if isinstance(value, list | tuple):
        return [with_text_keys(each, name) for each in value]
    if not isinstance(value, dict):
        return value
    keys = [json.dumps(key) if key is None or isinstance(key, int | float) else key for key in value]
    if len(set(map(repr, keys))) < len(keys):
        raise InvalidScheduleError(f"{name} has two keys that are the same as text, such as 7 and '7'. Keep one.")
    return {key: with_text_keys(each, name) for key, each in zip(keys, value.values(), strict=True)}
