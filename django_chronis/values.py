"""Checks on single values that callers give. Each returns the value to store, or raises InvalidScheduleError."""

import re
from collections.abc import Collection
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

from django_chronis import values
from django_chronis.errors import InvalidScheduleError, concerning, shown
from django_chronis.storable import LABEL_LENGTH, TITLE_LENGTH, UNSTORABLE, json_text
from django_chronis.timing import format_utc, parse_duration, parse_time

_CONTROL = re.compile("[\x00-\x1f\x7f]")
_MOST_SECONDS = 100 * 365 * 86400


def refused(name: str, value: object, wanted: str) -> InvalidScheduleError:
    return InvalidScheduleError(f"{name} is {shown(value)}. Make it {wanted}.", field=_field(name))


def _field(name: str) -> str | None:
    """A name may be a phrase, such as "The body", which is no field."""
    return ("name" if name == "title" else name) if name.isidentifier() else None


def text(name: str, value: object, most: int = TITLE_LENGTH) -> str:
    if not isinstance(value, str) or not value[:most].strip():
        raise refused(name, value, "a string that is not blank")
    if len(value) > most:
        raise InvalidScheduleError(
            f"{name} has {len(value)} characters: {shown(value)}. Use at most {most}.", field=_field(name)
        )
    if UNSTORABLE.search(value):
        raise refused(name, value, "text with no NUL or lone surrogate")
    return str.__str__(value)  # A plain string, even from an enum.


def label(name: str, value: object) -> str:
    """An owner, key or routing label."""
    checked = text(name, value, LABEL_LENGTH)
    if _CONTROL.search(checked):
        raise refused(name, value, "one line, with no control characters")
    return checked


def identifier(name: str, value: object) -> str:
    checked = label(name, value)
    if "/" in checked or checked != checked.strip() or checked in (".", ".."):
        raise refused(name, value, "a name with no slash and no space around it")
    return checked


def could_be_stored(value: object) -> bool:
    """Whether looking a label up can find anything. PostgreSQL raises at a NUL even in a query."""
    return isinstance(value, str) and len(value) <= LABEL_LENGTH and not UNSTORABLE.search(value)


def whole(name: str, value: object, least: int, most: int = 2**31 - 1) -> int:
    if isinstance(value, bool) or not isinstance(value, int) or not least <= value <= most:
        raise refused(name, value, f"a whole number from {least} to {most}")
    return int(value)


def seconds(name: str, value: object, *, positive: bool = False) -> float:
    """A number of seconds, a timedelta, or a duration such as "10m"."""
    try:
        number = parse_duration(value).total_seconds() if isinstance(value, str | timedelta) else value
    except InvalidScheduleError as error:
        error.field = _field(name)
        raise
    if isinstance(number, bool) or not isinstance(number, int | float) or not 0 <= number <= _MOST_SECONDS:
        raise refused(name, value, "a number of seconds, 0 or more and under a century")
    if positive and not number:
        raise refused(name, value, "a number of seconds above 0")
    return float(number)


def choice(name: str, value: object, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise refused(name, value, f"one of {', '.join(map(repr, map(str, choices)))}")
    return str(value)


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise refused(name, value, "True or False")
    return value


def json_object(name: str, value: object) -> str:
    if not isinstance(value, dict):
        raise refused(name, value, "a JSON object (a dict)")
    try:
        return json_text(value, name)
    except InvalidScheduleError as error:
        error.field = _field(name)
        raise


def json_list(name: str, value: object) -> str:
    if not isinstance(value, list | tuple):
        raise refused(name, value, "a list")
    return json_text(value, name)


def id_text(value: Any) -> Any:
    """A row's key, given as a job's id or an owner, stands for its text. Anything else is left for the checks."""
    if isinstance(value, int) and not isinstance(value, bool) and value.bit_length() <= 4096:
        return str(int(value))
    return str(value) if isinstance(value, UUID) else value


def wait_until(now: datetime, zone: ZoneInfo, until: object, duration: object) -> datetime:
    if (until is None) == (duration is None):
        raise InvalidScheduleError("Give either a time to wait until or a duration, and not both.")
    if until is None:
        with concerning("duration"):
            return now + timedelta(seconds=values.seconds("The duration", duration, positive=True))
    with concerning("until"):
        moment = parse_time(until, zone)
    if moment <= now:
        raise InvalidScheduleError(
            f"{format_utc(moment)} is in the past: it is now {format_utc(now)}. Choose a later time.", field="until"
        )
    return moment
