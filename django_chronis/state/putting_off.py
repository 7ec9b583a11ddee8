"""What happens to a run whose job has raised RetryLater."""

from dataclasses import replace
from datetime import datetime, timedelta

from django_chronis.errors import SchedulerError
from django_chronis.executors.outcome import STOPPED, Outcome, failure
from django_chronis.models import Run
from django_chronis.models.call import Definition
from django_chronis.state import retry, run_states
from django_chronis.state.unit_of_work import News, UnitOfWork
from django_chronis.statuses import Cause
from django_chronis.timing import format_utc

MOST_TIMES = 1000


def unless_refused(job: Definition, run: Run, request: Outcome) -> Outcome:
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


def put_off(unit: UnitOfWork, job: Definition, run: Run, request: Outcome, at: datetime) -> None:
    until = max(request.not_before or at, at + timedelta(seconds=request.wait))
    run.attempt -= 1
    run.put_off = (run.put_off or 0) + 1
    times = "" if run.put_off == 1 else f" That has happened {run.put_off:,} times, of {MOST_TIMES:,} allowed."
    run.cause, run.reason = Cause.PUT_OFF.value, f"The job put it off until {format_utc(until)}.{times}"
    run_states.put_back(run, until)
    unit.report(News.PUT_OFF, job, run)
