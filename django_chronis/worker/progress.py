"""Storing the log, the progress and the checkpoint of attempts that are still running."""

from collections.abc import Callable
from functools import partial

from django_chronis.db.clock import elapsed
from django_chronis.execution.attempt import Execution
from django_chronis.execution.job_context import JobContext, WorkerLink
from django_chronis.runs.unit_of_work import Transactions, UnitOfWork, lock_runs
from django_chronis.schedules import transitions
from django_chronis.worker.finish import still_owns

_EVERY_SECONDS = 2  # For one attempt. So one that is over sooner costs no write, unless it saves a checkpoint.
_REST_SECONDS = 1
_BUSY_REST_SECONDS = 0.1
_KEEP_CONNECTION_SECONDS = 30
_BATCH = 100


class ProgressWriter:
    """The step of a thread that has a connection only while jobs report."""

    def __init__(self, transactions: Transactions, link: WorkerLink, executions: Callable[[], list[Execution]]) -> None:
        self._transactions, self._link, self._executions = transactions, link, executions
        self._wrote_at: float | None = None

    def step(self) -> float:
        now = elapsed()
        due = [
            (each, context)
            for each in self._executions()
            if isinstance(context := each.context, JobContext) and _is_due(context, now)
        ]
        if not due:
            if self._wrote_at and now - self._wrote_at > _KEEP_CONNECTION_SECONDS:
                self._link.store.disconnect()
                self._wrote_at = None
            return _REST_SECONDS
        self._wrote_at, count = now, 0
        for start in range(0, len(due), _BATCH):
            written = self._transactions.run(partial(_write, due[start : start + _BATCH]))
            count += len(written)
            with self._link.written:
                for context, changes in written:
                    context.changes_written, context.written_at = changes, now
                self._link.written.notify_all()
        return _REST_SECONDS if count == len(due) else _BUSY_REST_SECONDS


def _is_due(context: JobContext, now: float) -> bool:
    if context.checkpoint_change > context.changes_written:
        return True
    return context.changes > context.changes_written and now - context.written_at >= _EVERY_SECONDS


def _write(due: list[tuple[Execution, JobContext]], unit: UnitOfWork) -> list[tuple[JobContext, int]]:
    """Returns the contexts that are dealt with, each with how many of its changes. The rest are locked for now."""
    ids = [execution.run.id for execution, _ in due]
    locked = {run.id: (definition, run) for definition, run in lock_runs(unit, ids)}
    others = unit.store.runs.in_bulk([key for key in ids if key not in locked])
    written = []
    for execution, context in due:
        changes = context.changes
        definition, run = locked.get(execution.run.id) or (None, others.get(execution.run.id))
        if run is None or not still_owns(execution.run, run):
            context.stop_requested = True  # Its outcome will not count either.
        elif definition is None:
            continue
        else:
            run.log, run.checkpoint_json = context.log and context.log.text(), context.checkpoint_json
            run.progress_json = context.progress_json() or run.progress_json
            transitions.settle(unit, definition, run)
        written.append((context, changes))
    return written
