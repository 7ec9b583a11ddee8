"""Moving a schedule's next fire, and taking that back."""

from datetime import datetime

from django_chronis.db.rows import copied
from django_chronis.errors import concerning
from django_chronis.models import Schedule
from django_chronis.operations.caller import Caller
from django_chronis.operations.editing import (
    Result,
    edit,
    leave_lines,
    readable_trigger,
    record_change,
    wait_until,
    wrong_state,
)
from django_chronis.operations.snooze_history import Snooze, find_snooze
from django_chronis.operations.spec.timing import check_reachable
from django_chronis.state import snoozing, transitions
from django_chronis.state.slots import fire_seen_slots
from django_chronis.state.unit_of_work import UnitOfWork
from django_chronis.timing import format_utc


def snooze(
    caller: Caller, job_id: str, *, until: object = None, duration: object = None, only_later: bool = False
) -> Result:
    """A job never fires sooner than it would with no snooze. With `only_later`, nothing is brought forward at all."""
    notes: list[str] = []

    def change(unit: UnitOfWork, schedule: Schedule) -> str | None:
        notes.clear()
        if schedule.is_set_aside or (schedule.next_slot is None and not schedule.is_one_shot):
            raise wrong_state(schedule, "snoozed", "It has no fire to come: give it a new time instead.")
        moment, trigger = wait_until(unit.now, schedule.zone(), until, duration), readable_trigger(schedule, "snoozed")
        if not schedule.is_one_shot:
            fire_seen_slots(unit, schedule, unit.now)
        waiting = snoozing.waiting_run(unit, schedule)
        due = waiting.due_at if waiting else schedule.next_slot
        left_alone = f"{job_id} is not due before then, so it was left alone."
        fire = _fire_from(schedule, due)
        if only_later and (fire is None or fire >= moment):
            return left_alone
        if fire and fire >= moment and not schedule.is_rule:
            current = find_snooze(caller, schedule, unit.now)
            if current is None or due == moment:
                return left_alone
            if (own := _fire_from(schedule, current.was)) and own >= moment:
                _undo(unit, caller, schedule, current)
                notes.append(f"{job_id} is not due before then anyway, so its snooze was undone.")
                return None
        if own := brought_forward_from(caller, schedule, moment, unit.now):
            effect = "brings its fire forward to" if schedule.is_one_shot else "adds an earlier fire, at"
            notes.append(f"{job_id} was not due until {format_utc(own)}, so this {effect} {format_utc(moment)}.")
        if waiting:
            snoozing.snooze_one_shot(schedule, waiting, moment, snooze_reason(caller, moment))
            leave_lines(unit, schedule)
        else:
            with concerning("duration" if until is None else "until"):
                check_reachable(schedule, moment)
            if schedule.is_one_shot:
                snoozing.snooze_one_shot(schedule, None, moment, snooze_reason(caller, moment))
            else:
                snoozing.snooze(unit, schedule, trigger, moment, snooze_reason(caller, moment))
            schedule.armed_at = unit.now
        record_change(unit, caller, schedule, "snooze", until=moment, was=due)
        return None

    return _told(caller, Result(*edit(caller, job_id, change)), notes)


def unsnooze(caller: Caller, job_id: str) -> Result:
    """Slots that have passed stay skipped, and the rest come back. A pause stays."""
    notes: list[str] = []

    def change(unit: UnitOfWork, schedule: Schedule) -> str | None:
        notes.clear()
        if (current := find_snooze(caller, schedule, unit.now)) is None:
            return "It was not snoozed."
        _undo(unit, caller, schedule, current)
        if schedule.is_one_shot and current.was is None:
            notes.append(f"{job_id} had fired before it was snoozed, so it will not fire again.")
        elif schedule.is_one_shot and current.was and current.was < unit.now:
            notes.append(f"The time of {job_id}, {format_utc(current.was)}, has passed, so it is due now.")
        return None

    return _told(caller, Result(*edit(caller, job_id, change)), notes)


def brought_forward_from(caller: Caller, schedule: Schedule, moment: datetime, now: datetime) -> datetime | None:
    """When a rule is due with no snooze, if a snooze until `moment` would make it fire before that."""
    if not schedule.is_rule or (fire := _fire_from(schedule, schedule.next_slot)) is None or fire <= moment:
        return None
    own = _fire_from(schedule, current.was) if (current := find_snooze(caller, schedule, now)) else fire
    return own if own and own > moment else None


def snooze_reason(caller: Caller, until: datetime) -> str:
    return f"Snoozed until {format_utc(until)} {caller.who}."


def _fire_from(schedule: Schedule, slot: datetime | None) -> datetime | None:
    """The slot or, if that is skipped, the first later one that is not."""
    if slot is None or schedule.is_one_shot:
        return slot
    probe = copied(schedule)
    probe.next_slot = slot
    return probe.next_fire() or slot


def _undo(unit: UnitOfWork, caller: Caller, schedule: Schedule, current: Snooze) -> None:
    trigger, was = readable_trigger(schedule, "changed"), current.was
    if not current.is_known:
        mend = "It has fired before, and nothing says whether its own time is still to come. Give it a new time."
        raise wrong_state(schedule, "put back", mend)
    if waiting := snoozing.waiting_run(unit, schedule):
        waiting.due_at = max(was or unit.now, unit.now)
        snoozing.drop_windows(schedule)
    else:
        if not schedule.is_one_shot:
            snoozing.unsnooze(unit, schedule, trigger, was)
        elif was and was >= unit.now:
            transitions.set_next_slot(schedule, was, trigger.continued_from(was))
        else:  # At its own time it would be late, and missed.
            snoozing.move_one_shot(schedule, was and unit.now)
        schedule.armed_at = unit.now
    record_change(unit, caller, schedule, "unsnooze", was=current.until)


def _told(caller: Caller, result: Result, notes: list[str]) -> Result:
    """Only once the change is stored, since a quota may still refuse it."""
    schedule = result.schedule
    if result.changed and schedule.is_on_hold and schedule.ended_at is None:
        end = None if schedule.is_held else schedule.paused_until
        ending = format_utc(end) if end else "it is resumed"
        notes.append(f"{schedule.job_id} stays paused: nothing fires until {ending}.")
    for note in notes:
        caller.warn(note)
    return result
