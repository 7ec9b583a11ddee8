"""Ending a schedule, with its history or without."""

from contextlib import suppress

from django_chronis.engine.prune import delete_schedules
from django_chronis.errors import InvalidScheduleError
from django_chronis.models import Schedule
from django_chronis.operations.caller import Caller
from django_chronis.operations.editing import (
    edit,
    record_change,
)
from django_chronis.operations.queries import with_id
from django_chronis.state import pausing
from django_chronis.state.unit_of_work import UnitOfWork, transact
from django_chronis.statuses import JobStatus, RunStatus


def cancel(caller: Caller, job_id: str) -> tuple[Schedule, bool]:
    """The bool is False if it had ended already. A run that is under way goes on, and is not retried."""

    def change(unit: UnitOfWork, schedule: Schedule) -> bool:
        if schedule.ended_at:
            return False
        end(unit, schedule, f"Cancelled {caller.who}.")
        record_change(unit, caller, schedule, "cancel")
        return True

    return edit(caller, job_id, change)


def end(unit: UnitOfWork, schedule: Schedule, reason: str) -> None:
    for run in unit.unfinished(schedule):
        if run.status == RunStatus.PENDING:
            run.reason = reason
            unit.end_run(schedule, run, RunStatus.CANCELLED)
    with suppress(InvalidScheduleError):  # A broken schedule can be cancelled too.
        pausing.skip_slots(unit, schedule, schedule.trigger(), unit.now, RunStatus.CANCELLED, reason)
    schedule.status, schedule.reason, schedule.next_slot = JobStatus.CANCELLED.value, reason, None


def delete(caller: Caller, job_id: str) -> bool:
    """Remove a schedule with its history. False if there is none."""

    def work(unit: UnitOfWork) -> int:
        return delete_schedules(caller.store, [each.id for each in unit.lock(with_id(caller, job_id))])

    return bool(transact(caller.store, work)[0])
