"""Snoozing a schedule, and undoing that.

`next_slot` moves to the end of the snooze at once. The recurring slots that it displaces begin at `snoozed_slot`, and
are recorded only after they have passed, so a later snooze or edit has nothing to take back.
"""

from datetime import datetime

from django_chronis.models import Run, Schedule
from django_chronis.models.windows import SkipWindow
from django_chronis.state import pausing, transitions
from django_chronis.state.earlier_releases import withdraw_future_skips
from django_chronis.state.slots import fire_overdue_slots, record_skipped_slots
from django_chronis.state.spans import first_unrecorded
from django_chronis.state.unit_of_work import UnitOfWork
from django_chronis.statuses import Cause
from django_chronis.timing import TICK, Trigger


def snooze(unit: UnitOfWork, schedule: Schedule, trigger: Trigger, until: datetime, reason: str) -> None:
    start, slot, due_at = unit.now, schedule.next_slot, schedule.due_at
    if slot and due_at and slot < start < due_at and not schedule.is_paused:
        start = slot  # It was not overdue, only waiting out its jitter.
    if schedule.snoozed_slot:
        record_skipped_slots(unit, schedule, trigger, unit.now - TICK)
    windows = schedule.windows
    if current := current_snooze(schedule, unit.now):  # Its fire is withdrawn, and its window moves.
        windows.remove(current)
        start = current.start
    else:
        schedule.snoozed_slot = withdraw_future_skips(unit, schedule, trigger) or first_unrecorded(schedule)
    schedule.windows = [*windows, SkipWindow(Cause.SNOOZE, start, until - TICK, reason)]
    transitions.set_next_slot(schedule, until)


def unsnooze(unit: UnitOfWork, schedule: Schedule, trigger: Trigger, was: datetime | None) -> None:
    """Record the slots that have passed, and go on from the timing's next. It `was` due then before the snooze."""
    if current_snooze(schedule, unit.now):
        pausing.skip_paused_time(unit, schedule)
        fire_overdue_slots(unit, schedule, trigger)
        slot = schedule.snoozed_slot
        schedule.windows = [each for each in schedule.windows if each.cause is not Cause.PAUSE]
    elif (slot := withdraw_future_skips(unit, schedule, trigger)) is None:  # Release 0.1.0 made it.
        slot = was if was and was > unit.now else trigger.continued_from(was or unit.now).next_after(unit.now)
    drop_windows(schedule)
    transitions.set_next_slot(schedule, slot, trigger.continued_from(slot) if slot else None)


def move_one_shot(schedule: Schedule, slot: datetime | None) -> None:
    drop_windows(schedule)
    transitions.set_next_slot(schedule, slot)


def waiting_run(unit: UnitOfWork, schedule: Schedule) -> Run | None:
    """A one-shot job that is waiting to start, or to try again, has its fire in that run."""
    fired = schedule.is_one_shot and schedule.next_slot is None and not schedule.is_rule
    return next((run for run in unit.runs.all(schedule) if fired and run.is_pending), None)


def snooze_one_shot(schedule: Schedule, waiting: Run | None, until: datetime, reason: str) -> None:
    """Its fire may be a `waiting` run already. Its window holds no slot, and only shows the snooze on the row."""
    drop_windows(schedule)
    if waiting:
        waiting.due_at = until
    else:
        transitions.set_next_slot(schedule, until)
    schedule.windows = [*schedule.windows, SkipWindow(Cause.SNOOZE, until - TICK, until - TICK, reason)]


def drop_windows(schedule: Schedule) -> None:
    schedule.snoozed_slot = None
    schedule.windows = [each for each in schedule.windows if each.cause is not Cause.SNOOZE]


def current_snooze(schedule: Schedule, now: datetime) -> SkipWindow | None:
    """The snooze whose fire is still to come."""
    snoozes = (each for each in schedule.windows if each.cause is Cause.SNOOZE and each.end >= now)
    return next((each for each in snoozes if each.end + TICK == schedule.next_slot), None)
