"""The slots between two instants, counted without visiting each.

In every function here, `first` counts as a slot even if the trigger would not give it, since a snooze may
have put it there. It is followed by the trigger's slots through `until`.
"""

from dataclasses import dataclass
from datetime import UTC, datetime

from django_chronis.timing.blocks import Block, from_micros, to_micros
from django_chronis.timing.budget import SURVEY, budget
from django_chronis.timing.trigger import Trigger

COUNT_CAP = 100_000


@dataclass(frozen=True)
class SlotRange:
    """Consecutive slots. Except for a plain interval, the count may stop at `COUNT_CAP`; the ends are exact."""

    first: datetime
    last: datetime
    count: int


def slot_range(trigger: Trigger, first: datetime, until: datetime) -> SlotRange:
    if until <= first:
        return SlotRange(first, first, 1)
    blocks, count = _newest_blocks(trigger, first, until)
    return SlotRange(first.astimezone(UTC), _from_end(blocks, 1), count)


def split_range(trigger: Trigger, first: datetime, until: datetime, keep: int) -> tuple[SlotRange | None, SlotRange]:
    """The slots before the last `keep`, if there are any, and those last ones. `keep` is from 1 to below the cap."""
    blocks, count = _newest_blocks(trigger, first, until)
    kept = SlotRange(_from_end(blocks, min(keep, count)), _from_end(blocks, 1), min(keep, count))
    if count <= keep:
        return None, kept
    return SlotRange(first.astimezone(UTC), _from_end(blocks, keep + 1), count - keep), kept


@budget(SURVEY)
def _newest_blocks(trigger: Trigger, first: datetime, until: datetime) -> tuple[list[Block], int]:
    start = to_micros(first)
    blocks: list[Block] = []
    count = 0
    for block in trigger.blocks(start, to_micros(until)) if until > first else ():
        if count >= COUNT_CAP:
            return blocks, COUNT_CAP
        blocks.append(block)
        count += len(block[1])
    blocks.append((start, (0,)))
    return blocks, count + 1


def _from_end(blocks: list[Block], nth: int) -> datetime:
    for origin, offsets in blocks:
        if nth <= len(offsets):
            return from_micros(origin + offsets[-nth])
        nth -= len(offsets)
    raise IndexError(nth)
