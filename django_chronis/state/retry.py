"""Whether and when a failed attempt is followed by another."""

from datetime import datetime, timedelta

from django_chronis.executors.outcome import Outcome
from django_chronis.models import Run, Schedule
from django_chronis.timing.backoff import backoff, redelivery_wait

DELIVERY_WINDOW = timedelta(hours=24)


def next_attempt_at(schedule: Schedule, run: Run, outcome: Outcome, at: datetime) -> datetime | None:
    """For an attempt that failed, timed out or was lost at that time. None if the run ends with it."""
    if outcome.retry == "never" or is_called_off(schedule, run):
        return None
    if outcome.retry == "at_once":
        return min(run.due_at or at, at)
    return _next_delivery_at(run, outcome, at) if schedule.is_rule else _next_call_at(schedule, run, at)


def is_called_off(schedule: Schedule, run: Run) -> bool:
    """Whether somebody has stopped the run or cancelled its schedule since the attempt began."""
    return run.stop_requested or schedule.is_cancelled


def _next_call_at(job: Schedule, run: Run, at: datetime) -> datetime | None:
    if run.attempt > job.max_retries:
        return None
    return at + timedelta(seconds=backoff(job.retry_delay_seconds, run.attempt))


def _next_delivery_at(run: Run, outcome: Outcome, at: datetime) -> datetime | None:
    left = (run.created_at + DELIVERY_WINDOW - at).total_seconds()
    wait = max(redelivery_wait(run.attempt), outcome.wait)
    return at + timedelta(seconds=min(wait, left)) if left > 0 else None
