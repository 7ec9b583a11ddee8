"""The steps of a run's life: starting, what an outcome does to it, and ending."""

from dataclasses import replace
from datetime import datetime, timedelta

from django_chronis.errors import SchedulerError
from django_chronis.models import Attempt, Run
from django_chronis.models.call import Call, Definition
from django_chronis.runs import retry, waits
from django_chronis.runs.outcome import STOPPED, Outcome, failure
from django_chronis.runs.retry import lock_for
from django_chronis.runs.unique_keys import note_begun
from django_chronis.runs.unit_of_work import News, UnitOfWork
from django_chronis.statuses import FAILURES, Cause, RunStatus
from django_chronis.timing import format_utc

_PENDING, _RUNNING = RunStatus.PENDING.value, RunStatus.RUNNING.value
_CAUSES_OF_WAITING = (Cause.LOCK_ADAPTER, Cause.PUT_OFF, Cause.WAIT)
MOST_TIMES = 1000
_CUT_SHORT = (RunStatus.CANCELLED, RunStatus.LOST)
_RESUMABLE = (RunStatus.PENDING, *_CUT_SHORT)


def start_attempt(run: Run, worker: str, now: datetime, *, stoppable: bool) -> None:
    run.status, run.worker, run.stoppable, run.started_at = _RUNNING, worker, stoppable, now
    run.attempt += 1
    run.ready_at = run.slow_since = run.ticket = run.at_steps = None
    if run.cause == Cause.WAIT:
        run.cause, run.reason = None, run.cancelling
    if run.unique_key:
        note_begun(run)


def put_back(run: Run, due_at: datetime) -> None:
    run.status, run.due_at, run.ticket = _PENDING, due_at, None


def offer_task(call: Call, run: Run) -> None:
    """Make a run that stands alone claimable, if it is pending and waits for nothing else."""
    if run.is_pending:
        run.ready_at, run.lock = None if run.is_blocked else run.due_at, lock_for(call, run)


def close_run(
    unit: UnitOfWork,
    definition: Definition,
    run: Run,
    status: RunStatus,
    at: datetime | None = None,
    exception: BaseException | None = None,
) -> None:
    run.status, run.finished_at, run.ready_at = status.value, at or unit.now, None
    run.unique_key = run.expires_at = None
    if run.is_blocked or run.cause == Cause.WAIT:
        run.cause = None
    unit.report(News.ENDED, definition, run, exception)


def stop(unit: UnitOfWork, definition: Definition, run: Run, reason: str) -> None:
    """For an unfinished run. Its worker stops one that is under way."""
    if run.is_running:
        run.stop_requested = True
    else:
        call_off(unit, definition, run, Cause.STOP, reason)


def call_off(unit: UnitOfWork, definition: Definition, run: Run, cause: Cause | None, reason: str) -> None:
    """For a pending run. A workflow first gets one chance to undo."""
    if not run.cancelling and waits.is_workflow(unit.store, run):
        waits.begin_cancelling(unit, run, reason)
        if isinstance(definition, Call):
            offer_task(definition, run)
        return
    run.cause, run.reason = cause.value if cause else run.cause, reason
    close_run(unit, definition, run, RunStatus.CANCELLED)


def apply_outcome(unit: UnitOfWork, definition: Definition, run: Run, outcome: Outcome, at: datetime) -> None:
    is_workflow = outcome.at_steps is not None or (
        outcome.status in _CUT_SHORT and not definition.is_rule and waits.is_workflow(unit.store, run)
    )
    if is_workflow and outcome.status in _RESUMABLE and _goes_to_wait(unit, definition, run, outcome, at):
        return
    if outcome.status == RunStatus.PENDING:
        outcome = _unless_refused(definition, run, outcome)
    if run.cause != Cause.CANCEL and (outcome.reason or run.cause in _CAUSES_OF_WAITING):
        run.cause, run.reason = outcome.cause and outcome.cause.value, outcome.reason
    if (status := outcome.status) is None:
        _never_began(unit, definition, run, outcome, at)
        return
    _keep_reports(run, outcome)
    if status == RunStatus.PENDING:
        _put_off(unit, definition, run, outcome, at)
        return
    run.result_json, run.task_id = outcome.result_json, outcome.task_id
    run.error, run.traceback = outcome.error, outcome.traceback
    run.at_steps = " ".join(outcome.at_steps or ()) or None
    if status in FAILURES and _tries_again(unit, definition, run, outcome, at, is_workflow=is_workflow):
        return
    if run.cancelling:
        status, run.cause, run.reason = RunStatus.CANCELLED, Cause.STOP.value, run.cancelling
    if status == RunStatus.EMITTED and run.cause == Cause.LATE:
        status = RunStatus.MISSED
    close_run(unit, definition, run, status, max(at, run.started_at or at), outcome.exception)


def _keep_reports(run: Run, outcome: Outcome) -> None:
    """What a lost attempt reported is on its row already."""
    run.log, run.progress_json = outcome.log or run.log, outcome.progress_json or run.progress_json
    run.checkpoint_json, run.expires_at = outcome.checkpoint_json or run.checkpoint_json, None


def _goes_to_wait(unit: UnitOfWork, definition: Definition, run: Run, outcome: Outcome, at: datetime) -> bool:
    """For a workflow that has asked to wait, or was cut short. One that was called off is resumed to undo."""
    is_called_off = retry.is_called_off(definition, run)
    asks_to_wait = outcome.status == RunStatus.PENDING and outcome.at_steps is not None
    if run.cancelling if is_called_off else not asks_to_wait:
        return False
    reason = "Stopped on request." if run.stop_requested else run.reason or "Its job was cancelled."
    _keep_reports(run, outcome)
    waits.begin_wait(unit, run, outcome, at)
    if is_called_off:
        waits.begin_cancelling(unit, run, reason)
    unit.report(News.WAITS, definition, run)
    return True


def keep_attempt(unit: UnitOfWork, run: Run, status: str, at: datetime) -> None:
    """Move the run's latest attempt to a row of its own, to make room for the next."""
    kept = {name: getattr(run, name) for name in ("worker", "started_at", "error", "traceback", "log")}
    unit.add(Attempt, run_id=run.id, number=run.attempt, status=status, finished_at=at, **kept)
    run.log = None


def _tries_again(
    unit: UnitOfWork, definition: Definition, run: Run, failure: Outcome, at: datetime, *, is_workflow: bool
) -> bool:
    if retry.count_loss(definition, run, failure, is_workflow=is_workflow):
        failure = replace(failure, retry="at_once")
    elif run.cancelling:
        return False
    if retry_at := retry.next_attempt_at(definition, run, failure, at, exact=unit.is_simulated):
        keep_attempt(unit, run, str(failure.status), at)
        put_back(run, retry_at)
        unit.report(News.WILL_RETRY, definition, run, failure.exception)
    elif run.stop_requested:
        run.cause, run.reason = Cause.STOP.value, "It was asked to stop, so it is not tried again."
    return retry_at is not None


def _never_began(unit: UnitOfWork, definition: Definition, run: Run, outcome: Outcome, at: datetime) -> None:
    run.attempt -= 1
    run.started_at = None
    put_back(run, at + timedelta(seconds=outcome.wait) if outcome.wait else min(run.due_at or at, at))
    if run.stop_requested:
        call_off(unit, definition, run, Cause.STOP, "Stopped on request.")
    elif retry.is_called_off(definition, run):
        call_off(unit, definition, run, None, run.reason or "Its job was cancelled.")


def _unless_refused(job: Definition, run: Run, request: Outcome) -> Outcome:
    """The request, or the outcome that ends the run instead."""
    if retry.is_called_off(job, run):
        ending = STOPPED if run.stop_requested else replace(STOPPED, cause=None, reason="Its job was cancelled.")
    elif (run.put_off or 0) >= MOST_TIMES:
        error = SchedulerError(f"The job raised RetryLater more than {MOST_TIMES:,} times in one run.")
        ending = replace(failure(error), retry="never")
    else:
        return request
    return replace(
        ending, log=request.log, progress_json=request.progress_json, checkpoint_json=request.checkpoint_json
    )


def _put_off(unit: UnitOfWork, job: Definition, run: Run, request: Outcome, at: datetime) -> None:
    until = max(request.not_before or at, at + timedelta(seconds=request.wait))
    run.attempt -= 1
    run.put_off = (run.put_off or 0) + 1
    times = "" if run.put_off == 1 else f" That has happened {run.put_off:,} times, of {MOST_TIMES:,} allowed."
    run.cause, run.reason = Cause.PUT_OFF.value, f"The job put it off until {format_utc(until)}.{times}"
    put_back(run, until)
    unit.report(News.PUT_OFF, job, run)
