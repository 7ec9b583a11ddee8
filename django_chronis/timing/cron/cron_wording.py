"""A cron pattern in plain English. It words the expanded fields, so it cannot disagree with the slots."""

from collections.abc import Callable, Iterable, Sequence

from django_chronis.timing.cron.cron_pattern import LAST, CronPattern, spans
from django_chronis.timing.wording import listed

WEEKDAYS = ("Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday")
MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
_NTH = {1: "first", 2: "second", 3: "third", 4: "fourth", 5: "fifth", LAST: "last"}


def describe_pattern(pattern: CronPattern) -> str:
    """`At 09:30 on Monday to Friday`."""
    dates = _dates(pattern)
    if len(pattern.times) <= 6 and len(pattern.hours) < 24:
        return f"At {listed([clock(time) for time in pattern.times])} {dates or 'every day'}"
    return f"{_frequent_times(pattern)} {dates}".rstrip()


def clock(minutes: int) -> str:
    """Minutes after midnight as `09:30`."""
    return f"{minutes // 60:02}:{minutes % 60:02}"


def _frequent_times(pattern: CronPattern) -> str:
    minutes, hours, times = pattern.minutes, pattern.hours, pattern.times
    step = times[1] - times[0]
    if times == tuple(range(times[0], times[-1] + 1, step)) and (step < 60 or step % 60 == 0):
        amount, unit = (step, "minute") if step < 60 else (step // 60, "hour")
        every = f"Every {unit}" if amount == 1 else f"Every {amount} {unit}s"
        if len(times) * step != 1440:
            return f"{every} from {clock(times[0])} to {clock(times[-1])}"
        if times[0] == 0:
            return every
        if step > 60:
            return f"{every} from {clock(times[0])}"
    which_hours = "every hour" if len(hours) == 24 else _numbered("hour", hours)
    if len(minutes) == 60:
        return f"Every minute of {which_hours}"
    return f"At {_numbered('minute', minutes)} of {which_hours}"


def _dates(pattern: CronPattern) -> str:
    months = listed(_ranges(pattern.months, lambda n: MONTHS[n - 1])) if len(pattern.months) < 12 else ""
    in_months = f" in {months}" if months else ""
    days, weekdays = _days(pattern), _weekdays(pattern)
    if days and weekdays:
        if pattern.either_day:
            return f"on {days} of the month and also on {weekdays}{',' if months else ''}{in_months}"
        return f"on {days} of {months or 'the month'}, if it is {_weekdays(pattern, 'or')}"
    if days:
        return f"on {days} of {months or 'the month'}"
    if pattern.nth_weekdays:
        return f"on {weekdays} of {months or 'the month'}"
    if weekdays:
        return f"on {weekdays}{in_months}"
    return f"every day{in_months}" if months else ""


def _days(pattern: CronPattern) -> str:
    numbers = [day for day in pattern.days if day != LAST]
    if len(numbers) == 31:
        return ""
    parts = [_numbered("day", numbers)] if numbers else []
    if LAST in pattern.days:
        parts.append("the last day")
    for day in pattern.workdays_near:
        parts.append("the last weekday" if day == LAST else f"the weekday nearest day {day}")
    return listed(parts)


def _weekdays(pattern: CronPattern, conjunction: str = "and") -> str:
    if len(pattern.weekdays) == 7:
        return ""
    parts = _ranges(sorted(day or 7 for day in pattern.weekdays), lambda n: WEEKDAYS[n % 7])
    parts += [f"the {_NTH[nth]} {WEEKDAYS[day]}" for day, nth in pattern.nth_weekdays]
    return listed(parts, conjunction)


def _numbered(noun: str, values: Sequence[int]) -> str:
    return f"{noun}{'s' * (len(values) > 1)} {listed(_ranges(values, str))}"


def _ranges(values: Iterable[int], name: Callable[[int], str]) -> list[str]:
    return [name(a) if a == b else f"{name(a)} to {name(b)}" for a, b in spans(values)]
