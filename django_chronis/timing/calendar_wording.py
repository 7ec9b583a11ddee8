"""A calendar timing in plain English."""

from datetime import date

from .calendar_syntax import CalendarPattern
from .cron_wording import MONTHS
from .wording import WEEKDAYS_FROM_MONDAY, abridged, every, listed, positions, time_of_day


def describe_calendar(pattern: CalendarPattern, anchor: date) -> str:
    """`Every 2 weeks on Friday at 09:00`."""
    if pattern.unit == "days":
        days = every(pattern.step, "day")
    elif pattern.unit == "weeks":
        names = [WEEKDAYS_FROM_MONDAY[weekday] for weekday in pattern.on or (anchor.weekday(),)]
        days = f"{every(pattern.step, 'week')} on {listed(names)}"
    else:
        days = _by_month(pattern, anchor)
    counted = f", counting {_workdays(pattern.workdays)}" if pattern.workdays else ""
    return f"E{days[1:]} at {abridged([time_of_day(time) for time in pattern.times])}{counted}"


def _workdays(days: tuple[int, ...]) -> str:
    firsts, lasts = ([day for day in days if (day + step) % 7 not in days] for step in (-1, 1))
    if len(firsts) == 1 and len(days) > 2:
        return f"{WEEKDAYS_FROM_MONDAY[firsts[0]]} to {WEEKDAYS_FROM_MONDAY[lasts[0]]}"
    return listed([WEEKDAYS_FROM_MONDAY[day] for day in days])


def _by_month(pattern: CalendarPattern, anchor: date) -> str:
    on = pattern.on or (anchor.day,)
    which = f"{positions(pattern.business_days)} business day" if pattern.business_days else f"{positions(on)} day"
    if pattern.step % 12:
        short = " (or the last, in a shorter month)" if not pattern.business_days and max(on) > 28 else ""
        return f"{every(pattern.step, 'month')} on the {which}{short}"
    years, month = every(pattern.step // 12, "year"), MONTHS[anchor.month - 1]
    if pattern.on or pattern.business_days:
        return f"{years} on the {which} of {month}"
    leap = " (28 February in other years)" if (anchor.month, anchor.day) == (2, 29) else ""
    return f"{years} on {anchor.day} {month}{leap}"
