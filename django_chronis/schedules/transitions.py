"""What the life of a run means for its schedule."""

import random
from datetime import datetime, timedelta, timezone

from django.db.models import Q

from django_chronis.models import Run, Schedule
from django_chronis.models.call import Definition
from django_chronis.models.lanes import lane_of
from django_chronis.models.run import BACKFILLED
from django_chronis.runs.lifecycle import close_run, offer_task
from django_chronis.runs.unit_of_work import UnitOfWork
from django_chronis.schedules.overlap import mark_ready
from django_chronis.statuses import ENDED, FAILURES, Cause, JobStatus, Origin, RunStatus
from django_chronis.timing import SearchTooLongError, SlotRange, Trigger, slot_offset


def open_run(unit: UnitOfWork, schedule: Schedule, slot: datetime, origin: Origin = Origin.SLOT) -> Run:
    """A pending run. `reconcile` decides whether it may be claimed yet."""
    schedule.last_sequence += 1
    if not schedule.open_runs:
        schedule.open_from = schedule.last_sequence
    schedule.open_runs += 1
    run = unit.add_run(
        schedule_id=schedule.id, sequence=schedule.last_sequence, scheduled_for=slot, due_at=min(slot, unit.now)
    )
    if origin is not Origin.SLOT:
        run.origin = origin
    if schedule.expires and origin is not Origin.BACKFILL:
        run.expires_at = slot + timedelta(seconds=schedule.expires + schedule.jitter)
    return run


def open_range(unit: UnitOfWork, schedule: Schedule, slots: SlotRange) -> Run:
    """One pending run that stands for all of the slots."""
    run = open_run(unit, schedule, slots.first)
    run.slots, run.last_slot = slots.count, slots.last if slots.count > 1 else None
    return run


def pass_over(
    unit: UnitOfWork, schedule: Schedule, slots: SlotRange, status: RunStatus, cause: Cause | None, reason: str
) -> None:
    """Record slots that did not run."""
    run = open_range(unit, schedule, slots)
    run.cause, run.reason = cause and cause.value, reason
    end_run(unit, schedule, run, status)


def note_start(schedule: Schedule, run: Run) -> None:
    if speaks_for(schedule, run):
        schedule.last_run_at = run.started_at
    schedule.active_runs += 1


def end_run(unit: UnitOfWork, schedule: Schedule, run: Run, status: RunStatus) -> None:
    """For a run that is not under way."""
    close_run(unit, schedule, run, status)
    note_end(schedule, run)


def note_end(schedule: Schedule, run: Run) -> None:
    schedule.open_runs -= 1
    if speaks_for(schedule, run) and (run.has_begun or _stands_as_last_outcome(schedule, run)):
        schedule.last_run_status = run.status


def speaks_for(schedule: Schedule, run: Run) -> bool:
    """Whether the run says how its schedule is doing now. A backfill's does not, unless there is only the one slot."""
    return run.origin is not Origin.BACKFILL or schedule.is_one_shot


def origin_by_hand(unit: UnitOfWork, schedule: Schedule, slot: datetime) -> Origin:
    """A slot that was backfilled, or after which another has failed, says nothing of how its schedule does now."""
    is_past = slot < unit.now and not schedule.is_one_shot
    later_failure = Q(scheduled_for__gt=slot, status__in=FAILURES) & ~Q(cause=Cause.RUN_AGAIN.value)
    found = (BACKFILLED & Q(scheduled_for=slot)) | (later_failure if schedule.last_run_status in FAILURES else Q())
    is_old = is_past and unit.store.runs.filter(found, schedule_id=schedule.id).exists()
    return Origin.BACKFILL if is_old else Origin.MANUAL


def _stands_as_last_outcome(schedule: Schedule, unstarted: Run) -> bool:
    if unstarted.status == RunStatus.CANCELLED:
        is_its_fire = not unstarted.manual or schedule.last_run_status is None
        return schedule.is_one_shot and unstarted.cause == Cause.STOP and is_its_fire
    # A job that fails is failing until a run of it does otherwise.
    return schedule.is_one_shot or schedule.last_run_status not in FAILURES


def set_next_slot(schedule: Schedule, slot: datetime | None, trigger: Trigger | None = None) -> None:
    """Give the trigger if it chose the slot, which then gets its jitter and keeps its wall time."""
    schedule.next_slot = schedule.due_at = slot = schedule.within_bounds(slot)
    schedule.local_slot = local_slot(trigger, slot) if slot and trigger and schedule.timezone != "UTC" else None
    if slot and trigger and schedule.jitter:
        schedule.due_at = slot + jitter_of(schedule, trigger, slot)


def jitter_of(schedule: Schedule, trigger: Trigger, slot: datetime) -> timedelta:
    """The same whenever it is asked, so that a pause or an edit cannot move it. It never reaches the slot after."""
    try:
        following = trigger.next_after(slot) if trigger.repeats else None
    except SearchTooLongError:  # The schedule is set aside when this slot comes.
        following = None
    most = min(schedule.jitter, (following - slot).total_seconds()) if following else schedule.jitter
    return timedelta(seconds=random.Random(f"{schedule.job_id} {slot.timestamp()}").random() * most)


def local_slot(trigger: Trigger, slot: datetime) -> str:
    return slot.astimezone(timezone(timedelta(seconds=slot_offset(trigger, slot)))).isoformat()


def settle(unit: UnitOfWork, definition: Definition, run: Run) -> None:
    """After a change to any run."""
    if isinstance(definition, Schedule):
        reconcile(unit, definition)
    else:
        offer_task(definition, run)


def reconcile(unit: UnitOfWork, schedule: Schedule) -> None:
    """Bring what is derived into line: which runs may be claimed, when a worker must look, the status."""
    line_up(unit, schedule)
    derive_state(unit, schedule)


def line_up(unit: UnitOfWork, schedule: Schedule) -> list[Run]:
    """The first half of `reconcile`. Returns the unfinished runs, of which those that may start are now ready."""
    if runs := unit.runs.in_line(schedule):
        mark_ready(schedule, runs, unit.now)
    return runs


def derive_state(unit: UnitOfWork, schedule: Schedule) -> None:
    """The second half of `reconcile`."""
    unit.runs.summarize(schedule)
    schedule.stamp, schedule.lane = unit.stamp, lane_of(schedule)
    if not schedule.is_set_aside:
        status = _status(schedule)
        schedule.status, schedule.cause = status.value, Cause.STOP.value if status is JobStatus.CANCELLED else None
    ended = schedule.status in ENDED
    schedule.ended_at = (schedule.ended_at or unit.now) if ended else None
    schedule.due_at = None if ended else _due_at(schedule)


def _status(schedule: Schedule) -> JobStatus:
    if schedule.next_slot is None and not schedule.open_runs:
        return _ONE_SHOT_ENDS.get(schedule.last_run_status if schedule.is_one_shot else None, JobStatus.COMPLETED)
    if schedule.is_paused:
        return JobStatus.PAUSED
    return JobStatus.RUNNING if schedule.active_runs else JobStatus.SCHEDULED


_ONE_SHOT_ENDS: dict[str | None, JobStatus] = {
    **dict.fromkeys(FAILURES, JobStatus.FAILED),
    RunStatus.MISSED: JobStatus.MISSED,
    RunStatus.CANCELLED: JobStatus.CANCELLED,
}


def _due_at(schedule: Schedule) -> datetime | None:
    if schedule.is_set_aside or schedule.held:
        return None
    if schedule.paused_at:
        return schedule.paused_until
    earlier = schedule.snoozed_slot
    if (
        earlier
        and schedule.next_slot
        and earlier < schedule.next_slot
        and not any(window.covers(earlier) for window in schedule.windows)
    ):
        return earlier  # It was overdue before the snooze began.
    return schedule.next_slot and (schedule.due_at or schedule.next_slot)
