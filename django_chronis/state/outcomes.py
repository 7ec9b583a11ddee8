"""What the outcome of an attempt does to its run."""

from dataclasses import replace
from datetime import datetime, timedelta

from django_chronis.executors.outcome import Outcome
from django_chronis.models import Attempt, Run
from django_chronis.models.call import Definition
from django_chronis.state import putting_off, retry, run_states
from django_chronis.state.earlier_releases import reports_a_miss
from django_chronis.state.unit_of_work import News, UnitOfWork
from django_chronis.statuses import FAILURES, Cause, RunStatus

_CAUSES_OF_WAITING = (Cause.LOCK_ADAPTER, Cause.PUT_OFF)


def apply_outcome(unit: UnitOfWork, definition: Definition, run: Run, outcome: Outcome, at: datetime) -> None:
    if outcome.status == RunStatus.PENDING:
        outcome = putting_off.unless_refused(definition, run, outcome)
    if run.cause != Cause.CANCEL and (outcome.reason or run.cause in _CAUSES_OF_WAITING):
        run.cause, run.reason = outcome.cause and outcome.cause.value, outcome.reason
    if (status := outcome.status) is None:
        _never_began(unit, definition, run, outcome, at)
        return
    # What a lost attempt reported is on its row already.
    run.log, run.progress_json = outcome.log or run.log, outcome.progress_json or run.progress_json
    run.checkpoint_json = outcome.checkpoint_json or run.checkpoint_json
    if status == RunStatus.PENDING:
        putting_off.put_off(unit, definition, run, outcome, at)
        return
    run.result_json, run.task_id = outcome.result_json, outcome.task_id
    run.error, run.traceback = outcome.error, outcome.traceback
    if status in FAILURES and _tries_again(unit, definition, run, outcome, at):
        return
    if status == RunStatus.EMITTED and (run.cause == Cause.LATE or reports_a_miss(run)):
        status = RunStatus.MISSED
    run_states.end(unit, definition, run, status, max(at, run.started_at or at), outcome.exception)


def keep_attempt(unit: UnitOfWork, run: Run, status: str, at: datetime) -> None:
    """Move the run's latest attempt to a row of its own, to make room for the next."""
    kept = {name: getattr(run, name) for name in ("worker", "started_at", "error", "traceback", "log")}
    unit.add(Attempt, run_id=run.id, number=run.attempt, status=status, finished_at=at, **kept)
    run.log = None


def _tries_again(unit: UnitOfWork, definition: Definition, run: Run, failure: Outcome, at: datetime) -> bool:
    if retry.count_loss(definition, run, failure):
        failure = replace(failure, retry="at_once")
    if retry_at := retry.next_attempt_at(definition, run, failure, at):
        keep_attempt(unit, run, str(failure.status), at)
        run_states.put_back(run, retry_at)
        unit.report(News.WILL_RETRY, definition, run, failure.exception)
    elif run.stop_requested:
        run.cause, run.reason = Cause.STOP.value, "It was asked to stop, so it is not tried again."
    return retry_at is not None


def _never_began(unit: UnitOfWork, definition: Definition, run: Run, outcome: Outcome, at: datetime) -> None:
    run.attempt -= 1
    run.started_at = None
    if run.stop_requested:
        run.cause, run.reason = Cause.STOP.value, "Stopped on request."
    if retry.is_called_off(definition, run):
        run_states.end(unit, definition, run, RunStatus.CANCELLED)
    else:
        run_states.put_back(run, at + timedelta(seconds=outcome.wait) if outcome.wait else min(run.due_at or at, at))
