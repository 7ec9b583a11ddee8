"""Changing a stored schedule's definition."""

import json
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any

from django_chronis.db.rows import copied
from django_chronis.db.storable import decoded
from django_chronis.errors import InvalidScheduleError, JobAlreadyExistsError, shown
from django_chronis.models import Schedule, Tag
from django_chronis.models.tag import digest
from django_chronis.models.windows import load_windows
from django_chronis.operations.caller import Caller
from django_chronis.operations.editing import edit, record_change
from django_chronis.operations.rescheduling import reschedule
from django_chronis.operations.spec.draft import TIMING_AND_BOUNDS, owner_of
from django_chronis.operations.spec.options import RESETTABLE, default_if_missed, set_fields
from django_chronis.options import FIELDS, respelled
from django_chronis.state.integrity import checked_trigger
from django_chronis.state.misfire import too_late
from django_chronis.state.unit_of_work import UnitOfWork
from django_chronis.statuses import JobStatus
from django_chronis.timing import format_utc, slots_between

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
    if changed:
        record_change(unit, caller, schedule, "update", changed=changed)
    if schedule.next_slot != before.next_slot:
        _warn_if_one_shot_is_past(caller, schedule, unit.now)
    if schedule.start_at != before.start_at:
        warn_if_start_is_past(caller, schedule, unit.now)


def add_tags(unit: UnitOfWork, schedule: Schedule) -> None:
    for key, value in decoded(schedule.metadata_json, {}).items():
        unit.add(Tag, schedule_id=schedule.id, digest=digest(key, value))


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
    return shown(value) if isinstance(value, str) and len(value) > 200 else value
