"""From what a zone's clocks show to instants, and to slots by Debian cron's rule for clock changes."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, date, datetime, time, timedelta
from functools import lru_cache
from typing import TypeAlias
from zoneinfo import ZoneInfo

from django_chronis.timing.blocks import DAY, SECOND, TICK, Block, clip, from_micros, weight
from django_chronis.timing.budget import spend

Days: TypeAlias = Callable[[int, int], Iterable[tuple[int, Sequence[int]]]]
"""Given a first and a last day: those among them that have slots, in order, each with its times."""
LAST_DAY = date(9998, 12, 31).toordinal()
_END_OF_DAY = time.max.replace(fold=1)
_DAYS_AT_ONCE = 128


def wall_time(moment: datetime, zone: ZoneInfo) -> datetime:
    """What the zone's clocks show at this moment. `fold` is 1 if they show it for the second time."""
    return moment.astimezone(UTC).astimezone(zone).replace(tzinfo=None)


def occurrences(wall: datetime, zone: ZoneInfo) -> tuple[datetime, ...]:
    """The instants at which the clocks show `wall`: none if they skip it, two if they repeat it."""
    first, second = _readings(wall, zone)
    if first == second:
        return (first,)
    return (first, second) if first < second else ()


def resolve(wall: datetime, zone: ZoneInfo) -> datetime:
    """The one instant for a fixed time: the gap's end if it is skipped, the first pass if repeated."""
    first, second = _readings(wall, zone)
    if first <= second:
        return first
    # zoneinfo does not publish its transitions, but this one lies between the two readings.
    start = second.replace(microsecond=0)
    new_offset = first.astimezone(zone).utcoffset()
    seconds = bisect_left(
        range(int((first - second).total_seconds()) + 1),
        True,
        key=lambda n: (start + timedelta(seconds=n)).astimezone(zone).utcoffset() == new_offset,
    )
    return start + timedelta(seconds=seconds)


def _readings(wall: datetime, zone: ZoneInfo) -> tuple[datetime, datetime]:
    """`wall` read with the offset from before a clock change, then with the one from after it."""
    return (
        wall.replace(tzinfo=zone, fold=0).astimezone(UTC),
        wall.replace(tzinfo=zone, fold=1).astimezone(UTC),
    )


def wall_blocks(days: Days, zone: ZoneInfo, after: int, until: int, *, real_clock: bool = False) -> Iterator[Block]:
    """The slots later than `after` and no later than `until`, newest block first."""
    oldest, newest = after // DAY - 1, min(until // DAY + 1, LAST_DAY)
    for last in range(newest, oldest - 1, -_DAYS_AT_ONCE):
        spend(5)
        for day, times in reversed(list(days(max(oldest, last - _DAYS_AT_ONCE + 1), last))):
            spend(3)
            offset, _, change = utc_offsets(zone, day)
            midnight = day * DAY - offset
            if change is None and after < midnight and midnight + DAY <= until + 1:
                yield midnight, times
                until = midnight + times[0] - 1
                continue
            for block in reversed(place((0, times), day, zone, real_clock=real_clock)):
                for origin, offsets in clip(block, after, until):
                    yield origin, offsets
                    until = origin + offsets[0] - 1  # Where a gap ends, two times can be one instant.


def next_wall_slot(days: Days, zone: ZoneInfo, after: int, last_day: int, *, real_clock: bool = False) -> int | None:
    for day, times in days(after // DAY - 1, min(last_day, LAST_DAY)):
        for origin, offsets in place((0, times), day, zone, real_clock=real_clock):
            if origin + offsets[-1] > after:
                return origin + offsets[bisect_right(offsets, after - origin)]
    return None


def place(times: Block, day: int, zone: ZoneInfo, *, real_clock: bool = False) -> list[Block]:
    """These times of this day as instants, oldest block first. The slot at a gap's end may be in two blocks."""
    spend(3)
    before, after, change = utc_offsets(zone, day)
    wall, offsets = day * DAY + times[0], times[1]
    if change is None:
        return [(wall - before, offsets)]
    spend(50 + weight(offsets) // 100)
    old_end = bisect_left(offsets, change + before - wall)
    new_start = bisect_left(offsets, change + after - wall)
    blocks = [(wall - before, offsets[:old_end])]
    if not real_clock and new_start > old_end:
        blocks.append((change, (0,)))
    blocks.append((wall - after, offsets[new_start if real_clock else max(old_end, new_start) :]))
    return [block for block in blocks if block[1]]


def local_parts(blocks: Iterable[Block], zone: ZoneInfo) -> Iterator[tuple[int, int, Block]]:
    """The blocks cut at each midnight and clock change, newest first.

    Each part comes with its day, and with the instant to subtract from a slot to get its time of day.
    """
    for origin, offsets in blocks:
        while offsets:
            spend(6 + weight(offsets) // 100)
            last = origin + offsets[-1]
            offset = offset_at(last, zone)
            day = (last + offset) // DAY
            midnight, change = day * DAY - offset, utc_offsets(zone, day)[2]
            start = midnight if change is None or last < change else max(midnight, change)
            cut = bisect_left(offsets, start - origin)
            yield day, midnight, (origin, offsets[cut:])
            offsets = offsets[:cut]


def local_day(instant: int, zone: ZoneInfo) -> int:
    return (instant + offset_at(instant, zone)) // DAY


def start_of_day(day: int, zone: ZoneInfo) -> int:
    return place((0, (0,)), day, zone)[0][0]


@lru_cache(maxsize=8192)
def utc_offsets(zone: ZoneInfo, day: int) -> tuple[int, int, int | None]:
    """The zone's offset as the day begins and as it ends, and the instant of the change if they differ."""
    local = date.fromordinal(day)
    before = _offset(datetime.combine(local, time(), zone))
    after = _offset(datetime.combine(local, _END_OF_DAY, zone))
    if before == after:
        return before, after, None
    # zoneinfo does not publish its transitions.
    seconds = range(day * DAY - max(before, after), (day + 1) * DAY - min(before, after) + SECOND, SECOND)
    return before, after, seconds[bisect_left(seconds, True, key=lambda instant: offset_at(instant, zone) == after)]


def offset_at(instant: int, zone: ZoneInfo) -> int:
    return _offset(from_micros(instant).astimezone(zone))


def _offset(local: datetime) -> int:
    offset = local.utcoffset()
    return offset // TICK if offset else 0
