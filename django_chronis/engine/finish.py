"""Finish: store outcomes, provided that each attempt still owns its run."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from operator import attrgetter

from django_chronis.db.rows import copied
from django_chronis.events.envelope import is_missed
from django_chronis.executors.outcome import Outcome
from django_chronis.models import Attempt, Run, Schedule
from django_chronis.state import pausing
from django_chronis.state.unit_of_work import Report, UnitOfWork
from django_chronis.statuses import FAILURES, SUCCESSES, JobStatus, RunStatus
from django_chronis.timing.backoff import backoff

DELIVERY_WINDOW = timedelta(hours=24)
WAITING_FOR_LOCK = "Waiting for the lock adapter's lock."
_FIRST_REDELIVERY_SECONDS = 1


@dataclass(slots=True)
class Completion:
    """An outcome, with the run, and perhaps its schedule, as they were when the attempt claimed it."""

    run: Run
    outcome: Outcome
    at: datetime
    schedule: Schedule | None = None


@dataclass(frozen=True)
class Leftovers:
    busy: list[Completion]  # Their schedules are locked: try again.
    disowned: list[Completion]  # Their runs were recovered or deleted meanwhile.


def finish(unit: UnitOfWork, completions: list[Completion]) -> Leftovers:
    store = unit.store
    # Skipping, since a site's long transaction on one schedule must not hold up every other result.
    stamps = store.lock_stamps(sorted({completion.run.schedule_id for completion in completions}))
    # A stamp that has not changed since the claim proves the ownership, and saves reading either row again.
    known = [each for each in completions if each.schedule and each.schedule.stamp == stamps.get(each.schedule.id)]
    schedules = {each.schedule.id: copied(each.schedule) for each in known if each.schedule}
    attempts = {each.run.id: each.run for each in known}
    schedules |= {each.id: each for each in store.lock_free([key for key in stamps if key not in schedules])}
    attempts |= store.running_attempts([each.run.id for each in completions if each.run.id not in attempts])
    unit.watch(list(schedules.values()))

    leftovers = Leftovers([], [])
    owned = []
    for completion in completions:
        run = completion.run
        if not _still_owns(run, attempts):
            leftovers.disowned.append(completion)
        elif run.schedule_id not in schedules:
            leftovers.busy.append(completion)
        else:
            attempts.pop(run.id, None)  # One attempt can land twice: given up at shutdown, then ended.
            owned.append((copied(run), completion))  # A copy, since this transaction may be tried again.
    unit.watch_runs([run for run, _ in owned])
    unit.load_unfinished(schedules.values())
    for run, completion in owned:
        _apply(unit, schedules[run.schedule_id], run, completion.outcome, completion.at)
    for schedule in schedules.values():
        unit.reconcile(schedule)
    return leftovers


def _still_owns(run: Run, attempts: dict[str, Run]) -> bool:
    """The fence. Sound because a run changes only under its schedule's lock, which is now held."""
    stored = attempts.get(run.id)
    return stored is run or (stored is not None and _attempt(stored) == _attempt(run))


_attempt = attrgetter("worker", "attempt", "started_at")


def _apply(unit: UnitOfWork, schedule: Schedule, run: Run, outcome: Outcome, at: datetime) -> None:
    schedule.active_runs -= 1
    status, cancelled = outcome.status, schedule.status == JobStatus.CANCELLED
    if status is None:
        run.attempt -= 1
        run.started_at, run.reason = None, outcome.reason or run.reason
        if cancelled:
            unit.end_run(schedule, run, RunStatus.CANCELLED)
        else:
            _again(run, at + timedelta(seconds=outcome.wait) if outcome.wait else min(run.due_at or at, at))
        return

    run.result_json, run.task_id = outcome.result_json, outcome.task_id
    run.error, run.traceback, run.log = outcome.error, outcome.traceback, outcome.log
    if outcome.reason or run.reason == WAITING_FOR_LOCK:
        run.reason = outcome.reason
    if status in FAILURES and not cancelled and (retry_at := _retry_at(schedule, run, outcome, at)):
        _keep_attempt(unit, run, status, at)
        _again(run, retry_at)
        schedule.retry_count = run.attempt
        unit.reports.append(Report(schedule, run, outcome.exception))
        return

    if status in SUCCESSES:
        schedule.failures = schedule.retry_count = 0
    elif status in FAILURES:
        _count_failure(unit, schedule)
    if status == RunStatus.EMITTED and is_missed(run.event_json or ""):
        status = RunStatus.MISSED
    unit.end_run(schedule, run, status, at=max(at, run.started_at or at), exception=outcome.exception)


def _again(run: Run, at: datetime) -> None:
    run.status, run.due_at = RunStatus.PENDING.value, at


def _retry_at(schedule: Schedule, run: Run, outcome: Outcome, at: datetime) -> datetime | None:
    if outcome.retry == "never":
        return None
    if not schedule.is_rule:
        wait = backoff(schedule.retry_delay_seconds, run.attempt)
        return at + timedelta(seconds=wait) if run.attempt <= schedule.max_retries else None
    if outcome.status == RunStatus.LOST:  # The consumer's fault, not the receiver's: no backoff, no limit.
        return min(run.due_at or at, at)
    left = (run.created_at + DELIVERY_WINDOW - at).total_seconds()
    wait = max(backoff(_FIRST_REDELIVERY_SECONDS, run.attempt), outcome.wait)
    return at + timedelta(seconds=min(wait, left)) if left > 0 else None


def _keep_attempt(unit: UnitOfWork, run: Run, status: RunStatus, at: datetime) -> None:
    kept = {name: getattr(run, name) for name in ("worker", "started_at", "error", "traceback", "log")}
    unit.add(Attempt, run_id=run.id, number=run.attempt, status=status.value, finished_at=at, **kept)


def _count_failure(unit: UnitOfWork, schedule: Schedule) -> None:
    schedule.failures += 1
    most = schedule.pause_after_failures
    if most and schedule.failures >= most and schedule.next_slot and not schedule.is_set_aside:
        pausing.pause(schedule, unit.now, f"Paused after {schedule.failures} failed runs in a row.")
        unit.record_change(schedule, "pause", pausing.ENGINE, note=schedule.reason)
