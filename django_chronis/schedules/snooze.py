"""Snoozing a schedule, and undoing that.

`next_slot` moves to the end of the snooze at once. The recurring slots that it displaces begin at `snoozed_slot`, and
are recorded only after they have passed, so a later snooze or edit has nothing to take back.
"""

from dataclasses import dataclass, replace
from datetime import datetime

from django_chronis.errors import concerning
from django_chronis.models import Change, Run, Schedule
from django_chronis.models.instances import copied
from django_chronis.models.windows import SkipWindow
from django_chronis.runs.caller import Caller
from django_chronis.runs.unit_of_work import UnitOfWork
from django_chronis.schedules import transitions
from django_chronis.schedules.definition import check_reachable
from django_chronis.schedules.edit_transaction import (
    Result,
    edit,
    leave_lines,
    readable_trigger,
    record_change,
    wrong_state,
)
from django_chronis.schedules.paused_slots import skip_paused_time
from django_chronis.schedules.slots import fire_overdue_slots, fire_seen_slots, record_skipped_slots
from django_chronis.schedules.spans import first_unrecorded
from django_chronis.statuses import Cause
from django_chronis.storable import decoded
from django_chronis.timing import TICK, Trigger, format_utc
from django_chronis.values import wait_until

_RECENT = 200


@dataclass(frozen=True)
class Snooze:
    """One snooze, however often it was extended or shortened."""

    until: datetime
    was: datetime | None  # When the schedule was due before. None for a one-shot that had fired, or if unknown.
    is_known: bool = True


def find_snooze(caller: Caller, schedule: Schedule, now: datetime) -> Snooze | None:
    """The one that has not ended."""
    if (until := schedule.snoozed_until) is None or until <= now:
        return None
    return _recorded(caller, schedule, until) or _unrecorded(schedule, until)


def _recorded(caller: Caller, schedule: Schedule, until: datetime) -> Snooze | None:
    changes = caller.store.all(Change).filter(schedule_id=schedule.id, action__in=["snooze", "unsnooze", "update"])
    found, end = None, until
    for change in changes.order_by("-id")[:_RECENT]:
        detail = decoded(change.detail_json, {})
        if change.action == "update" and not detail.get("changed", {}).keys() & {"next_slot", "trigger_args"}:
            continue
        if change.action != "snooze" or datetime.fromisoformat(detail["until"]) != end:
            break
        found = Snooze(until, datetime.fromisoformat(detail["was"]) if detail.get("was") else None)
        if found.was is None or found.was <= change.at:
            break
        end = found.was
    return found


def _unrecorded(schedule: Schedule, until: datetime) -> Snooze:
    """An import brings no audit trail, and an old one is pruned."""
    if not schedule.is_one_shot:
        return Snooze(until, schedule.snoozed_slot)
    snooze = Snooze(until, own := schedule.own_time())
    if schedule.next_slot is None or not (schedule.slots_run or schedule.last_run_status):
        return snooze
    has_fired = bool(own and schedule.last_run_at and own <= schedule.last_run_at)
    return replace(snooze, was=None, is_known=has_fired)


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
        waiting = waiting_run(unit, schedule)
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
            snooze_one_shot(schedule, waiting, moment, snooze_reason(caller, moment))
            leave_lines(unit, schedule)
        else:
            with concerning("duration" if until is None else "until"):
                check_reachable(schedule, moment)
            if schedule.is_one_shot:
                snooze_one_shot(schedule, None, moment, snooze_reason(caller, moment))
            else:
                move_next_fire(unit, schedule, trigger, moment, snooze_reason(caller, moment))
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
    if waiting := waiting_run(unit, schedule):
        waiting.due_at = max(was or unit.now, unit.now)
        drop_snooze(schedule)
    else:
        if not schedule.is_one_shot:
            restore_next_fire(unit, schedule, trigger)
        elif was and was >= unit.now:
            transitions.set_next_slot(schedule, was, trigger.continued_from(was))
        else:  # At its own time it would be late, and missed.
            move_one_shot(schedule, was and unit.now)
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


def move_next_fire(unit: UnitOfWork, schedule: Schedule, trigger: Trigger, until: datetime, reason: str) -> None:
    start, slot, due_at = unit.now, schedule.next_slot, schedule.due_at
    if slot and due_at and slot < start < due_at and not schedule.is_paused:
        start = slot  # It was not overdue, only waiting out its jitter.
    if schedule.snoozed_slot:
        record_skipped_slots(unit, schedule, trigger, unit.now - TICK)
    windows = schedule.windows
    if current := current_snooze(schedule, unit.now):  # Its fire is withdrawn, and its window moves.
        windows.remove(current)
        start = current.start
    else:
        schedule.snoozed_slot = first_unrecorded(schedule)
    schedule.windows = [*windows, SkipWindow(Cause.SNOOZE, start, until - TICK, reason)]
    transitions.set_next_slot(schedule, until)


def restore_next_fire(unit: UnitOfWork, schedule: Schedule, trigger: Trigger) -> None:
    """Record the slots that have passed, and go on from the timing's next."""
    skip_paused_time(unit, schedule)
    fire_overdue_slots(unit, schedule, trigger)
    slot = schedule.snoozed_slot
    schedule.windows = [each for each in schedule.windows if each.cause is not Cause.PAUSE]
    drop_snooze(schedule)
    transitions.set_next_slot(schedule, slot, trigger.continued_from(slot) if slot else None)


def move_one_shot(schedule: Schedule, slot: datetime | None) -> None:
    drop_snooze(schedule)
    transitions.set_next_slot(schedule, slot)


def waiting_run(unit: UnitOfWork, schedule: Schedule) -> Run | None:
    """A one-shot job that is waiting to start, or to try again, has its fire in that run."""
    fired = schedule.is_one_shot and schedule.next_slot is None and not schedule.is_rule
    return next((run for run in unit.runs.all(schedule) if fired and run.is_pending), None)


def snooze_one_shot(schedule: Schedule, waiting: Run | None, until: datetime, reason: str) -> None:
    """Its fire may be a `waiting` run already. Its window holds no slot, and only shows the snooze on the row."""
    drop_snooze(schedule)
    if waiting:
        waiting.due_at = until
    else:
        transitions.set_next_slot(schedule, until)
    schedule.windows = [*schedule.windows, SkipWindow(Cause.SNOOZE, until - TICK, until - TICK, reason)]


def drop_snooze(schedule: Schedule) -> None:
    schedule.snoozed_slot = None
    schedule.windows = [each for each in schedule.windows if each.cause is not Cause.SNOOZE]


def current_snooze(schedule: Schedule, now: datetime) -> SkipWindow | None:
    """The snooze whose fire is still to come."""
    snoozes = (each for each in schedule.windows if each.cause is Cause.SNOOZE and each.end >= now)
    return next((each for each in snoozes if each.end + TICK == schedule.next_slot), None)
