"""Pausing a schedule and letting it go on, whether a person or the engine does it."""

from datetime import datetime

from django_chronis.engine.ledger import Ledger, Report
from django_chronis.limits import storable
from django_chronis.models import Schedule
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


def resume(ledger: Ledger, schedule: Schedule, at: datetime) -> None:
    reason = schedule.reason or "Paused."
    clear_pause(schedule)
    if not schedule.held:
        go_on(ledger, schedule, at, reason)


def go_on(ledger: Ledger, schedule: Schedule, at: datetime, reason: str) -> None:
    """Carry on from `at`, when the last thing that held the schedule let go."""
    trigger = schedule.trigger()
    if not schedule.is_one_shot:
        write_off(ledger, schedule, trigger, at, RunStatus.SKIPPED, reason)
    ledger.aim(schedule, schedule.next_slot, trigger)
    schedule.armed_at = at
    if schedule.is_rule or schedule.if_missed != "skip":
        return
    for run in ledger.unfinished(schedule):
        unstarted = run.status == RunStatus.PENDING and not run.attempt and not run.manual
        if unstarted and too_late(run.scheduled_for, at, schedule.misfire_threshold_seconds):
            run.reason = f"Past its grace when the pause ended at {format_utc(at)}. {reason}"
            ledger.end_run(schedule, run, RunStatus.MISSED)


def write_off(
    ledger: Ledger, schedule: Schedule, trigger: Trigger, through: datetime, status: RunStatus, reason: str
) -> None:
    """Record that the slots from the next one through the given time will not run, and move past them."""
    first = schedule.next_slot
    if first is not None and first <= through:
        slots = passed(trigger, first, max(first, min(through, schedule.end_at or through)))
        ledger.pass_over(schedule, slots, status, reason)
        ledger.aim(schedule, trigger.next_after(slots.last), trigger)


def set_aside(ledger: Ledger, schedule: Schedule, error: Exception) -> None:
    schedule.status = JobStatus.BROKEN.value
    schedule.reason = storable(f"The stored schedule cannot be read: {error}")
    ledger.note(schedule, "broken", ENGINE, reason=schedule.reason)
    ledger.reports.append(Report(schedule, None))
    ledger.settle(schedule)
