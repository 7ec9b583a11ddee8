"""Slots by the calendar, with Debian cron's rule for clock changes."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import MAXYEAR, datetime, timedelta
from itertools import pairwise
from typing import Any, ClassVar
from zoneinfo import ZoneInfo

from .blocks import Block
from .cron_pattern import CronPattern
from .cron_wording import describe_pattern
from .wall_clock import occurrences, resolve, wall_time
from .wall_slots import wall_blocks

# The rarest date, 29 February on a given weekday, can be 40 years from the last.
_SEARCH_YEARS = 41
_DAY = timedelta(days=1)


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

    def blocks(self, after: int, until: int) -> Iterator[Block]:
        return wall_blocks(self.pattern.days_between, self.zone, after, until, real_clock=self.pattern.real_clock)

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
