"""Reading weekdays and times of day. What cannot be read is None, and the caller words the refusal."""

import re
from datetime import time

from django_chronis.timing.blocks import DAY, HOUR, SECOND
from django_chronis.timing.wording import WEEKDAYS_FROM_MONDAY

RANGE_MARK = r"(?: ?(?:\.{2,3}|-{1,2}|\u2013|\u2014) ?| (?:to|through|until) )"

_TIME = re.compile(r"(\d\d?)(?:[:.]([0-5]\d)(?::([0-5]\d))?)?(?: ?([ap])\.?m\.?)?", re.ASCII)
_NAMED_TIMES = {"midnight": 0, "noon": 12 * HOUR}
_NAMED_DAYS = {"weekend": {5, 6}, "weekday": {0, 1, 2, 3, 4}}


def read_time_of_day(text: str) -> int | None:
    """Lower-case `9:30`, `09:30:15` or `9pm`, as microseconds after midnight. `24:00` is the day's end."""
    match = _TIME.fullmatch(text)
    if match is None:
        return _NAMED_TIMES.get(text)
    hour, minute, second = (int(part or 0) for part in match.groups()[:3])
    if match[4]:
        if not 1 <= hour <= 12:
            return None
        hour = hour % 12 + (12 if match[4] == "p" else 0)
    micros = (hour * 3600 + minute * 60 + second) * SECOND
    return micros if micros <= DAY else None


def micros_of(moment: time) -> int:
    """In whole seconds."""
    return (moment.hour * 3600 + moment.minute * 60 + moment.second) * SECOND


def read_weekdays(text: str) -> set[int] | None:
    """Lower-case `sat`, `saturdays`, `fri-mon` or `weekends`, counted from 0 = Monday."""
    if named := _NAMED_DAYS.get(text.removesuffix("s")):
        return set(named)
    ends = [_weekday(word) for word in re.split(RANGE_MARK, text, maxsplit=1)]
    first, last = ends[0], ends[-1]
    if first is None or last is None:
        return None
    return {(first + step) % 7 for step in range((last - first) % 7 + 1)}


def weekday_of(day: int) -> int:
    """Of a date's ordinal, counted from 0 = Monday."""
    return (day - 1) % 7


def _weekday(word: str) -> int | None:
    for number, name in enumerate(WEEKDAYS_FROM_MONDAY):
        if len(word) >= 2 and f"{name.lower()}s".startswith(word):
            return number
    return None
