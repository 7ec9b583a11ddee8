"""Recover: give up as lost the attempts of workers whose lease has run out."""

from dataclasses import replace
from datetime import datetime

from django_chronis.db.store import Store
from django_chronis.execution.completions import Completion
from django_chronis.models import Run, Worker
from django_chronis.models.call import Definition, call_of
from django_chronis.models.capabilities import Capabilities
from django_chronis.runs.outcome import NOT_BEGUN, Outcome, lost

_BATCH = 1000


def orphans(store: Store, served: Capabilities, now: datetime) -> list[Completion]:
    """Running runs that no lease covers, to be finished like any other outcome."""
    # One statement, so that a worker which joins and claims meanwhile is not taken for a dead one.
    abandoned = store.runs.running().exclude(worker__in=store.workers.live(now).values("id"))
    if not served.runs_jobs:
        abandoned = abandoned.filter(event_json__isnull=False)
    if not (runs := list(abandoned[:_BATCH])):
        return []
    schedules = store.schedules.in_bulk({run.schedule_id for run in runs if run.schedule_id})
    dead = store.workers.in_bulk({run.worker for run in runs})
    others = [worker.capabilities for worker in store.workers.live(now)]

    def is_ours(definition: Definition) -> bool:
        # A job's callbacks are known where the job is, so a worker that serves it has the first right.
        return definition.is_rule or served.serves(definition) or not any(other.serves(definition) for other in others)

    found = []
    for run in runs:
        definition = schedules.get(run.schedule_id) if run.schedule_id else call_of(run)
        if definition and is_ours(definition):
            found.append(Completion(run, _outcome(run, definition, dead.get(run.worker)), now))
    return found


def _outcome(run: Run, definition: Definition, worker: Worker | None) -> Outcome:
    if worker and run.ticket and worker.started_through is not None and run.ticket > worker.started_through:
        return NOT_BEGUN
    why = f"The worker {run.worker} stopped renewing its lease."
    return lost_by(worker.capabilities if worker else Capabilities(), definition, why)


def lost_by(worker: Capabilities, definition: Definition, why: str, *, crashed: bool = True) -> Outcome:
    """An adapter may be what killed its worker, so its event backs off. A consumer's is offered again at once."""
    for_consumer = definition.is_rule and not worker.has_adapter_for(definition)
    outcome = lost(why, crashed=crashed)
    return replace(outcome, retry="at_once") if for_consumer else outcome


def mark_lost_workers(store: Store, now: datetime) -> datetime | None:
    """Returns when the next lease will run out unless it is renewed."""
    ends = dict(store.workers.present().values_list("id", "lease_until"))
    if expired := [worker for worker, end in ends.items() if end < now]:
        rows = store.workers.present().filter(id__in=expired, lease_until__lt=now)
        store.atomically(lambda: rows.update(ended_at=now, lost=True))
    return min((end for end in ends.values() if end >= now), default=None)
