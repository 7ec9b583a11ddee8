"""Prune: delete old history in bounded batches."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from django_chronis.alert_settings import site_sends_alerts
from django_chronis.db.store import Store
from django_chronis.models import (
    Attempt,
    BulkAction,
    Change,
    Incident,
    Message,
    Notice,
    QueuePause,
    Run,
    Schedule,
    Step,
    Tag,
)
from django_chronis.models.run import RunQuerySet
from django_chronis.runs.child_notes import note_deletion
from django_chronis.statuses import ENDED, UNFINISHED, JobStatus, RunStatus

BATCH = 1000
KEPT_RUNS = 10
_PAUSES_KEPT = timedelta(days=30)  # At least: the slots in one are recorded only when a worker is there.


@dataclass(frozen=True)
class Pruned:
    runs: int = 0
    schedules: int = 0


def prune(store: Store, before: datetime) -> Iterator[Pruned]:
    """Each step of the iterator is one short transaction."""
    _prune_alerts(store, before)
    yield from _prune_one_shots(store, before)
    if (
        ended_pauses := store.all(QueuePause).filter(paused_until__lt=min(before, store.now() - _PAUSES_KEPT))
    ).exists():
        store.atomically(partial(store.delete, ended_pauses))
    if (old_actions := store.all(BulkAction).filter(at__lt=before)).exists():
        store.atomically(partial(store.delete, old_actions))
    spare = (
        Q(schedule=None)
        & (Q(parent=None) | ~Exists(Step.objects.filter(id=OuterRef("parent"))))  # A child goes after its parent.
        | Q(schedule__ended_at__isnull=False)
        | Q(sequence__lte=F("schedule__last_sequence") - KEPT_RUNS)
    )
    for status in sorted(set(RunStatus) - set(UNFINISHED)):
        old = store.runs.filter(spare, status=status.value, finished_at__lt=before).order_by("finished_at")
        rest = old
        while batch := list(rest.values_list("id", "finished_at")[:BATCH]):
            if not (count := store.atomically(partial(_delete_ended, store, [key for key, _ in batch]))):
                break  # Another worker is at it.
            yield Pruned(runs=count)
            rest = old.filter(finished_at__gte=batch[-1][1])  # The runs that are kept are read only once.

    # A declared one-shot that was deleted would be declared, and run, again.
    undeclared = Q(declaration=None) | Q(undeclared_since__lt=before)
    ended = store.schedules.filter(undeclared, status__in=[each.value for each in ENDED], ended_at__lt=before)
    empty = ended.filter(~Exists(Run.objects.filter(schedule=OuterRef("id"))))

    def delete_batch(ids: list[int]) -> int:
        free = store.locking(empty.filter(id__in=ids), skip_locked=True)
        return delete_schedules(store, list(free.values_list("id", flat=True)))

    while (ids := list(empty.values_list("id", flat=True)[:BATCH])) and (
        count := store.atomically(partial(delete_batch, ids))
    ):
        yield Pruned(schedules=count)


def _prune_alerts(store: Store, before: datetime) -> None:
    """Workers with ALERTS clear these tables themselves. This is for what is left when the setting is taken away."""
    if not store.private and not site_sends_alerts():
        for old in store.all(Notice).filter(at__lt=before), store.all(Incident).filter(seen_at__lt=before):
            if old.exists():
                store.atomically(partial(store.delete, old))


def _prune_one_shots(store: Store, before: datetime) -> Iterator[Pruned]:
    """Schedules that ended after one run, go whole. Workers that prune at once take different ones."""
    # Not the cancelled ones: their run can outlast them.
    for status in JobStatus.COMPLETED, JobStatus.FAILED:
        old = store.schedules.filter(status=status.value, ended_at__lt=before, last_sequence=1, declaration=None)
        rest = old = old.order_by("ended_at")
        while batch := store.atomically(partial(_delete_one_shots, store, rest)):
            pruned, reached = batch
            yield pruned
            rest = old.filter(ended_at__gte=reached)  # The index keeps deleted rows for a while.


def _delete_one_shots(store: Store, old: QuerySet[Schedule]) -> tuple[Pruned, datetime | None] | None:
    if not (found := list(store.locking(old, skip_locked=True).values_list("id", "ended_at")[:BATCH])):
        return None
    return _delete_whole(store, [key for key, _ in found]), found[-1][1]


def _delete_ended(store: Store, ids: list[str]) -> int:
    """Somebody may be running a task again."""
    ended = store.locking(store.runs.filter(id__in=ids, finished_at__isnull=False), skip_locked=True)
    return _delete_with_records(store, store.runs.filter(id__in=list(ended.values_list("id", flat=True))))


def delete_runs(store: Store, ids: list[str]) -> int:
    runs = store.runs.filter(id__in=ids)
    _lock_unfinished(store, runs)
    return _delete_with_records(store, runs)


def _lock_unfinished(store: Store, runs: RunQuerySet) -> None:
    """Before they are deleted, so that their attempts add no step meanwhile."""
    unfinished = list(store.locking(runs.filter(finished_at=None)).values_list("id", "parent"))
    for start in range(0, len(unfinished), BATCH):
        note_deletion(store, unfinished[start : start + BATCH])


def _delete_with_records(store: Store, runs: RunQuerySet) -> int:
    for model in Attempt, Step, Message:
        store.delete(store.all(model).filter(run_id__in=runs.values("id")))
    return store.delete(runs)


def delete_schedules(store: Store, ids: list[int]) -> int:
    """Delete locked schedules with all that refers to them."""
    return _delete_whole(store, ids).schedules if ids else 0


def _delete_whole(store: Store, ids: list[int]) -> Pruned:
    if unfinished := list(store.all(Schedule).filter(id__in=ids, open_runs__gt=0).values_list("id", flat=True)):
        _lock_unfinished(store, store.runs.filter(schedule_id__in=unfinished))
    runs = _delete_with_records(store, store.runs.filter(schedule_id__in=ids))
    for model in Change, Tag:
        store.delete(store.all(model).filter(schedule_id__in=ids))
    return Pruned(runs, store.delete(store.all(Schedule).filter(id__in=ids)))
