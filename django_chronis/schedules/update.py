"""Changing a stored schedule's definition, and what that does to its next slot."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import Any

from django.db import transaction

from django_chronis.errors import InvalidScheduleError, JobAlreadyExistsError, shown
from django_chronis.models import Schedule, Tag
from django_chronis.models.instances import copied
from django_chronis.models.windows import load_windows
from django_chronis.options import FIELDS, TIMING, respelled
from django_chronis.runs.caller import Caller
from django_chronis.runs.unit_of_work import UnitOfWork
from django_chronis.schedules import quotas
from django_chronis.schedules.cancellation import close_timing
from django_chronis.schedules.definition import (
    TIMING_AND_BOUNDS,
    Timing,
    check_reachable,
    first_slot,
    owner_of,
    read_timing,
    store_timing,
    stored_trigger_if_readable,
)
from django_chronis.schedules.edit_transaction import edit, leave_lines, record_change
from django_chronis.schedules.enqueueing import add_tags
from django_chronis.schedules.field_checks import RESETTABLE, default_if_missed, set_fields
from django_chronis.schedules.integrity import checked_trigger
from django_chronis.schedules.misfire import too_late
from django_chronis.schedules.paused_slots import skip_paused_time
from django_chronis.schedules.slots import record_skipped_slots
from django_chronis.schedules.snooze import (
    current_snooze,
    drop_snooze,
    find_snooze,
    move_next_fire,
    snooze_reason,
    waiting_run,
)
from django_chronis.schedules.transitions import end_run, set_next_slot
from django_chronis.statuses import JobStatus, Origin, RunStatus
from django_chronis.storable import decoded
from django_chronis.timing import EXCLUSION_ARGS, Trigger, export_state, format_utc, slots_between

_RECORDED = 200  # Characters of a value, in the audit trail.
_FIXED = {"job_id", "owner", "key", "replace"}
_PROGRESS = {  # What an edit moves along the way, and the audit trail leaves out.
    *("lane", "due_at", "armed_at", "trigger_spec", "windows_json", "snoozed_slot", "local_slot"),
    *("last_sequence", "open_from", "open_runs", "slots_run", "last_run_status"),
}


def update(caller: Caller, job_id: str, changes: Mapping[str, Any], *, restart: bool | None = None) -> Schedule:
    """Change the given fields and no others. None puts an option back to its default.

    Naming the timing of a cancelled schedule starts it again, unless `restart` says whether to.
    """
    fields = respelled(changes, FIELDS - {"replace"})

    def change(unit: UnitOfWork, schedule: Schedule) -> None:
        for name in fields.keys() & _FIXED:
            if fields[name] != getattr(schedule, name):
                raise InvalidScheduleError(
                    f"A schedule's {name} cannot be changed. Create a new schedule instead.", field=name
                )
        apply(unit, caller, schedule, fields, whole=False, restart=restart)

    return edit(caller, job_id, change)[0]


def replace_definition(caller: Caller, fields: Mapping[str, Any]) -> Schedule:
    def change(unit: UnitOfWork, schedule: Schedule) -> None:
        if schedule.is_rule == ("function" in fields) or owner_of(caller, fields) not in (None, schedule.owner):
            raise JobAlreadyExistsError(
                f"The id {schedule.job_id!r} belongs to a schedule of another kind or owner. Choose another id.",
                field="job_id",
            )
        apply(unit, caller, schedule, fields, whole=True)

    return edit(caller, fields["job_id"], change)[0]


def apply(
    unit: UnitOfWork,
    caller: Caller,
    schedule: Schedule,
    fields: Mapping[str, Any],
    *,
    whole: bool,
    restart: bool | None = None,
) -> None:
    """Edit a locked schedule. A `whole` definition resets what it leaves out."""
    before = copied(schedule)
    if whole:
        fields = dict.fromkeys(RESETTABLE) | dict(fields)
    try:
        load_windows(schedule.windows_json)
    except ValueError:  # No field could mend it.
        schedule.windows_json = schedule.snoozed_slot = None
    set_fields(caller, schedule, fields)
    if fields.keys() & TIMING_AND_BOUNDS:
        reschedule(unit, caller, schedule, before, fields, whole=whole, restart=restart)
    # The default follows the timing, so that a one-shot that is made to repeat does not run stale slots.
    is_default = "if_missed" in fields or before.if_missed == default_if_missed(caller, before)
    if is_default and fields.get("if_missed") is None:
        schedule.if_missed = default_if_missed(caller, schedule)
    if schedule.status == JobStatus.BROKEN:
        with suppress(ValueError):
            checked_trigger(schedule)
            schedule.status, schedule.reason = JobStatus.SCHEDULED.value, None
    if schedule.metadata_json != before.metadata_json:
        caller.store.delete(caller.store.all(Tag).filter(schedule_id=schedule.id))
        add_tags(unit, schedule)
    changed = {
        name.removesuffix("_json"): [_briefly(old), _briefly(new)]
        for name in (field.attname for field in Schedule._meta.concrete_fields)
        if name not in _PROGRESS and (new := getattr(schedule, name)) != (old := getattr(before, name))
    }
    if changed.pop("argument_types", None) and before.argument_types != schedule.argument_types:
        changed["argument_types"] = [_briefly(json.dumps(each.argument_types)) for each in (before, schedule)]
    if max(len(before.trigger_args_json), len(schedule.trigger_args_json)) > _RECORDED and "trigger_args" in changed:
        changed["trigger_args"] = _differing_arguments(before, schedule)
    if changed:
        record_change(unit, caller, schedule, "update", changed=changed)
    if schedule.next_slot != before.next_slot:
        _warn_if_one_shot_is_past(caller, schedule, unit.now)
    if schedule.start_at != before.start_at:
        warn_if_start_is_past(caller, schedule, unit.now)


def warn_if_missed(caller: Caller, schedule: Schedule, now: datetime) -> None:
    """For a new schedule."""
    _warn_if_one_shot_is_past(caller, schedule, now)
    warn_if_start_is_past(caller, schedule, now)


def warn_if_start_is_past(caller: Caller, job: Schedule, now: datetime) -> None:
    start, slot = job.start_at, job.next_slot
    if not (start and slot and start < now < slot and job.if_missed == "run_all") or job.is_rule or job.is_one_shot:
        return
    if slots_between(job.trigger(), start, now, most=0) is None:
        caller.warn(
            f"start_at is {format_utc(start)}, which is past, but if_missed='run_all' does not run slots from before "
            f"it was set. The next slot is {format_utc(slot)}. To run the earlier ones, call "
            f"scheduler.backfill({job.job_id!r}, {format_utc(start)!r}, {format_utc(now)!r})."
        )


def _warn_if_one_shot_is_past(caller: Caller, schedule: Schedule, now: datetime) -> None:
    slot, forgiving = schedule.next_slot, not schedule.is_rule and schedule.if_missed != "skip"
    if slot and schedule.is_one_shot and not forgiving and too_late(slot, now, schedule.misfire_threshold_seconds):
        mend = "" if schedule.is_rule else ", or pass if_missed='run_once'"
        caller.warn(
            f"{schedule.job_id} is set for {format_utc(slot)}, which is past, so it will be recorded as missed. "
            f"It is now {format_utc(now)}. Choose a later time{mend}."
        )


def _briefly(value: object) -> object:
    return shown(value) if isinstance(value, str) and len(value) > _RECORDED else value


def _differing_arguments(before: Schedule, after: Schedule) -> list[object]:
    """For a timing that is too long to record whole, since its start and its end may not show the change."""
    old, new = (decoded(each.trigger_args_json, {}) for each in (before, after))
    names = [name for name in old | new if old.get(name) != new.get(name)]

    def short(value: object) -> object:
        return shown(value) if len(str(value)) > _RECORDED else value

    return [json.dumps({name: short(each[name]) for name in names if name in each}) for each in (old, new)]


def try_update(caller: Caller, job_id: str, changes: Mapping[str, Any], *, restart: bool) -> Schedule:
    """The schedule as `update` would leave it. It warns and raises as that would.

    The edit is made and rolled back, so that no second set of rules can drift from the real one.
    """

    def work() -> Schedule:
        schedule = update(caller, job_id, changes, restart=restart)
        transaction.set_rollback(True, caller.store.alias)
        return schedule

    return caller.store.atomically(work)


def reschedule(
    unit: UnitOfWork,
    caller: Caller,
    schedule: Schedule,
    before: Schedule,
    fields: Mapping[str, Any],
    *,
    whole: bool,
    restart: bool | None,
) -> None:
    timing, old = read_timing(caller, schedule, fields, unit.now, whole=whole), stored_trigger_if_readable(before)
    named = any(fields.get(name) is not None for name in TIMING.difference(EXCLUSION_ARGS))
    same = old and (timing.trigger.same_timing(old) or (not named and _keeps_its_instant(before, old, timing)))
    new_start, cancelled = schedule.start_at != before.start_at, schedule.is_cancelled
    # Naming a one-shot's own time undoes a snooze, but a definition that is merely repeated does not.
    moved = timing.first is not None or (named and not whole and not timing.trigger.repeats and before.next_slot)
    afresh = not same or new_start or moved or (cancelled and named)
    stays_ended = not named and (cancelled or (not timing.trigger.repeats and before.next_slot is None))
    if restart is not None and schedule.status == JobStatus.CANCELLED:
        afresh, stays_ended = True, not restart
    may_drop = afresh or (schedule.end_at, schedule.max_runs) != (before.end_at, before.max_runs)
    snooze = find_snooze(caller, before, unit.now) if may_drop else None
    if afresh and not stays_ended and old and old.repeats:
        close_timing(unit, schedule, before.trigger())
    store_timing(schedule, timing, with_trigger=not same)
    if old and same and (export_state(old) or not old.repeats):  # Such as a random plan, which is not drawn again.
        timing = replace(timing, trigger=schedule.stored_trigger())
    if afresh:
        if not stays_ended:
            _start_afresh(unit, caller, schedule, timing, from_start=new_start and _start_is_open(schedule, unit.now))
            if snooze and not moved and _differs_only_in_zone(before, schedule):
                _snooze_again(unit, caller, schedule, before, snooze.until)
    elif not cancelled and (schedule.end_at, schedule.max_runs) != (before.end_at, before.max_runs):
        _apply_bounds(unit, schedule, timing)
    elif schedule.jitter != before.jitter:
        set_next_slot(schedule, schedule.next_slot, schedule.trigger())
    if snooze and snooze.until not in (schedule.next_slot, schedule.snoozed_until):
        caller.warn(f"{schedule.job_id} was snoozed until {format_utc(snooze.until)}. This change drops that snooze.")


def _differs_only_in_zone(before: Schedule, schedule: Schedule) -> bool:
    names = ("trigger_type", "trigger_args_json", "start_at")
    return before.timezone != schedule.timezone and all(getattr(before, n) == getattr(schedule, n) for n in names)


def _snooze_again(unit: UnitOfWork, caller: Caller, schedule: Schedule, before: Schedule, until: datetime) -> None:
    if schedule.next_slot and not schedule.is_one_shot and schedule.within_bounds(until):
        window = current_snooze(before, unit.now)
        move_next_fire(
            unit, schedule, schedule.trigger(), until, window.reason if window else snooze_reason(caller, until)
        )


def _keeps_its_instant(before: Schedule, old: Trigger, timing: Timing) -> bool:
    """A new zone or new exclusions move a one-shot, but not once it has fired or a snooze has moved it."""
    if old.repeats:
        return False
    same_exclusions = all(timing.trigger.spec().get(name) == old.spec().get(name) for name in EXCLUSION_ARGS)
    return (same_exclusions and timing.trigger.zone.key == before.timezone) or before.next_slot != before.own_time()


def _start_is_open(schedule: Schedule, now: datetime) -> bool:
    """Whether a new `start_at` can itself be a slot. Further back lie slots that have their runs already."""
    start = schedule.start_at
    if start is None or too_late(start, now, schedule.misfire_threshold_seconds):
        return False
    return schedule.last_run_at is None or start > schedule.last_run_at


def _start_afresh(unit: UnitOfWork, caller: Caller, schedule: Schedule, timing: Timing, *, from_start: bool) -> None:
    slot = first_slot(schedule, timing, unit.now, from_start=from_start)
    waiting = waiting_run(unit, schedule)
    if waiting and (waiting.has_begun or waiting.origin is Origin.MANUAL):  # It keeps its attempts and its checkpoint.
        check_reachable(schedule, slot, is_new_run=False)
        waiting.due_at, waiting.reason = slot, f"Moved to {format_utc(slot)} {caller.who}."
        waiting.origin = Origin.SLOT  # From now on a pause holds it.
        drop_snooze(schedule)
        leave_lines(unit, schedule)
        return
    for run in unit.runs.all(schedule) if schedule.is_one_shot and not schedule.is_rule else ():
        if run.is_pending and not run.has_begun and run.origin is Origin.SLOT:  # Its one fire.
            run.reason = f"Moved to {format_utc(slot)} {caller.who}."
            end_run(unit, schedule, run, RunStatus.CANCELLED)
            schedule.slots_run -= 1
    drop_snooze(schedule)
    check_reachable(schedule, slot)
    quotas.check_frequency(caller, timing.trigger, unit.now)
    if schedule.is_cancelled:
        schedule.status, schedule.reason = JobStatus.SCHEDULED.value, None
    set_next_slot(schedule, slot, timing.trigger.continued_from(slot))
    schedule.armed_at = unit.now


def _apply_bounds(unit: UnitOfWork, schedule: Schedule, timing: Timing) -> None:
    slot = schedule.next_slot
    if slot and schedule.is_one_shot:
        check_reachable(schedule, slot)  # Or it would end as completed, never having run.
    elif slot and schedule.snoozed_slot and schedule.within_bounds(slot) is None:
        close_timing(unit, schedule, schedule.trigger())  # The snooze will have no fire to record its slots at.
    elif slot and schedule.is_paused and schedule.within_bounds(slot) is None:
        skip_paused_time(unit, schedule)
        record_skipped_slots(unit, schedule, schedule.trigger(), unit.now)
    elif slot is None and not schedule.is_one_shot:
        slot, schedule.armed_at = first_slot(schedule, timing, unit.now, from_start=False), unit.now
    set_next_slot(schedule, slot, schedule.trigger())
