"""Slots every so many days, weeks or months, at fixed times on the wall clock."""

import json
from calendar import monthrange
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from functools import lru_cache
from typing import Any, ClassVar
from zoneinfo import ZoneInfo

from django_chronis.errors import InvalidScheduleError
from django_chronis.timing.blocks import Block, from_micros, to_micros
from django_chronis.timing.budget import budget, spend
from django_chronis.timing.calendar.calendar_syntax import (
    CLOCK_UNITS,
    DAY_UNITS,
    MONTH_UNITS,
    CalendarPattern,
    parse_calendar_pattern,
)
from django_chronis.timing.cron.cron_wording import MONTHS
from django_chronis.timing.day_syntax import micros_of, weekday_of
from django_chronis.timing.exclusions.excluded_times import Exclusions
from django_chronis.timing.exclusions.exclusion_syntax import parse_exclusions
from django_chronis.timing.gaps import scan_shortest_gap
from django_chronis.timing.interval import Interval
from django_chronis.timing.trigger import Args, Context, Kind, Note, Start, Trigger
from django_chronis.timing.wall_slots import LAST_DAY, next_wall_slot, wall_blocks, wall_time
from django_chronis.timing.wording import WEEKDAYS_FROM_MONDAY, abridged, every, listed, positions, time_of_day

_WALL_CLOCK_ARGUMENTS = (*MONTH_UNITS, "at", "on", "business_day", "workdays")
_UNITS = (*CLOCK_UNITS, *DAY_UNITS, *MONTH_UNITS)
_SEARCH_DAYS = 201 * 366
_MONDAY_TO_FRIDAY = range(5)


@dataclass(frozen=True)
class Calendar(Kind):
    """Counts periods from the one that holds `anchor`, the first fitting day. Weeks start on Monday."""

    type: ClassVar[str] = "calendar"
    arguments = (*Interval.arguments, *_WALL_CLOCK_ARGUMENTS)
    state_keys = ("anchor", "start")

    pattern: CalendarPattern
    anchor: date
    start: datetime | None  # `start_at` as wall time.
    zone: ZoneInfo
    exclusions: Exclusions  # Only to count business days by.

    @classmethod
    def parse(cls, args: Args, context: Context) -> Trigger:
        pattern, zone, previous = parse_calendar_pattern(args), context.zone, context.previous
        start = context.start_at and wall_time(context.start_at, zone).replace(microsecond=0)
        if isinstance(previous, Calendar) and context.start is not Start.NEW:
            start = previous.start  # A new zone keeps the day and the time of day.
        trigger = cls(pattern, (start or wall_time(context.now, zone)).date(), start, zone, context.exclusions)
        if isinstance(previous, Calendar) and previous._days_asked_for() == trigger._days_asked_for():
            return replace(trigger, anchor=previous.anchor)  # A new time of day must not turn odd weeks into even.
        if isinstance(previous, Calendar) and context.start is Start.KEPT:
            trigger = replace(trigger, anchor=trigger._counted_on_from(previous))
        each_period = replace(trigger, pattern=replace(pattern, step=1))
        since = trigger.anchor.toordinal()
        with budget():
            for day, _ in each_period._days_between(since, min(since + _SEARCH_DAYS, LAST_DAY)):
                return replace(trigger, anchor=date.fromordinal(day))
        raise InvalidScheduleError(
            "exclude leaves no business day, so the schedule would never fire. Exclude less.", field="exclude"
        )

    @classmethod
    def load(cls, spec: str, zone: ZoneInfo, anchor: datetime) -> Trigger:
        return _load(spec, zone)

    @classmethod
    def merge(cls, stored: Args, changes: Args, *, complete: bool) -> Args:
        """A new time keeps the days, and a new length keeps the time, and the days if they still fit."""
        given = {name for name, value in changes.items() if value is not None}
        if complete or given & {*CLOCK_UNITS}:
            return changes
        dropped = {"on", "business_day"} if given & {"on", "business_day"} else set()
        if units := given.intersection(_UNITS):
            dropped.update(_UNITS)
            if not units & stored.keys() and not (units <= MONTH_UNITS.keys() and stored.keys() & MONTH_UNITS):
                dropped |= {"on", "business_day"}
        kept = {name: value for name, value in stored.items() if name not in dropped}
        if (kept | dict(changes)).get("business_day") is None:
            kept.pop("workdays", None)
        return kept | dict(changes)

    @budget()
    def next_after(self, moment: datetime) -> datetime | None:
        last_day = max(moment.toordinal(), self.anchor.toordinal()) + _SEARCH_DAYS
        slot = next_wall_slot(self._days_between, self.zone, to_micros(moment), last_day)
        return None if slot is None else from_micros(slot)

    def blocks(self, after: int, until: int) -> Iterator[Block]:
        return wall_blocks(self._days_between, self.zone, after, until)

    def shortest_gap(self, now: datetime) -> float | None:
        return scan_shortest_gap(self, now, years=28 if self.pattern.unit == "months" else 0)

    def same_timing(self, other: object) -> bool:
        """The anchor does not count: it differs whenever the same definition is given on another day."""
        return (
            isinstance(other, Calendar)
            and (other._days_asked_for(), other._times) == (self._days_asked_for(), self._times)
            and other.zone.key == self.zone.key
        )

    def spec(self) -> dict[str, Any]:
        pattern = self.pattern
        spec = {
            pattern.unit: pattern.step,
            "on": list(pattern.on),
            "business_day": list(pattern.business_days),
            "workdays": list(pattern.workdays),
            "at": [time_of_day(time) for time in pattern.times],
            "anchor": self.anchor.isoformat(),
            "start": self.start and self.start.isoformat(),
        }
        return {key: value for key, value in spec.items() if value}

    def describe(self) -> str:
        return f"{describe_calendar(replace(self.pattern, times=self._times), self.anchor)} ({self.zone.key})"

    def notes(self, args: Args, replaced: Args) -> list[Note]:
        weekend = {5, 6}.intersection(self.exclusions.weekdays)
        if not self.pattern.business_days or self.pattern.workdays or len(weekend) != 1:
            return []
        off, other = ("Saturday", "Sunday") if 5 in weekend else ("Sunday", "Saturday")
        week = "sun-thu" if 5 in weekend and 4 in self.exclusions.weekdays else "sun-fri" if 5 in weekend else "mon-sat"
        text = (
            f"business_day is ambiguous when exclude has {off} but not {other}: business days are counted from "
            f"Monday to Friday. To count {other}s, add workdays={week!r}. If not, add workdays='mon-fri'."
        )
        return [Note(text, warning=True, refuses="workdays")]

    @property
    def _times(self) -> tuple[int, ...]:
        return self.pattern.times or (micros_of(self.start.time()) if self.start else 0,)

    def _counted_on_from(self, previous: "Calendar") -> date:
        """From where to look for the first fitting day, so that an edit keeps the days that it does not name."""
        new, old, was = self.pattern, previous.pattern, previous.anchor
        names_days, named_days = (bool(each.on or each.business_days) for each in (new, old))
        yearly = all(each.unit == "months" and each.step % 12 == 0 for each in (new, old))
        if (new.unit, new.step) == (old.unit, old.step) and new.step > 1 and names_days:  # The same weeks or months.
            return was.replace(day=1) if new.unit == "months" else was - timedelta(days=was.weekday())
        if yearly:  # The same month.
            return was.replace(day=1) if names_days else was
        if names_days or named_days or self.start:
            return self.anchor
        weekly = all(each.unit != "months" and each.step * DAY_UNITS[each.unit] % 7 == 0 for each in (new, old))
        coming = (self.anchor + timedelta(days=ahead) for ahead in range(62))
        if weekly:
            return next(day for day in coming if day.weekday() == was.weekday())
        return next(day for day in coming if day.day == was.day) if new.unit == old.unit == "months" else self.anchor

    def _days_asked_for(self) -> tuple[object, ...]:
        return replace(self.pattern, times=()), self.start and self.start.date()

    def _days_between(self, first: int, last: int) -> Iterator[tuple[int, tuple[int, ...]]]:
        pattern, anchor, times = self.pattern, self.anchor.toordinal(), self._times
        # A later change to the exclusions can bring the first business day forward, within its month.
        first = max(first, anchor - self.anchor.day + 1 if pattern.business_days else anchor)
        if pattern.unit == "months":
            days = self._days_by_month(first, last)
        else:
            stride = pattern.step * DAY_UNITS[pattern.unit]
            origin = anchor - weekday_of(anchor) if pattern.on else anchor
            periods = range(first - (first - origin) % stride, last + 1, stride)
            days = (period + weekday for period in periods for weekday in pattern.on or (0,))
        return ((day, times) for day in days if first <= day <= last)

    def _days_by_month(self, first: int, last: int) -> Iterator[int]:
        if first > last:
            return
        pattern = self.pattern
        start, end = _month_number(date.fromordinal(first)), _month_number(date.fromordinal(last))
        for number in range(start + (_month_number(self.anchor) - start) % pattern.step, end + 1, pattern.step):
            spend(5)
            year, month = number // 12, number % 12 + 1
            opens = date(year, month, 1).toordinal()
            days = list(range(opens, opens + monthrange(year, month)[1]))
            if pattern.business_days:
                workdays = pattern.workdays or _MONDAY_TO_FRIDAY
                days = [day for day in days if weekday_of(day) in workdays and not self.exclusions.excludes_day(day)]
            if days:
                # A month that has too few days gives the nearest that it has.
                wanted = pattern.business_days or pattern.on or (self.anchor.day,)
                spend(len(wanted) // 3)
                yield from sorted({days[min(n, len(days)) - 1 if n > 0 else max(n, -len(days))] for n in wanted})


def every_type(args: Args) -> str:
    """The `trigger_type` of `every(**args)`: `calendar` if it follows the wall clock, else `interval`."""
    return Calendar.type if any(args.get(name) is not None for name in _WALL_CLOCK_ARGUMENTS) else Interval.type


def _month_number(day: date) -> int:
    return day.year * 12 + day.month - 1


@lru_cache(maxsize=4096)
def _load(spec: str, zone: ZoneInfo) -> Calendar:
    stored = json.loads(spec)
    pattern = parse_calendar_pattern({name: stored[name] for name in Calendar.arguments if name in stored})
    start = datetime.fromisoformat(stored["start"]) if "start" in stored else None
    return Calendar(pattern, date.fromisoformat(stored["anchor"]), start, zone, parse_exclusions(stored.get("exclude")))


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
