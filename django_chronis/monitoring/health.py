"""Whether the scheduler is doing its job, from a few index probes."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Exists, OuterRef

from django_chronis.conf import site_settings
from django_chronis.db.store import Store
from django_chronis.limits import Limit
from django_chronis.models import BlockedRun, QueuePause, Run, Worker
from django_chronis.models.lanes import parse_lane
from django_chronis.models.queue import EVERYTHING, lasting
from django_chronis.models.run import RunQuerySet
from django_chronis.monitoring.hung_holders import Holder, hung_holders
from django_chronis.runs.places import Starts, holders
from django_chronis.statuses import Cause
from django_chronis.timing import describe_duration, format_utc
from django_chronis.worker.database_mark import why_refused

LONG_OVERDUE = timedelta(minutes=5)
_MOST_SLOW_RUNS = 20


@dataclass(frozen=True)
class Waiting:
    """Jobs of one function and queue that are due and have not started."""

    function: str
    queue: str
    since: datetime
    served: bool
    limited: bool  # Its queue has a limit, and runs are being started under it.
    lanes: tuple[str, ...] = ()
    holder: Holder | None = None  # A run that hangs in the place that they wait for.

    def is_overdue(self, now: datetime) -> bool:
        return bool(self.holder) or (not (self.served and self.limited) and now - self.since > LONG_OVERDUE)

    def cause(self, now: datetime) -> str:
        if self.holder:
            return self.holder.describe(now)
        return "the workers are behind" if self.served else f"no worker offers it on the queue {self.queue!r}"


@dataclass(frozen=True)
class SlowRun:
    """A run that is under way, and has been found to be slow."""

    run_id: str
    job_id: str
    started_at: datetime
    slow_since: datetime
    costs_slots: bool = True  # Else it has only passed its `slow_after`.


@dataclass(frozen=True)
class Health:
    healthy: bool
    summary: str
    now: datetime
    workers: list[Worker]  # Those that are polling now.
    waiting: list[Waiting]  # Oldest first. Paused work and rules are left out.
    slow_runs: list[SlowRun]  # Those that have been slow for longest come first.
    paused_queues: list[QueuePause]


def health(store: Store) -> Health:
    now = store.now()
    workers = store.workers.polling(now)
    waiting = _waiting(store, workers, now)
    slow_runs = _slow_runs(store)
    trouble = _trouble(store, workers, waiting, now)
    count = f"{len(workers)} worker{' is' if len(workers) == 1 else 's are'} polling"
    stopped = "The last worker stopped moments ago. No job is long overdue yet."
    sentences = [trouble or (f"{count}, and no job is long overdue." if workers else stopped)]
    sentences += map(_slow, slow_runs[:3])
    paused = list(store.all(QueuePause).filter(lasting(now)).order_by("queue"))
    sentences += map(_paused, paused[:3])
    stuck = any(each.costs_slots and now - each.slow_since > LONG_OVERDUE for each in slow_runs)
    return Health(trouble is None and not stuck, " ".join(sentences), now, workers, waiting, slow_runs, paused)


def waiting_jobs(store: Store, now: datetime) -> list[Waiting]:
    return _waiting(store, store.workers.polling(now), now)


def _slow_runs(store: Store) -> list[SlowRun]:
    skipped = Run.objects.filter(
        schedule_id=OuterRef("schedule_id"), sequence__gt=OuterRef("sequence"), cause=Cause.OVERLAP.value
    )
    slow = store.runs.running().exclude(slow_since=None).annotate(skips=Exists(skipped)).order_by("slow_since")
    columns = "id", "schedule__job_id", "started_at", "slow_since", "skips", "schedule__slow_after"
    found: Iterable[Any] = slow.values_list(*columns)[:_MOST_SLOW_RUNS]
    return [
        SlowRun(run, job or run, start, since, bool(job and (skips or limit is None)))
        for run, job, start, since, skips, limit in found
    ]


def _slow(run: SlowRun) -> str:
    why = "its later slots are being skipped" if run.costs_slots else "has passed its slow_after"
    return f"{run.job_id} is slow, and {why} ({run.run_id})."


def _waiting(store: Store, workers: list[Worker], now: datetime) -> list[Waiting]:
    oldest: dict[tuple[str, str], datetime] = {}
    lanes: dict[tuple[str, str], set[str]] = {}
    for lane, _, at in store.heads():
        if lane.queue and at <= now:
            oldest[lane.work, lane.queue] = min(at, oldest.get((lane.work, lane.queue), at))
            lanes.setdefault((lane.work, lane.queue), set()).add(lane.text)
    in_use = _limits_in_use(store, {queue for _, queue in oldest}, now)
    hung = hung_holders(store, site_settings().queue_limits(), now, LONG_OVERDUE)
    due = [
        Waiting(
            function,
            queue,
            at,
            any(each.capabilities.serves_job(function, queue) for each in workers),
            queue in in_use,
            tuple(sorted(lanes[function, queue])),
            hung.get(f"queue:{queue}"),
        )
        for (function, queue), at in oldest.items()
    ]
    blocked = (_first_in_line(store, holder) for holder in hung.values())
    return sorted([*due, *filter(None, blocked)], key=lambda each: each.since)


def blocked_under(store: Store, key: str) -> RunQuerySet:
    return store.runs.filter(id__in=store.all(BlockedRun).filter(key=key).values("id"), finished_at=None)


def _first_in_line(store: Store, holder: Holder) -> Waiting | None:
    for text, since in blocked_under(store, holder.key).order_by("due_at").values_list("lane", "due_at")[:1]:
        if (lane := parse_lane(text)) and since:
            return Waiting(lane.work, lane.queue, since, served=True, limited=True, holder=holder)
    return None


def _limits_in_use(store: Store, queues: set[str], now: datetime) -> set[str]:
    set_for = {name: limit for name, limit in site_settings().queue_limits().items() if name in queues}
    held = holders(store, set_for) if set_for else {}

    def is_in_use(limit: Limit) -> bool:
        latest, window = Starts(store, limit).latest, timedelta(seconds=limit.rate.seconds if limit.rate else 0)
        return limit.key in held or (latest is not None and now - latest < window + LONG_OVERDUE)

    return {name for name, limit in set_for.items() if is_in_use(limit)}


def _paused(pause: QueuePause) -> str:
    what = "Everything" if pause.queue == EVERYTHING else f"The queue {pause.queue!r}"
    return f"{what} is paused" + (f" until {format_utc(pause.paused_until)}." if pause.paused_until else ".")


def _trouble(store: Store, workers: list[Worker], waiting: list[Waiting], now: datetime) -> str | None:
    if not workers:
        # A site that calls `run_scheduler --once` from cron has no worker most of the time.
        last = store.workers.filter(ended_at__isnull=False, lost=False).order_by("-ended_at").first()
        if last is None or (now - last.polled_at).total_seconds() > last.poll_interval + last.lease:
            return f"No worker is polling. {why_refused(store, site_settings().environment) or ''}".strip()
    for worker in workers:
        if worker.problem:
            return f"The worker {worker.id} is unhealthy. {worker.problem}"
    if first := next((each for each in waiting if each.is_overdue(now)), None):
        late = describe_duration(max((now - first.since).total_seconds() // 60, 1) * 60)
        return f"{first.function} is overdue by {late}: {first.cause(now)}."
    return None
