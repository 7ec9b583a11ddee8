"""Many slots as one value, so that they can be counted and cut without making a datetime for each.

Here an instant is a whole number of microseconds, counted so that `instant // DAY` is its UTC date's ordinal.
"""

from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import TypeAlias

from django_chronis.timing.budget import spend

SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
TICK = timedelta(microseconds=1)

Block: TypeAlias = tuple[int, Sequence[int]]
"""An origin and rising offsets, of which there is at least one. Each sum is a slot."""

_FIRST_DAY = datetime.min.replace(tzinfo=UTC)


def to_micros(moment: datetime) -> int:
    return (moment - _FIRST_DAY) // TICK + DAY


def from_micros(instant: int) -> datetime:
    return _FIRST_DAY + timedelta(0, 0, instant - DAY)


def clip(block: Block, after: int, until: int) -> list[Block]:
    """The part that is later than `after` and no later than `until`: one block, or none."""
    origin, offsets = block
    kept = offsets[bisect_right(offsets, after - origin) : bisect_right(offsets, until - origin)]
    spend(1 + weight(kept) // 100)
    return [(origin, kept)] if kept else []


def weight(offsets: Sequence[int]) -> int:
    """How many numbers a copy of them moves."""
    return 1 if isinstance(offsets, range) else len(offsets)


def last_of(block: Block) -> int:
    return block[0] + block[1][-1]


def without(block: Block, slots: Collection[int]) -> list[Block]:
    """The block cut where it has one of these slots, oldest part first."""
    after, until = block[0] + block[1][0] - 1, last_of(block)
    parts = []
    spend(2 + len(slots) // 20)
    for slot in sorted(slot for slot in slots if after < slot <= until):
        parts += clip(block, after, slot - 1)
        after = slot
    return parts + clip(block, after, until)


def merged(blocks: Iterable[Block]) -> Iterator[Block]:
    """Blocks in falling order of their last slots, with those that overlap made one, and no slot twice."""
    overlapping: list[Block] = []
    first = 0
    for block in blocks:
        if overlapping and last_of(block) < first:
            yield _union(overlapping)
            overlapping = []
        first = min(first, block[0] + block[1][0]) if overlapping else block[0] + block[1][0]
        overlapping.append(block)
    if overlapping:
        yield _union(overlapping)


def _union(blocks: list[Block]) -> Block:
    if len(blocks) == 1:
        return blocks[0]
    spend(sum(1 + weight(offsets) // 50 for _, offsets in blocks))
    if len(distinct := set(blocks)) == 1:
        return blocks[0]
    spend(sum(len(offsets) for _, offsets in distinct) // 4)
    return 0, tuple(sorted({origin + offset for origin, offsets in distinct for offset in offsets}))
