"""Passing requests to stop on to the attempts that this worker is running."""

from django_chronis.db.clock import elapsed
from django_chronis.executors.execution import Execution
from django_chronis.executors.outcome import STOPPED
from django_chronis.runners.job_context import JobContext
from django_chronis.store.store import Store

_GRACE_SECONDS = 10  # For a job that looks at `run.stopping` to end by itself.


def pass_on_stops(store: Store, worker: str, executions: list[Execution]) -> None:
    if jobs := {each.run.id: each for each in executions if not each.definition.is_rule}:
        asked = store.runs.running().filter(worker=worker, stop_requested=True)
        for run_id in jobs.keys() & set(asked.values_list("id", flat=True)):
            _stop(jobs[run_id])


def _stop(execution: Execution) -> None:
    if isinstance(context := execution.context, JobContext):
        context.stop_requested = True
        context.stop_requested_at = context.stop_requested_at or elapsed()
        if context.watches_stopping and elapsed() - context.stop_requested_at < _GRACE_SECONDS:
            return
    if execution.run.stoppable:
        execution.stop(STOPPED)
