"""The steps of a run's life. What follows from them for a schedule is in `transitions`."""

from datetime import datetime

from django_chronis.models import Run
from django_chronis.models.call import Call, Definition
from django_chronis.state.retry import lock_for
from django_chronis.state.unit_of_work import News, UnitOfWork
from django_chronis.statuses import RunStatus

_PENDING, _RUNNING = RunStatus.PENDING.value, RunStatus.RUNNING.value


def start(run: Run, worker: str, now: datetime, *, stoppable: bool) -> None:
    run.status, run.worker, run.stoppable, run.started_at = _RUNNING, worker, stoppable, now
    run.attempt += 1
    run.ready_at = run.slow_since = run.ticket = None


def put_back(run: Run, due_at: datetime) -> None:
    run.status, run.due_at, run.ticket = _PENDING, due_at, None


def offer(call: Call, run: Run) -> None:
    """Make a run that stands alone claimable, if it is pending and waits for nothing else."""
    if run.is_pending:
        run.ready_at, run.lock = None if run.is_blocked else run.due_at, lock_for(call, run)


def end(
    unit: UnitOfWork,
    definition: Definition,
    run: Run,
    status: RunStatus,
    at: datetime | None = None,
    exception: BaseException | None = None,
) -> None:
    run.status, run.finished_at, run.ready_at = status.value, at or unit.now, None
    if run.is_blocked:
        run.cause = None
    unit.report(News.ENDED, definition, run, exception)
