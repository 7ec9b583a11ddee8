"""Unblock: where a lock or an owner's place has come free, make the first run in its line claimable again."""

import re
from collections import Counter
from datetime import datetime, timedelta

from django.db.models import Q

from django_chronis.engine.admission import lock_admission
from django_chronis.models import BlockedRun, QueuePause
from django_chronis.models.queue import EVERYTHING
from django_chronis.state import limits, transitions
from django_chronis.state.limits import QueueLimits, Starts
from django_chronis.state.run_locks import lock_runs
from django_chronis.state.unit_of_work import UnitOfWork

# A run that no worker takes, as when none has its function any more, must not keep the others waiting for ever.
PLACE_KEPT_FOR = timedelta(minutes=1)
_MOST_AT_ONCE = 200


def unblock(unit: UnitOfWork, queue_limits: QueueLimits, pauses: list[QueuePause], due_by: datetime) -> bool | None:
    """Whether anything changed. None if a lock that it needs is taken, so that it should be tried again soon."""
    store = unit.store
    if not lock_admission(store):
        return None
    lines, held = store.all(BlockedRun), limits.holders(store, queue_limits)
    kept, closed = list(lines.filter(unblocked_at__isnull=False)), _closed_lanes(unit, queue_limits, pauses)
    able = lines.exclude(closed)
    ready = store.runs.filter(id__in=[each.id for each in kept], ready_at__lte=unit.now).values_list("id", flat=True)
    still_kept = set(ready.exclude(closed)) if kept else set()
    done = [each.id for each in kept if each.id not in still_kept or _has_expired(each, unit.now)]
    taken = Counter(each.key for each in kept if each.id not in done)
    first: list[BlockedRun] = []
    for key in store.blocked_keys():
        free = min(limits.places_under(queue_limits, key) - len(held.get(key, ())) - taken[key], _MOST_AT_ONCE)
        if free > 0:
            first += able.filter(key=key, unblocked_at=None).order_by("rank", "since", "id")[: int(free)]
    unblocked, gone = _let_through(unit, first, due_by)
    if gone:  # As when a flood was cancelled: drop those behind them together, and not one a poll.
        gone += _no_longer_waiting(unit, {each.key for each in first if each.id in gone})
    if done or gone:
        store.delete(lines.filter(id__in=done + gone))
    if unblocked:
        lines.filter(id__in=unblocked).update(unblocked_at=unit.now)
    return bool(done or gone or unblocked) or (None if first else False)


def _closed_lanes(unit: UnitOfWork, queue_limits: QueueLimits, pauses: list[QueuePause]) -> Q:
    """No place is kept for a run that a pause or a used-up rate holds back, since it would stand idle."""
    closed = Q()
    for name in (each.queue for each in pauses if each.lasts(unit.now)):
        closed |= Q(lane__regex=f"^[^/!]*/{'' if name == EVERYTHING else re.escape(name) + '/'}")
    for name, limit in queue_limits.items():
        if limit.rate and Starts(unit.store, limit).room(unit.now) <= 0:
            closed |= Q(lane__regex=f"^[^/!]*[/!]{re.escape(name)}/")
    return closed


def _has_expired(kept: BlockedRun, now: datetime) -> bool:
    return kept.unblocked_at is not None and now - kept.unblocked_at > PLACE_KEPT_FOR


def _let_through(unit: UnitOfWork, first: list[BlockedRun], due_by: datetime) -> tuple[list[str], list[str]]:
    """Returns the runs that may now start, and those that have left the line. One that is locked is in neither."""
    ids = [each.id for each in first]
    stored = set(unit.store.runs.filter(id__in=ids).values_list("id", flat=True)) if ids else set()
    unblocked, gone = list[str](), [key for key in ids if key not in stored]
    for definition, run in lock_runs(unit, ids):
        if was_blocked := run.is_pending and run.is_blocked:
            run.cause, run.due_at = None, due_by  # From now on it waits for a thread, and health counts that.
            transitions.settle(unit, definition, run)
            if not run.ready_at:  # It is paused, and will join the line again.
                run.waits_for = None
        (unblocked if was_blocked and run.ready_at else gone).append(run.id)
    return unblocked, gone


def _no_longer_waiting(unit: UnitOfWork, keys: set[str]) -> list[str]:
    found: list[str] = []
    for key in keys:
        line = unit.store.all(BlockedRun).filter(key=key, unblocked_at=None).order_by("rank", "since", "id")
        ids = list(line.values_list("id", flat=True)[:_MOST_AT_ONCE])
        found += set(ids) - set(unit.store.runs.filter(id__in=ids, finished_at=None).values_list("id", flat=True))
    return found
