"""Snoozing a recurring schedule.

`next_slot` moves to the end of the snooze at once. The slots that it displaces begin at `snoozed_slot`, and are
recorded only after they have passed, so a later snooze or edit has nothing to take back.
"""

from datetime import datetime

from django_chronis.models import Schedule
from django_chronis.models.windows import SkipWindow
from django_chronis.state import transitions
from django_chronis.state.earlier_releases import withdraw_future_skips
from django_chronis.state.slots import record_skipped_slots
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


def current_snooze(schedule: Schedule, now: datetime) -> SkipWindow | None:
    """The snooze whose fire is still to come."""
    snoozes = (each for each in schedule.windows if each.cause is Cause.SNOOZE and each.end >= now)
    return next((each for each in snoozes if each.end + TICK == schedule.next_slot), None)
