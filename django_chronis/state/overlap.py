"""The overlap policy: whether a slot gets a run while another is unfinished, and which pending runs may start."""

from django_chronis.models import Run, Schedule
from django_chronis.statuses import Origin

POLICIES = ("skip", "queue", "allow")


def has_place(schedule: Schedule) -> bool:
    """Whether a new slot gets a run, beside those that are unfinished."""
    # A one-shot has no later slot to make up for this one, so it waits instead.
    if not schedule.open_runs or schedule.is_one_shot or schedule.overlap == "allow":
        return True
    return schedule.overlap == "queue" and schedule.open_runs == 1


def why_skipped(schedule: Schedule, oldest_unfinished: Run) -> str:
    state = "its event was undelivered" if schedule.is_rule else "it was unfinished"
    return f"Overlapped with {oldest_unfinished.id}: {state}."


def mark_ready(schedule: Schedule, unfinished: list[Run]) -> None:
    """Make claimable the pending runs that may start, and no others. `unfinished` is oldest first."""
    pending = [run for run in unfinished if run.is_pending]
    if len(unfinished) == 1 and not (schedule.is_paused or schedule.is_set_aside):  # Nearly always.
        chosen = pending
    else:
        for run in pending:
            run.ready_at = None
        chosen = _may_start(schedule, pending, [run for run in unfinished if run.is_running])
    for run in chosen:
        run.ready_at = None if run.is_blocked else run.due_at
        run.lane, run.owner, run.lock = schedule.lane, schedule.owner, schedule.lock


def _may_start(schedule: Schedule, pending: list[Run], running: list[Run]) -> list[Run]:
    if schedule.is_set_aside:
        return []
    free = [run for run in pending if run.origin is Origin.MANUAL or not schedule.is_paused]
    if schedule.overlap == "allow":  # Except that catching up is done one at a time.
        catching_up = any(run.origin is Origin.CATCH_UP for run in running)
        behind = [] if catching_up else [run for run in free if run.origin is Origin.CATCH_UP]
        return [run for run in free if run.origin is not Origin.CATCH_UP] + behind[:1]
    # Someone who asks for a run now does not mean "after the retry in an hour".
    return [] if running else ([run for run in free if run.origin is Origin.MANUAL and not run.attempt] or free)[:1]
