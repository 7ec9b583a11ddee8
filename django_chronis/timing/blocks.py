"""Many slots as one value, so that they can be counted and cut without making a datetime for each.

Here an instant is a whole number of microseconds, counted so that `instant // DAY` is its UTC date's ordinal.
"""

from bisect import bisect_right
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import TypeAlias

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
    return [(origin, kept)] if kept else []
