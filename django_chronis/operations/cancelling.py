"""Ending a schedule, with its history or without."""

from django_chronis.engine.prune import delete_schedules
from django_chronis.models import Schedule
from django_chronis.operations.caller import Caller
from django_chronis.operations.editing import (
    Result,
    edit,
    record_change,
)
from django_chronis.operations.queries import with_id
from django_chronis.state import transitions
from django_chronis.state.closing import close_timing
from django_chronis.state.integrity import checked_trigger
from django_chronis.state.unit_of_work import UnitOfWork
from django_chronis.statuses import JobStatus, RunStatus


def cancel(caller: Caller, job_id: str) -> Result:
    """A run that is under way goes on, and is not retried."""

    def change(unit: UnitOfWork, schedule: Schedule) -> str | None:
        if schedule.status == JobStatus.CANCELLED:
            return "It was cancelled already."
        if schedule.ended_at:
            return f"{job_id} is {schedule.status}: there is nothing left to cancel."
        end(unit, schedule, f"Cancelled {caller.who}.")
        record_change(unit, caller, schedule, "cancel")
        return None

    return Result(*edit(caller, job_id, change))


def end(unit: UnitOfWork, schedule: Schedule, reason: str) -> None:
    for run in unit.runs.all(schedule):
        if run.is_pending:
            run.reason = reason
            transitions.end_run(unit, schedule, run, RunStatus.CANCELLED)
    try:
        trigger = checked_trigger(schedule)
    except ValueError:  # A broken schedule can be cancelled too.
        schedule.windows_json = schedule.snoozed_slot = None
    else:
        close_timing(unit, schedule, trigger, cancelled=reason)
    schedule.status, schedule.reason, schedule.next_slot = JobStatus.CANCELLED.value, reason, None


def delete(caller: Caller, job_id: str) -> bool:
    """Remove a schedule with its history. False if there is none."""

    def work(unit: UnitOfWork) -> int:
        return delete_schedules(caller.store, [each.id for each in unit.lock(with_id(caller, job_id))])

    return bool(caller.transact(work))
