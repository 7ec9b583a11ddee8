"""What becomes of the slots inside a pause, whether it is a schedule's own, its owner's or its queue's.

A paused schedule keeps its next slot. When the pause ends it leaves a skip window, so only the slots inside it are
skipped: any that were overdue before it began are still for a worker to judge.
"""

from datetime import datetime

from django_chronis.models import Owner, Schedule
from django_chronis.models.windows import SkipWindow
from django_chronis.runs.unit_of_work import UnitOfWork
from django_chronis.schedules import transitions
from django_chronis.schedules.integrity import set_aside
from django_chronis.schedules.slots import record_skipped_slots
from django_chronis.statuses import Cause
from django_chronis.timing import SearchTooLongError

HELD = "Paused with all of its owner's schedules."


def clear_pause(schedule: Schedule) -> None:
    schedule.paused_at = schedule.paused_until = schedule.reason = None
    schedule.paused_by_owner = False


def end_shared_pause(unit: UnitOfWork, schedule: Schedule, since: datetime, at: datetime, reason: str) -> None:
    """End a pause that it shares with other schedules."""
    skip_span(schedule, since, at, reason)
    if schedule.paused_at and schedule.paused_until and schedule.paused_until <= at:
        skip_span(schedule, schedule.paused_at, schedule.paused_until, schedule.reason or "Paused.")
        clear_pause(schedule)
    if not schedule.is_paused:
        go_on(unit, schedule, at)


def skip_paused_time(unit: UnitOfWork, schedule: Schedule) -> None:
    """Leave the windows of the pauses that still last, as far as now, for a caller who will record the slots."""
    if schedule.paused_at:
        skip_span(
            schedule, schedule.paused_at, min(schedule.paused_until or unit.now, unit.now), schedule.reason or "Paused."
        )
    if schedule.held:
        since = unit.store.all(Owner).filter(name=schedule.owner).values_list("paused_at", flat=True).first()
        skip_span(schedule, held_since(schedule, since or unit.now), unit.now, HELD)


def held_since(schedule: Schedule, owner_paused_at: datetime) -> datetime:
    # An imported schedule was held in another store, before its owner was paused in this one.
    return min(owner_paused_at, schedule.updated_at)


def skip_span(schedule: Schedule, start: datetime, end: datetime, reason: str) -> None:
    if schedule.is_one_shot:  # It has no later slot to make up for this one, so it is late instead.
        return
    slot = schedule.next_slot
    if (
        schedule.jitter
        and slot
        and slot < start <= slot + transitions.jitter_of(schedule, schedule.trigger(), slot) <= end
    ):
        start = slot  # Its jitter made it due inside the pause.
    schedule.windows = [*schedule.windows, SkipWindow(Cause.PAUSE, start, end, reason)]


def go_on(unit: UnitOfWork, schedule: Schedule, at: datetime) -> None:
    """Carry on from `at`, when the last thing that held the schedule let go."""
    trigger = schedule.trigger()
    try:
        record_skipped_slots(unit, schedule, trigger, at)
    except SearchTooLongError as error:
        set_aside(unit, schedule, error)
        return
    schedule.armed_at = at
