"""Reading `exclude`."""

import re
from collections.abc import Iterable, Iterator
from datetime import date, datetime
from difflib import get_close_matches

from django_chronis.errors import InvalidScheduleError, shown
from django_chronis.timing.blocks import DAY
from django_chronis.timing.day_syntax import RANGE_MARK, read_time_of_day, read_weekdays
from django_chronis.timing.exclusions.excluded_times import NO_EXCLUSIONS, Exclusions
from django_chronis.timing.exclusions.holiday_calendars import parse_calendar
from django_chronis.timing.instants import YEARS
from django_chronis.timing.wording import WEEKDAYS_FROM_MONDAY

MOST_ENTRIES = 1000
MOST_HOUR_SPANS = 24
MOST_CALENDARS = 10

_DATE = r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)"
_DAYS = re.compile(rf"{_DATE}(?:(?:{RANGE_MARK}| ?/ ?){_DATE})?", re.ASCII)
_HOLIDAYS = re.compile(r"holidays?(?: ?[:=] ?| |$)(.*)")
_WORDS = ("weekends", "weekdays", *(name.lower() for name in WEEKDAYS_FROM_MONDAY))
_FORM = (
    "Use a day ('2027-03-24'), a span of days ('2027-08-02..2027-08-13'), a weekday ('sat'), 'weekends', "
    "hours ('22:00-07:00') or holidays ('holidays:US')."
)


def parse_exclusions(value: object) -> Exclusions:
    """From one entry or a list, in which a string may hold several between commas. Raises `InvalidScheduleError`."""
    if value is None:
        return NO_EXCLUSIONS
    spans, hours = [], []
    weekdays: set[int] = set()
    holidays: set[str] = set()
    for entry in _entries(value):
        if days := _DAYS.fullmatch(entry):
            spans.append(_span(days))
        elif named := read_weekdays(entry):
            weekdays |= named
        elif calendar := _HOLIDAYS.fullmatch(entry):
            holidays.add(parse_calendar(calendar[1]))
        else:
            hours += _hours(entry)
    hours = _joined(hours, 0)
    if len(weekdays) == 7 or hours == [(0, DAY)]:
        what = "day of the week" if len(weekdays) == 7 else "hour of the day"
        raise InvalidScheduleError(f"exclude={shown(value)} leaves nothing: it covers every {what}. Exclude less.")
    if hours and hours[0][0] == 0 and hours[-1][1] == DAY:
        hours = [*hours[1:-1], (hours[-1][0], DAY + hours[0][1])]
    if len(hours) > MOST_HOUR_SPANS or len(holidays) > MOST_CALENDARS:
        raise InvalidScheduleError(
            f"exclude={shown(value)} is too long. "
            f"Use at most {MOST_HOUR_SPANS} spans of hours and {MOST_CALENDARS} holiday calendars."
        )
    return Exclusions(tuple(_joined(spans, 1)), tuple(sorted(weekdays)), tuple(sorted(holidays)), tuple(hours))


def _entries(value: object) -> Iterator[str]:
    count = 0
    for item in value if isinstance(value, list | tuple | set | frozenset) else [value]:
        text = item.isoformat() if isinstance(item, date) and not isinstance(item, datetime) else item
        if not isinstance(text, str):
            raise InvalidScheduleError(f"{shown(item)} cannot be excluded. {_FORM}")
        for part in re.split(r"[,;\n]", text):
            if len(part) > 200:
                raise InvalidScheduleError(f"Cannot read {shown(part)} as something to exclude. {_FORM}")
            if entry := " ".join(part.lower().split()):
                count += 1
                if count > MOST_ENTRIES:
                    raise InvalidScheduleError(
                        f"exclude={shown(value)} has over {MOST_ENTRIES:,} entries. Join days into spans."
                    )
                yield entry


def _span(match: re.Match[str]) -> tuple[int, int]:
    numbers = [int(part) for part in match.groups() if part]
    try:
        first, last = date(*numbers[:3]), date(*numbers[-3:])
    except ValueError as error:
        raise InvalidScheduleError(f"The excluded day {shown(match[0])} does not exist: {error}. Mend it.") from None
    if first.year not in YEARS or last.year not in YEARS:
        raise InvalidScheduleError(
            f"The excluded day {shown(match[0])} is out of range. Use a year from {YEARS[0]} to {YEARS[-1]}."
        )
    if first > last:
        raise InvalidScheduleError(f"The excluded span {shown(match[0])} runs backwards. Use '{last}..{first}'.")
    return first.toordinal(), last.toordinal()


def _hours(entry: str) -> list[tuple[int, int]]:
    """One span, or two if it crosses midnight."""
    ends = re.split(RANGE_MARK, entry, maxsplit=1)
    start, end = read_time_of_day(ends[0]), read_time_of_day(ends[-1])
    if len(ends) != 2 or start is None or end is None:
        close = get_close_matches(entry, _WORDS, n=1, cutoff=0.75)
        advice = f"Did you mean {close[0]!r}?" if close else _FORM
        raise InvalidScheduleError(f"Cannot read {shown(entry)} as something to exclude. {advice}")
    if any(text.isdigit() for text in ends):
        raise InvalidScheduleError(f"The exclusion {shown(entry)} is ambiguous: it could be hours or days. {_FORM}")
    start, end = start % DAY, end or DAY
    if start == end or ends[0] == ends[1]:
        raise InvalidScheduleError(f"The excluded hours {shown(entry)} end when they start. Give two different times.")
    return [(start, end)] if start < end else [(start, DAY), (0, end)]


def _joined(spans: Iterable[tuple[int, int]], reach: int) -> list[tuple[int, int]]:
    joined: list[tuple[int, int]] = []
    for start, end in sorted(spans):
        if joined and start <= joined[-1][1] + reach:
            joined[-1] = (joined[-1][0], max(end, joined[-1][1]))
        else:
            joined.append((start, end))
    return joined
