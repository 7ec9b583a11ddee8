"""Pausing and resuming one schedule, whether a person or the engine does it."""

from datetime import datetime

from django_chronis import values
from django_chronis.models import Schedule
from django_chronis.runs.caller import Caller
from django_chronis.runs.unit_of_work import ENGINE, UnitOfWork
from django_chronis.schedules.edit_transaction import (
    Result,
    check_may_override,
    edit,
    readable_trigger,
    record_change,
    wrong_state,
)
from django_chronis.schedules.paused_slots import clear_pause, go_on, skip_span
from django_chronis.schedules.slots import fire_seen_slots
from django_chronis.statuses import JobStatus
from django_chronis.values import wait_until


def pause(
    caller: Caller,
    job_id: str,
    *,
    until: object = None,
    duration: object = None,
    remark: str | None = None,
    only_unpaused: bool = False,
) -> Result:
    """Whoever pauses many at once has not read each one's pause, and so asks for `only_unpaused`."""
    said = values.text("note", remark) if remark else None

    def change(unit: UnitOfWork, schedule: Schedule) -> str | None:
        if schedule.ended_at or schedule.is_set_aside:
            raise wrong_state(schedule, "paused")
        end = None if until is None and duration is None else wait_until(unit.now, schedule.zone(), until, duration)
        by_owner = caller.owner is not None
        if only_unpaused and schedule.paused_at and not (schedule.paused_until and schedule.paused_until <= unit.now):
            return "It was paused already."
        if schedule.paused_at:
            check_may_override(caller, schedule, "paused again")
            if (schedule.paused_until, schedule.paused_by_owner) == (end, by_owner) and not said:
                return "It was paused already."
        if schedule.paused_until and schedule.paused_until <= unit.now:  # It has ended, though no worker has seen so.
            end_pause(unit, schedule, schedule.paused_until)
        fire_seen_slots(unit, schedule, unit.now)
        begin_pause(schedule, unit.now, f"Paused {caller.who}" + (f": {said}" if said else "."), end)
        schedule.paused_by_owner = by_owner
        record_change(unit, caller, schedule, "pause", until=end, note=said)
        return None

    return Result(*edit(caller, job_id, change))


def resume(caller: Caller, job_id: str) -> Result:
    """A broken schedule whose row has been mended is resumed too."""

    def change(unit: UnitOfWork, schedule: Schedule) -> str | None:
        if schedule.ended_at:
            raise wrong_state(schedule, "resumed", "Give it a new time instead.")
        check_may_override(caller, schedule, "resumed")
        readable_trigger(schedule, "resumed")
        if schedule.status == JobStatus.BROKEN:
            schedule.status, schedule.reason = JobStatus.SCHEDULED.value, None
        elif schedule.paused_at:
            if schedule.pause_after_failures:
                schedule.failures = 0
            end_pause(unit, schedule, min(schedule.paused_until or unit.now, unit.now))
        elif schedule.held:
            raise wrong_state(schedule, "resumed alone", "All of its owner's schedules are paused: resume the owner.")
        elif schedule.queue_paused:
            raise wrong_state(schedule, "resumed alone", "Its queue is paused: resume the queue.")
        else:
            return "It was not paused."
        record_change(unit, caller, schedule, "resume")
        return None

    return Result(*edit(caller, job_id, change))


def begin_pause(schedule: Schedule, at: datetime, reason: str, until: datetime | None = None) -> None:
    schedule.paused_at = schedule.paused_at or at
    schedule.paused_until, schedule.reason, schedule.paused_by_owner = until, reason, False


def pause_if_failing(unit: UnitOfWork, schedule: Schedule) -> None:
    """A pause that somebody has made already keeps its note and its end."""
    most = schedule.pause_after_failures
    if most and schedule.failures >= most and schedule.next_slot and not (schedule.paused_at or schedule.is_set_aside):
        begin_pause(schedule, unit.now, f"Paused after {schedule.failures} failed runs in a row.")
        unit.record_change(schedule, "pause", ENGINE, note=schedule.reason)


def end_pause(unit: UnitOfWork, schedule: Schedule, at: datetime) -> None:
    """End the schedule's own pause."""
    since, reason = schedule.paused_at or at, schedule.reason or "Paused."
    skip_span(schedule, since, at, reason)
    clear_pause(schedule)
    if not schedule.held:
        go_on(unit, schedule, at)
