"""What the outcome of an attempt does to its run and its schedule."""

from dataclasses import replace
from datetime import datetime, timedelta

from django_chronis.executors.outcome import Outcome
from django_chronis.models import Attempt, Run, Schedule
from django_chronis.state import pausing, putting_off, retry, transitions
from django_chronis.state.earlier_releases import reports_a_miss
from django_chronis.state.unit_of_work import News, UnitOfWork
from django_chronis.statuses import FAILURES, SUCCESSES, Cause, RunStatus

_CAUSES_OF_WAITING = (Cause.LOCK_ADAPTER, Cause.PUT_OFF)


def apply_outcome(unit: UnitOfWork, schedule: Schedule, run: Run, outcome: Outcome, at: datetime) -> None:
    schedule.active_runs -= 1
    if outcome.status == RunStatus.PENDING:
        outcome = putting_off.unless_refused(schedule, run, outcome)
    if outcome.reason or run.cause in _CAUSES_OF_WAITING:
        run.cause, run.reason = outcome.cause and outcome.cause.value, outcome.reason
    if (status := outcome.status) is None:
        _never_began(unit, schedule, run, outcome, at)
        return
    # What a lost attempt reported is on its row already.
    run.log, run.progress_json = outcome.log or run.log, outcome.progress_json or run.progress_json
    run.checkpoint_json = outcome.checkpoint_json or run.checkpoint_json
    if status == RunStatus.PENDING:
        putting_off.put_off(unit, schedule, run, outcome, at)
        return
    run.result_json, run.task_id = outcome.result_json, outcome.task_id
    run.error, run.traceback = outcome.error, outcome.traceback
    if retry.count_loss(schedule, run, outcome):
        outcome = replace(outcome, retry="at_once")
    if status in FAILURES and (retry_at := retry.next_attempt_at(schedule, run, outcome, at)):
        kept = {name: getattr(run, name) for name in ("worker", "started_at", "error", "traceback", "log")}
        unit.add(Attempt, run_id=run.id, number=run.attempt, status=status.value, finished_at=at, **kept)
        run.log = None
        transitions.put_back(run, retry_at)
        if transitions.speaks_for(schedule, run):
            schedule.retry_count = run.attempt
        unit.report(News.WILL_RETRY, schedule, run, outcome.exception)
        return
    _note_on_schedule(unit, schedule, run, status, at)
    if status in FAILURES and run.stop_requested:
        run.cause, run.reason = Cause.STOP.value, "It was asked to stop, so it is not tried again."
    if status == RunStatus.EMITTED and (run.cause == Cause.LATE or reports_a_miss(run)):
        status = RunStatus.MISSED
    transitions.end_run(unit, schedule, run, status, at=max(at, run.started_at or at), exception=outcome.exception)


def _note_on_schedule(unit: UnitOfWork, schedule: Schedule, run: Run, status: RunStatus, at: datetime) -> None:
    if status in SUCCESSES:
        schedule.last_success_slot = max(schedule.last_success_slot or run.scheduled_for, run.scheduled_for)
        if transitions.speaks_for(schedule, run):
            schedule.failures, schedule.retry_count, schedule.last_success_at = 0, 0, at
    elif status in FAILURES and transitions.speaks_for(schedule, run):
        schedule.failures += 1
        pausing.pause_if_failing(unit, schedule)


def _never_began(unit: UnitOfWork, schedule: Schedule, run: Run, outcome: Outcome, at: datetime) -> None:
    run.attempt -= 1
    run.started_at = None
    if run.stop_requested:
        run.cause, run.reason = Cause.STOP.value, "Stopped on request."
    if retry.is_called_off(schedule, run):
        transitions.end_run(unit, schedule, run, RunStatus.CANCELLED)
    else:
        transitions.put_back(run, at + timedelta(seconds=outcome.wait) if outcome.wait else min(run.due_at or at, at))
