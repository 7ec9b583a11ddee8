"""Giving every slot that has passed its record, before a schedule's timing is replaced or ended."""

from django_chronis.models import Schedule
from django_chronis.state import pausing
from django_chronis.state.earlier_releases import withdraw_future_skips
from django_chronis.state.slots import fire_overdue_slots
from django_chronis.state.unit_of_work import UnitOfWork
from django_chronis.statuses import Cause
from django_chronis.timing import Trigger


def close_timing(unit: UnitOfWork, schedule: Schedule, old: Trigger, *, cancelled: str | None = None) -> None:
    """The slots are judged as a worker would judge them now. Given a reason, those that would run are `cancelled`."""
    withdraw_future_skips(unit, schedule, old)
    pausing.skip_paused_time(unit, schedule)
    fire_overdue_slots(unit, schedule, old, cancelled)
    schedule.snoozed_slot = None
    schedule.windows = [each for each in schedule.windows if each.cause not in (Cause.PAUSE, Cause.SNOOZE)]
