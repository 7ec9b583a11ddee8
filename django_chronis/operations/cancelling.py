"""Ending a schedule, with its history or without."""

from datetime import datetime

from django_chronis.engine.prune import delete_runs, delete_schedules
from django_chronis.engine.reserve import reserved_until, wait_out
from django_chronis.models import Schedule
from django_chronis.models.call import as_schedule
from django_chronis.operations.caller import Caller
from django_chronis.operations.editing import (
    Result,
    edit,
    record_change,
)
from django_chronis.operations.queries import runs_of, with_id
from django_chronis.operations.tasks import cancel_task, lock_task
from django_chronis.state import transitions
from django_chronis.state.closing import close_timing
from django_chronis.state.integrity import checked_trigger
from django_chronis.state.unit_of_work import UnitOfWork
from django_chronis.statuses import Cause, JobStatus, RunStatus

_CANCELLED = "It was cancelled already."


def cancel(caller: Caller, job_id: str) -> Result:
    """A run that is under way goes on, and is not retried."""

    def change(unit: UnitOfWork, schedule: Schedule) -> str | None:
        if unchanged := _why_not(schedule):
            return unchanged
        end(unit, schedule, f"Cancelled {caller.who}.")
        record_change(unit, caller, schedule, "cancel")
        return None

    def work(unit: UnitOfWork) -> Result:
        if (task := lock_task(unit, caller, job_id)) is None:
            return Result(*edit(caller, job_id, change))
        unchanged = _why_not(as_schedule(task)) or (_CANCELLED if task.cause == Cause.CANCEL else None)
        if not unchanged:
            cancel_task(unit, task, f"Cancelled {caller.who}.")
        return Result(as_schedule(task), unchanged)

    result = caller.transact(work)
    if result.schedule.active_runs:
        wait_out(caller.store, reserved_until(runs_of(caller, result.schedule)))
    return result


def _why_not(schedule: Schedule) -> str | None:
    if schedule.status == JobStatus.CANCELLED:
        return _CANCELLED
    return f"{schedule.job_id} is {schedule.status}: there is nothing left to cancel." if schedule.ended_at else None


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

    store = caller.store

    def work(unit: UnitOfWork) -> tuple[int, datetime | None]:
        found = unit.lock(with_id(caller, job_id))
        if not found and (task := lock_task(unit, caller, job_id)):
            until = reserved_until(store.runs.filter(id=task.id)) if task.is_running else None
            return delete_runs(store, [task.id]), until
        found = found or unit.lock(with_id(caller, job_id))  # An edit may have just given the task a schedule.
        active = [each.id for each in found if each.active_runs]
        until = reserved_until(store.runs.unfinished_of(active)) if active else None
        return delete_schedules(store, [each.id for each in found]), until

    count, until = caller.transact(work)
    wait_out(store, until)
    return bool(count)
