"""Recover: give up as lost the attempts of workers whose lease has run out."""

from datetime import datetime

from django_chronis.engine.finish import Completion
from django_chronis.errors import SchedulerError
from django_chronis.executors.outcome import Outcome, failure
from django_chronis.models.capabilities import Capabilities
from django_chronis.statuses import Kind, RunStatus
from django_chronis.store.store import Store

_BATCH = 1000


class WorkerLost(SchedulerError):
    pass


def lost(why: str) -> Outcome:
    return failure(WorkerLost(why), RunStatus.LOST)


def orphans(store: Store, capabilities: Capabilities, now: datetime) -> list[Completion]:
    """Running runs that no lease covers, to be finished like any other outcome."""
    # One statement, so that a worker which joins and claims meanwhile is not taken for a dead one.
    abandoned = store.runs.running().exclude(worker__in=store.workers.live(now).values("id"))
    if not capabilities.runs_jobs:
        abandoned = abandoned.filter(schedule__kind=Kind.RULE.value)
    runs = store.load(abandoned[:_BATCH])
    if not runs:
        return []
    # A job's callbacks are known where the job is, so a worker that serves it has the first right.
    others = [worker.capabilities for worker in store.workers.live(now)]
    ours = {
        each.id
        for each in store.load(store.schedules.filter(id__in={run.schedule_id for run in runs}))
        if each.is_rule or capabilities.serves(each) or not any(other.serves(each) for other in others)
    }
    return [
        Completion(run, lost(f"The worker {run.worker} stopped renewing its lease."), now)
        for run in runs
        if run.schedule_id in ours
    ]


def mark_lost_workers(store: Store, now: datetime) -> datetime | None:
    """Returns when the next lease will run out unless it is renewed."""
    ends = dict(store.workers.present().values_list("id", "lease_until"))
    if expired := [worker for worker, end in ends.items() if end < now]:
        rows = store.workers.present().filter(id__in=expired, lease_until__lt=now)
        store.atomically(lambda: rows.update(ended_at=now, lost=True))
    return min((end for end in ends.values() if end >= now), default=None)
