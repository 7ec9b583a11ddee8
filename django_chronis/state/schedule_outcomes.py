"""What the outcome of an attempt does to its schedule."""

from datetime import datetime

from django_chronis.executors.outcome import Outcome
from django_chronis.models import Run, Schedule
from django_chronis.state import pausing, transitions
from django_chronis.state.unit_of_work import UnitOfWork
from django_chronis.statuses import FAILURES, SUCCESSES


def note_outcome(unit: UnitOfWork, schedule: Schedule, run: Run, outcome: Outcome, at: datetime) -> None:
    """Once the outcome has been applied to the run."""
    schedule.active_runs -= 1
    speaks = transitions.speaks_for(schedule, run)
    if run.finished_at is None:
        if speaks and outcome.status in FAILURES:
            schedule.retry_count = run.attempt
        return
    if outcome.status in SUCCESSES:
        schedule.last_success_slot = max(schedule.last_success_slot or run.scheduled_for, run.scheduled_for)
        if speaks:
            schedule.failures, schedule.retry_count, schedule.last_success_at = 0, 0, at
    elif speaks and run.status in FAILURES:
        schedule.failures += 1
        pausing.pause_if_failing(unit, schedule)
    transitions.note_end(schedule, run)
