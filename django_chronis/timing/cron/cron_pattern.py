"""Which wall times a cron schedule matches. Zones and clock changes are left to `Cron`."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property, lru_cache

from django_chronis.timing.blocks import MINUTE
from django_chronis.timing.budget import spend

LAST = -1  # The last day of a month, or the last of some weekday in it.

_MONTH_LENGTHS = (0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)


@dataclass(frozen=True)
class CronPattern:
    """Five expanded fields, each sorted. Weekdays count from 0 = Sunday."""

    minutes: tuple[int, ...]
    hours: tuple[int, ...]
    days: tuple[int, ...]  # May hold LAST.
    workdays_near: tuple[int, ...]  # `15W`. May hold LAST.
    months: tuple[int, ...]
    weekdays: tuple[int, ...]
    nth_weekdays: tuple[tuple[int, int], ...]  # `5#2` is (5, 2), and `L5` is (5, LAST).
    either_day: bool  # One matching day field is enough.
    real_clock: bool  # Skipped times do not fire, and repeated ones fire twice.

    @cached_property
    def times(self) -> tuple[int, ...]:
        """The matching minutes of a day, counted from midnight."""
        return tuple(hour * 60 + minute for hour in self.hours for minute in self.minutes)

    @cached_property
    def expression(self) -> str:
        """The one spelling of these fields. It does not carry `either_day` or `real_clock`."""
        days = _terms([day for day in self.days if day != LAST], 31) + ["L"] * (LAST in self.days)
        days += ["LW" if day == LAST else f"{day}W" for day in self.workdays_near]
        weekdays = _terms(self.weekdays, 7)
        weekdays += [f"L{day}" if nth == LAST else f"{day}#{nth}" for day, nth in self.nth_weekdays]
        fields = (_terms(self.minutes, 60), _terms(self.hours, 24), days, _terms(self.months, 12), weekdays)
        return " ".join(",".join(terms) for terms in fields)

    @property
    def is_standard(self) -> bool:
        """Whether any cron would read `expression` in the same way."""
        has_both_days = "*" not in self.expression.split()[2::2]
        is_extended = LAST in self.days or self.workdays_near or self.nth_weekdays
        return not is_extended and self.either_day == has_both_days

    def has_a_date(self) -> bool:
        """False for the likes of 30 February. Every month starts on every weekday in some year."""
        lengths = {_MONTH_LENGTHS[month] for month in self.months} | ({29} if 2 in self.months else set())
        return any(self._days_by_shape[first, length] for first in range(7) for length in lengths)

    def days_in(self, year: int, month: int) -> tuple[int, ...]:
        spend(1)
        if month not in self.months:
            return ()
        leap_day = month == 2 and year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)
        return self._days_by_shape[date(year, month, 1).isoweekday() % 7, _MONTH_LENGTHS[month] + leap_day]

    def dates_from(self, start: date, last_year: int) -> Iterator[date]:
        year, month, first_day = start.year, start.month, start.day
        while year <= last_year:
            days = self.days_in(year, month)
            for day in days[bisect_left(days, first_day) :]:
                yield date(year, month, day)
            year, month, first_day = year + month // 12, month % 12 + 1, 1

    def days_between(self, first: int, last: int) -> Iterator[tuple[int, tuple[int, ...]]]:
        """The matching days, as ordinals, each with its times in microseconds."""
        start, times = date.fromordinal(first), self._micros
        year, month = start.year, start.month
        while (eve := date(year, month, 1).toordinal() - 1) < last:
            days = self.days_in(year, month)
            for day in days[bisect_left(days, first - eve) : bisect_right(days, last - eve)]:
                yield eve + day, times
            year, month = year + month // 12, month % 12 + 1

    @cached_property
    def _micros(self) -> tuple[int, ...]:
        return tuple(minutes * MINUTE for minutes in self.times)

    @cached_property
    def _days_by_shape(self) -> dict[tuple[int, int], tuple[int, ...]]:
        """A month's matching days depend only on its first weekday and its length."""
        return _days_by_shape(replace(self, minutes=(), hours=(), months=(), real_clock=False))

    def _days(self, first: int, length: int) -> tuple[int, ...]:
        weekday_of = {day: (first + day - 1) % 7 for day in range(1, length + 1)}
        by_date = {length if day == LAST else day for day in self.days} & weekday_of.keys()
        for near in self.workdays_near:
            target = length if near == LAST else min(near, length)
            workdays = (day for day, weekday in weekday_of.items() if 1 <= weekday <= 5)
            by_date.add(min((abs(day - target), day) for day in workdays)[1])
        by_weekday = {
            day
            for day, weekday in weekday_of.items()
            if weekday in self.weekdays
            or (weekday, (day + 6) // 7) in self.nth_weekdays
            or (day + 7 > length and (weekday, LAST) in self.nth_weekdays)
        }
        return tuple(sorted(by_date | by_weekday if self.either_day else by_date & by_weekday))


def spans(values: Iterable[int]) -> list[tuple[int, int]]:
    """Sorted values as (first, last) pairs: three or more in a row share one, the rest have their own."""
    rows: list[list[int]] = []
    for value in values:
        if rows and rows[-1][-1] == value - 1:
            rows[-1].append(value)
        else:
            rows.append([value])
    return [span for row in rows for span in ([(row[0], row[-1])] if row[2:] else [(n, n) for n in row])]


def _terms(values: tuple[int, ...] | list[int], size: int) -> list[str]:
    if len(values) == size:
        return ["*"]
    if len(values) > 3:
        step = values[1] - values[0]
        if step > 1 and list(values) == list(range(values[0], values[-1] + 1, step)):
            return [f"{values[0]}-{values[-1]}/{step}"]
    return [str(first) if first == last else f"{first}-{last}" for first, last in spans(values)]


@lru_cache(maxsize=1024)
def _days_by_shape(days: CronPattern) -> dict[tuple[int, int], tuple[int, ...]]:
    """Shared by the many patterns that differ only in their time of day."""
    return {(first, length): days._days(first, length) for first in range(7) for length in range(28, 32)}
