"""Finish: store outcomes a batch at a time, provided that each attempt still owns its run."""

from dataclasses import dataclass
from datetime import datetime
from operator import attrgetter

from django_chronis.execution.completions import Completion, Completions
from django_chronis.logs import logger
from django_chronis.models import Run, Schedule
from django_chronis.models.call import Definition
from django_chronis.models.instances import copied
from django_chronis.models.run import FENCE
from django_chronis.runs.lifecycle import apply_outcome, offer_task
from django_chronis.runs.outcome import Outcome
from django_chronis.runs.unit_of_work import News, Report, Transactions, UnitOfWork, lock_runs
from django_chronis.schedules import transitions
from django_chronis.schedules.pause import pause_if_failing
from django_chronis.statuses import FAILURES, SUCCESSES, RunStatus
from django_chronis.worker.admission import Openings
from django_chronis.worker.pacing import Pacing

BATCH = 500
BATCH_BYTES = 8 * 1024 * 1024
_Owned = dict[str, tuple[Definition, Run]]
_SUCCEEDED = RunStatus.SUCCEEDED.value
_attempt = attrgetter(*FENCE)


class Completer:
    def __init__(
        self, transactions: Transactions, worker: str, completions: Completions, pacing: Pacing, openings: Openings
    ) -> None:
        self._transactions, self._worker, self._completions, self._pacing = transactions, worker, completions, pacing
        self._openings = openings
        self._share = 1.0  # Of a whole batch. One that was cut may have been too large.

    def gather(self) -> None:
        if 0 < len(self._completions) < BATCH // 2 and self._completions.weight < BATCH_BYTES:
            self._pacing.gather()

    def store_batch(self) -> bool:
        """Completions stay queued until they are stored. False if some must wait for a lock."""
        if not (batch := self._completions.peek(max(int(BATCH * self._share), 1), int(BATCH_BYTES * self._share))):
            return True
        try:
            finished = self._transactions.run(lambda unit: finish(unit, batch))
        except Exception:
            self._share = max(min(self._share, len(batch) / BATCH) / 2, 1 / BATCH)
            raise
        self._share = min(self._share * 1.5, 1)
        self._completions.remove(len(batch), put_back=finished.busy)
        for completion in finished.disowned:
            if completion.run.worker == self._worker:
                logger.warning("The result of %s is ignored: this worker no longer owns the run.", completion.run.id)
        has_kin = any(each.run.parent or each.outcome.at_steps for each in batch)
        if self._openings.runs_ended(each.run for each in batch) or finished.readied or has_kin:
            self._pacing.poll_now.set()
        self._pacing.room_freed()
        return not finished.busy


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
    others = {run.id: run for run in unit.rows.read(Run, [key for key in rest if key not in locked])}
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
                offer_task(definition, run)
    for schedule in schedules.values():
        transitions.reconcile(unit, schedule)
    return Finished(busy, disowned, unit.runs.earliest_ready() is not None)


def still_owns(claimed: Run, stored: Run) -> bool:
    """The fence. Sound because a run changes only under a lock, which is now held."""
    return _attempt(stored) == _attempt(claimed)


def _unchanged_with_schedules(unit: UnitOfWork, completions: list[Completion]) -> _Owned:
    """A stamp that has not changed since the claim proves the ownership, and saves reading either row again."""
    claimed = [(each.definition, each.run) for each in completions if isinstance(each.definition, Schedule)]
    stamps = dict(unit.rows.lock_values(Schedule, ("id", "stamp"), list({job.id for job, _ in claimed})))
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
    store, rows, runs = unit.store, unit.rows, []
    found = rows.lock_values(Run, ("id", "schedule_id", *FENCE), list(plain))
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
    has_more = has_more or run.unique_key or run.expires_at or run.cancelling
    return outcome.status is RunStatus.SUCCEEDED and run.schedule_id is None and not has_more


def note_outcome(unit: UnitOfWork, schedule: Schedule, run: Run, outcome: Outcome, at: datetime) -> None:
    """Once the outcome has been applied to the run."""
    schedule.active_runs -= 1
    speaks = transitions.speaks_for(schedule, run)
    if run.finished_at is None:
        if speaks and outcome.status in FAILURES:
            schedule.retry_count = run.attempt
        return
    if outcome.status in SUCCESSES:
        schedule.last_success_slot = max(schedule.last_success_slot or run.scheduled_for, run.scheduled_for)
        if speaks:
            schedule.failures, schedule.retry_count, schedule.last_success_at = 0, 0, at
    elif speaks and run.status in FAILURES:
        schedule.failures += 1
        pause_if_failing(unit, schedule)
    transitions.note_end(schedule, run)
