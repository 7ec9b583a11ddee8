"""Reading the arguments of an `every(...)` that follows the wall clock."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import time

from django_chronis.errors import InvalidScheduleError, shown
from django_chronis.timing.blocks import DAY
from django_chronis.timing.day_syntax import read_time_of_day, read_weekdays
from django_chronis.timing.trigger import Args

MOST_ITEMS = 100
DAY_UNITS = {"days": 1, "weeks": 7}
MONTH_UNITS = {"months": 1, "years": 12}
CLOCK_UNITS = ("seconds", "minutes", "hours")

_LONGEST = {"days": 36_525, "weeks": 5_217, "months": 1_200}  # 100 years.
_NUMBER = re.compile(r"(-?\d{1,3})(?:st|nd|rd|th)?", re.ASCII)
_NAMED = {"first": 1, "last": -1}


@dataclass(frozen=True)
class CalendarPattern:
    """What was asked for, each tuple sorted. An empty one is filled in from where the counting starts."""

    unit: str  # "days", "weeks" or "months".
    step: int
    on: tuple[int, ...]  # Weekdays from 0 = Monday, or days of the month. Negative ones count from its end.
    business_days: tuple[int, ...]
    times: tuple[int, ...]  # Microseconds after midnight.
    workdays: tuple[int, ...] = ()  # The weekdays that can be business days, if not Monday to Friday by default.


def parse_calendar_pattern(args: Args) -> CalendarPattern:
    unit, step = _step(args)
    if "on" in args and "business_day" in args:
        raise InvalidScheduleError(
            f"{_call(args)} names its days twice. Use either on or business_day.", field="business_day"
        )
    if "business_day" in args and unit != "months":
        raise InvalidScheduleError(
            f"{_call(args)} is refused: business days are counted within a month. Use months=1.", field="business_day"
        )
    if "on" in args and unit == "days":
        raise InvalidScheduleError(
            f"{_call(args)} is refused: on needs weeks, for weekdays, or months, for days of the month. "
            "To leave some weekdays out of a daily timing, use exclude.",
            field="on",
        )
    if "workdays" in args and "business_day" not in args:
        raise InvalidScheduleError(
            f"{_call(args)} is refused: workdays only says which days business_day counts. "
            "Add business_day, or leave weekdays out with exclude.",
            field="workdays",
        )
    workdays = parse_workdays(args)
    business_days = _positions(args, "business_day", min(4 * len(workdays) + 3, 31) if workdays[5:] else 23)
    on = _weekdays(args, "on") if unit == "weeks" else _positions(args, "on", 31)
    return CalendarPattern(unit, step, on, business_days, _times(args), workdays)


def parse_workdays(args: Args) -> tuple[int, ...]:
    return _weekdays(args, "workdays")


def _step(args: Args) -> tuple[str, int]:
    amounts = {unit: args[unit] for unit in (*CLOCK_UNITS, *DAY_UNITS, *MONTH_UNITS) if unit in args}
    for unit, amount in amounts.items():
        if isinstance(amount, bool) or not isinstance(amount, int | float) or amount < 0 or amount % 1 != 0:
            raise InvalidScheduleError(
                f"{unit}={shown(amount)} is not a whole number, which a timing by the calendar needs. Use 1 or more.",
                field=unit,
            )
    given = {unit: int(amount) for unit, amount in amounts.items() if amount}
    if not given or given.keys() & CLOCK_UNITS:
        raise InvalidScheduleError(
            f"{_call(args)} follows the calendar, so it counts whole days. Give days, weeks, months or years, and "
            "no shorter unit. For several times a day, give at a list.",
            field=next(iter(given or amounts), None),
        )
    if given.keys() <= MONTH_UNITS.keys():
        unit, step = "months", sum(amount * MONTH_UNITS[name] for name, amount in given.items())
    elif given.keys() == {"weeks"}:
        unit, step = "weeks", given["weeks"]
    elif given.keys() <= DAY_UNITS.keys():
        unit, step = "days", sum(amount * DAY_UNITS[name] for name, amount in given.items())
    else:
        raise InvalidScheduleError(
            f"{_call(args)} adds days to months, which vary in length. Use one or the other.", field=next(iter(given))
        )
    if step > _LONGEST[unit]:
        raise InvalidScheduleError(f"{_call(args)} is too long. Use at most 100 years.", field=next(iter(given)))
    return unit, step


def _weekdays(args: Args, name: str) -> tuple[int, ...]:
    weekdays: set[int] = set()
    for item in _items(args, name):
        found = {int(item)} if item in tuple("0123456") else read_weekdays(item)
        if not found:
            other = "For a day of the month, use months." if name == "on" else "A range is written 'sun-thu'."
            raise InvalidScheduleError(
                f"{name}={shown(args[name])} is not a weekday. Use a name such as 'fri', or a list of them. {other}",
                field=name,
            )
        weekdays |= found
    return tuple(sorted(weekdays))


def _positions(args: Args, name: str, most: int) -> tuple[int, ...]:
    numbers = set()
    for item in _items(args, name):
        number = int(match[1]) if (match := _NUMBER.fullmatch(item)) else _NAMED.get(item, 0)
        if not 1 <= abs(number) <= most:
            other = " For a weekday of the month, use cron's 'fri#2' or an rrule." if read_weekdays(item) else ""
            raise InvalidScheduleError(
                f"{name}={shown(args[name])} is no day of a month. Use 1 to {most}, or -1 for the last.{other}",
                field=name,
            )
        numbers.add(number)
    return tuple(sorted(numbers))


def _times(args: Args) -> tuple[int, ...]:
    times = set()
    for item in _items(args, "at"):
        micros = read_time_of_day(item)
        if micros is None or micros == DAY:
            raise InvalidScheduleError(
                f"at={shown(args['at'])} is not a time of day. Use one from '00:00' to '23:59', or a list of them. "
                "A date belongs in start_at, and a zone in timezone.",
                field="at",
            )
        times.add(micros)
    return tuple(sorted(times))


def _items(args: Args, name: str) -> Iterator[str]:
    """One value or several, as lower-case text. What can be no valid item is empty."""
    if name not in args:
        return
    value = args[name]
    if isinstance(value, str):
        value = value.split(",", MOST_ITEMS)
    items = value if isinstance(value, list | tuple | set | frozenset) else [value]
    if isinstance(value, range):
        items = list(value[: MOST_ITEMS + 1])
    if not 1 <= len(items) <= MOST_ITEMS:
        raise InvalidScheduleError(f"{name}={shown(args[name])} is refused. Give 1 to {MOST_ITEMS} values.", field=name)
    for item in items:
        if isinstance(item, time) and item.tzinfo is None:
            yield item.isoformat("seconds")
        elif isinstance(item, int) and not isinstance(item, bool) and abs(item) < 1000:
            yield f"{item:d}"
        else:
            yield " ".join(item.lower().split()) if isinstance(item, str) and len(item) < 100 else ""


def _call(args: Args) -> str:
    return f"every({', '.join(f'{name}={shown(value)}' for name, value in args.items())})"
