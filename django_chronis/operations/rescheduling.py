"""What an edit does to the next slot."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from typing import Any

from django_chronis.errors import InvalidScheduleError
from django_chronis.models import Run, Schedule
from django_chronis.models.schedule import decoded
from django_chronis.operations import quotas
from django_chronis.operations.caller import Caller
from django_chronis.operations.spec.timing import (
    TICK,
    Timing,
    check_reachable,
    first_slot,
    read_timing,
    store_timing,
)
from django_chronis.options import TIMING
from django_chronis.state.pausing import skip_slots
from django_chronis.state.unit_of_work import UnitOfWork
from django_chronis.statuses import JobStatus, RunStatus
from django_chronis.timing import Cron, Interval, OneShot, Trigger
from django_chronis.timing.lateness import passed, too_late


def reschedule(
    unit: UnitOfWork,
    caller: Caller,
    schedule: Schedule,
    before: Schedule,
    fields: Mapping[str, Any],
    *,
    whole: bool,
) -> None:
    timing = read_timing(schedule, fields, unit.now, whole=whole)
    old = _readable_trigger(before)
    named = any(fields.get(name) is not None for name in TIMING)
    same = old is not None and (
        timing.trigger.same_timing(before.stored_trigger()) or (not named and _keeps_its_instant(before, timing))
    )
    if not whole and not fields.get("trigger_type"):
        _warn_if_crontab_is_lost(caller, before, timing)
    store_timing(schedule, timing, with_trigger=not same)
    if same:  # The stored one has the random plan, which must not be drawn again.
        stored = schedule.stored_trigger()
        timing = timing if isinstance(stored, Interval) else replace(timing, trigger=stored)

    new_start = schedule.start_at != before.start_at
    cancelled = schedule.status == JobStatus.CANCELLED
    # Naming a one-shot's own time undoes a snooze, but a definition that is merely repeated does not.
    moved = timing.first is not None or (named and not whole and schedule.is_one_shot and before.next_slot)
    if not same or new_start or moved or (cancelled and named):
        if not named and (cancelled or (schedule.is_one_shot and before.next_slot is None)):
            return
        _start_afresh(unit, caller, schedule, old, timing, from_start=new_start and _start_is_open(schedule, unit.now))
    elif not cancelled and (schedule.end_at, schedule.max_runs) != (before.end_at, before.max_runs):
        slot = schedule.next_slot
        if slot and schedule.is_one_shot:
            check_reachable(schedule, slot)  # Or it would end as completed, never having run.
        if slot is None and not schedule.is_one_shot:
            slot, schedule.armed_at = first_slot(schedule, timing, unit.now, from_start=False), unit.now
        unit.set_next_slot(schedule, slot, schedule.trigger())
    elif schedule.jitter != before.jitter:
        unit.set_next_slot(schedule, schedule.next_slot, schedule.trigger())


def _keeps_its_instant(before: Schedule, timing: Timing) -> bool:
    """A new zone moves a one-shot's wall time, but not once it has fired or a snooze has moved it."""
    stored = before.stored_trigger()
    return isinstance(stored, OneShot) and (timing.zone.key == before.timezone or before.next_slot != stored.at)


def _start_is_open(schedule: Schedule, now: datetime) -> bool:
    """Whether a new `start_at` can itself be a slot. Further back lie slots that have their runs already."""
    start = schedule.start_at
    if start is None or too_late(start, now, schedule.misfire_threshold_seconds):
        return False
    return schedule.last_run_at is None or start > schedule.last_run_at


def _warn_if_crontab_is_lost(caller: Caller, before: Schedule, timing: Timing) -> None:
    line = decoded(before.trigger_args_json, {}).get("cron")
    if line and isinstance(timing.trigger, Cron) and "cron" not in timing.args:
        caller.warn(
            f"{', '.join(timing.args)} replaces the whole of {line!r}, so {before.job_id} is now: "
            f"{timing.trigger.describe()}. To change one field of a crontab line, pass the new line as cron=."
        )


def _start_afresh(
    unit: UnitOfWork, caller: Caller, schedule: Schedule, old: Trigger | None, timing: Timing, *, from_start: bool
) -> None:
    slot = first_slot(schedule, timing, unit.now, from_start=from_start)
    check_reachable(schedule, slot)
    quotas.check_frequency(caller, timing.trigger, unit.now)
    if old is not None and old.type != "date":
        withdraw_skips(unit, schedule, old, unit.now + TICK)
        reason = f"Due, but not yet taken, when the timing was changed {caller.who}."
        skip_slots(unit, schedule, old, unit.now, RunStatus.SKIPPED, reason)
    if schedule.status == JobStatus.CANCELLED:
        schedule.status, schedule.reason = JobStatus.SCHEDULED.value, None
    unit.set_next_slot(
        schedule, slot, schedule.stored_trigger() if schedule.is_one_shot else _from(timing.trigger, slot)
    )
    schedule.armed_at = unit.now


def _from(trigger: Trigger, slot: datetime) -> Trigger:
    return replace(trigger, anchor=slot) if isinstance(trigger, Interval) else trigger


def _readable_trigger(schedule: Schedule) -> Trigger | None:
    try:
        return schedule.trigger()
    except InvalidScheduleError:
        return None


def withdraw_skips(unit: UnitOfWork, schedule: Schedule, trigger: Trigger, since: datetime) -> None:
    """A snooze records the slots that it skips ahead of time. Take back those from `since` on."""
    recent = unit.store.runs.filter(schedule_id=schedule.id, status=RunStatus.SKIPPED.value)
    runs: list[Run] = unit.store.load(recent.order_by("-sequence")[:10])
    for run in unit.watch([run for run in runs if (run.last_slot or run.scheduled_for) >= since]):
        if run.scheduled_for >= since:
            _forget(unit, schedule, run)
        else:
            kept = passed(_from(trigger, run.scheduled_for), run.scheduled_for, since - TICK)
            run.slots, run.last_slot = kept.count, kept.last if kept.count > 1 else None


def _forget(unit: UnitOfWork, schedule: Schedule, run: Run) -> None:
    runs = unit.store.runs.filter(schedule_id=schedule.id)
    unit.store.delete(runs.filter(id=run.id))
    if run.sequence == schedule.last_sequence:
        schedule.last_sequence -= 1  # A gap in the numbers would pass for pruned history.
        finished = runs.filter(finished_at__isnull=False).order_by("-sequence")
        schedule.last_run_status = finished.values_list("status", flat=True).first()
