"""From what a zone's clocks show (a naive datetime) to instants, across clock changes."""

from bisect import bisect_left
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo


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
