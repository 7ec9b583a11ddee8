"""Reading and writing a point in time."""

import re
from datetime import UTC, date, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

from django_chronis.errors import InvalidScheduleError, shown
from django_chronis.timing.wall_slots import resolve
from django_chronis.timing.zones import parse_zone

# The upper limit leaves room to add the longest duration without passing `datetime.max`.
YEARS = range(1970, 9001)

_TIME = re.compile(
    r"""
    (?P<year>\d{4}) [-/] (?P<month>\d\d?) [-/] (?P<day>\d\d?)
    (?:
        (?:t|,?\ (?:at\ )?) (?P<hour>\d\d?)
        (?: :(?P<minute>\d\d) (?: :(?P<second>\d\d) (?:[.,](?P<fraction>\d+))? )? )?
        (?: \ ?(?P<half>[ap])\.?m\.? )?
        (?:
            \ ?(?P<utc>z|utc|gmt)?
            (?: (?P<sign>[+-]) (?P<offset_hours>\d\d?) (?::?(?P<offset_minutes>[0-5]\d))? )?
            | \ (?P<zone>[a-z]+/[\w/+-]+)
        )
    )?
    """,
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_COMPACT = re.compile(r"^(\d{4})(\d\d)(\d\d)t(\d\d)(\d\d)(\d\d)?", re.IGNORECASE | re.ASCII)
_YEAR_LAST = re.compile(r"\d\d?[-/.]\d\d?[-/.]\d{2,4}\b")
_NUMBER = re.compile(r"[+-]?\d+(\.\d*)?")
_FORM = "Use the form 2027-03-04T09:00 (year-month-day), with Z or an offset such as +02:00 if you like."


def parse_time(value: object, zone: ZoneInfo, *, zone_given: bool = False) -> datetime:
    """The instant that a string or datetime stands for, in UTC.

    A string with no offset is wall time in `zone`. A naive datetime is the process's local time, and
    is refused if the caller chose `zone` (`zone_given`) and there it would be another instant.
    Raises `InvalidScheduleError`.
    """
    if isinstance(value, datetime):
        _check_year(value.year, value)
        moment = _from_datetime(value, zone, zone_given)
    elif isinstance(value, str) and len(value) <= 200:
        moment = _from_text(value, zone)
    elif isinstance(value, int | float) and not isinstance(value, bool):
        raise _bare_number(value)
    else:
        raise InvalidScheduleError(f"{shown(value)} is not a time. {_FORM}")
    _check_year(moment.year, value)
    return moment


def parse_day(value: object) -> date | None:
    """The day, if the value is a date with no time of day. Raises `InvalidScheduleError` if it does not exist."""
    if isinstance(value, date) and not isinstance(value, datetime):
        value = value.isoformat()
    match = _match(value) if isinstance(value, str) and len(value) <= 200 else None
    return parse_time(value, parse_zone("UTC")).date() if match and match["hour"] is None else None


def given_wall_time(value: object) -> datetime | None:
    """For a value that `parse_time` took: the wall time that it names, or None if it names an instant."""
    match = _match(value) if isinstance(value, str) else None
    return None if match is None or match["utc"] or match["sign"] or match["zone"] else _wall(match)


def format_utc(moment: datetime) -> str:
    """`2027-05-29T20:42:00Z`. Fractions of a second are dropped."""
    return moment.astimezone(UTC).isoformat()[:19] + "Z"


def _from_datetime(value: datetime, zone: ZoneInfo, zone_given: bool) -> datetime:
    try:
        moment = value.astimezone(UTC)
        naive = value.utcoffset() is None
    except (ValueError, TypeError, OverflowError, OSError, NotImplementedError) as error:
        raise InvalidScheduleError(f"{shown(value)} has no usable offset from UTC. {_FORM}") from error
    if naive and zone_given and value.replace(tzinfo=zone).astimezone(UTC) != moment:
        raise InvalidScheduleError(
            f"The naive datetime {value} is ambiguous: this process's local time is not {zone.key}'s. "
            f"For that wall time in {zone.key}, pass the string {value.isoformat()!r}. For this process's "
            "local time, as from datetime.now(), pass an aware datetime: call .astimezone() on it."
        )
    return moment


def _match(value: str) -> re.Match[str] | None:
    text = " ".join(value.split())
    return _TIME.fullmatch(_COMPACT.sub(lambda match: "{}-{}-{}T{}:{}:{}".format(*match.groups("00")), text))


def _from_text(value: str, zone: ZoneInfo) -> datetime:
    match, text = _match(value), value.strip()
    if match is None:
        if _NUMBER.fullmatch(text):
            raise _bare_number(value)
        if _YEAR_LAST.match(text):
            raise InvalidScheduleError(
                f"Time {shown(value)} is ambiguous: the day or the month could come first. {_FORM}"
            )
        raise InvalidScheduleError(f"Cannot read {shown(value)} as a time. {_FORM}")
    _check_year(int(match["year"]), value)
    if match["zone"]:
        zone = parse_zone(match["zone"])
    try:
        wall, offset = _wall(match), _offset(match)
    except ValueError as error:
        raise InvalidScheduleError(f"Time {shown(value)} does not exist: {error}. {_FORM}") from None
    return resolve(wall, zone) if offset is None else wall.replace(tzinfo=offset).astimezone(UTC)


def _wall(match: re.Match[str]) -> datetime:
    year, month, day, hour, minute, second = (
        int(match[part] or 0) for part in ("year", "month", "day", "hour", "minute", "second")
    )
    if match["half"]:
        if not 1 <= hour <= 12:
            raise ValueError("with am or pm, the hour must be in 1..12")
        hour = hour % 12 + (12 if match["half"] in "pP" else 0)
    microsecond = int((match["fraction"] or "")[:6].ljust(6, "0"))
    return datetime(year, month, day, hour, minute, second, microsecond)  # noqa: DTZ001


def _offset(match: re.Match[str]) -> timezone | None:
    if not match["sign"]:
        return UTC if match["utc"] else None
    hours, minutes = int(match["offset_hours"]), int(match["offset_minutes"] or 0)
    if hours > 23:
        raise ValueError("an offset must be under 24 hours")
    size = timedelta(hours=hours, minutes=minutes)
    return timezone(size if match["sign"] == "+" else -size)


def _check_year(year: int, value: object) -> None:
    if year not in YEARS:
        raise InvalidScheduleError(f"Time {shown(value)} is out of range. Use a year from {YEARS[0]} to {YEARS[-1]}.")


def _bare_number(value: object) -> InvalidScheduleError:
    return InvalidScheduleError(
        f"Time {shown(value)} is ambiguous: a bare number could be seconds, milliseconds or a date. {_FORM}"
    )
