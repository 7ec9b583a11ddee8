"""Finish: store outcomes, provided that each attempt still owns its run."""

from dataclasses import dataclass
from operator import attrgetter

from django_chronis.db.rows import copied
from django_chronis.models import Run
from django_chronis.runners.completions import Completion
from django_chronis.state import transitions
from django_chronis.state.outcomes import apply_outcome
from django_chronis.state.unit_of_work import UnitOfWork
from django_chronis.statuses import RunStatus
from django_chronis.store.batches import BatchRows


@dataclass(frozen=True)
class Finished:
    busy: list[Completion]  # Their schedules are locked: try again.
    disowned: list[Completion]  # Their runs were recovered or deleted meanwhile.
    readied: bool  # Whether some run became claimable.


def finish(unit: UnitOfWork, completions: list[Completion]) -> Finished:
    rows = BatchRows(unit.store)
    # Skipping, since a site's long transaction on one schedule must not hold up every other result.
    stamps = rows.lock_stamps(sorted({completion.run.schedule_id for completion in completions}))
    # A stamp that has not changed since the claim proves the ownership, and saves reading either row again.
    known = [each for each in completions if each.schedule and each.schedule.stamp == stamps.get(each.schedule.id)]
    # Copies, since this transaction may be tried again.
    schedules = {each.schedule.id: copied(each.schedule) for each in known if each.schedule}
    runs = {each.run.id: copied(each.run) for each in known}
    schedules |= {each.id: each for each in rows.lock_free([key for key in stamps if key not in schedules])}
    runs |= {each.id: each for each in rows.runs([each.run.id for each in completions if each.run.id not in runs])}
    unit.track_schedules(list(schedules.values()))

    busy, disowned, owned = [], [], []
    for completion in completions:
        if not still_owns(completion.run, runs.get(completion.run.id)):
            disowned.append(completion)
        elif completion.run.schedule_id not in schedules:
            busy.append(completion)
        else:  # Popped, since one attempt can complete twice: given up at shutdown, then ended.
            owned.append((runs.pop(completion.run.id), completion))
    unit.runs.track([run for run, _ in owned])
    unit.runs.load(schedules.values())
    for run, completion in owned:
        apply_outcome(unit, schedules[run.schedule_id], run, completion.outcome, completion.at)
    for schedule in schedules.values():
        transitions.reconcile(unit, schedule)
    return Finished(busy, disowned, unit.runs.earliest_ready() is not None)


def still_owns(claimed: Run, stored: Run | None) -> bool:
    """The fence. Sound because a run changes only under its schedule's lock, which is now held."""
    return stored is not None and stored.status == RunStatus.RUNNING and _attempt(stored) == _attempt(claimed)


_attempt = attrgetter("worker", "attempt", "started_at")
