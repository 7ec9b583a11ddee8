"""Whether and when a failed attempt is followed by another."""

from datetime import datetime, timedelta

from django_chronis.models import Run
from django_chronis.models.call import Definition
from django_chronis.runs.outcome import Outcome
from django_chronis.statuses import Cause, RunStatus
from django_chronis.timing.backoff import LONGEST_WAIT, backoff, redelivery_wait

DELIVERY_WINDOW = timedelta(hours=24)
MOST_CRASHES = 3  # That on_lost="retry" forgives. A run that kills its worker must not do so for ever.
_SUSPECTS = "last attempt after crashes"


def count_loss(definition: Definition, run: Run, outcome: Outcome) -> bool:
    """Note on the run that an attempt was lost, if it was. True if that costs the run no retry."""
    if outcome.status != RunStatus.LOST or definition.is_rule:
        return False
    if outcome.crashed:
        run.crashes = (run.crashes or 0) + 1
    if definition.on_lost != "retry" or (outcome.crashed and (run.crashes or 0) > MOST_CRASHES):
        return False
    run.forgiven = (run.forgiven or 0) + 1
    return True


def lock_for(job: Definition, run: Run) -> str | None:
    """Runs that have been through one crash after another take their last chance in turn, so only the culprit fails."""
    is_last_chance = run.crashes == MOST_CRASHES and job.on_lost == "retry"
    return job.lock or (_SUSPECTS if is_last_chance else None)


def next_attempt_at(definition: Definition, run: Run, outcome: Outcome, at: datetime) -> datetime | None:
    """For an attempt that failed, timed out or was lost at that time. None if the run ends with it."""
    if outcome.retry == "never" or is_called_off(definition, run):
        return None
    if outcome.retry == "at_once":
        return min(run.due_at or at, at)
    return _next_delivery_at(run, outcome, at) if definition.is_rule else _next_call_at(definition, run, at)


def is_called_off(definition: Definition, run: Run) -> bool:
    """Whether somebody has stopped or cancelled it since the attempt began."""
    return run.stop_requested or run.cause == Cause.CANCEL or definition.is_cancelled


def _next_call_at(job: Definition, run: Run, at: datetime) -> datetime | None:
    failures, delay = run.attempt - (run.forgiven or 0), job.retry_delay_seconds
    if failures > job.max_retries:
        return None
    return at + timedelta(seconds=backoff(delay, failures, longest=max(delay, LONGEST_WAIT)))


def _next_delivery_at(run: Run, outcome: Outcome, at: datetime) -> datetime | None:
    left = (run.created_at + DELIVERY_WINDOW - at).total_seconds()
    wait = max(redelivery_wait(run.attempt), outcome.wait)
    return at + timedelta(seconds=min(wait, left)) if left > 0 else None
