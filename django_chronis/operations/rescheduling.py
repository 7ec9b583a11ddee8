"""What an edit of the timing or its bounds does to the next slot."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from typing import Any

from django_chronis.models import Schedule
from django_chronis.operations import quotas
from django_chronis.operations.caller import Caller
from django_chronis.operations.editing import leave_lines
from django_chronis.operations.snooze_history import find_snooze
from django_chronis.operations.snoozing import snooze_reason
from django_chronis.operations.spec.timing import (
    Timing,
    check_reachable,
    first_slot,
    read_timing,
    store_timing,
    stored_trigger_if_readable,
)
from django_chronis.options import TIMING
from django_chronis.state import pausing, snoozing
from django_chronis.state.closing import close_timing
from django_chronis.state.misfire import too_late
from django_chronis.state.slots import record_skipped_slots
from django_chronis.state.transitions import end_run, set_next_slot
from django_chronis.state.unit_of_work import UnitOfWork
from django_chronis.statuses import JobStatus, Origin, RunStatus
from django_chronis.timing import EXCLUSION_ARGS, Trigger, export_state, format_utc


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
        window = snoozing.current_snooze(before, unit.now)
        snoozing.snooze(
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
    waiting = snoozing.waiting_run(unit, schedule)
    if waiting and (waiting.has_begun or waiting.origin is Origin.MANUAL):  # It keeps its attempts and its checkpoint.
        check_reachable(schedule, slot, is_new_run=False)
        waiting.due_at, waiting.reason = slot, f"Moved to {format_utc(slot)} {caller.who}."
        waiting.origin = Origin.SLOT  # From now on a pause holds it.
        snoozing.drop_windows(schedule)
        leave_lines(unit, schedule)
        return
    for run in unit.runs.all(schedule) if schedule.is_one_shot and not schedule.is_rule else ():
        if run.is_pending and not run.has_begun and run.origin is Origin.SLOT:  # Its one fire.
            run.reason = f"Moved to {format_utc(slot)} {caller.who}."
            end_run(unit, schedule, run, RunStatus.CANCELLED)
            schedule.slots_run -= 1
    snoozing.drop_windows(schedule)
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
        pausing.skip_paused_time(unit, schedule)
        record_skipped_slots(unit, schedule, schedule.trigger(), unit.now)
    elif slot is None and not schedule.is_one_shot:
        slot, schedule.armed_at = first_slot(schedule, timing, unit.now, from_start=False), unit.now
    set_next_slot(schedule, slot, schedule.trigger())
