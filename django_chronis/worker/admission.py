"""The limits that all workers share: whether a run has a place, and letting it through when one comes free."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from functools import cached_property

from django.db.models import Q

from django_chronis.db.store import Store
from django_chronis.limits import Limit
from django_chronis.models import BlockedRun, QueuePause, Run, Semaphore
from django_chronis.models.call import Definition
from django_chronis.models.lanes import parse_lane
from django_chronis.models.queue import EVERYTHING
from django_chronis.runs.places import QueueLimits, Starts, holders, keys_to_wait_for, places_under
from django_chronis.runs.unit_of_work import UnitOfWork, lock_runs
from django_chronis.schedules import transitions
from django_chronis.statuses import Cause, Origin

_BEHIND_LIVE_RUNS = 1000
# A run that no worker takes, as when none has its function any more, must not keep the others waiting for ever.
PLACE_KEPT_FOR = timedelta(minutes=1)
_MOST_AT_ONCE = 200
# A worker refills the places that its own runs free at once. Those that others free, it finds within this time.
_LOOK_AGAIN = timedelta(seconds=0.25)


def rank(job: Definition, run: Run) -> int:
    """Its place in a line, lowest first."""
    return -job.priority + (_BEHIND_LIVE_RUNS if run.origin is Origin.BACKFILL else 0)


def lock_admission(store: Store) -> bool:
    """Take, until the transaction ends, the lock under which places are counted and given. False if it is taken."""
    row = store.all(Semaphore).filter(key="")
    if list(store.locking(row, skip_locked=True).values_list("key")):
        return True
    if row.exists():
        return False
    row.bulk_create([Semaphore(key="")], ignore_conflicts=True)
    return bool(list(store.locking(row, skip_locked=True).values_list("key")))


class Admission:
    """For one transaction. It reads nothing until it is asked about a run that has a limit."""

    def __init__(self, unit: UnitOfWork, queue_limits: QueueLimits) -> None:
        self._unit, self._queue_limits = unit, queue_limits
        self._starts: dict[Limit, Starts] = {}
        self._admitted: Counter[Limit] = Counter()
        self._left_line: list[str] = []

    @cached_property
    def is_locked(self) -> bool:
        """Without the lock nothing limited can be decided, and it is left for the next poll."""
        return lock_admission(self._unit.store)

    @cached_property
    def _taken(self) -> Counter[str]:
        return Counter({key: len(runs) for key, runs in holders(self._unit.store, self._queue_limits).items()})

    @cached_property
    def _waited_for(self) -> set[str]:
        return set(self._unit.store.blocked_keys())

    def room(self, limit: Limit, wanted: int) -> int:
        if not self.is_locked:
            return 0
        starts = self._starts.get(limit) or self._starts.setdefault(limit, Starts(self._unit.store, limit))
        free = limit.concurrency - self._taken[limit.key] if limit.concurrency else wanted
        return max(0, int(min(wanted, free, starts.room(self._unit.now) - self._admitted[limit])))

    def keys(self, job: Definition, run: Run) -> list[str]:
        if job.is_rule or not (run.lock or (job.owner and self._queue_limits)):
            return []
        return keys_to_wait_for(self._queue_limits, job.queue, job.owner, run.lock)

    def full_key(self, keys: list[str], run: Run) -> str | None:
        """The key that the run must wait for. Nobody goes ahead of those who wait, unless its own turn has come."""
        for key in keys:
            is_full = self._taken[key] >= places_under(self._queue_limits, key)
            if is_full or (key in self._waited_for and not run.waits_for):
                return key
        return None

    def admit(self, limit: Limit | None, keys: list[str], run: Run) -> None:
        if limit:
            self._admitted[limit] += 1
            keys = [*keys, limit.key] if limit.concurrency else keys
        for key in keys:
            self._taken[key] += 1
        if run.waits_for:
            self._left_line.append(run.id)
            run.waits_for = None

    def block(self, job: Definition, run: Run, key: str) -> None:
        self._left_line.append(run.id)  # It may have a place in another line.
        run.cause, run.waits_for, run.ready_at = Cause.LIMIT.value, key, None
        self._unit.add(BlockedRun, id=run.id, key=key, rank=rank(job, run), lane=run.lane, since=run.due_since)
        self._waited_for.add(key)

    def save(self, now: datetime) -> dict[Limit, datetime | None]:
        """Returns the limits that are now full, each with when its rate allows more, if that is what it waits for."""
        store = self._unit.store
        if self._left_line:
            store.delete(store.all(BlockedRun).filter(id__in=self._left_line))
        full = [limit for limit in self._starts if not self.room(limit, 1)]
        for limit, count in self._admitted.items():
            self._starts[limit].add(count, now)
        return {limit: self._starts[limit].opens_at(now) for limit in full}


def unblock(unit: UnitOfWork, queue_limits: QueueLimits, pauses: list[QueuePause], due_by: datetime) -> bool | None:
    """Whether anything changed. None if a lock that it needs is taken, so that it should be tried again soon."""
    store = unit.store
    if not lock_admission(store):
        return None
    lines, held = store.all(BlockedRun), holders(store, queue_limits)
    kept, closed = list(lines.filter(unblocked_at__isnull=False)), _closed_lanes(unit, queue_limits, pauses)
    able = lines.exclude(closed)
    ready = store.runs.filter(id__in=[each.id for each in kept], ready_at__lte=unit.now).values_list("id", flat=True)
    still_kept = set(ready.exclude(closed)) if kept else set()
    done = [each.id for each in kept if each.id not in still_kept or _has_expired(each, unit.now)]
    taken = Counter(each.key for each in kept if each.id not in done)
    first: list[BlockedRun] = []
    for key in store.blocked_keys():
        free = min(places_under(queue_limits, key) - len(held.get(key, ())) - taken[key], _MOST_AT_ONCE)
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


class Openings:
    def __init__(self, queue_limits: QueueLimits) -> None:
        self.queue_limits = queue_limits
        self._full_until: dict[Limit, datetime] = {}
        self._rate_opens_at: dict[Limit, datetime] = {}
        self._unblock_at: datetime | None = None

    def is_full(self, limit: Limit | None, now: datetime) -> bool:
        return limit is not None and max(self._full_until.get(limit, now), self._rate_opens_at.get(limit, now)) > now

    def rate_opens_at(self, limit: Limit | None) -> datetime | None:
        return self._rate_opens_at.get(limit) if limit else None

    def found_full(self, limits: Mapping[Limit, datetime | None], now: datetime) -> None:
        for limit, opens_at in limits.items():
            (self._rate_opens_at if opens_at else self._full_until)[limit] = opens_at or now + _LOOK_AGAIN

    def runs_ended(self, runs: Iterable[Run]) -> bool:
        """True if any of them held a place."""
        held = any(run.lock or self._is_limited(run) for run in runs)
        if held:
            self._full_until, self._unblock_at = {}, None
        return held

    def should_unblock(self, now: datetime) -> bool:
        """True at most once in a while, unless `unblock_soon` is called or a place is freed."""
        if self._unblock_at and now < self._unblock_at:
            return False
        self._unblock_at = now + _LOOK_AGAIN
        return True

    def unblock_soon(self) -> None:
        self._unblock_at = None

    def _is_limited(self, run: Run) -> bool:
        lane = parse_lane(run.lane or "") if self.queue_limits else None
        return lane is not None and lane.queue in self.queue_limits
