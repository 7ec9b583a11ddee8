"""Giving every slot that has passed its record, before a schedule's timing is replaced or ended."""

from django_chronis.models import Schedule
from django_chronis.state import pausing, transitions
from django_chronis.state.earlier_releases import withdraw_future_skips
from django_chronis.state.slots import fire_overdue_slots
from django_chronis.state.spans import first_unrecorded
from django_chronis.state.unit_of_work import UnitOfWork
from django_chronis.statuses import Cause, RunStatus
from django_chronis.timing import SearchTooLongError, SlotRange, Trigger


def close_timing(unit: UnitOfWork, schedule: Schedule, old: Trigger, *, cancelled: str | None = None) -> None:
    """The slots are judged as a worker would judge them now. Given a reason, those that would run are `cancelled`."""
    withdraw_future_skips(unit, schedule, old)
    pausing.skip_paused_time(unit, schedule)
    try:
        fire_overdue_slots(unit, schedule, old, cancelled)
    except SearchTooLongError as error:  # It must still be possible to mend or cancel such a schedule.
        if slot := first_unrecorded(schedule):
            transitions.pass_over(unit, schedule, SlotRange(slot, slot, 1), RunStatus.MISSED, Cause.LATE, str(error))
    schedule.snoozed_slot = None
    schedule.windows = [each for each in schedule.windows if each.cause not in (Cause.PAUSE, Cause.SNOOZE)]
