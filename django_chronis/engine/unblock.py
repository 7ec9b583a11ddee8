"""Unblock: where a lock or an owner's place has come free, make the first run in its line claimable again."""

from collections import Counter
from datetime import datetime, timedelta

from django_chronis.engine.admission import lock_admission
from django_chronis.models import BlockedRun
from django_chronis.state import limits, transitions
from django_chronis.state.limits import QueueLimits
from django_chronis.state.unit_of_work import UnitOfWork
from django_chronis.store.batches import BatchRows

# A run that no worker takes, as when none has its function any more, must not keep the others waiting for ever.
PLACE_KEPT_FOR = timedelta(minutes=1)
_MOST_AT_ONCE = 200


def unblock(unit: UnitOfWork, queue_limits: QueueLimits, due_by: datetime) -> bool | None:
    """Whether anything changed. None if a lock that it needs is taken, so that it should be tried again soon."""
    store = unit.store
    if not lock_admission(store):
        return None
    lines, held = store.all(BlockedRun), limits.holders(store, queue_limits)
    kept = list(lines.filter(unblocked_at__isnull=False))
    ready = store.runs.filter(id__in=[each.id for each in kept], ready_at__lte=unit.now).values_list("id", flat=True)
    still_kept = set(ready) if kept else set()
    done = [each.id for each in kept if each.id not in still_kept or _has_expired(each, unit.now)]
    taken = Counter(each.key for each in kept if each.id not in done)
    first: list[BlockedRun] = []
    for key in store.blocked_keys():
        free = min(limits.places_under(queue_limits, key) - len(held.get(key, ())) - taken[key], _MOST_AT_ONCE)
        if free > 0:
            first += lines.filter(key=key, unblocked_at=None).order_by("rank", "since", "id")[: int(free)]
    unblocked, gone = _let_through(unit, first, due_by)
    if gone:  # As when a flood was cancelled: drop those behind them together, and not one a poll.
        gone += _no_longer_waiting(unit, {each.key for each in first if each.id in gone})
    if done or gone:
        store.delete(lines.filter(id__in=done + gone))
    if unblocked:
        lines.filter(id__in=unblocked).update(unblocked_at=unit.now)
    return bool(done or gone or unblocked) or (None if first else False)


def _has_expired(kept: BlockedRun, now: datetime) -> bool:
    return kept.unblocked_at is not None and now - kept.unblocked_at > PLACE_KEPT_FOR


def _let_through(unit: UnitOfWork, first: list[BlockedRun], due_by: datetime) -> tuple[list[str], list[str]]:
    """Returns the runs that may now start, and those that have left the line. A locked schedule's are in neither."""
    rows = BatchRows(unit.store)
    schedule_ids = {run.id: run.schedule_id for run in rows.runs([each.id for each in first])}
    locked = {each.id: each for each in unit.track_schedules(rows.lock_free(sorted(set(schedule_ids.values()))))}
    unit.runs.load(locked.values())
    unblocked, gone = list[str](), [each.id for each in first if each.id not in schedule_ids]
    for place in first:
        if schedule := locked.get(schedule_ids.get(place.id, 0)):
            run = next((each for each in unit.runs.in_line(schedule) if each.id == place.id and each.is_blocked), None)
            if run:
                run.cause, run.due_at = None, due_by  # From now on it waits for a thread, and health counts that.
                transitions.reconcile(unit, schedule)
                if not run.ready_at:  # It is paused, and will join the line again.
                    run.waits_for = None
            (unblocked if run and run.ready_at else gone).append(place.id)
    return unblocked, gone


def _no_longer_waiting(unit: UnitOfWork, keys: set[str]) -> list[str]:
    found: list[str] = []
    for key in keys:
        line = unit.store.all(BlockedRun).filter(key=key, unblocked_at=None).order_by("rank", "since", "id")
        ids = list(line.values_list("id", flat=True)[:_MOST_AT_ONCE])
        found += set(ids) - set(unit.store.runs.filter(id__in=ids, finished_at=None).values_list("id", flat=True))
    return found
