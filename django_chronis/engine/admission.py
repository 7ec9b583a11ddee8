"""Admission: whether a run that is about to be claimed has a place under the limits that all workers share."""

from collections import Counter
from datetime import datetime
from functools import cached_property

from django_chronis.limits import Limit
from django_chronis.models import BlockedRun, Run, Semaphore
from django_chronis.models.call import Definition
from django_chronis.state import limits
from django_chronis.state.limits import QueueLimits, Starts
from django_chronis.state.unit_of_work import UnitOfWork
from django_chronis.statuses import Cause, Origin
from django_chronis.store.store import Store

_BEHIND_LIVE_RUNS = 1000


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
        return Counter({key: len(runs) for key, runs in limits.holders(self._unit.store, self._queue_limits).items()})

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
        return limits.keys_to_wait_for(self._queue_limits, job.queue, job.owner, run.lock)

    def full_key(self, keys: list[str], run: Run) -> str | None:
        """The key that the run must wait for. Nobody goes ahead of those who wait, unless its own turn has come."""
        for key in keys:
            is_full = self._taken[key] >= limits.places_under(self._queue_limits, key)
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
