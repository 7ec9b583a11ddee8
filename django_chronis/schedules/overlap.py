"""The overlap policy: whether a slot gets a run while another is unfinished, and which pending runs may start.

A run is live unless a backfill made it. Live runs go first, and only they can cost a slot its run.
"""

from datetime import datetime, timedelta

from django_chronis.models import Run, Schedule
from django_chronis.models.lanes import lane_of
from django_chronis.runs.retry import lock_for
from django_chronis.statuses import Cause, Origin

BACKFILL_AT_ONCE = 4  # Under "allow". More would take a worker's threads from the work that is on time.
MOST_HELD_UP = 1000  # Or a backfill run that hangs would gather live runs without end.
# A backfill's run is not overdue for its time in line. It counts as due since a little before its turn came, because
# `run-due` and `--once` take only what was due when they began.
_DUE_BEFORE_ITS_TURN = timedelta(seconds=30)
HELD_UP = "A backfill delayed its start."


def has_place(schedule: Schedule, live_runs: int) -> bool:
    """Whether a new slot gets a run, beside so many live runs that are unfinished."""
    # A one-shot has no later slot to make up for this one, so it waits instead.
    if not live_runs or schedule.is_one_shot or schedule.overlap == "allow":
        return True
    return schedule.overlap == "queue" and live_runs == 1


def is_held_up(schedule: Schedule, unfinished: list[Run]) -> bool:
    """Whether a new slot would wait because of a backfill: for one of its runs, or for live runs that it delayed."""
    if schedule.overlap == "allow" or len(live := live_among(unfinished)) >= MOST_HELD_UP:
        return False
    if any(run.is_running and run.origin is Origin.BACKFILL for run in unfinished):
        return True
    if not live or live[-1].cause != Cause.BACKFILL:
        return False
    return not any(_overlaps_by_itself(run, live[-1].scheduled_for) for run in live)


def _overlaps_by_itself(run: Run, previous_slot: datetime) -> bool:
    """Whether it has failed, or has now lasted from one slot to the next."""
    has_failed = run.attempt > (1 if run.is_running else 0)
    return has_failed or (run.started_at is not None and run.started_at <= previous_slot)


def live_among(runs: list[Run]) -> list[Run]:
    return [run for run in runs if run.origin is not Origin.BACKFILL]


def why_skipped(schedule: Schedule, oldest_unfinished: Run) -> str:
    state = "its event was undelivered" if schedule.is_rule else "it was unfinished"
    return f"Overlapped with {oldest_unfinished.id}: {state}."


def mark_ready(schedule: Schedule, unfinished: list[Run], now: datetime) -> None:
    """Make claimable the pending runs that may start, and no others. `unfinished` is oldest first."""
    pending = [run for run in unfinished if run.is_pending]
    if len(unfinished) == 1 and not (schedule.is_paused or schedule.is_set_aside):  # Nearly always.
        chosen = pending
    else:
        chosen = _may_start(schedule, pending, [run for run in unfinished if run.is_running])
        for run in set(pending).difference(chosen):
            run.ready_at = None
    for run in chosen:
        if run.origin is Origin.BACKFILL and not (run.ready_at or run.is_blocked or run.waits):
            run.due_at = max(run.due_at or now, now - _DUE_BEFORE_ITS_TURN)
        run.ready_at = None if run.is_blocked else run.due_at
        run.lane = lane_of(schedule, manual=run.manual and not run.catch_up)
        run.owner, run.lock = schedule.owner, lock_for(schedule, run)


def _may_start(schedule: Schedule, pending: list[Run], running: list[Run]) -> list[Run]:
    if schedule.is_set_aside:
        return [run for run in pending if run.cancelling and schedule.is_cancelled]
    unpaused = [run for run in pending if run.origin is Origin.MANUAL or run.cancelling or not schedule.is_paused]
    free, backfill = live_among(unpaused), [run for run in unpaused if run.origin is Origin.BACKFILL]
    if schedule.overlap == "allow":  # Except that catching up is done one at a time.
        catching_up = any(run.origin is Origin.CATCH_UP for run in running)
        behind = [] if catching_up else [run for run in free if run.origin is Origin.CATCH_UP]
        places = max(BACKFILL_AT_ONCE - sum(run.origin is Origin.BACKFILL for run in running), 0)
        return [run for run in free if run.origin is not Origin.CATCH_UP] + behind[:1] + backfill[:places]
    # Someone who asks for a run now does not mean "after the retry in an hour".
    asked_for = [run for run in free if run.origin is Origin.MANUAL and not run.has_begun]
    return [] if running else (asked_for or free or backfill)[:1]
