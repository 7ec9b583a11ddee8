"""Ending the runs that have not started by their `expires`."""

from datetime import datetime
from functools import partial

from django_chronis.models import Run, Schedule
from django_chronis.models.call import Definition
from django_chronis.runs.lifecycle import close_run
from django_chronis.runs.unit_of_work import Transactions, UnitOfWork, lock_runs
from django_chronis.schedules import transitions
from django_chronis.statuses import Cause, RunStatus
from django_chronis.timing import format_utc

_BATCH = 500


def expire_if_late(unit: UnitOfWork, definition: Definition, run: Run) -> bool:
    """For a locked run. Its schedule is still to be reconciled."""
    if not (run.expires_at and run.is_pending and run.expires_at < unit.now):
        return False
    run.cause, run.reason = Cause.EXPIRY.value, f"It expired at {format_utc(run.expires_at)}, before it could start."
    close_run(unit, definition, run, RunStatus.MISSED)
    if isinstance(definition, Schedule):
        transitions.note_end(definition, run)
        transitions.line_up(unit, definition)
    return True


def expire_waiting_runs(transactions: Transactions, now: datetime) -> bool:
    """A claim expires those that it meets. This is for those that none does. True if there may be more."""
    late = transactions.store.runs.filter(expires_at__lt=now, started_at=None).order_by("expires_at")
    ids = list(late.values_list("id", flat=True)[:_BATCH])
    return bool(ids) and transactions.run(partial(_expire, ids)) == _BATCH


def _expire(ids: list[str], unit: UnitOfWork) -> int:
    expired = [each for each in lock_runs(unit, ids) if expire_if_late(unit, *each)]
    for definition, run in expired:
        transitions.settle(unit, definition, run)
    return len(expired)
