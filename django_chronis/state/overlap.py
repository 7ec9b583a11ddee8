"""What follows from a schedule's facts: whose turn it is among its runs, and its status."""

from django_chronis.models import Run, Schedule
from django_chronis.statuses import FAILURES, JobStatus, RunStatus


def assign_turns(schedule: Schedule, unfinished: list[Run]) -> None:
    """Make claimable the pending runs that may start, and no others. `unfinished` is oldest first."""
    if len(unfinished) == 1 and not (schedule.is_paused or schedule.is_set_aside):  # Nearly always.
        if (run := unfinished[0]).status == RunStatus.PENDING:
            run.ready_at, run.lane = run.due_at, schedule.lane
        return
    pending = [run for run in unfinished if run.status == RunStatus.PENDING]
    if not pending:
        return
    free = [] if schedule.is_set_aside else [run for run in pending if run.manual or not schedule.is_paused]
    running = [run for run in unfinished if run.status == RunStatus.RUNNING]
    if schedule.overlap == "allow":
        chosen = [run for run in free if not run.catch_up]
        if not any(run.catch_up for run in running):
            chosen += [run for run in free if run.catch_up][:1]
    elif running:
        chosen = []
    else:
        # Someone who asks for a run now does not mean "after the retry in an hour".
        chosen = ([run for run in free if run.manual and not run.attempt] or free)[:1]
    ids = {run.id for run in chosen}
    for run in pending:
        if run.id in ids:
            run.ready_at, run.lane = run.due_at, schedule.lane
        else:
            run.ready_at = None


def status_of(schedule: Schedule) -> JobStatus:
    if schedule.is_set_aside:
        return JobStatus(schedule.status)
    if schedule.next_slot is None and not schedule.open_runs:
        if schedule.is_one_shot and schedule.last_run_status in FAILURES:
            return JobStatus.FAILED
        if schedule.is_one_shot and schedule.last_run_status == RunStatus.MISSED:
            return JobStatus.MISSED
        return JobStatus.COMPLETED
    if schedule.is_paused:
        return JobStatus.PAUSED
    return JobStatus.RUNNING if schedule.active_runs else JobStatus.SCHEDULED
