"""Noticing a run that is costing its schedule its slots, as one that hangs with no timeout does."""

import statistics
from datetime import datetime
from functools import partial

from django.db.models import F, Sum

from django_chronis.models import Run
from django_chronis.state import transitions
from django_chronis.state.unit_of_work import News, Transactions, UnitOfWork
from django_chronis.statuses import SUCCESSES, Cause
from django_chronis.store.store import Store

SLOTS_LOST = 3
TIMES_THE_USUAL = 10
_SAMPLE = 10  # Of successful runs, looked for among the latest _SEARCHED records.
_SEARCHED = 1000
_BATCH = 100


def flag_slow_runs(transactions: Transactions, worker: str, now: datetime) -> None:
    """Mark and report, once each, the slow runs of this worker."""
    store = transactions.store
    overtaken = store.runs.running().filter(worker=worker, slow_since=None, schedule__last_sequence__gt=F("sequence"))
    for run in overtaken.only("schedule_id", "sequence", "started_at").order_by("started_at")[:_BATCH]:
        if _is_slow(store, run, now):
            transactions.run(partial(_flag, run))


def _is_slow(store: Store, run: Run, now: datetime) -> bool:
    runs = store.runs.filter(schedule_id=run.schedule_id)
    skipped = runs.filter(sequence__gt=run.sequence, cause=Cause.OVERLAP.value, created_at__gte=run.started_at)
    if run.started_at is None or (skipped.aggregate(slots=Sum("slots"))["slots"] or 0) < SLOTS_LOST:
        return False
    earlier = runs.filter(sequence__range=(run.sequence - _SEARCHED, run.sequence), status__in=SUCCESSES)
    times = earlier.order_by("-sequence").values_list("started_at", "finished_at")[:_SAMPLE]
    usual = statistics.median([(end - start).total_seconds() for start, end in times if start and end] or [0])
    return (now - run.started_at).total_seconds() > TIMES_THE_USUAL * usual


def _flag(seen: Run, unit: UnitOfWork) -> None:
    for schedule in unit.lock(unit.store.schedules.filter(id=seen.schedule_id), skip_locked=True):
        for run in unit.runs.in_line(schedule):
            if (run.id, run.started_at) == (seen.id, seen.started_at) and run.is_running:
                run.slow_since = unit.now
                unit.report(News.SLOW, schedule, run)
        transitions.reconcile(unit, schedule)
