"""Whether the scheduler is doing its job, from a few index probes."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django_chronis.models import Worker
from django_chronis.store.store import Store
from django_chronis.timing import describe_duration

LONG_OVERDUE = timedelta(minutes=5)
_MOST_SLOW_RUNS = 20


@dataclass(frozen=True)
class Waiting:
    """Jobs of one function and queue that are due and have not started."""

    function: str
    queue: str
    since: datetime
    served: bool


@dataclass(frozen=True)
class SlowRun:
    """A run that is under way, and has been found to cost its schedule its slots."""

    run_id: str
    job_id: str
    started_at: datetime
    slow_since: datetime


@dataclass(frozen=True)
class Health:
    healthy: bool
    summary: str
    now: datetime
    workers: list[Worker]  # Those that are polling now.
    waiting: list[Waiting]  # Oldest first. Paused work and rules are left out.
    slow_runs: list[SlowRun]  # Those that have been slow for longest come first.


def health(store: Store) -> Health:
    now = store.now()
    workers = [each for each in store.workers.live(now).order_by("started_at") if each.is_polling(now)]
    waiting = _waiting(store, workers, now)
    slow = store.runs.running().exclude(slow_since=None).order_by("slow_since")[:_MOST_SLOW_RUNS]
    found: Iterable[Any] = slow.values_list("id", "schedule__job_id", "started_at", "slow_since")
    slow_runs = [SlowRun(*each) for each in found]
    trouble = _trouble(store, workers, waiting, now)
    count = f"{len(workers)} worker{' is' if len(workers) == 1 else 's are'} polling"
    sentences = [
        trouble
        or f"{count if workers else 'A worker polled moments ago, and has stopped'}, and no job is long overdue."
    ]
    sentences += [
        f"{each.job_id} is slow, and its later slots are being skipped ({each.run_id})." for each in slow_runs[:3]
    ]
    stuck = any(now - each.slow_since > LONG_OVERDUE for each in slow_runs)
    return Health(trouble is None and not stuck, " ".join(sentences), now, workers, waiting, slow_runs)


def _waiting(store: Store, workers: list[Worker], now: datetime) -> list[Waiting]:
    oldest: dict[tuple[str, str], datetime] = {}
    for lane, _, at in store.heads():
        if lane.queue and at <= now:
            oldest[lane.work, lane.queue] = min(at, oldest.get((lane.work, lane.queue), at))
    return [
        Waiting(function, queue, at, any(each.capabilities.serves_job(function, queue) for each in workers))
        for (function, queue), at in sorted(oldest.items(), key=lambda item: item[1])
    ]


def _trouble(store: Store, workers: list[Worker], waiting: list[Waiting], now: datetime) -> str | None:
    if not workers:
        # A site that calls `run_scheduler --once` from cron has no worker most of the time.
        last = store.workers.filter(ended_at__isnull=False, lost=False).order_by("-ended_at").first()
        if last is None or (now - last.polled_at).total_seconds() > last.poll_interval + last.lease:
            return "No worker is polling."
    for worker in workers:
        if worker.problem:
            return f"The worker {worker.id} is unhealthy. {worker.problem}"
    if waiting and now - waiting[0].since > LONG_OVERDUE:
        first = waiting[0]
        late = describe_duration((now - first.since).total_seconds() // 60 * 60)
        cause = "the workers are behind" if first.served else f"no worker offers it on the queue {first.queue!r}"
        return f"{first.function} is overdue by {late}: {cause}."
    return None
