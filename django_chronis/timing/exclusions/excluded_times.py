"""The days and hours that a schedule leaves out. Days are ordinals, and times microseconds after midnight."""

from bisect import bisect_right
from dataclasses import dataclass
from datetime import date
from functools import cached_property

from django_chronis.timing.blocks import DAY
from django_chronis.timing.budget import spend
from django_chronis.timing.day_syntax import weekday_of
from django_chronis.timing.exclusions.holiday_calendars import holidays_in, last_known_year
from django_chronis.timing.wording import WEEKDAYS_FROM_MONDAY, abridged, listed, time_of_day

_FAR_YEAR = 2099  # Nearly every calendar's data lasts this long.


@dataclass(frozen=True)
class Exclusions:
    """Each field is sorted, and no two spans touch. At least one weekday and some time of day are left."""

    spans: tuple[tuple[int, int], ...] = ()  # Of days, with both ends.
    weekdays: tuple[int, ...] = ()  # From 0 = Monday.
    holidays: tuple[str, ...] = ()
    hours: tuple[tuple[int, int], ...] = ()  # Without their ends. The last may end on the next day, past `DAY`.

    def __bool__(self) -> bool:
        return self.has_days or bool(self.hours)

    @property
    def has_days(self) -> bool:
        return bool(self.spans or self.weekdays or self.holidays)

    def excludes_day(self, day: int) -> bool:
        spend(1)
        return weekday_of(day) in self.weekdays or bool(self._span_of(day) or self._holiday_on(day))

    def nearest_day_left(self, day: int, direction: int) -> int:
        """The day itself if it is left, else the nearest one before it (-1) or after it (1)."""
        while self.excludes_day(day):
            first, last = self._span_of(day) or (day, day)
            day = last + 1 if direction > 0 else first - 1
        return day

    @cached_property
    def day_parts(self) -> tuple[tuple[int, int, int | None], ...]:
        """A whole day in order: each part's start and end and, if it is excluded, when those hours are over."""
        spill = max(self.hours[-1][1] - DAY, 0) if self.hours else 0
        parts: list[tuple[int, int, int | None]] = [(0, spill, spill)]
        for start, end in self.hours:
            parts += [(parts[-1][1], start, None), (start, min(end, DAY), end)]
        parts.append((parts[-1][1], DAY, None))
        return tuple(part for part in parts if part[0] < part[1])

    def why_day(self, day: int) -> str | None:
        if holiday := self._holiday_on(day):
            return holiday
        if span := self._span_of(day):
            return f"{_span_text(span, ' to ')} is excluded"
        weekday = weekday_of(day)
        return f"{WEEKDAYS_FROM_MONDAY[weekday]}s are excluded" if weekday in self.weekdays else None

    def why_time(self, time: int) -> str | None:
        for start, end in self.hours:
            if start <= time < end or time + DAY < end:
                return f"{_hours_text(start, end, ' to ')} is excluded"
        return None

    def entries(self) -> list[str]:
        """The one spelling, which `parse_exclusions` reads back."""
        return [
            *(_span_text(span, "..") for span in self.spans),
            *(WEEKDAYS_FROM_MONDAY[weekday][:3].lower() for weekday in self.weekdays),
            *(f"holidays:{code}" for code in self.holidays),
            *(_hours_text(start, end, "-") for start, end in self.hours),
        ]

    def describe(self) -> str:
        """`on weekends, on holidays (US) and from 22:00 to 07:00`."""
        parts = []
        if self.weekdays:
            names = [f"{WEEKDAYS_FROM_MONDAY[weekday]}s" for weekday in self.weekdays]
            parts.append("on weekends" if self.weekdays == (5, 6) else f"on {listed(names)}")
        if self.holidays:
            parts.append(f"on holidays ({', '.join(map(_calendar_text, self.holidays))})")
        if self.spans:
            parts.append(f"on {abridged([_span_text(span, ' to ') for span in self.spans], 4)}")
        if self.hours:
            parts.append(f"from {abridged([_hours_text(start, end, ' to ') for start, end in self.hours], 4)}")
        return listed(parts)

    def _span_of(self, day: int) -> tuple[int, int] | None:
        index = bisect_right(self.spans, (day + 1,))
        return self.spans[index - 1] if index and day <= self.spans[index - 1][1] else None

    def _holiday_on(self, day: int) -> str | None:
        for code in self.holidays:
            year = date.fromordinal(day).year
            spend(1000, once_for=(code, year))
            spend(1)
            if name := holidays_in(code, year).get(day):
                return f"{name} ({code})"
        return None


NO_EXCLUSIONS = Exclusions()


def _calendar_text(code: str) -> str:
    year = last_known_year(code)
    return code if year >= _FAR_YEAR else f"{code} known through {year}"


def _span_text(span: tuple[int, int], mark: str) -> str:
    return mark.join(date.fromordinal(day).isoformat() for day in sorted(set(span)))


def _hours_text(start: int, end: int, mark: str) -> str:
    return f"{time_of_day(start)}{mark}{time_of_day(end - DAY if end > DAY else end)}"
