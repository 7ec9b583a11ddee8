"""The timing that gives the same slots as an expression of Spring, Quartz or EventBridge."""

import re
from dataclasses import dataclass

from django_chronis.errors import InvalidScheduleError

from .cron_pattern import LAST, CronPattern
from .cron_syntax import parse_crontab
from .cron_wording import MONTHS, WEEKDAYS

_NAMES = [name[:3].lower() for name in WEEKDAYS]
_YEARS = re.compile(r"(\d{4})(?:-(\d{4}))?", re.ASCII)
_BEFORE_LAST = re.compile(r"l-([1-9]|[12]\d|30)", re.ASCII)
_STEPPED_RANGE = re.compile(r"(\w+)-(\w+)/", re.ASCII)


@dataclass(frozen=True)
class Dialect:
    name: str
    has_seconds: bool
    sunday_is_one: bool
    zone: str | None = None


SPRING = Dialect("Spring's", has_seconds=True, sunday_is_one=False)
QUARTZ = Dialect("Quartz's", has_seconds=True, sunday_is_one=True)
EVENTBRIDGE = Dialect("EventBridge's", has_seconds=False, sunday_is_one=True, zone="UTC")


def equivalent(fields: list[str], dialect: Dialect, zone: str | None) -> str | None:
    """A builder's steps, as source text. None if the lower-case fields are invalid, or nothing is sure to match."""
    fields = fields if dialect.has_seconds else ["0", *fields]
    if len(fields) not in (6, 7):
        return None
    second, minute, hour, day, month, weekday, year = [*fields, "*"][:7]
    # Programs differ on a step from a name, and Spring on where a week starts. Only Quartz's numbers are sure.
    if re.search("[a-z]/", f"{month} {weekday}") or ("/" in weekday and dialect is not QUARTZ):
        return None
    if dialect.sunday_is_one:
        if re.search("[089]", weekday):
            return None
        weekday = named_weekdays(weekday)
    options = {"timezone": zone or dialect.zone}
    if years := _YEARS.fullmatch(year):
        options |= {"start_at": f"{years[1]}-01-01", "end_at": f"{years[2] or years[1]}-12-31T23:59:59"}
    elif year != "*":
        return None
    try:
        timing = _timing(second, minute, hour, day.replace("?", "*"), month, weekday.replace("?", "*"))
    except InvalidScheduleError:
        return None
    config = ", ".join(f"{name}={value!r}" for name, value in options.items() if value)
    return f"{timing}.config({config})" if timing and config else timing


def named_weekdays(field: str) -> str:
    """A weekday field in which Sunday is 1, with names for its numbers."""
    if field == "l":
        return "sat"
    named = re.sub(r"(?<![#/\d])[1-7](?!\d)", lambda number: _NAMES[int(number[0]) - 1], field)
    return re.sub(r"(?<![\w-])([a-z]{3})/", r"\1-sat/", named)  # In Unix, a step from one day runs on to Sunday.


def _timing(second: str, minute: str, hour: str, day: str, month: str, weekday: str) -> str | None:
    if any(map(_steps_round_the_end, (second, minute, hour, day, month, weekday))):
        return None
    if re.search(r"(29|30|31)w", day):  # A month that lacks the day has a slot here, and none there.
        return None
    seconds = parse_crontab(f"{second} * * * *").minutes
    before_last = _BEFORE_LAST.fullmatch(day)
    line = f"{minute} {hour} {day} {month} {weekday}"
    if seconds == (0,) and not before_last and "*" in (day, weekday):
        parse_crontab(line)
        return f"cron({line!r})"
    # Apart, since both day fields must match there.
    dates = parse_crontab(f"{minute} {hour} {'*' if before_last else day} {month} *")
    weekdays = parse_crontab(f"* * * * {weekday}")
    if dates.workdays_near or (weekdays.weekdays and weekdays.nth_weekdays):
        return None
    return f"rrule({_rule(seconds, dates, (-1 - int(before_last[1]),) if before_last else dates.days, weekdays)!r})"


def _rule(seconds: tuple[int, ...], dates: CronPattern, days: tuple[int, ...], weekdays: CronPattern) -> str:
    codes = [name[:2].upper() for name in _NAMES]
    by_day = [codes[day] for day in weekdays.weekdays]
    by_day += [f"{-1 if nth == LAST else nth}{codes[day]}" for day, nth in weekdays.nth_weekdays]
    if weekdays.nth_weekdays:
        frequency = "MONTHLY"
    else:
        frequency = "MINUTELY" if len(dates.minutes) == 60 else "HOURLY" if len(dates.hours) == 24 else "DAILY"
    parts = {
        "BYMONTH": dates.months if len(dates.months) < 12 else (),
        "BYMONTHDAY": days if days != tuple(range(1, 32)) else (),
        "BYDAY": by_day if len(weekdays.weekdays) < 7 else (),
        "BYHOUR": dates.hours if len(dates.hours) < 24 or frequency == "MONTHLY" else (),
        "BYMINUTE": dates.minutes if frequency != "MINUTELY" else (),
        "BYSECOND": seconds,
    }
    return ";".join([f"FREQ={frequency}", *(f"{k}={','.join(map(str, v))}" for k, v in parts.items() if v)])


def _steps_round_the_end(field: str) -> bool:
    """Whether it has a range with a step that wraps round, as `22-2/2` does. Programs count those differently."""
    order = [*_NAMES, *(name[:3].lower() for name in MONTHS)]

    def position(word: str) -> int:
        return int(word) if word.isdigit() else order.index(word) if word in order else -1

    return any(position(first) > position(last) for first, last in _STEPPED_RANGE.findall(field))
