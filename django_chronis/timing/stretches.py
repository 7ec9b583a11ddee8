"""The slots between two instants, counted without visiting each."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime

from .cron import Cron
from .interval import Interval
from .one_shot import OneShot
from .random_daytime import RandomDaytime
from .triggers import Trigger
from .wall_clock import wall_time

COUNT_CAP = 100_000


@dataclass(frozen=True)
class Stretch:
    """How many slots there were, and the last few, oldest first."""

    count: int
    last: tuple[datetime, ...]


def stretch(trigger: Trigger, first: datetime, until: datetime, keep: int = 1) -> Stretch:
    """`first`, which counts as a slot even if the trigger would not give it, and all through `until`.

    A cron or random-daytime count stops at `COUNT_CAP`. The last `keep` slots are always exact.
    """
    first = first.astimezone(UTC)
    second = trigger.next_after(first)
    if second is None or second > until:
        return Stretch(1, (first,) if keep else ())
    if isinstance(trigger, OneShot):
        count, last = 1, [second]
    elif isinstance(trigger, Interval):
        end = trigger.slots_through(until)
        count = end - trigger.slots_through(first)
        last = [trigger.anchor + k * trigger.step for k in range(end - min(count, keep), end)]
    else:
        count, last = _by_day(trigger, first, until, keep)
    return Stretch(count + 1, (first, *last)[-keep:] if keep else ())


def _by_day(trigger: Cron | RandomDaytime, after: datetime, until: datetime, keep: int) -> tuple[int, list[datetime]]:
    """Walk back from `until`, listing slots only at the two ends and while more are to be kept."""
    # A day's slots can spill into the dates on either side of it.
    oldest = wall_time(after, trigger.zone).toordinal() - 1
    newest = wall_time(until, trigger.zone).toordinal() + 1
    count = 0
    last: list[datetime] = []
    for ordinal in range(newest, oldest - 1, -1):
        day = date.fromordinal(ordinal)
        if len(last) < keep or not oldest + 2 < ordinal < newest - 2:
            slots = _between(trigger.slots_on(day), after, until)
            count += len(slots)
            if len(last) < keep:
                last[:0] = slots
        else:
            count += trigger.count_on(day)
        if count >= COUNT_CAP:
            return COUNT_CAP - 1, last
    return count, last


def _between(slots: Sequence[datetime], after: datetime, until: datetime) -> Sequence[datetime]:
    return slots[bisect_right(slots, after) : bisect_right(slots, until)]
