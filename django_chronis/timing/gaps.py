"""The shortest gap of a timing that has no formula for it, found by looking through its coming slots."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from operator import sub
from zoneinfo import ZoneInfo

from django_chronis.timing.blocks import DAY, SECOND, Block, from_micros, to_micros, weight
from django_chronis.timing.budget import SURVEY, budget, spend
from django_chronis.timing.instants import YEARS
from django_chronis.timing.trigger import Trigger
from django_chronis.timing.wall_slots import offset_at

_FEWEST_BLOCKS = 30  # However many years they take.
_MOST_SLOTS = 1_000_000


@budget(SURVEY)
def scan_shortest_gap(trigger: Trigger, now: datetime, *, years: int, floor: float = 1) -> float | None:
    """In seconds, over that many years from the next slot. It stops at `floor`, which no gap can be under."""
    shortest: int | None = None
    previous: int | None = None
    for origin, offsets in _coming_blocks(trigger, now, years):
        spend(3 + weight(offsets) // 20)
        gaps = [_shortest_within(offsets)] if len(offsets) > 1 else []
        first = origin + offsets[0]
        if previous is not None and (shortest is None or first - previous < shortest):
            gaps += _gap_clock_changes_aside(previous, first, trigger.zone)
        previous = origin + offsets[-1]
        shortest = min(gaps if shortest is None else [shortest, *gaps], default=None)
        if shortest is not None and shortest <= floor * SECOND:
            break
    return None if shortest is None else shortest / SECOND


def _coming_blocks(trigger: Trigger, moment: datetime, years: int) -> Iterator[Block]:
    horizon, days, blocks, slots = None, 2, 0, 0
    while slots < _MOST_SLOTS and (slot := trigger.next_after(moment)) and slot.year in YEARS:
        start = to_micros(slot)
        horizon = horizon or start + years * 366 * DAY
        if start > horizon and blocks >= _FEWEST_BLOCKS:
            return
        for block in reversed(list(trigger.blocks(start - 1, start + days * DAY))):
            blocks += 1
            slots += 1 if isinstance(block[1], range) else len(block[1])
            yield block
        moment, days = from_micros(start + days * DAY), min(2 * days, 366)


def _shortest_within(offsets: Sequence[int]) -> int:
    return offsets.step if isinstance(offsets, range) else min(map(sub, offsets[1:], offsets))


def _gap_clock_changes_aside(earlier: int, later: int, zone: ZoneInfo) -> list[int]:
    """A daily timing has a gap of 24 hours, even on the day that has 23. Empty if a change made the gap."""
    offset = offset_at(earlier, zone)
    by_the_wall = later - earlier + offset_at(later, zone) - offset
    if by_the_wall <= 0 or offset_at(earlier - 1, zone) < offset:
        return []
    return [max(later - earlier, by_the_wall)]
