"""Cron lines as they are pasted from elsewhere. A zone is accepted; the rest is refused with what to write instead."""

import re
from contextlib import suppress
from zoneinfo import ZoneInfo

from django_chronis.errors import InvalidScheduleError, shown

from .cron_equivalents import EVENTBRIDGE, QUARTZ, SPRING, Dialect, equivalent, named_weekdays
from .cron_pattern import CronPattern
from .cron_syntax import LONGEST, parse_crontab
from .zones import parse_zone

_ZONE = re.compile(r"\s*(?:CRON_)?TZ\s*=\s*(\S+)\s*(.*)", re.IGNORECASE | re.DOTALL)
_CALL = re.compile(r"(cron|rate|at) ?\( ?(.*?) ?\)")
_RATE = re.compile(r"([1-9]\d{0,8}) (minute|hour|day)s?", re.ASCII)
_MOMENT = re.compile(r"\d{4}-\d\d-\d\dt\d\d:\d\d:\d\d", re.ASCII)
_HASHED = re.compile(r"(?:^|,)h(?:$|[(/,])")
_CRON_FIELD = re.compile(r"(?:[\d*?,/#l-]|sun|mon|tue|wed|thu|fri|sat)+", re.ASCII)


def parse_line(line: object) -> tuple[CronPattern, ZoneInfo | None]:
    """A Unix expression, and the zone of a `CRON_TZ=` before it. Raises InvalidScheduleError."""
    if not isinstance(line, str) or len(line) > LONGEST:
        return parse_crontab(line), None
    zone, expression = None, line
    if match := _ZONE.fullmatch(line):
        zone, expression = parse_zone(match[1].strip("\"'")), match[2]
    try:
        return parse_crontab(expression), zone
    except InvalidScheduleError:
        if advice := _advice(expression.lower().split(), zone.key if zone else None):
            raise InvalidScheduleError(f"Cron expression {shown(line)} is refused: {advice}") from None
        raise


def miscounted_weekdays(line: str) -> str | None:
    """A warning for an accepted line that looks like one of Quartz's or EventBridge's, cut down to five fields."""
    fields = line.lower().split()[-5:]
    if len(fields) < 5 or fields[2] != "?" or "0" in fields[4] or not re.search(r"(?<![#/])\d", fields[4]):
        return None
    return (
        f"The weekday {fields[4]!r} is read as in Unix, where Monday is 1. If the line comes from Quartz or "
        f"EventBridge, where Sunday is 1, write {named_weekdays(fields[4])!r}. If not, write * for the ?."
    )


def _advice(fields: list[str], zone: str | None) -> str | None:
    if call := _CALL.fullmatch(" ".join(fields)):
        return _eventbridge_advice(call[1], call[2], zone)
    if any(_HASHED.search(field) for field in fields[:5]):
        return (
            "H is Jenkins' way to spread jobs out. Use a fixed value and jitter: for 'H * * * *', write "
            "cron('0 * * * *').config(jitter='59m'), and for 'H/15 * * * *', cron('*/15 * * * *').config(jitter='14m')."
        )
    size = 1 if fields and fields[0].startswith("@") else 5
    if len(fields) > size and not _CRON_FIELD.fullmatch(fields[size]):
        timing = " ".join(fields[:size])
        with suppress(InvalidScheduleError):
            parse_crontab(timing)
            return f"it goes on after its timing, as a crontab's line does. Drop the command, and use {timing!r}."
    if len(fields) not in (6, 7):
        return None
    if "?" in fields[2:5:2]:
        dialects = [EVENTBRIDGE]
    elif len(fields) == 7:
        dialects = [QUARTZ]
    else:  # Quartz wants a ? as one of the days, and Spring allows it.
        dialects = [SPRING, QUARTZ] if "?" in fields[3::2] else [SPRING]
    return f"it has {len(fields)} fields, and Unix cron has five. {_equivalents(fields, dialects, zone)}"


def _eventbridge_advice(kind: str, inside: str, zone: str | None) -> str:
    if kind == "cron":
        advice = _equivalents(inside.split(), [EVENTBRIDGE], zone)
    elif kind == "rate" and (rate := _RATE.fullmatch(inside)):
        advice = f"Use every({rate[2]}s={rate[1]})."
    elif kind == "at" and _MOMENT.fullmatch(inside):
        advice = f"Use once({inside.upper()!r}).config(timezone={zone or EVENTBRIDGE.zone!r})."
    else:
        advice = "Use every(...) in place of a rate, and once(...) in place of a time."
    return f"it is EventBridge's, and not Unix cron. {advice}"


def _equivalents(fields: list[str], dialects: list[Dialect], zone: str | None) -> str:
    names_by_call: dict[str, list[str]] = {}
    for dialect in dialects:
        if call := equivalent(fields, dialect, zone):
            names_by_call.setdefault(call, []).append(dialect.name)
    if names_by_call:
        advice = [f"If it is {' or '.join(names)}, use {call}." for call, names in names_by_call.items()]
        return " ".join([*advice, "They number the weekdays differently."] if advice[1:] else advice)
    return (
        "No exact equivalent was found. Write minute, hour, day, month and weekday, as in '30 8 * * mon-fri', or use "
        "an interval or an rrule. Give weekdays by name: 1 is Monday here, but Sunday in Quartz and EventBridge."
    )
