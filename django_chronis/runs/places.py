"""Who holds the places that a limit allows, and how much of a rate is used.

A place is held by a running run, and is counted from the run log. So it comes free exactly when the run's outcome is
stored, or the run is recorded as lost, and there is no counter that could drift.
"""

import json
from collections import defaultdict
from collections.abc import Mapping
from datetime import UTC, datetime

from django.db.models import Q

from django_chronis.db.store import Store
from django_chronis.limits import Limit, Rate
from django_chronis.models import Semaphore
from django_chronis.models.lanes import parse_lane

QueueLimits = Mapping[str, Limit]

_MOST_ENTRIES = 500


def lock_key(lock: str) -> str:
    return f"lock:{lock}"


def owner_key(queue: str, owner: str) -> str:
    return f"owner:{queue}/{owner}"


def keys_to_wait_for(limits: QueueLimits, queue: str, owner: str | None, lock: str | None) -> list[str]:
    """The keys under which a run may have to be blocked. A full queue blocks nothing: its lanes are passed over."""
    shared = owner and queue in limits and limits[queue].owner_concurrency
    return [*([lock_key(lock)] if lock else []), *([owner_key(queue, owner)] if owner and shared else [])]


def places_under(limits: QueueLimits, key: str) -> float:
    kind, _, name = key.partition(":")
    limit = limits.get(name.partition("/")[0])
    if kind == "lock":
        return 1
    return (limit and (limit.concurrency if kind == "queue" else limit.owner_concurrency)) or float("inf")


def holders(store: Store, limits: QueueLimits) -> dict[str, list[str]]:
    """The ids of the running runs under each key."""
    limited = Q(lock__isnull=False)
    for queue in limits:
        limited |= Q(lane__contains=f"{queue}/")
    found = defaultdict(list)
    for run_id, text, owner, lock in store.runs.running().filter(limited).values_list("id", "lane", "owner", "lock"):
        queue = lane.queue if (lane := parse_lane(text or "")) else ""
        for key in keys_to_wait_for(limits, queue, owner, lock) + ([limits[queue].key] if queue in limits else []):
            found[key].append(run_id)
    return found


class Starts:
    """The recent starts under one limit."""

    def __init__(self, store: Store, limit: Limit) -> None:
        self._rows, self._limit = store.all(Semaphore).filter(key=limit.key), limit
        stored = self._rows.values_list("starts_json", flat=True).first()
        self._entries: list[list[float]] = json.loads(stored or "[]")

    @property
    def latest(self) -> datetime | None:
        return datetime.fromtimestamp(self._entries[-1][0], UTC) if self._entries else None

    def room(self, now: datetime) -> float:
        rate = self._limit.rate
        return rate.starts - sum(count for _, count in self._within(rate, now)) if rate else float("inf")

    def opens_at(self, now: datetime) -> datetime | None:
        """When the rate will allow another start, if it allows none now."""
        rate, room = self._limit.rate, self.room(now)
        for at, count in self._within(rate, now) if rate and room <= 0 else ():
            if rate and (room := room + count) > 0:
                return datetime.fromtimestamp(at + rate.seconds, UTC)
        return None

    def add(self, count: int, now: datetime) -> None:
        rate, at = self._limit.rate, now.timestamp()
        entries = self._within(rate, now) if rate else []
        # Counting a start as later than it was errs on the safe side, and keeps the list short.
        if rate and len(entries) > _MOST_ENTRIES and at - entries[-2][0] < rate.seconds / _MOST_ENTRIES:
            count += int(entries.pop()[1])
        self._entries = [*entries, [at, count]]
        if not self._rows.update(starts_json=json.dumps(self._entries)):
            self._rows.create(key=self._limit.key, starts_json=json.dumps(self._entries))

    def _within(self, rate: Rate, now: datetime) -> list[list[float]]:
        since = now.timestamp() - rate.seconds + 1e-6  # A datetime is rounded to that.
        return [entry for entry in self._entries if entry[0] > since]
