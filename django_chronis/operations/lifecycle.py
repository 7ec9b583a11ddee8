"""Pause, resume, snooze, cancel and delete."""

from contextlib import suppress
from datetime import datetime, timedelta

from django_chronis.engine import holds
from django_chronis.engine.ledger import Ledger, transact
from django_chronis.engine.prune import delete_schedules
from django_chronis.engine.readable import checked_trigger
from django_chronis.errors import InvalidScheduleError
from django_chronis.models import Schedule
from django_chronis.operations import values
from django_chronis.operations.door import Door
from django_chronis.operations.editing import check_may_override, edit, note, wrong_state
from django_chronis.operations.reading import with_id
from django_chronis.operations.retime import withdraw_skips
from django_chronis.operations.when import TICK, check_reachable
from django_chronis.statuses import JobStatus, RunStatus
from django_chronis.timing import Trigger, format_utc, parse_time, parse_zone


def pause(
    door: Door, job_id: str, *, until: object = None, duration: object = None, remark: str | None = None
) -> tuple[Schedule, bool]:
    """The bool is False if it was paused just so already."""
    said = values.text("note", remark) if remark else None

    def change(ledger: Ledger, schedule: Schedule) -> bool:
        if schedule.ended_at or schedule.is_set_aside:
            raise wrong_state(schedule, "paused")
        end = None if until is None and duration is None else _moment(ledger, schedule, until, duration)
        by_owner = door.owner is not None
        if schedule.paused_at:
            check_may_override(door, schedule, "paused again")
            if (schedule.paused_until, schedule.paused_by_owner) == (end, by_owner) and not said:
                return False
        holds.pause(schedule, ledger.now, f"Paused {door.who}" + (f": {said}" if said else "."), end)
        schedule.paused_by_owner = by_owner
        note(ledger, door, schedule, "pause", until=end, note=said)
        return True

    return edit(door, job_id, change)


def resume(door: Door, job_id: str) -> tuple[Schedule, bool]:
    """The bool is False if it was not paused. A broken schedule whose row has been mended is resumed too."""

    def change(ledger: Ledger, schedule: Schedule) -> bool:
        if schedule.ended_at:
            raise wrong_state(schedule, "resumed", "Give it a new time instead.")
        check_may_override(door, schedule, "resumed")
        _trigger(schedule, "resumed")
        if schedule.status == JobStatus.BROKEN:
            schedule.status, schedule.reason, schedule.lane = (
                JobStatus.SCHEDULED.value,
                None,
                schedule.own_lane(),
            )
        elif schedule.paused_at:
            if schedule.pause_after_failures:
                schedule.failures = 0
            holds.resume(ledger, schedule, min(schedule.paused_until or ledger.now, ledger.now))
        elif schedule.held:
            raise wrong_state(schedule, "resumed alone", "All of its owner's schedules are paused: resume the owner.")
        else:
            return False
        note(ledger, door, schedule, "resume")
        return True

    return edit(door, job_id, change)


def snooze(
    door: Door, job_id: str, *, until: object = None, duration: object = None, only_later: bool = False
) -> tuple[Schedule, bool]:
    """The bool is False if it was left alone: a job, or with `only_later` anything, that is due later."""

    def change(ledger: Ledger, schedule: Schedule) -> bool:
        if schedule.is_set_aside or (schedule.next_slot is None and not schedule.is_one_shot):
            raise wrong_state(schedule, "snoozed", "It has no fire to come: give it a new time instead.")
        moment, trigger = _moment(ledger, schedule, until, duration), _trigger(schedule, "snoozed")
        # A one-shot job that is waiting to start, or to try again, has its fire in that run.
        fired = schedule.is_one_shot and schedule.next_slot is None and not schedule.is_rule
        waiting = [run for run in ledger.unfinished(schedule) if fired and run.status == RunStatus.PENDING]
        due = waiting[0].due_at if waiting else schedule.next_slot
        if (only_later and due is None) or (due and due >= moment and (only_later or not schedule.is_rule)):
            return False
        if waiting:
            waiting[0].due_at = moment
        else:
            check_reachable(schedule, moment)
            if not schedule.is_one_shot:
                withdraw_skips(ledger, schedule, trigger, moment)
                reason = f"Snoozed until {format_utc(moment)} {door.who}."
                holds.write_off(ledger, schedule, trigger, moment - TICK, RunStatus.SKIPPED, reason)
            ledger.aim(schedule, moment)
            schedule.armed_at = ledger.now
        note(ledger, door, schedule, "snooze", until=moment, was=due)
        return True

    return edit(door, job_id, change)


def cancel(door: Door, job_id: str) -> tuple[Schedule, bool]:
    """The bool is False if it had ended already. A run that is under way goes on, and is not retried."""

    def change(ledger: Ledger, schedule: Schedule) -> bool:
        if schedule.ended_at:
            return False
        end(ledger, schedule, f"Cancelled {door.who}.")
        note(ledger, door, schedule, "cancel")
        return True

    return edit(door, job_id, change)


def end(ledger: Ledger, schedule: Schedule, reason: str) -> None:
    for run in ledger.unfinished(schedule):
        if run.status == RunStatus.PENDING:
            run.reason = reason
            ledger.end_run(schedule, run, RunStatus.CANCELLED)
    with suppress(InvalidScheduleError):  # A broken schedule can be cancelled too.
        holds.write_off(ledger, schedule, schedule.trigger(), ledger.now, RunStatus.CANCELLED, reason)
    schedule.status, schedule.reason, schedule.next_slot = JobStatus.CANCELLED.value, reason, None


def delete(door: Door, job_id: str) -> bool:
    """Remove a schedule with its history. False if there is none."""

    def work(ledger: Ledger) -> int:
        return delete_schedules(door.store, [each.id for each in ledger.lock(with_id(door, job_id))])

    return bool(transact(door.store, work)[0])


def _moment(ledger: Ledger, schedule: Schedule, until: object, duration: object) -> datetime:
    if (until is None) == (duration is None):
        raise InvalidScheduleError("Give either a time to wait until or a duration, and not both.")
    if until is None:
        return ledger.now + timedelta(seconds=values.seconds("The duration", duration, positive=True))
    moment = parse_time(until, parse_zone(schedule.timezone))
    if moment <= ledger.now:
        raise InvalidScheduleError(
            f"{format_utc(moment)} is in the past: it is now {format_utc(ledger.now)}. Choose a later time."
        )
    return moment


def _trigger(schedule: Schedule, verb: str) -> Trigger:
    try:
        return checked_trigger(schedule)
    except ValueError as error:
        raise wrong_state(schedule, verb, f"Its row is damaged: {error} Update it first.") from None
