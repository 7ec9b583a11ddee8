"""Taking over a copy of another environment's database."""

import time
from functools import partial

from django.db.models import Q

from django_chronis.db.clock import elapsed
from django_chronis.engine.lease import renewal_interval
from django_chronis.errors import SchedulerError
from django_chronis.models import Incident, Notice, Schedule
from django_chronis.models.call import call_of
from django_chronis.models.environment import ONLY_ROW, Environment
from django_chronis.operations.caller import Caller
from django_chronis.operations.editing import record_change
from django_chronis.state import pausing, run_states, transitions
from django_chronis.state.unit_of_work import UnitOfWork
from django_chronis.statuses import UNFINISHED, Cause, Origin, RunStatus
from django_chronis.store.store import Store
from django_chronis.worker.environment import own_mark, stored_mark

_CANCELLED = "Cancelled when this copy of the database was claimed."
BATCH = 500


def claim_database(caller: Caller, *, keep_running: bool = False) -> tuple[str | None, int]:
    """Returns the environment that it belonged to, and how many schedules were paused.

    Raises SchedulerError if a worker is using it.
    """
    store, ours = caller.store, caller.settings.environment
    before = marked.name if (marked := stored_mark(store)) else None
    if before is not None and before == ours:
        caller.warn(f"The database belongs to {ours!r} already, so nothing was changed.")
        return before, 0
    _check_unused(store)
    paused, after = 0, 0
    while not keep_running and (ids := _unfinished_after(store, after)):
        paused, after = paused + caller.transact(partial(_pause_batch, caller, ids), in_bulk=True), ids[-1]
    while not keep_running and caller.transact(_cancel_some_alone, in_bulk=True):
        pass

    def mark() -> None:
        if not keep_running:  # Problems that the other environment has yet to tell of.
            store.delete(store.all(Notice))
            store.delete(store.all(Incident))
        store.workers.present().update(ended_at=store.now(), lost=True, polling_since=None, lease_until=store.now())
        store.delete(store.all(Environment))
        if own := own_mark(store, ours):
            store.all(Environment).create(id=ONLY_ROW, **own)

    store.atomically(mark)  # Last, so that workers still refuse a database whose claim was interrupted.
    return before, paused


def _check_unused(store: Store) -> None:
    """In a fresh copy the original's workers seem alive too, but they renew no lease there."""
    live = list(store.workers.live(store.now()))
    deadline = elapsed() + max((2 * renewal_interval(each.lease) for each in live), default=0)
    leases = {each.id: each.lease_until for each in live}
    while elapsed() < deadline:
        time.sleep(0.1)
        for worker, until in store.workers.present().values_list("id", "lease_until"):
            if until != leases.get(worker, until):
                raise SchedulerError(
                    f"The worker {worker} is using this database, so it may be the original and not a copy. "
                    "Check which database this is, and stop its workers before you claim it."
                )


def _cancel_some_alone(unit: UnitOfWork) -> int:
    """Tasks and alerts. A task that is wanted on the copy too can be run again."""
    unfinished = unit.store.runs.alone().filter(status__in=[each.value for each in UNFINISHED])
    runs = unit.runs.track(list(unit.store.locking(unfinished)[:BATCH]))
    for run in runs:
        run.cause, run.reason = Cause.CANCEL.value, _CANCELLED
        run_states.end(unit, call_of(run), run, RunStatus.CANCELLED)
    return len(runs)


def _unfinished_after(store: Store, after: int) -> list[int]:
    unfinished = store.schedules.filter(Q(ended_at=None) | Q(open_runs__gt=0), id__gt=after)
    return list(unfinished.order_by("id").values_list("id", flat=True)[:BATCH])


def _pause_batch(caller: Caller, ids: list[int], unit: UnitOfWork) -> int:
    schedules = unit.lock(caller.store.schedules.filter(id__in=ids).order_by("id"))
    unit.runs.load(schedules, backlogs=True)
    return sum(_pause(unit, caller, schedule) for schedule in schedules)


def _pause(unit: UnitOfWork, caller: Caller, schedule: Schedule) -> bool:
    """False if nothing of it is left to pause."""
    for run in unit.runs.all(schedule):
        # No pause holds these back: one would start, and the other be reported as lost.
        if run.origin is Origin.MANUAL or run.is_running:
            run.reason = _CANCELLED
            transitions.end_run(unit, schedule, run, RunStatus.CANCELLED)
    transitions.reconcile(unit, schedule)
    if schedule.ended_at or schedule.is_set_aside:
        return False
    # Also one that is paused already, since that pause may end by itself, or be its owner's to end.
    earlier = f" Before that: {schedule.reason}" if schedule.paused_at and schedule.reason else ""
    pausing.pause(schedule, unit.now, f"Paused {caller.who}, when this copy of the database was claimed.{earlier}")
    record_change(unit, caller, schedule, "pause", note=schedule.reason)
    transitions.reconcile(unit, schedule)
    return True
