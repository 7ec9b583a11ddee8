"""Pausing a schedule and letting it go on, whether a person or the engine does it."""

from datetime import datetime

from django_chronis.db.storable import storable
from django_chronis.models import Schedule
from django_chronis.state.unit_of_work import Report, UnitOfWork
from django_chronis.statuses import JobStatus, RunStatus
from django_chronis.timing import Trigger, format_utc
from django_chronis.timing.lateness import passed, too_late

ENGINE = "engine"


def pause(schedule: Schedule, at: datetime, reason: str, until: datetime | None = None) -> None:
    schedule.paused_at = schedule.paused_at or at
    schedule.paused_until, schedule.reason, schedule.paused_by_owner = until, reason, False


def clear_pause(schedule: Schedule) -> None:
    schedule.paused_at = schedule.paused_until = schedule.reason = None
    schedule.paused_by_owner = False


def resume(unit: UnitOfWork, schedule: Schedule, at: datetime) -> None:
    reason = schedule.reason or "Paused."
    clear_pause(schedule)
    if not schedule.held:
        go_on(unit, schedule, at, reason)


def go_on(unit: UnitOfWork, schedule: Schedule, at: datetime, reason: str) -> None:
    """Carry on from `at`, when the last thing that held the schedule let go."""
    trigger = schedule.trigger()
    if not schedule.is_one_shot:
        skip_slots(unit, schedule, trigger, at, RunStatus.SKIPPED, reason)
    unit.set_next_slot(schedule, schedule.next_slot, trigger)
    schedule.armed_at = at
    if schedule.is_rule or schedule.if_missed != "skip":
        return
    for run in unit.unfinished(schedule):
        unstarted = run.status == RunStatus.PENDING and not run.attempt and not run.manual
        if unstarted and too_late(run.scheduled_for, at, schedule.misfire_threshold_seconds):
            run.reason = f"Past its grace when the pause ended at {format_utc(at)}. {reason}"
            unit.end_run(schedule, run, RunStatus.MISSED)


def skip_slots(
    unit: UnitOfWork, schedule: Schedule, trigger: Trigger, through: datetime, status: RunStatus, reason: str
) -> None:
    """Record that the slots from the next one through the given time will not run, and move past them."""
    first = schedule.next_slot
    if first is not None and first <= through:
        slots = passed(trigger, first, max(first, min(through, schedule.end_at or through)))
        unit.pass_over(schedule, slots, status, reason)
        unit.set_next_slot(schedule, trigger.next_after(slots.last), trigger)


def mark_broken(unit: UnitOfWork, schedule: Schedule, error: Exception) -> None:
    schedule.status = JobStatus.BROKEN.value
    schedule.reason = storable(f"The stored schedule cannot be read: {error}")
    unit.record_change(schedule, "broken", ENGINE, reason=schedule.reason)
    unit.reports.append(Report(schedule, None))
    unit.reconcile(schedule)
