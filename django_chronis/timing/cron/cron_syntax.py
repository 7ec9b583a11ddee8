"""Reading crontab strings and `on(...)` fields.

croniter expands the ranges and steps. Each term is checked first, for a precise refusal and because
croniter reads some terms (`9-9`, `*/90`, `R`) in ways that nobody means.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from django_chronis.errors import InvalidScheduleError, shown
from django_chronis.timing.cron.cron_pattern import LAST, CronPattern
from django_chronis.timing.cron.cron_wording import MONTHS, WEEKDAYS

ON_FIELDS = ("minute", "hour", "day", "month", "day_of_week")

LONGEST = 1000
_RANGE = re.compile(r"(?:\*|(\w+)(?:-(\w+))?)(?:/(\d+))?", re.ASCII)
_NEAREST_WORKDAY = re.compile(r"(\d+|l)w|w(\d+)", re.ASCII)
_LAST_WEEKDAY = re.compile(r"l(\w+)|(\w+)l", re.ASCII)
_ALIASES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_FORM = "Use five fields: minute, hour, day, month and weekday, as in '30 8 * * mon-fri'."


class _Unreadable(Exception):
    """The cause and the mend. Whoever catches it names the schedule."""


@dataclass(frozen=True)
class _Field:
    name: str
    position: int
    low: int
    high: int
    names: tuple[str, ...] = ()  # Of the values, from `low` up.

    def number(self, word: str) -> int:
        if word.isascii() and word.isdigit() and self.low <= int(word) <= self.high:
            return int(word)
        for number, name in enumerate(self.names, self.low):
            if len(word) >= 3 and name.lower().startswith(word):
                return number
        allowed = f"{self.low} to {self.high}"
        if self.names:
            allowed += f" ({self.low} is {self.names[0]}), or a name such as {self.names[1][:3].lower()!r}"
        raise _Unreadable(f"{shown(word)} is not a valid {self.name}. Use {allowed}.")

    def expand(self, term: str) -> set[int]:
        match = _RANGE.fullmatch(term)
        if match is None:
            raise _Unreadable(
                f"{shown(term)} is not a valid {self.name}. "
                "Use a value, a range (1-5), a step (*/2), a list of those (1,3) or *."
            )
        first, last, step = match[1], match[2], int(match[3] or 1)
        low = self.number(first) if first else self.low
        high = self.number(last) if last else self.high if match[3] or not first else low
        size = self.high - self.low + 1
        if not 1 <= step <= size:
            raise _Unreadable(
                f"the step in {shown(term)} does not fit the {self.name} field, where counting starts "
                f"again after {self.high}. Use a step from 1 to {size}, or an interval schedule."
            )
        if low == high or ((low, high) == (7, 0) and self is _WEEKDAY):
            return {low}
        if high == 7 and self is _WEEKDAY:  # croniter would take this Sunday for the first.
            return set(range(low, high + 1, step))
        from croniter import croniter  # Slow to import, and most commands never need it.

        fields = ["*"] * 5
        fields[self.position] = f"{low}-{high}/{step}"
        values = croniter.expand(" ".join(fields))[0][self.position]
        return set(range(self.low, self.high + 1)) if "*" in values else {int(value) for value in values}

    def expand_all(self, text: str) -> tuple[int, ...]:
        return tuple(sorted({value for term in text.split(",") for value in self.expand(term)}))


_MINUTE = _Field("minute", 0, 0, 59)
_HOUR = _Field("hour", 1, 0, 23)
_DAY = _Field("day of the month", 2, 1, 31)
_MONTH = _Field("month", 3, 1, 12, MONTHS)
_WEEKDAY = _Field("weekday", 4, 0, 7, WEEKDAYS)
_WEEKDAY_FROM_MONDAY = _Field("weekday", 4, 0, 6, WEEKDAYS[1:] + WEEKDAYS[:1])


def parse_crontab(expression: object) -> CronPattern:
    """A Unix crontab line's five fields, or an alias such as `@daily`."""
    if not isinstance(expression, str) or len(expression) > LONGEST:
        raise InvalidScheduleError(f"{shown(expression)} is not a cron expression. {_FORM}")
    text = expression.strip().lower()
    fields = _ALIASES.get(text, text).split()
    try:
        if text == "@reboot":
            raise _Unreadable("@reboot is not a time. Call the function at start-up, or use a one-shot.")
        if text.startswith("@") and text not in _ALIASES:
            raise _Unreadable(f"there is no such alias. Use one of {', '.join(_ALIASES)}.")
        if len(fields) in (6, 7):
            raise _Unreadable(
                f"it has {len(fields)} fields, and seconds and years are not supported. {_FORM} "
                "For less than a minute, use an interval schedule."
            )
        if len(fields) != 5:
            raise _Unreadable(f"it has {len(fields)} field{'s' * (len(fields) != 1)}. {_FORM}")
        either_day = not fields[2].startswith(("*", "?")) and not fields[4].startswith(("*", "?"))
        return _pattern(fields, _WEEKDAY, either_day)
    except _Unreadable as problem:
        raise InvalidScheduleError(f"Cron expression {shown(expression)} is refused: {problem}") from None


def parse_on(given: Mapping[str, object]) -> CronPattern:
    """One or more of `ON_FIELDS`. All must match, and weekdays count from 0 = Monday."""
    if not given:
        raise InvalidScheduleError(
            "A cron schedule needs an expression, or at least one of minute, hour, day, day_of_week, month."
        )
    texts = {}
    for name, lowest in (("minute", "0"), ("hour", "0"), ("day", "1")):
        if name in given or (name == "day" and "day_of_week" in given):
            break
        texts[name] = lowest
    texts |= {name: _field_text(name, value) for name, value in given.items()}
    try:
        return _pattern([texts.get(name, "*") for name in ON_FIELDS], _WEEKDAY_FROM_MONDAY, False)
    except _Unreadable as problem:
        call = ", ".join(f"{name}={shown(value)}" for name, value in given.items())
        raise InvalidScheduleError(f"The schedule {call} is refused: {problem}", field=_unreadable(given)) from None


def parse_stored(expression: str, *, either_day: bool, real_clock: bool) -> CronPattern:
    """The inverse of `CronPattern.expression`."""
    fields = expression.lower().split()
    try:
        if len(fields) != 5 or len(expression) > LONGEST:
            raise _Unreadable(_FORM)
        return replace(_pattern(fields, _WEEKDAY, either_day), real_clock=real_clock)
    except _Unreadable as problem:
        raise InvalidScheduleError(f"Cron expression {shown(expression)} is refused: {problem}") from None


def _unreadable(given: Mapping[str, object]) -> str | None:
    """The first field that is refused by itself."""
    for name, value in given.items():
        texts = [_field_text(name, value) if each == name else "*" for each in ON_FIELDS]
        try:
            _pattern(texts, _WEEKDAY_FROM_MONDAY, False)
        except _Unreadable:
            return name
    return None


def _field_text(name: str, value: object) -> str:
    items = islice(value, 101) if isinstance(value, list | tuple | set | frozenset | range) else [value]
    # Sorted so that a set, which has no order, always reads the same.
    terms = sorted(_item_text(item) for item in items)
    if 0 < len(terms) <= 100 and all(terms) and len(text := ",".join(terms)) <= LONGEST:
        return text
    raise InvalidScheduleError(
        f"{name}={shown(value)} is not a cron field. "
        "Use a whole number, a string such as '1-5' or '*/2', or a short list of those.",
        field=name,
    )


def _item_text(item: object) -> str:
    """Empty if the item cannot be part of a field."""
    if isinstance(item, int) and not isinstance(item, bool) and abs(item) < 10**9:
        return f"{item:d}"
    if isinstance(item, str) and len(item) <= LONGEST:
        return re.sub(r" ?([,/#-]) ?", r"\1", " ".join(item.lower().split()))
    return ""


def _pattern(fields: Sequence[str], weekday_field: _Field, either_day: bool) -> CronPattern:
    minute, hour, day, month, weekday = fields
    minutes, hours = _MINUTE.expand_all(minute), _HOUR.expand_all(hour)
    days, workdays_near = _days("*" if day == "?" else day)
    months = _MONTH.expand_all(month)
    weekdays, nth_weekdays = _weekdays("*" if weekday == "?" else weekday, weekday_field)
    every_day = set(range(1, 32))
    if either_day and (days >= every_day or len(weekdays) == 7):
        days, weekdays, either_day = every_day, set(range(7)), False
    if days >= every_day:
        days, workdays_near = every_day, set()
    pattern = CronPattern(
        minutes=minutes,
        hours=hours,
        days=tuple(sorted(days)),
        workdays_near=tuple(sorted(workdays_near)),
        months=months,
        weekdays=tuple(sorted(weekdays)),
        nth_weekdays=tuple(sorted(pair for pair in nth_weekdays if pair[0] not in weekdays)),
        either_day=either_day,
        real_clock=minute.startswith("*") or hour.startswith("*"),
    )
    if not pattern.has_a_date():
        raise _Unreadable(
            "it would never fire, as no date matches its day, month and weekday. "
            "Choose a day that exists; L is the last day of any month."
        )
    return pattern


def _days(text: str) -> tuple[set[int], set[int]]:
    days, workdays_near = set(), set()
    for term in text.split(","):
        if term in ("l", "last"):
            days.add(LAST)
        elif match := _NEAREST_WORKDAY.fullmatch(term):
            workdays_near.add(LAST if match[1] == "l" else _DAY.number(match[1] or match[2]))
        else:
            days |= _DAY.expand(term)
    return days, workdays_near


def _weekdays(text: str, field: _Field) -> tuple[set[int], set[tuple[int, int]]]:
    shift = WEEKDAYS.index(field.names[0])
    weekdays, nth_weekdays = set(), set()
    for term in text.split(","):
        name, mark, nth = term.partition("#")
        if mark:
            if nth not in ("1", "2", "3", "4", "5"):
                raise _Unreadable(f"{shown(term)} names no week of a month. After #, use 1 to 5.")
            nth_weekdays |= {((day + shift) % 7, int(nth)) for day in field.expand(name)}
        elif match := _LAST_WEEKDAY.fullmatch(term):
            nth_weekdays.add(((field.number(match[1] or match[2]) + shift) % 7, LAST))
        else:
            weekdays |= {(day + shift) % 7 for day in field.expand(term)}
    return weekdays, nth_weekdays
