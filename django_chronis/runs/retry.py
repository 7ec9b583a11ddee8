"""Whether and when a failed attempt is followed by another."""

import math
import random
from datetime import datetime, timedelta
from typing import Protocol

from django_chronis.models import Run
from django_chronis.models.call import Definition
from django_chronis.runs.outcome import Outcome
from django_chronis.statuses import Cause, RunStatus
from django_chronis.timing.backoff import JITTER, LONGEST_WAIT, backoff, redelivery_wait

DELIVERY_WINDOW = timedelta(hours=24)
MOST_CRASHES = 3  # That on_lost="retry" forgives. A run that kills its worker must not do so for ever.
_SUSPECTS = "last attempt after crashes"


class Policy(Protocol):
    """The retry options of a job, a task or a step."""

    @property
    def max_retries(self) -> int: ...
    @property
    def retry_delay_seconds(self) -> float: ...
    @property
    def retry_max_delay(self) -> float | None: ...
    @property
    def retry_jitter(self) -> bool | None: ...
    @property
    def retry_on(self) -> str | None: ...


def is_last_attempt(definition: Definition, run: Run) -> bool:
    return run.attempt - (run.forgiven or 0) > definition.max_retries


def count_loss(definition: Definition, run: Run, outcome: Outcome, *, is_workflow: bool) -> bool:
    """Note on the run that an attempt was lost, if it was. True if that costs the run no retry.

    A job that is a workflow is written to be replayed, so it goes on as a task does.
    """
    if outcome.status != RunStatus.LOST or definition.is_rule:
        return False
    if outcome.crashed:
        run.crashes = (run.crashes or 0) + 1
    goes_on = definition.on_lost == "retry" or (is_workflow and not definition.is_enqueued)
    if not goes_on or (outcome.crashed and (run.crashes or 0) > MOST_CRASHES):
        return False
    run.forgiven = (run.forgiven or 0) + 1
    return True


def lock_for(job: Definition, run: Run) -> str | None:
    """Runs that have been through one crash after another take their last chance in turn, so only the culprit fails."""
    is_last_chance = run.crashes == MOST_CRASHES and job.on_lost == "retry"
    return job.lock or (_SUSPECTS if is_last_chance else None)


def next_attempt_at(
    definition: Definition, run: Run, outcome: Outcome, at: datetime, *, exact: bool
) -> datetime | None:
    """For an attempt that failed, timed out or was lost at that time. None if the run ends with it.

    A simulation is `exact`: there only a task that asks for jitter by name has any.
    """
    if outcome.retry == "never" or is_called_off(definition, run):
        return None
    if outcome.retry == "at_once":
        return min(run.due_at or at, at)
    if definition.is_rule:
        return _next_delivery_at(run, outcome, at)
    return next_try_at(
        definition, run.attempt - (run.forgiven or 0), outcome, at, jitter=definition.is_enqueued and not exact
    )


def is_called_off(definition: Definition, run: Run) -> bool:
    """Whether somebody has stopped or cancelled it since the attempt began."""
    return run.stop_requested or (not run.cancelling and (run.cause == Cause.CANCEL or definition.is_cancelled))


def next_try_at(policy: Policy, failures: int, outcome: Outcome, at: datetime, *, jitter: bool) -> datetime | None:
    """After so many failures, the last of which this is. `jitter` is the default for a policy that does not say."""
    is_unlisted = policy.retry_on and outcome.raised and set(outcome.raised).isdisjoint(policy.retry_on.split(", "))
    if outcome.retry == "never" or failures > policy.max_retries or is_unlisted:
        return None
    if outcome.retry == "as_asked":
        return max(outcome.not_before or at, at + timedelta(seconds=outcome.wait))
    delay, cap = policy.retry_delay_seconds, policy.retry_max_delay
    wait = backoff(delay, failures, longest=max(delay, LONGEST_WAIT) if cap is None else cap)
    if jitter if policy.retry_jitter is None else policy.retry_jitter:
        longest = min(wait * (1 + JITTER), math.inf if cap is None else cap)  # It lengthens a wait, except at the cap.
        wait = random.uniform(max(longest / (1 + JITTER), min(delay, wait)), longest)
    return at + timedelta(seconds=wait)


def _next_delivery_at(run: Run, outcome: Outcome, at: datetime) -> datetime | None:
    left = (run.created_at + DELIVERY_WINDOW - at).total_seconds()
    wait = max(redelivery_wait(run.attempt), outcome.wait)
    return at + timedelta(seconds=min(wait, left)) if left > 0 else None
