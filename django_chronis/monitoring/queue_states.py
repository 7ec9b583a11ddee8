"""How each queue stands: what waits and runs in it, its limits, and what its runs wait for."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Count, Min

from django_chronis.db.store import Store
from django_chronis.limits import Limit
from django_chronis.models import BlockedRun, QueuePause
from django_chronis.models.lanes import LaneHead, queue_of
from django_chronis.models.queue import EVERYTHING, lasting
from django_chronis.models.run import run_name
from django_chronis.runs.places import QueueLimits, Starts, holders, places_under
from django_chronis.statuses import Cause, RunStatus
from django_chronis.timing import format_utc

COUNT_CAP = 10_000  # For each lane, so that a bounded part of an index is read however large the backlog.
_NAMED = 5


@dataclass(frozen=True)
class QueueState:
    name: str
    waiting: int  # Due, and not started. What is paused is left out.
    running: int
    oldest: datetime | None  # Since when the oldest of those has been due.
    limit: Limit | None
    full: str | None  # Why nothing more may start in it now.
    pause: QueuePause | None  # Its own, else that of everything.


@dataclass(frozen=True)
class Line:
    """The runs that wait for one lock, or for one owner's places in a queue."""

    key: str
    waiting: int
    since: datetime
    why: str


def queue_states(store: Store, queue_limits: QueueLimits, now: datetime) -> list[QueueState]:
    """By name, every queue that has jobs to come, a limit or a pause."""
    heads = [head for head in store.heads() if head.lane.queue]
    pauses = {each.queue: each for each in store.all(QueuePause).filter(lasting(now))}
    waiting, running = Counter[str](), Counter[str]()
    oldest: dict[str, datetime] = {}
    for queue, count, since in (*_due(store, heads, now), *_blocked(store)):
        waiting[queue] += count
        oldest[queue] = min(since, oldest.get(queue, since))
    for text, count in store.runs.running().values_list("lane").annotate(Count("id")):
        running[queue_of(text)] += count
    held = holders(store, queue_limits) if queue_limits else {}
    names = {*(head.lane.queue for head in heads), *queue_limits, *pauses, *waiting, *running} - {"", EVERYTHING}
    return [
        QueueState(
            name,
            waiting[name],
            running[name],
            oldest.get(name),
            limit := queue_limits.get(name),
            why_full(store, limit, held, now) if limit else None,
            pauses.get(name) or pauses.get(EVERYTHING),
        )
        for name in sorted(names)
    ]


def lines(store: Store, queue_limits: QueueLimits, most: int = 20) -> list[Line]:
    if not (keys := store.blocked_keys()[:most]):
        return []
    held, found = holders(store, queue_limits), []
    for key in keys:
        line = store.all(BlockedRun).filter(key=key).order_by("rank", "since")
        if front := line.first():
            found.append(Line(key, line[:COUNT_CAP].count(), front.since, why_blocked(store, queue_limits, key, held)))
    return found


def why_full(store: Store, limit: Limit, held: dict[str, list[str]], now: datetime) -> str | None:
    kind, _, name = limit.key.partition(":")
    if limit.concurrency and len(runs := held.get(limit.key, [])) >= limit.concurrency:
        return f"The {kind} {name!r} is at its CONCURRENCY of {limit.concurrency}{_held_by(store, runs)}."
    if limit.rate and (opens_at := Starts(store, limit).opens_at(now)):
        return f"The {kind} {name!r} is at its RATE of {limit.rate}, until {format_utc(opens_at)}."
    return None


def why_blocked(store: Store, queue_limits: QueueLimits, key: str, held: dict[str, list[str]]) -> str:
    kind, _, name = key.partition(":")
    by = _held_by(store, held.get(key, [])) or ", which is passing to the next in line"
    if kind == "lock":
        return f"Waiting for the lock {name!r}{by}."
    queue, _, owner = name.partition("/")
    most = places_under(queue_limits, key)
    return f"Waiting for a place of the owner {owner!r} in the queue {queue!r} (OWNER_CONCURRENCY {most}){by}."


def _held_by(store: Store, run_ids: list[str]) -> str:
    runs = store.runs.filter(id__in=sorted(run_ids)[:_NAMED]).order_by("id").values_list("schedule__job_id", "id")
    more = f" and {len(run_ids) - _NAMED} more" if len(run_ids) > _NAMED else ""
    return f", held by {', '.join(run_name(*each) for each in runs)}{more}" if run_ids else ""


def _due(store: Store, heads: list[LaneHead], now: datetime) -> Iterable[tuple[str, int, datetime]]:
    for lane, pending, at in heads:
        if at <= now:
            due = store.runs.filter(ready_at__lte=now) if pending else store.schedules.filter(due_at__lte=now)
            yield lane.queue, due.filter(lane=lane.text).values("lane")[:COUNT_CAP].count(), at


def _blocked(store: Store) -> Iterable[tuple[str, int, datetime]]:
    if store.all(BlockedRun).exists():
        ids = store.all(BlockedRun).filter(unblocked_at=None).values("id")
        runs = store.runs.filter(id__in=ids, status=RunStatus.PENDING.value, cause=Cause.LIMIT.value)
        for text, count, since in runs.values_list("lane").annotate(Count("id"), Min("scheduled_for")):
            yield queue_of(text), count, since
