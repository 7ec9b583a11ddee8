"""The days and times of one RRULE, in wall time. Days are ordinals, and times microseconds after midnight.

dateutil walks from DTSTART, and cannot be stopped while it finds nothing. So it is asked only which days
of one year pass the rule's filters. INTERVAL and BYSETPOS are then arithmetic, at the same cost at any age.
"""

from bisect import bisect_left, bisect_right
from calendar import isleap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import MAXYEAR, date, datetime
from functools import cached_property, lru_cache
from itertools import groupby
from math import prod

from django_chronis.timing.blocks import DAY, HOUR, MINUTE, SECOND
from django_chronis.timing.budget import spend
from django_chronis.timing.day_syntax import micros_of

CLOCK_FREQUENCIES = {"HOURLY": HOUR, "MINUTELY": MINUTE, "SECONDLY": SECOND}
LONGEST_PERIOD_DAYS = {"YEARLY": 366, "MONTHLY": 31, "WEEKLY": 7, "DAILY": 1}


@dataclass(frozen=True)
class DayFilter:
    """A day must pass every field that is not empty."""

    months: tuple[int, ...]
    week_numbers: tuple[int, ...]
    year_days: tuple[int, ...]
    month_days: tuple[int, ...]
    weekdays: tuple[tuple[int, int], ...]  # From 0 = Monday, each with its n of `2WE`, or 0.
    week_start: int


@dataclass(frozen=True)
class Recurrence:
    """A rule with what it leaves open filled in from its start. It knows neither COUNT nor UNTIL."""

    frequency: str
    interval: int
    start: datetime
    days: DayFilter
    hours: tuple[int, ...]
    minutes: tuple[int, ...]
    seconds: tuple[int, ...]
    positions: tuple[int, ...]

    @property
    def real_clock(self) -> bool:
        """Like a cron whose minute or hour is `*`: skipped times do not fire, and repeated ones fire twice."""
        unit = CLOCK_FREQUENCIES.get(self.frequency, DAY)
        return unit * self.interval < DAY and not (unit == HOUR and self.hours)

    def days_between(self, first: int, last: int) -> Iterator[tuple[int, Sequence[int]]]:
        first = max(first, self.start.toordinal())
        spend(3)
        spend(prod(len(each) or 1 for each in (self.hours, self.minutes, self.seconds)) // 10, once_for=id(self))
        if self.frequency in CLOCK_FREQUENCIES:
            return ((day, times) for day in self._passing(first, last) if (times := self._times_by_clock(day)))
        if self.positions:
            return self._days_by_position(first, last)
        return ((day, self.times_in_period) for day in self._counted(first, last))

    @cached_property
    def times_in_period(self) -> tuple[int, ...]:
        """The times within a day or, for a shorter frequency, within its hour, minute or second."""
        unit = CLOCK_FREQUENCIES.get(self.frequency, DAY)
        times = [0]
        for size, values in (HOUR, self.hours), (MINUTE, self.minutes), (SECOND, self.seconds):
            if size < unit:
                times = [time + value * size for time in times for value in values]
        return tuple(_at_positions(times, self.positions) if self.positions and unit < DAY else times)

    def _passing(self, first: int, last: int) -> Iterator[int]:
        if first > last:
            return
        days = self.days
        if self.frequency == "MONTHLY" and not days.months:
            days = replace(days, months=tuple(range(1, 13)))  # So that `2WE` counts within a month.
        for year in range(date.fromordinal(first).year, date.fromordinal(last).year + 1):
            opens = date(year, 1, 1).toordinal()
            model = _MODEL_YEARS[_shape(year)]
            spend(400 + 4 * (len(days.year_days) + len(days.weekdays)), once_for=(id(self), "year", model))
            offsets = _days_of_year(days, model)
            indexes = range(bisect_left(offsets, first - opens), bisect_right(offsets, last - opens))
            spend(5 + len(days.year_days) // 50 + len(indexes) // 2)
            for index in indexes:
                yield opens + offsets[index]

    def _counted(self, first: int, last: int) -> Iterator[int]:
        """The passing days of the periods that INTERVAL picks."""
        if self.interval == 1:
            return self._passing(first, last)
        origin = self._period(self.start.toordinal())
        return (day for day in self._passing(first, last) if (self._period(day) - origin) % self.interval == 0)

    def _period(self, day: int) -> int:
        if self.frequency == "DAILY":
            return day
        if self.frequency == "WEEKLY":
            return (day - 1 - self.days.week_start) // 7
        local = date.fromordinal(day)
        return local.year if self.frequency == "YEARLY" else local.year * 12 + local.month

    def _days_by_position(self, first: int, last: int) -> Iterator[tuple[int, Sequence[int]]]:
        reach, times = LONGEST_PERIOD_DAYS[self.frequency] - 1, self.times_in_period
        picks: dict[int, list[tuple[int, tuple[int, ...]]]] = {}  # By the number of days in a period.
        for _, period in groupby(self._counted(first - reach, min(last + reach, _LAST_ORDINAL)), self._period):
            days = list(period)
            spend(3)
            if len(days) not in picks:
                spend(len(self.positions))
                chosen = groupby(
                    _at_positions(range(len(days) * len(times)), self.positions), lambda n: n // len(times)
                )
                picks[len(days)] = [(index, tuple(times[n % len(times)] for n in each)) for index, each in chosen]
            yield from ((days[index], picked) for index, picked in picks[len(days)] if first <= days[index] <= last)

    def _times_by_clock(self, day: int) -> Sequence[int]:
        unit = CLOCK_FREQUENCIES[self.frequency]
        step, within = unit * self.interval, self.times_in_period
        origin = self.start.toordinal() * DAY + micros_of(self.start.time()) // unit * unit
        phase = (origin - day * DAY) % step
        if phase >= DAY:
            return ()
        is_plain = len(within) == 1 and not any(values for size, _, values in self._clock_fields if size >= unit)
        if is_plain:
            return range(phase + within[0], DAY, step)
        spend(1)
        spend(5 + DAY // step * (1 + len(within)) // 8, once_for=(id(self), phase))
        if phase not in self._times_by_phase:
            periods: Sequence[int] = range(phase, DAY, step)
            for size, count, values in self._clock_fields:
                if size >= unit and (allowed := set(values)):
                    periods = [period for period in periods if period // size % count in allowed]
            self._times_by_phase[phase] = tuple(period + time for period in periods for time in within)
        return self._times_by_phase[phase]

    @cached_property
    def _clock_fields(self) -> tuple[tuple[int, int, tuple[int, ...]], ...]:
        return (HOUR, 24, self.hours), (MINUTE, 60, self.minutes), (SECOND, 60, self.seconds)

    @cached_property
    def _times_by_phase(self) -> dict[int, tuple[int, ...]]:
        return {}


def _at_positions(values: Sequence[int], positions: Sequence[int]) -> list[int]:
    return sorted({values[n - 1 if n > 0 else n] for n in positions if abs(n) <= len(values)})


def _shape(year: int) -> tuple[int, bool, bool]:
    """Years of one shape have the same weekdays and week numbers."""
    return date(year, 1, 1).weekday(), isleap(year), isleap(year - 1)


_MODEL_YEARS = {_shape(year): year for year in range(2001, 2029)}
_LAST_ORDINAL = date.max.toordinal()


@lru_cache(maxsize=4096)
def _days_of_year(days: DayFilter, year: int) -> tuple[int, ...]:
    """The passing days, counted from 0 = 1 January."""
    from dateutil import rrule  # Most processes never need it.

    opens = datetime(year, 1, 1)  # noqa: DTZ001
    plain = [rrule.weekday(day) for day, nth in days.weekdays or [(day, 0) for day in range(7)] if not nth]
    numbered = [rrule.weekday(day, nth) for day, nth in days.weekdays if nth]
    found: set[int] = set()
    for weekdays in filter(None, (plain, numbered)):  # Given both at once, dateutil wants a day to match both.
        one_year = rrule.rrule(
            rrule.YEARLY,
            dtstart=opens,
            interval=MAXYEAR,
            wkst=days.week_start,
            bymonth=days.months or None,
            byweekno=days.week_numbers or None,
            byyearday=days.year_days or None,
            bymonthday=days.month_days or None,
            byweekday=weekdays,
        )
        found.update((day - opens).days for day in one_year)
    return tuple(sorted(found))
