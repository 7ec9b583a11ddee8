"""Slots by the calendar, with Debian cron's rule for clock changes."""

from dataclasses import dataclass
from datetime import MAXYEAR, date, datetime, time, timedelta
from itertools import pairwise
from typing import Any, ClassVar
from zoneinfo import ZoneInfo

from .cron_pattern import CronPattern
from .cron_wording import describe_pattern
from .wall_clock import occurrences, resolve, wall_time

# The rarest date, 29 February on a given weekday, can be 40 years from the last.
_SEARCH_YEARS = 41
_DAY = timedelta(days=1)
_MINUTE = timedelta(minutes=1)


@dataclass(frozen=True)
class Cron:
    """Due whenever the zone's clocks match the pattern."""

    type: ClassVar[str] = "cron"

    pattern: CronPattern
    zone: ZoneInfo

    def next_after(self, moment: datetime) -> datetime | None:
        last_year = min(moment.year + _SEARCH_YEARS, MAXYEAR - 1)
        if moment.year > last_year:
            return None
        wall = wall_time(moment, self.zone)
        if self.pattern.real_clock:
            return self._next_by_real_clock(moment, wall, last_year)
        for candidate in self.pattern.walls_after(wall, last_year):
            if (slot := resolve(candidate, self.zone)) > moment:
                return slot
        return None

    def slots_on(self, day: date) -> list[datetime]:
        """The slots of one local day, in order."""
        start = resolve(datetime.combine(day, time()), self.zone)
        if self._is_steady(day):
            return [start + minutes * _MINUTE for minutes in self._times_on(day)]
        end = resolve(datetime.combine(day + _DAY, time()), self.zone)
        slots = []
        slot = self.next_after(start - timedelta.resolution)
        while slot is not None and slot < end:
            slots.append(slot)
            slot = self.next_after(slot)
        return slots

    def count_on(self, day: date) -> int:
        return len(self._times_on(day) if self._is_steady(day) else self.slots_on(day))

    def spec(self) -> dict[str, Any]:
        flags = {"either_day": self.pattern.either_day, "real_clock": self.pattern.real_clock}
        return {"cron": self.pattern.expression} | {name: True for name, on in flags.items() if on}

    def describe(self) -> str:
        return f"{describe_pattern(self.pattern)} ({self.zone.key})"

    def shortest_gap(self, now: datetime) -> float | None:
        times = self.pattern.times
        gaps = [later - earlier for earlier, later in pairwise(times)]
        last_year = min(now.year + 2 * _SEARCH_YEARS, MAXYEAR)
        for earlier, later in pairwise(self.pattern.dates_from(now.date(), last_year)):
            gaps.append((later - earlier).days * 1440 + times[0] - times[-1])
            if later - earlier == _DAY:
                break
        return min(gaps) * 60.0 if gaps else None

    def same_timing(self, other: object) -> bool:
        if not isinstance(other, Cron) or other.pattern != self.pattern:
            return False
        return other.zone.key == self.zone.key or self._fits_any_zone()

    def _fits_any_zone(self) -> bool:
        """True for the likes of `*/5 * * * *`: every zone's offset is a multiple of 15 minutes."""
        pattern = self.pattern
        return (
            pattern.real_clock
            and pattern.expression.endswith(" * * * *")
            and all((minute + 15) % 60 in pattern.minutes for minute in pattern.minutes)
        )

    def _next_by_real_clock(self, moment: datetime, wall: datetime, last_year: int) -> datetime | None:
        # In the first pass of a repeated hour, wall times that are already behind will come again.
        passes = occurrences(wall, self.zone)
        repeat = passes[-1] - passes[0] if not wall.fold else timedelta()
        second_pass = None
        for candidate in self.pattern.walls_after(wall - repeat, last_year):
            for slot in occurrences(candidate, self.zone):
                if slot <= moment:
                    continue
                if candidate > wall:
                    return min(slot, second_pass or slot)
                second_pass = second_pass or slot
        return second_pass

    def _times_on(self, day: date) -> tuple[int, ...]:
        return self.pattern.times if day.day in self.pattern.days_in(day.year, day.month) else ()

    def _is_steady(self, day: date) -> bool:
        """No clock change touches this day, not even one that ends on the stroke of its midnight."""
        noon = datetime.combine(day, time(12))
        return self.zone.utcoffset(noon - _DAY) == self.zone.utcoffset(noon + _DAY)
