"""Noticing a run that has passed its `slow_after` or, with none set, is costing its schedule its slots."""

import statistics
from datetime import datetime
from functools import partial

from django.db.models import F, Q, Sum

from django_chronis.db.store import Store
from django_chronis.execution.attempt import Execution
from django_chronis.models import Run
from django_chronis.runs.unit_of_work import News, Transactions, UnitOfWork, lock_runs
from django_chronis.schedules import transitions
from django_chronis.statuses import SUCCESSES, Cause

SLOTS_LOST = 3
TIMES_THE_USUAL = 10
_SAMPLE = 10  # Of successful runs, looked for among the latest _SEARCHED records.
_SEARCHED = 1000
_BATCH = 100


def flag_slow_runs(transactions: Transactions, worker: str, executions: list[Execution], now: datetime) -> None:
    """Mark and report, once each, the slow runs of this worker."""
    store, slow_after = transactions.store, {each.run.id: each.definition.slow_after for each in executions}
    may_be_slow = (
        Q(schedule__slow_after__isnull=False)
        | Q(schedule__last_sequence__gt=F("sequence"))
        | Q(schedule=None, options_json__contains='"slow_after"')
    )
    runs = store.runs.running().filter(may_be_slow, worker=worker, slow_since=None).order_by("started_at")
    judged_by_slots = 0
    for run in runs.only("schedule_id", "sequence", "started_at").annotate(limit=F("schedule__slow_after")):
        limit = run.limit if run.schedule_id else slow_after.get(run.id)
        if limit is not None:
            is_slow = run.started_at is not None and (now - run.started_at).total_seconds() > limit
        else:
            judged_by_slots += 1
            is_slow = bool(run.schedule_id) and judged_by_slots <= _BATCH and _costs_slots(store, run, now)
        if is_slow:
            transactions.run(partial(_flag, run))


def _costs_slots(store: Store, run: Run, now: datetime) -> bool:
    runs = store.runs.filter(schedule_id=run.schedule_id or 0)
    skipped = runs.filter(sequence__gt=run.sequence, cause=Cause.OVERLAP.value, created_at__gte=run.started_at)
    if run.started_at is None or (skipped.aggregate(slots=Sum("slots"))["slots"] or 0) < SLOTS_LOST:
        return False
    earlier = runs.filter(sequence__range=(run.sequence - _SEARCHED, run.sequence), status__in=SUCCESSES)
    times = earlier.order_by("-sequence").values_list("started_at", "finished_at")[:_SAMPLE]
    usual = statistics.median([(end - start).total_seconds() for start, end in times if start and end] or [0])
    return (now - run.started_at).total_seconds() > TIMES_THE_USUAL * usual


def _flag(seen: Run, unit: UnitOfWork) -> None:
    for definition, run in lock_runs(unit, [seen.id]):
        if run.started_at == seen.started_at and run.is_running:
            run.slow_since = unit.now
            unit.report(News.SLOW, definition, run)
            transitions.settle(unit, definition, run)
