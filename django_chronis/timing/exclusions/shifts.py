"""Where slots end up under exclusions: kept, dropped or moved. Days are ordinals, and instants microseconds."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from zoneinfo import ZoneInfo

from django_chronis.timing.blocks import DAY, Block, clip, last_of
from django_chronis.timing.exclusions.excluded_times import Exclusions
from django_chronis.timing.wall_slots import local_day, local_parts, place, start_of_day, utc_offsets

DIRECTIONS = {"skip": 0, "before": -1, "after": 1}
FURTHEST_MOVE = 366  # Days. A slot with no day left that near is dropped.


@dataclass(frozen=True)
class Shifter:
    exclusions: Exclusions
    direction: int
    zone: ZoneInfo

    def sources(self, after: int, until: int) -> tuple[int, int]:
        """The span whose slots can end up in this one."""
        if self.direction > 0:
            day = local_day(after, self.zone)
            left = max(self.exclusions.nearest_day_left(day - 1, -1), day - FURTHEST_MOVE - 1)
            # The last hours of the day that is left can be excluded, and move on from there.
            return start_of_day(left if self.exclusions.hours else left + 1, self.zone) - 1, until
        if self.direction < 0:
            day = local_day(until, self.zone)
            left = min(self.exclusions.nearest_day_left(day + 1, 1), day + FURTHEST_MOVE + 1)
            return after, start_of_day(left, self.zone)
        return after, until

    def shift(self, blocks: Iterable[Block]) -> Iterator[tuple[int, Block]]:
        """From blocks, newest first, to where they end up, with that day. One day's blocks may overlap."""
        return (each for part in local_parts(blocks, self.zone) for each in self._shift(*part))

    def _shift(self, day: int, midnight: int, block: Block) -> Iterator[tuple[int, Block]]:
        """What becomes of one day's slots, each part with the day that it ends up on, latest day first."""
        for start, end, over in reversed(self.exclusions.day_parts):
            for origin, offsets in clip(block, midnight + start - 1, midnight + end - 1):
                if over is None and not self.exclusions.excludes_day(day):
                    yield day, (origin, offsets)
                elif over is None and self.direction:
                    yield from self._move(day, (origin - midnight, offsets))
                elif over is not None and self.direction > 0:
                    yield from self._wait(day + over // DAY, (over % DAY, (0,)), origin + offsets[-1])

    def _wait(self, day: int, time: Block, slot: int) -> Iterator[tuple[int, Block]]:
        """To the end of the excluded hours. If the clocks show it twice, to the first that follows the slot."""
        passes = [] if self.exclusions.excludes_day(day) else place(time, day, self.zone, real_clock=True)
        if later := [block for block in passes if last_of(block) > slot]:
            yield day, later[0]
        else:
            yield from self._move(day, time)

    def _move(self, day: int, times: Block) -> Iterator[tuple[int, Block]]:
        target = self.exclusions.nearest_day_left(day, self.direction)
        if abs(target - day) > FURTHEST_MOVE:
            return
        change = utc_offsets(self.zone, target)[2]
        for block in place(times, target, self.zone):
            # A time that the clocks skip goes to the end of the gap, which may be excluded in its turn.
            if block != (change, (0,)) or self._is_left(block):
                yield target, block

    def _is_left(self, slot: Block) -> bool:
        [(day, midnight, _)] = local_parts([slot], self.zone)
        return not (self.exclusions.excludes_day(day) or self.exclusions.why_time(last_of(slot) - midnight))
