"""Cron lines as they are pasted from elsewhere, and the timing that gives the same slots here."""

import re
from contextlib import suppress
from dataclasses import dataclass
from zoneinfo import ZoneInfo

from django_chronis.errors import InvalidScheduleError, shown
from django_chronis.timing.cron.cron_pattern import LAST, CronPattern
from django_chronis.timing.cron.cron_syntax import LONGEST, parse_crontab
from django_chronis.timing.cron.cron_wording import MONTHS, WEEKDAYS
from django_chronis.timing.trigger import Args
from django_chronis.timing.wording import listed
from django_chronis.timing.zones import parse_zone

_NAMES = [name[:3].lower() for name in WEEKDAYS]
_YEARS = re.compile(r"(\d{4})(?:-(\d{4}))?", re.ASCII)
_BEFORE_LAST = re.compile(r"l-([1-9]|[12]\d|30)", re.ASCII)
_STEPPED_RANGE = re.compile(r"(\w+)-(\w+)/", re.ASCII)
_ZONE = re.compile(r"\s*(?:CRON_)?TZ\s*=\s*(\S+)\s*(.*)", re.IGNORECASE | re.DOTALL)
_CALL = re.compile(r"(cron|rate|at) ?\( ?(.*?) ?\)")
_RATE = re.compile(r"([1-9]\d{0,8}) (minute|hour|day)s?", re.ASCII)
_MOMENT = re.compile(r"\d{4}-\d\d-\d\dt\d\d:\d\d:\d\d", re.ASCII)
_HASHED = re.compile(r"(?:^|,)h(?:$|[(/,])")
_WEEKDAY_STEP = re.compile(r"(?<![\w-])(?:[a-z]{3,9}|\d+)/\d+", re.ASCII)
_CRON_FIELD = re.compile(r"(?:[\d*?,/#l-]|sun|mon|tue|wed|thu|fri|sat)+", re.ASCII)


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


def weekday_doubt(args: Args, pattern: CronPattern) -> str | None:
    """Why the weekdays of a valid line, or of `on`, may be meant in another way than they are read."""
    fields = args["cron"].lower().split()[-5:] if "cron" in args else []
    field = fields[-1] if fields else str(args.get("day_of_week")).lower().replace(" ", "")
    if step := _WEEKDAY_STEP.search(field):
        days = sorted(parse_crontab(f"* * * * {field}").weekdays if fields else pattern.weekdays, key=lambda n: n or 7)
        if len(days) == 7:
            return None
        return (
            f"The weekday {step[0]!r} is ambiguous: its step counts days within each week, not weeks, so it means "
            f"every {listed([WEEKDAYS[day] for day in days])}. For every other Friday, use every(weeks=2, on='fri', "
            "at='09:00'), or the rrule 'FREQ=WEEKLY;INTERVAL=2;BYDAY=FR;BYHOUR=9;BYMINUTE=0'. For those days of "
            f"each week, write {','.join(WEEKDAYS[day][:3].lower() for day in days)!r}."
        )
    # As a line of Quartz's or EventBridge's looks when it has been cut down to five fields.
    if len(fields) < 5 or fields[2] != "?" or field == "1-7" or "0" in field or not re.search(r"(?<![#/])\d", field):
        return None
    return (
        f"The weekday {field!r} after a ? is ambiguous: Monday is 1 in Unix, but Sunday is 1 in Quartz and "
        f"EventBridge. If the line comes from one of those, write {named_weekdays(field)!r}. If not, write * for the ?."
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
