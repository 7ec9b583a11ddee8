"""Reading one RRULE's parts, such as `FREQ=WEEKLY;BYDAY=MO,FR`."""

import re
from datetime import date, datetime, time
from difflib import get_close_matches
from typing import Any

from django_chronis.errors import InvalidScheduleError, shown
from django_chronis.timing.blocks import DAY
from django_chronis.timing.rrule.recurrence import CLOCK_FREQUENCIES, LONGEST_PERIOD_DAYS, DayFilter, Recurrence

MOST_COUNT = 100_000
YEARS = range(1900, 9001)  # A birthday's rule can start long ago.

_WEEKDAYS = ("MO", "TU", "WE", "TH", "FR", "SA", "SU")
_WEEKDAY = re.compile(rf"([+-]?[1-9]\d?)?({'|'.join(_WEEKDAYS)})", re.ASCII)
_FREQUENCIES = (*LONGEST_PERIOD_DAYS, *CLOCK_FREQUENCIES)
_LISTS = {
    "BYMONTH": (1, 12),
    "BYWEEKNO": (-53, 53),
    "BYYEARDAY": (-366, 366),
    "BYMONTHDAY": (-31, 31),
    "BYHOUR": (0, 23),
    "BYMINUTE": (0, 59),
    "BYSECOND": (0, 59),
    "BYSETPOS": (-366, 366),
}
_SINGLES = ("FREQ", "INTERVAL", "COUNT", "UNTIL", "WKST")
_PARTS = (*_SINGLES, "BYDAY", *_LISTS)
_EXAMPLE = "as in 'FREQ=WEEKLY;BYDAY=MO,FR;BYHOUR=9'"


def parse_parts(text: str) -> dict[str, Any]:
    """The parts as canonical JSON, for `make_recurrence` to check. Raises `InvalidScheduleError`."""
    from icalendar import vRecur  # Slow to import, and stored rules load without it.

    parts: dict[str, Any] = {}
    # Part by part, since icalendar passes over one that it cannot read, and keeps only the last of two.
    for part in filter(None, "".join(text.upper().split()).split(";")):
        name, _, value = part.partition("=")
        if name.startswith("X-") or part in ("RSCALE=GREGORIAN", "SKIP=OMIT"):
            continue
        if name not in _PARTS:
            close = get_close_matches(name, _PARTS, n=1)
            advice = f"Did you mean {close[0]}?" if close else f"Use the parts of RFC 5545, {_EXAMPLE}."
            raise _refused(text, f"{shown(name)} is not a part of a rule. {advice}")
        if name in parts:
            raise _refused(text, f"it has {name} twice. Give it once.")
        try:
            values = vRecur.from_ical(f"{name}={_compact(value) if name == 'UNTIL' else value}")[name]
            if name in _SINGLES:
                [parts[name]] = [_plain(name, each) for each in values]
            else:
                parts[name] = sorted({_plain(name, each) for each in values})
        except (ValueError, TypeError, KeyError):
            raise _refused(text, f"cannot read {shown(part)}. {_advice(name)}") from None
    return {name: parts[name] for name in _PARTS if name in parts and (name, parts[name]) != ("INTERVAL", 1)}


def make_recurrence(parts: dict[str, Any], start: datetime) -> Recurrence:
    """From parts that were parsed or stored. Raises `InvalidScheduleError`."""
    _check(parts)
    frequency = parts["FREQ"]
    months, weeks, year_days, month_days, hours, minutes, seconds, positions = (
        tuple(parts.get(name, ())) for name in _LISTS
    )
    weekdays = tuple(_weekday(parts, text) for text in parts.get("BYDAY", ()))
    if not (year_days or month_days or weekdays):
        if weeks or frequency == "WEEKLY":
            weekdays = ((start.weekday(), 0),)
        elif frequency in ("MONTHLY", "YEARLY"):
            month_days = (start.day,)
            months = months or ((start.month,) if frequency == "YEARLY" else ())
    if frequency not in CLOCK_FREQUENCIES:
        hours = hours or (start.hour,)
    if frequency not in ("MINUTELY", "SECONDLY"):
        minutes = minutes or (start.minute,)
    if frequency != "SECONDLY":
        seconds = seconds or (start.second,)
    days = DayFilter(months, weeks, year_days, month_days, weekdays, _WEEKDAYS.index(parts.get("WKST", "MO")))
    return Recurrence(frequency, parts.get("INTERVAL", 1), start, days, hours, minutes, seconds, positions)


def parts_text(parts: dict[str, Any]) -> str:
    """The rule as an error quotes it."""
    values = {name: value if isinstance(value, list) else [value] for name, value in parts.items()}
    return ";".join(f"{name}={','.join(map(str, each))}" for name, each in values.items())


def read_moment(text: str) -> date:
    """A date, or a datetime that is aware if the text ends in Z. Raises ValueError."""
    from icalendar import vDDDTypes

    return _checked_moment(vDDDTypes.from_ical(_compact(text.strip().upper())))  # type: ignore[no-untyped-call]


def _compact(text: str) -> str:
    return text.replace("-", "").replace(":", "")


def _checked_moment(value: object) -> date:
    if not isinstance(value, date) or value.year not in YEARS:
        raise ValueError(value)
    return value


def _plain(name: str, value: Any) -> Any:
    if name == "UNTIL":
        until = _checked_moment(value)
        return (until if isinstance(until, datetime) else datetime.combine(until, time(23, 59, 59))).isoformat()
    return str(value).removeprefix("+") if name in ("FREQ", "WKST", "BYDAY") else int(str(value))


def _check(parts: dict[str, Any]) -> None:
    frequency, interval, count = parts.get("FREQ"), parts.get("INTERVAL", 1), parts.get("COUNT", 1)
    if frequency not in _FREQUENCIES:
        raise _refused(parts, f"it has no FREQ. {_advice('FREQ')}")
    period = CLOCK_FREQUENCIES.get(frequency) or LONGEST_PERIOD_DAYS[frequency] * DAY
    if type(interval) is not int or not 1 <= interval <= 37_200 * DAY // period:
        raise _refused(parts, f"INTERVAL={shown(interval)} is out of range. Use 1 or more, up to 100 years in all.")
    if type(count) is not int or not 1 <= count <= MOST_COUNT:
        raise _refused(parts, f"COUNT={shown(count)} is out of range. {_advice('COUNT')}")
    if "COUNT" in parts and "UNTIL" in parts:
        raise _refused(parts, "it has both COUNT and UNTIL. Keep one of them.")
    if parts.get("WKST", "MO") not in _WEEKDAYS:
        raise _refused(parts, f"WKST is not a weekday. {_advice('WKST')}")
    if "BYWEEKNO" in parts and frequency != "YEARLY":
        raise _refused(parts, "BYWEEKNO counts the weeks of a year. Use it with FREQ=YEARLY.")
    for name, (low, high) in _LISTS.items():
        values = parts.get(name, [])
        in_range = all(type(value) is int and low <= value <= high and (value or not low) for value in values)
        if not in_range or values != sorted(set(values)):
            raise _refused(parts, f"{name} is out of range. {_advice(name)}")


def _weekday(parts: dict[str, Any], text: str) -> tuple[int, int]:
    match = _WEEKDAY.fullmatch(text)
    if match is None:
        raise _refused(parts, f"{shown(text)} is not a weekday. {_advice('BYDAY')}")
    nth = int(match[1] or 0)
    if nth and parts["FREQ"] not in ("MONTHLY", "YEARLY"):
        raise _refused(parts, f"{text} counts within a month or a year. Use FREQ=MONTHLY, or plain {match[2]}.")
    most = 5 if parts["FREQ"] == "MONTHLY" or "BYMONTH" in parts else 53
    if abs(nth) > most:
        raise _refused(parts, f"{text} never comes. Count from 1 to {most}, or back from -1.")
    return _WEEKDAYS.index(match[2]), nth


def _advice(name: str) -> str:
    if name in _LISTS:
        low, high = _LISTS[name]
        return f"Use 1 to {high}, or -1 to {low} from the end." if low < 0 else f"Use {low} to {high}."
    return {
        "FREQ": f"Use one of {', '.join(_FREQUENCIES)}, {_EXAMPLE}.",
        "INTERVAL": "Use a whole number from 1.",
        "COUNT": f"Use 1 to {MOST_COUNT:,}, or UNTIL.",
        "UNTIL": "Use the form 20270601 or 20270601T090000Z.",
        "WKST": f"Use one of {', '.join(_WEEKDAYS)}.",
        "BYDAY": f"Use {', '.join(_WEEKDAYS)}, or a form such as 2WE or -1FR.",
    }[name]


def _refused(rule: str | dict[str, Any], problem: str) -> InvalidScheduleError:
    text = rule if isinstance(rule, str) else parts_text(rule)
    return InvalidScheduleError(f"The rule {shown(text)} is refused: {problem}")
