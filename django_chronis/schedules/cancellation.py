"""Ending a schedule, with its history or without."""

from datetime import datetime

from django_chronis.models import Schedule
from django_chronis.models.call import as_schedule, call_of
from django_chronis.runs.caller import Caller
from django_chronis.runs.lifecycle import call_off
from django_chronis.runs.reservations import reserved_until, wait_out
from django_chronis.runs.retention import delete_runs, delete_schedules
from django_chronis.runs.stored_tasks import cancel_task, lock_task
from django_chronis.runs.unit_of_work import UnitOfWork
from django_chronis.schedules import transitions
from django_chronis.schedules.edit_transaction import Result, edit, record_change
from django_chronis.schedules.integrity import checked_trigger
from django_chronis.schedules.paused_slots import skip_paused_time
from django_chronis.schedules.queries import runs_of, with_id
from django_chronis.schedules.slots import fire_overdue_slots
from django_chronis.schedules.spans import first_unrecorded
from django_chronis.statuses import Cause, JobStatus, RunStatus
from django_chronis.timing import SearchTooLongError, SlotRange, Trigger

_CANCELLED = "It was cancelled already."


def cancel(caller: Caller, job_id: str) -> Result:
    """A run that is under way goes on, and is not retried."""

    def change(unit: UnitOfWork, schedule: Schedule) -> str | None:
        if unchanged := _why_not(schedule):
            return unchanged
        if schedule.is_enqueued and (begun := [run for run in unit.runs.all(schedule) if run.has_begun]):
            for run in begun:  # Its status must agree with its result, so it ends as its run does.
                cancel_task(unit, schedule, run, f"Cancelled {caller.who}.")
                if run.finished_at:
                    transitions.note_end(schedule, run)
        else:
            end_schedule(unit, schedule, f"Cancelled {caller.who}.")
        record_change(unit, caller, schedule, "cancel")
        return None

    def work(unit: UnitOfWork) -> Result:
        if (task := lock_task(unit, caller, job_id)) is None:
            return Result(*edit(caller, job_id, change))
        unchanged = _why_not(as_schedule(task)) or (
            _CANCELLED if task.cause == Cause.CANCEL or task.cancelling else None
        )
        if not unchanged:
            cancel_task(unit, call_of(task), task, f"Cancelled {caller.who}.")
        return Result(as_schedule(task), unchanged)

    result = caller.transact(work)
    if result.schedule.active_runs:
        wait_out(caller.store, reserved_until(runs_of(caller, result.schedule)))
    return result


def _why_not(schedule: Schedule) -> str | None:
    if schedule.status == JobStatus.CANCELLED:
        return _CANCELLED
    return f"{schedule.job_id} is {schedule.status}: there is nothing left to cancel." if schedule.ended_at else None


def end_schedule(unit: UnitOfWork, schedule: Schedule, reason: str) -> None:
    for run in unit.runs.all(schedule):
        if run.is_pending and not run.cancelling:
            call_off(unit, schedule, run, None, reason)
            if run.finished_at:
                transitions.note_end(schedule, run)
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


def close_timing(unit: UnitOfWork, schedule: Schedule, old: Trigger, *, cancelled: str | None = None) -> None:
    """The slots are judged as a worker would judge them now. Given a reason, those that would run are `cancelled`."""
    skip_paused_time(unit, schedule)
    try:
        fire_overdue_slots(unit, schedule, old, cancelled)
    except SearchTooLongError as error:  # It must still be possible to mend or cancel such a schedule.
        if slot := first_unrecorded(schedule):
            transitions.pass_over(unit, schedule, SlotRange(slot, slot, 1), RunStatus.MISSED, Cause.LATE, str(error))
    schedule.snoozed_slot = None
    schedule.windows = [each for each in schedule.windows if each.cause not in (Cause.PAUSE, Cause.SNOOZE)]
