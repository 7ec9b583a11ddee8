"""A schedule's slots to come, and what keeps some of them from firing. Nothing here visits every slot."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from django_chronis.models import Schedule
from django_chronis.models.instances import copied
from django_chronis.timing import TICK, Trigger, slot_range
from django_chronis.timing.wall_slots import resolve

_FOREVER = datetime(9900, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Slots:
    """Consecutive slots of one local day that share a status: `scheduled`, `skipped` or `paused`."""

    status: str
    first: datetime
    count: int


def midnight(day: date, zone: ZoneInfo) -> datetime:
    return resolve(datetime.combine(day, time()), zone)


def first_unskipped(schedule: Schedule, trigger: Trigger, slot: datetime | None) -> datetime | None:
    """This slot, or the first one after it that is not skipped."""
    for skip in schedule.skips:  # Earliest first.
        if slot and skip.covers(slot):
            slot = schedule.within_bounds(trigger.next_after(skip.end))
    return slot


def next_fires(schedule: Schedule, count: int) -> list[datetime]:
    """Those that no skip or pause holds back. Raises `InvalidScheduleError` if the row is damaged."""
    end = _end_of_pause(schedule)
    if schedule.is_set_aside or end == _FOREVER:
        return []
    if end and schedule.next_slot and schedule.next_slot <= end:
        schedule = copied(schedule)
        schedule.next_slot = schedule.within_bounds(schedule.trigger().next_after(end))
    return schedule.upcoming(count)


def slots_between(schedule: Schedule, trigger: Trigger, since: datetime, until: datetime) -> Iterator[Slots]:
    """From the start of one local day through the end of another."""
    slot, held = None if schedule.is_set_aside else schedule.next_slot, _held_back(schedule)
    left = None if schedule.max_runs is None else schedule.max_runs - schedule.slots_run
    if slot and slot < since and left is None:  # With max_runs, the earlier fires must be counted too.
        slot = schedule.within_bounds(trigger.next_after(since - TICK))
    while slot and slot <= until and (left is None or left > 0):
        status, last = _status_until(held, slot)
        tomorrow = slot.astimezone(trigger.zone).date() + timedelta(days=1)
        last = max(slot, min(last, midnight(tomorrow, trigger.zone) - TICK, schedule.end_at or _FOREVER))
        count = slot_range(trigger, slot, last).count
        if left is not None and status == "scheduled":
            count, left = min(count, left), left - count
        if slot >= since:
            yield Slots(status, slot, count)
        slot = schedule.within_bounds(trigger.next_after(last))


def _end_of_pause(schedule: Schedule) -> datetime | None:
    if not schedule.is_on_hold:
        return None
    return _FOREVER if schedule.is_held or schedule.paused_until is None else schedule.paused_until


def _held_back(schedule: Schedule) -> list[tuple[datetime, datetime, str]]:
    spans = [(skip.start, skip.end, "skipped") for skip in schedule.skips]
    if (end := _end_of_pause(schedule)) and schedule.next_slot:
        spans.append((schedule.next_slot, end, "paused"))
    return spans


def _status_until(held: list[tuple[datetime, datetime, str]], slot: datetime) -> tuple[str, datetime]:
    """The slot's status, and the last instant that is sure to share it."""
    last = min((start - TICK for start, _, _ in held if start > slot), default=_FOREVER)
    for start, end, status in held:
        if start <= slot <= end:
            return status, min(end, last)
    return "scheduled", last
