"""Reading RFC 5545 text as calendar apps export it: a bare rule, its lines, or a whole event."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from textwrap import dedent
from typing import Any
from zoneinfo import ZoneInfo

from django_chronis.errors import InvalidScheduleError, shown
from django_chronis.timing.rrule.recurrence_syntax import YEARS, parse_parts, read_moment
from django_chronis.timing.zones import UTC_ZONE, parse_zone

LONGEST_TEXT = 50_000
MOST_RULES = 10
MOST_DATES = 1000

_NAMES = ("DTSTART", "RRULE", "EXDATE", "RDATE")
_CANCELLED = "CANCELLED"
_LINE_START = re.compile(rf"(?:\s|\\r|\\n)(?=(?:{'|'.join(_NAMES)})[:;])", re.IGNORECASE)
_ESCAPED_BREAK = re.compile(r"(?:\\r)?\\n(?=[ \t]|[\w-]+[:;=]|$)")
_BARE_RULE = re.compile(r"[\w-]+ ?=")
_IGNORED = ("DTEND", "DURATION", "DTSTAMP", "SUMMARY", "DESCRIPTION", "LOCATION", "UID")
_FORM = "Use a rule such as 'FREQ=WEEKLY;BYDAY=MO;BYHOUR=9', or lines with DTSTART, RRULE, EXDATE and RDATE."


@dataclass(frozen=True)
class RuleText:
    """A naive datetime here is wall time in the schedule's zone, and an aware one is in UTC."""

    rules: tuple[dict[str, Any], ...]
    start: datetime | None
    zone: ZoneInfo | None  # DTSTART's.
    unknown_zone: str | None  # A TZID that names none. Times in it are taken as wall time.
    added: tuple[date, ...]
    removed: tuple[date, ...]
    cancelled: bool


def parse_rule_text(text: object) -> RuleText:
    """Raises `InvalidScheduleError`."""
    if isinstance(text, list | tuple) and all(isinstance(line, str) for line in text):
        text = "\n".join(text)  # Google Calendar's API gives the lines as a list.
    if not isinstance(text, str):
        raise InvalidScheduleError(f"{shown(text)} is not a recurrence rule. {_FORM}")
    if len(text) > LONGEST_TEXT:
        raise InvalidScheduleError(f"The rule {shown(text)} is too long. Use at most {LONGEST_TEXT:,} characters.")
    lines: dict[str, list[tuple[str | None, str]]] = {name: [] for name in (*_NAMES, _CANCELLED)}
    for name, tzid, value in _lines(text):
        lines[name] += [(tzid, each) for each in ([value] if name == "RRULE" else value.rstrip(", ").split(","))]
    if not lines["RRULE"]:
        raise InvalidScheduleError(f"{shown(text)} has no RRULE. {_FORM} For a single time, use a one-shot.")
    if len(lines["DTSTART"]) > 1:
        raise InvalidScheduleError(f"{shown(text)} has more than one DTSTART. Give one event for each schedule.")
    if len(lines["RRULE"]) > MOST_RULES or len(lines["EXDATE"]) + len(lines["RDATE"]) > MOST_DATES:
        raise InvalidScheduleError(
            f"{shown(text)} holds too much. Use at most {MOST_RULES} rules and {MOST_DATES:,} dates."
        )
    rules = tuple(parse_parts(value) for _, value in lines["RRULE"])
    tzids = [tzid for name in ("DTSTART", "RDATE", "EXDATE") for tzid, _ in lines[name] if tzid]
    zones = {tzid: _zone(tzid) for tzid in dict.fromkeys(tzids)}
    start, zone = None, None
    for tzid, value in lines["DTSTART"]:
        moment = _moment("DTSTART", value)
        start = moment if isinstance(moment, datetime) else datetime.combine(moment, time())
        start, zone = start.replace(tzinfo=None), UTC_ZONE if start.tzinfo else zones.get(tzid or "")

    def moments(name: str) -> tuple[date, ...]:
        return tuple(_seen_from(zone, _moment(name, value), zones.get(tzid or "")) for tzid, value in lines[name])

    unknown = next((tzid for tzid, found in zones.items() if found is None), None)
    return RuleText(rules, start, zone, unknown, moments("RDATE"), moments("EXDATE"), bool(lines[_CANCELLED]))


def _lines(text: str) -> Iterator[tuple[str, str | None, str]]:
    """The name, TZID and value of each line that bears on the timing."""
    from icalendar.parser import Contentline  # Slow to import, and stored rules load without it.

    text = re.sub(r"\n[ \t]", "", dedent(re.sub(r"\r\n?", "\n", _with_line_breaks(text))))
    inside: list[str] = []
    for line in filter(None, (line.strip() for line in text.split("\n"))):
        name, _, rest = line.upper().partition(":")
        name = name.partition(";")[0].strip()
        if name == "BEGIN":
            inside.append(rest)
        elif name == "END":
            inside = inside[:-1]
        elif name in ("STATUS", "METHOD"):
            if rest.strip() in ("CANCELLED", "CANCEL"):
                yield _CANCELLED, None, ""
        elif inside and (inside[-1] not in ("VEVENT", "VTODO") or name not in (*_NAMES, "EXRULE")):
            continue  # A VTIMEZONE has a DTSTART and an RRULE of its own.
        elif name in _NAMES:
            try:
                _, parameters, value = Contentline(line).parts()  # type: ignore[no-untyped-call]
            except (ValueError, AssertionError):
                raise InvalidScheduleError(f"Cannot read the line {shown(line)}. {_FORM}") from None
            tzid = parameters.get("TZID")
            yield name, ",".join(tzid) if isinstance(tzid, list) else tzid, value
        elif _BARE_RULE.match(line):
            yield "RRULE", None, line
        elif name == "EXRULE":
            raise InvalidScheduleError(f"{shown(line)} is refused: RFC 5545 has no EXRULE. Use EXDATE, or exclude.")
        elif name not in _IGNORED and not name.startswith("X-"):
            raise InvalidScheduleError(f"Cannot read the line {shown(line)}. {_FORM}")


def _with_line_breaks(text: str) -> str:
    """Lines that were typed by hand may be indented, or parted by a space or by a backslash and an n."""
    text = text.lstrip("\ufeff")
    if "\n" not in text.strip():  # Beside real line breaks, it is RFC 5545's own escape within a value.
        text = _ESCAPED_BREAK.sub("\n", text)
    return text if "BEGIN:" in text.upper() else _LINE_START.sub("\n", text.replace("\\r", "")).removesuffix("\\n")


def _moment(name: str, value: str) -> date:
    try:
        return read_moment(value.partition("/")[0])  # A period is due when it starts.
    except ValueError:
        raise InvalidScheduleError(
            f"Cannot read {name} {shown(value)}. Use the form 20270308T081500, with Z for UTC, or 20270308, "
            f"in a year from {YEARS[0]} to {YEARS[-1]}."
        ) from None


def _seen_from(zone: ZoneInfo | None, moment: date, own_zone: ZoneInfo | None) -> date:
    if not isinstance(moment, datetime) or (moment.tzinfo is None and own_zone in (None, zone)):
        return moment
    return moment.replace(tzinfo=moment.tzinfo or own_zone).astimezone(UTC)


def _zone(tzid: str) -> ZoneInfo | None:
    from icalendar.timezone.windows_to_olson import WINDOWS_TO_OLSON

    windows = {name.lower(): olson for name, olson in WINDOWS_TO_OLSON.items() if name != "UTC"}
    names = [windows.get(tzid.strip().lower(), tzid)]
    if tzid.startswith("/"):  # As in /mozilla.org/20050126_1/Europe/Berlin.
        names = ["/".join(tzid.split("/")[-size:]) for size in (3, 2)]
    for name in names:
        with suppress(InvalidScheduleError):
            return parse_zone(name)
    return None
