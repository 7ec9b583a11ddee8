"""What all the records of an export share: their format, and how they hold times and JSON."""

import json
import re
from collections.abc import Collection, Mapping
from datetime import datetime
from typing import Any

from django_chronis import values
from django_chronis.conf import suggestion
from django_chronis.errors import InvalidScheduleError, concerning, shown
from django_chronis.timing import parse_time, parse_zone

FORMAT = 3  # The one that is written. Every earlier one is still read.

_EXPORTED_TIME = re.compile(r"2\d{3}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{6})?(Z|\+00:00)", re.ASCII)


def plain(value: object) -> object:
    return value.isoformat().replace("+00:00", "Z") if isinstance(value, datetime) else value


def plain_json(text: str) -> Any:
    """Damaged text is passed on as it is, so that an import refuses it instead of storing nothing."""
    try:
        return json.loads(text)
    except ValueError:
        return text


def checked_record(record: object) -> Mapping[str, Any]:
    if not isinstance(record, dict) or "format" not in record:
        raise InvalidScheduleError(f"{shown(record)} is not an exported schedule. Give the output of export.")
    if (version := record["format"]) not in range(1, FORMAT + 1):
        if isinstance(version, int) and version > FORMAT:
            raise InvalidScheduleError(
                f"Its format, {shown(version)}, is a newer release's. Upgrade django-chronis.", field="format"
            )
        raise values.refused("format", version, f"a number from 1 to {FORMAT}")
    return record


def check_keys(record: Mapping[str, Any], known: Collection[str]) -> None:
    for name in record:
        if name not in known:
            raise InvalidScheduleError(f"Unknown key {shown(name)}. {suggestion(name, known)}")


def moment(name: str, value: object, zone: str = "UTC") -> datetime:
    if exported := exported_time(value):
        return exported
    if value is None:
        raise values.refused(name, value, "a time")
    with concerning(name):
        return parse_time(value, parse_zone(zone))


def exported_time(value: object) -> datetime | None:
    """Many times faster than `parse_time`, for the form that nearly every record has."""
    try:
        return datetime.fromisoformat(value) if isinstance(value, str) and _EXPORTED_TIME.fullmatch(value) else None
    except ValueError:
        return None
