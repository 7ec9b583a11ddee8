"""Finish: store outcomes, provided that each attempt still owns its run."""

from dataclasses import dataclass
from operator import attrgetter

from django_chronis.db.rows import copied
from django_chronis.models import Run, Schedule
from django_chronis.models.call import Definition
from django_chronis.runners.completions import Completion
from django_chronis.state import run_states, transitions
from django_chronis.state.outcomes import apply_outcome
from django_chronis.state.run_locks import lock_runs
from django_chronis.state.schedule_outcomes import note_outcome
from django_chronis.state.unit_of_work import News, Report, UnitOfWork
from django_chronis.statuses import RunStatus
from django_chronis.store.batches import BatchRows

_Owned = dict[str, tuple[Definition, Run]]

_SUCCEEDED = RunStatus.SUCCEEDED.value
_FENCE = ("status", "worker", "attempt", "started_at")
_attempt = attrgetter(*_FENCE)


@dataclass(frozen=True)
class Finished:
    busy: list[Completion]  # Somebody else has their locks: try again.
    disowned: list[Completion]  # Their runs were recovered or deleted meanwhile.
    readied: bool  # Whether some run became claimable.


def finish(unit: UnitOfWork, completions: list[Completion]) -> Finished:
    """It waits for no lock, since a site's long transaction on one row must not hold up every other result."""
    completions = _store_plain_successes(unit, completions)
    locked = _unchanged_with_schedules(unit, completions)
    rest = [each.run.id for each in completions if each.run.id not in locked]
    locked |= {run.id: (definition, run) for definition, run in lock_runs(unit, rest)}
    others = {run.id: run for run in BatchRows(unit.store).read(Run, [key for key in rest if key not in locked])}
    schedules = {each.id: each for each, _ in locked.values() if isinstance(each, Schedule)}
    unit.runs.load(schedules.values())

    busy, disowned = [], []
    for completion in completions:
        definition, run = locked.get(completion.run.id) or (None, others.get(completion.run.id))
        # One attempt can complete twice: given up at shutdown, then ended. The first leaves it no longer running.
        if run is None or not still_owns(completion.run, run):
            disowned.append(completion)
        elif definition is None:
            busy.append(completion)
        else:
            apply_outcome(unit, definition, run, completion.outcome, completion.at)
            if isinstance(definition, Schedule):
                note_outcome(unit, definition, run, completion.outcome, completion.at)
            else:
                run_states.offer(definition, run)
    for schedule in schedules.values():
        transitions.reconcile(unit, schedule)
    return Finished(busy, disowned, unit.runs.earliest_ready() is not None)


def still_owns(claimed: Run, stored: Run) -> bool:
    """The fence. Sound because a run changes only under a lock, which is now held."""
    return _attempt(stored) == _attempt(claimed)


def _unchanged_with_schedules(unit: UnitOfWork, completions: list[Completion]) -> _Owned:
    """A stamp that has not changed since the claim proves the ownership, and saves reading either row again."""
    claimed = [(each.definition, each.run) for each in completions if isinstance(each.definition, Schedule)]
    stamps = dict(BatchRows(unit.store).lock_values(Schedule, ("id", "stamp"), list({job.id for job, _ in claimed})))
    known = [(schedule, run) for schedule, run in claimed if schedule.stamp == stamps.get(schedule.id)]
    # Copies, since this transaction may be tried again.
    schedules = unit.track_schedules([copied(schedule) for schedule, _ in known])
    runs = unit.runs.track([copied(run) for _, run in known])
    return {run.id: (schedule, run) for schedule, run in zip(schedules, runs, strict=True)}


def _store_plain_successes(unit: UnitOfWork, completions: list[Completion]) -> list[Completion]:
    """What `apply_outcome` would do for nearly every task, at a third of the cost. Returns the other completions.

    Nothing that can happen to a running task matters to such a success, so only the fence's columns are read.
    """
    plain = {each.run.id: each for each in completions if _is_plain_success(each)}
    store, rows, runs = unit.store, BatchRows(unit.store), []
    found = rows.lock_values(Run, ("id", "schedule_id", *_FENCE), list(plain))
    starts = {at: store.dialect.time_from(store.connection, at) for at in {row[-1] for row in found} if at}
    for key, schedule, status, worker, attempt, at in found:
        done = plain[key]
        if schedule is None and done.definition and (status, worker, attempt, starts.get(at)) == _attempt(done.run):
            runs.append(run := copied(done.run))
            run.status, run.result_json, run.finished_at = (
                _SUCCEEDED,
                done.outcome.result_json,
                max(done.at, starts[at]),
            )
            unit.reports.append(Report(News.ENDED, done.definition, run))
    rows.write(runs, ("status", "result_json", "finished_at"))
    stored = {id(plain[run.id]) for run in runs}
    return [each for each in completions if id(each) not in stored]


def _is_plain_success(completion: Completion) -> bool:
    outcome, run = completion.outcome, completion.run
    has_more = outcome.log or outcome.progress_json or outcome.checkpoint_json or run.error or run.cause
    return outcome.status is RunStatus.SUCCEEDED and run.schedule_id is None and not has_more
