"""How each queue stands: what waits and runs in it, its limits, and what its runs wait for."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any, NamedTuple

from django.db.models import Case, Count, Exists, Min, OuterRef, Q, Value, When
from django.db.models.functions import Coalesce

from django_chronis.db.store import Store
from django_chronis.limits import Limit
from django_chronis.models import BlockedRun, Owner, QueuePause
from django_chronis.models.lanes import Lane, parse_lane, queue_of
from django_chronis.models.queue import EVERYTHING, lasting
from django_chronis.models.run import run_name
from django_chronis.runs.places import QueueLimits, Starts, holders, places_under
from django_chronis.statuses import Cause, JobStatus, RunStatus
from django_chronis.timing import format_utc
from django_chronis.timing.one_shot import OneShot

_NAMED = 5


class WaitsFor(StrEnum):
    WORKER = "worker"
    PAUSE = "pause"  # The end of one: the queue's, the owner's or the job's.
    LIMIT = "limit"  # A lock, or a place under a limit or a rate.
    EARLIER_RUN = "earlier_run"  # Of the same job.


class Backlog(NamedTuple):
    lane: Lane
    waits_for: WaitsFor
    count: int  # type: ignore[assignment]
    since: datetime


@dataclass(frozen=True)
class QueueState:
    name: str
    waiting_for: dict[WaitsFor, int]  # What is due and has not started.
    running: int
    oldest: datetime | None  # Since when the oldest of those has been due.
    limit: Limit | None
    full: str | None  # Why nothing more may start in it now.
    pause: QueuePause | None  # Its own, else that of everything.

    @property
    def waiting(self) -> int:
        return sum(self.waiting_for.values())


@dataclass(frozen=True)
class Line:
    """The runs that wait for one lock, or for one owner's places in a queue."""

    key: str
    waiting: int
    since: datetime
    why: str


def queue_states(store: Store, queue_limits: QueueLimits, now: datetime) -> list[QueueState]:
    """By name, every queue that has jobs to come, a limit or a pause."""
    survey, held = store.survey(now), holders(store, queue_limits) if queue_limits else {}
    pauses = {each.queue: each for each in store.all(QueuePause).filter(lasting(now))}
    full = {name: why_full(store, limit, held, now) for name, limit in queue_limits.items()}
    waiting: dict[str, dict[WaitsFor, int]] = defaultdict(lambda: dict.fromkeys(WaitsFor, 0))
    oldest: dict[str, datetime] = {}
    for lane, cause, count, since in backlog(store, now):
        waiting[lane.queue][WaitsFor.LIMIT if cause is WaitsFor.WORKER and full.get(lane.queue) else cause] += count
        oldest[lane.queue] = min(since, oldest.get(lane.queue, since))
    running = Counter[str]()
    for text, count in store.runs.running().values_list("lane").annotate(Count("id")):
        running[queue_of(text)] += count
    paused_jobs = store.schedules.filter(status=JobStatus.PAUSED.value, function__isnull=False)
    names = {*(head.lane.queue for head in survey.heads), *paused_jobs.values_list("queue", flat=True).distinct()}
    return [
        QueueState(
            name,
            waiting[name],
            running[name],
            oldest.get(name),
            queue_limits.get(name),
            full.get(name),
            pauses.get(name) or pauses.get(EVERYTHING),
        )
        for name in sorted({*names, *queue_limits, *pauses, *waiting, *running} - {"", EVERYTHING})
    ]


def backlog(store: Store, now: datetime) -> Iterator[Backlog]:
    """The jobs' runs that are due and have not started, and their due slots that have no run yet."""
    survey = store.survey(now)
    paused_owners = store.all(Owner).filter(paused_at__isnull=False).values("name")
    paused_job = store.schedules.filter(id=OuterRef("schedule_id"), status=JobStatus.PAUSED.value)
    cause = Case(
        When(owner__in=paused_owners, manual=False, then=Value(WaitsFor.PAUSE.value)),
        When(ready_at__isnull=False, then=Value(WaitsFor.WORKER.value)),
        When(cause__in=[Cause.LIMIT.value, Cause.TURN.value], then=Value(WaitsFor.LIMIT.value)),
        When(Exists(paused_job), then=Value(WaitsFor.PAUSE.value)),
        default=Value(WaitsFor.EARLIER_RUN.value),
    )
    in_line = Q(due_at=None) & ~Q(cause=Cause.WAIT.value)  # It is given a time when its turn comes.
    due = store.runs.filter(Q(due_at__lte=now) | in_line, status=RunStatus.PENDING.value)
    sums, due_with_cause = (
        {"count": Count("*"), "since": Min(Coalesce("due_at", "created_at"))},
        due.annotate(why=cause),
    )
    found: list[tuple[Any, ...]] = [
        (parse_lane(text or ""), *rest) for text, *rest in due_with_cause.values_list("lane", "why").annotate(**sums)
    ]
    if any(lane is None for lane, *_ in found):  # A job's run gets its lane only when its turn comes.
        of_jobs = due_with_cause.filter(lane=None, schedule__function__isnull=False)
        grouped = of_jobs.values_list("schedule__queue", "schedule__function", "why").annotate(**sums)
        found += [(Lane(0, queue, function), *rest) for queue, function, *rest in grouped]
    for lane, why, count, since in found:
        if lane and lane.queue:
            yield Backlog(lane, WaitsFor.PAUSE if survey.is_paused(lane, now) else WaitsFor(why), count, since)

    lanes = {lane.text: lane for lane, pending, at in survey.heads if lane.queue and not pending and at <= now}
    paused = [text for text, lane in lanes.items() if survey.is_paused(lane, now)]
    slots = store.schedules.filter(lane__in=lanes, due_at__lte=now)
    if paused:  # The slots of a recurring job do not wait there: they are skipped.
        slots = slots.filter(~Q(lane__in=paused) | Q(trigger_type=OneShot.type))
    for text, count, since in slots.values_list("lane").annotate(count=Count("*"), since=Min("due_at")):
        yield Backlog(lanes[text], WaitsFor.PAUSE if text in paused else WaitsFor.WORKER, count, since)


def lines(store: Store, queue_limits: QueueLimits, most: int = 20) -> list[Line]:
    if not (keys := store.blocked_keys()[:most]):
        return []
    held, found = holders(store, queue_limits), []
    for key in keys:
        line = store.all(BlockedRun).filter(key=key).order_by("rank", "since")
        if front := line.first():
            found.append(Line(key, line.count(), front.since, why_blocked(store, queue_limits, key, held)))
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
