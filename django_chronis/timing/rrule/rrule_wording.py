"""One RRULE in plain English. It words the filled-in rule, so it cannot disagree with the slots."""

from django_chronis.timing.cron.cron_pattern import spans
from django_chronis.timing.cron.cron_wording import MONTHS
from django_chronis.timing.rrule.recurrence import CLOCK_FREQUENCIES, Recurrence
from django_chronis.timing.wording import (
    WEEKDAYS_FROM_MONDAY,
    abridged,
    every,
    listed,
    position,
    positions,
    time_of_day,
)

_UNITS = {
    "YEARLY": "year",
    "MONTHLY": "month",
    "WEEKLY": "week",
    "DAILY": "day",
    "HOURLY": "hour",
    "MINUTELY": "minute",
    "SECONDLY": "second",
}


def describe_recurrence(rule: Recurrence) -> str:
    """`every month on the 2nd Wednesday and the 4th Wednesday at 19:00`."""
    unit = _UNITS[rule.frequency]
    text = " ".join(filter(None, (every(rule.interval, unit), _days(rule), _times(rule))))
    return f"{text}, but only the {positions(rule.positions)} of those in each {unit}" if rule.positions else text


def _days(rule: Recurrence) -> str:
    days = rule.days
    months = listed([MONTHS[month - 1] for month in days.months])
    plain = sorted(day for day, nth in days.weekdays if not nth)
    weekdays = [" to ".join(WEEKDAYS_FROM_MONDAY[day] for day in sorted(set(span))) for span in spans(plain)]
    numbered = sorted((nth < 0, nth, day) for day, nth in days.weekdays if nth)
    weekdays += [f"the {position(nth)} {WEEKDAYS_FROM_MONDAY[day]}" for _, nth, day in numbered]
    dates = []
    if days.month_days:
        each_month = " of the month" if not months and rule.frequency != "MONTHLY" else ""
        dates.append(f"the {positions(days.month_days)} day{each_month}")
    if days.year_days:
        dates.append(f"the {positions(days.year_days)} day of the year")
    conditions = [*dates, listed(weekdays, "or" if dates else "and")] if weekdays else dates
    parts = [f"on {' if it is '.join(conditions)}"] if conditions else []
    if days.week_numbers:
        parts.append(f"in the {positions(days.week_numbers)} week")
    if months:
        parts.append(f"in {months}")
    return " ".join(parts)


def _times(rule: Recurrence) -> str:
    if rule.frequency not in CLOCK_FREQUENCIES:
        return f"at {abridged([time_of_day(time) for time in rule.times_in_period])}"
    fields = (("second", () if rule.seconds == (0,) and rule.frequency != "SECONDLY" else rule.seconds),)
    parts = [
        f"{noun}{'s' * (len(values) > 1)} {listed([f'{a}' if a == b else f'{a} to {b}' for a, b in spans(values)])}"
        for noun, values in (*fields, ("minute", rule.minutes), ("hour", rule.hours))
        if values
    ]
    return f"{'in' if parts[0].startswith('hour') else 'at'} {' of '.join(parts)}" if parts else ""
