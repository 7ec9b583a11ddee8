"""Creating and updating schedules."""

import json
import secrets
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any

from django.db import IntegrityError

from django_chronis.engine.ledger import Ledger, transact
from django_chronis.engine.readable import checked_trigger
from django_chronis.errors import InvalidScheduleError, JobAlreadyExistsError, shown
from django_chronis.models import Schedule, Tag
from django_chronis.models.rows import copied, new_row
from django_chronis.models.tag import digest
from django_chronis.operations import quotas, values
from django_chronis.operations.door import PYTHON, Door
from django_chronis.operations.editing import edit, note
from django_chronis.operations.fields import RESETTABLE, set_fields
from django_chronis.operations.reading import visible
from django_chronis.operations.retime import retime
from django_chronis.operations.when import check_reachable, first_slot, read_timing, store_timing
from django_chronis.options import FIELDS, TIMING, respelled
from django_chronis.statuses import JobStatus, Kind
from django_chronis.timing import format_utc
from django_chronis.timing.lateness import too_late

_TIMING = TIMING | {"timezone", "start_at", "end_at", "max_runs", "jitter"}
_FIXED = {"job_id", "owner", "key", "replace"}
_PROGRESS = {"lane", "due_at", "armed_at", "trigger_spec", "last_sequence", "open_from", "last_run_status"}


def create(door: Door, given: Mapping[str, Any]) -> Schedule:
    """A job if the fields name a `function`, else a rule. A `key` that a live schedule has returns that one."""
    fields = respelled(given)
    replacing = fields.get("replace") is not None and values.flag("replace", fields["replace"])
    if replacing and fields.get("job_id") is None:
        replacing = False
        if door.name == PYTHON:
            door.warn("replace=True has no job_id to match, so each call adds a schedule. Set config(job_id=...).")
    if replacing and _exists(door, values.identifier("job_id", fields["job_id"])):
        return _replace(door, fields)
    if fields.get("key") is not None and (same := quotas.keyed(door, _owner(door, fields), fields["key"])):
        return same
    now = door.store.now()
    draft = build(door, fields, now)
    # A savepoint costs two round trips, and is needed only where a refusal can follow a write.
    may_refuse = fields.get("job_id") is not None or draft.owner is not None
    try:
        schedule, _ = transact(door.store, lambda ledger: insert(ledger, door, draft), now=now, savepoint=may_refuse)
    except IntegrityError:
        if replacing:
            return _replace(door, fields)
        raise JobAlreadyExistsError(
            f"A schedule with the id {draft.job_id!r} exists. Choose another id, or pass replace=True to update it."
        ) from None
    _warn_if_missed(door, schedule, now)
    return schedule


def build(door: Door, fields: Mapping[str, Any], now: datetime) -> Schedule:
    """A checked schedule that is not stored yet. The fields have their stored names."""
    schedule, slot = sketch(door, fields, now)
    check_reachable(schedule, slot)
    return schedule


def sketch(door: Door, fields: Mapping[str, Any], now: datetime) -> tuple[Schedule, datetime]:
    """`build`, except that the first slot, which comes with it, may lie past `end_at`."""
    kind = Kind.JOB if "function" in fields else Kind.RULE
    job_id, key = fields.get("job_id"), fields.get("key")
    schedule = new_row(
        Schedule,
        door.store.alias,
        job_id=f"{kind[0]}_{secrets.token_hex(8)}" if job_id is None else values.identifier("job_id", job_id),
        kind=kind.value,
        owner=_owner(door, fields),
        key=None if key is None else values.label("key", key),
        payload_json="{}" if kind == Kind.RULE else None,
        if_missed=door.settings.if_missed,
        misfire_threshold_seconds=door.settings.grace,
        armed_at=now,
        created_at=now,
        updated_at=now,
    )
    set_fields(door, schedule, {"name": None, **fields})
    timing = read_timing(schedule, fields, now, whole=True)
    store_timing(schedule, timing, with_trigger=True)
    slot = first_slot(schedule, timing, now, from_start=True)
    Ledger(door.store, now).aim(schedule, slot, timing.trigger)
    return schedule, slot


def insert(ledger: Ledger, door: Door, draft: Schedule) -> Schedule:
    schedule = copied(draft)
    if same := quotas.admit_new(ledger, door, schedule):
        return same
    ledger.settle(schedule)
    note(ledger, door, schedule, "create")
    ledger.insert(schedule)
    tag(ledger, schedule)
    return schedule


def tag(ledger: Ledger, schedule: Schedule) -> None:
    for key, value in json.loads(schedule.metadata_json).items():
        ledger.add(Tag, schedule_id=schedule.id, digest=digest(key, value))


def preview(door: Door, given: Mapping[str, Any], count: int, now: datetime) -> list[datetime]:
    """The first slots after `now` that these fields would have if created then, in their zone."""
    count = values.whole("count", count, 0, 10_000)
    timing = {name: value for name, value in respelled(given).items() if name in _TIMING}
    schedule, _ = sketch(door, timing, now)
    if schedule.next_slot and schedule.next_slot <= now:
        schedule.next_slot = schedule.within_bounds(schedule.trigger().next_after(now))
    return [schedule.local(slot) or slot for slot in schedule.upcoming(count)]


def update(door: Door, job_id: str, changes: Mapping[str, Any]) -> Schedule:
    """Change the given fields and no others. None puts an option back to its default."""
    fields = respelled(changes, FIELDS - {"replace"})

    def change(ledger: Ledger, schedule: Schedule) -> None:
        for name in fields.keys() & _FIXED:
            if fields[name] != getattr(schedule, name):
                raise InvalidScheduleError(f"A schedule's {name} cannot be changed. Create a new schedule instead.")
        apply(ledger, door, schedule, fields, whole=False)

    return edit(door, job_id, change)[0]


def _replace(door: Door, fields: Mapping[str, Any]) -> Schedule:
    def change(ledger: Ledger, schedule: Schedule) -> None:
        if schedule.is_rule == ("function" in fields) or _owner(door, fields) not in (None, schedule.owner):
            raise JobAlreadyExistsError(
                f"The id {schedule.job_id!r} belongs to a schedule of another kind or owner. Choose another id."
            )
        apply(ledger, door, schedule, fields, whole=True)

    return edit(door, fields["job_id"], change)[0]


def apply(ledger: Ledger, door: Door, schedule: Schedule, fields: Mapping[str, Any], *, whole: bool) -> None:
    """Edit a locked schedule. A `whole` definition resets what it leaves out."""
    before = copied(schedule)
    if whole:
        fields = dict.fromkeys(RESETTABLE) | dict(fields)
    set_fields(door, schedule, fields)
    if fields.keys() & _TIMING:
        retime(ledger, door, schedule, before, fields, whole=whole)
    if schedule.status == JobStatus.BROKEN:
        with suppress(ValueError):
            checked_trigger(schedule)
            schedule.status, schedule.reason = JobStatus.SCHEDULED.value, None
    if schedule.metadata_json != before.metadata_json:
        door.store.delete(door.store.all(Tag).filter(schedule_id=schedule.id))
        tag(ledger, schedule)
    changed = {
        name.removesuffix("_json"): [_briefly(old), _briefly(new)]
        for name, old in before.__dict__.items()
        if name not in _PROGRESS and name != "_state" and (new := schedule.__dict__[name]) != old
    }
    if changed:
        note(ledger, door, schedule, "update", changed=changed)
    if schedule.next_slot != before.next_slot:
        _warn_if_missed(door, schedule, ledger.now)


def _briefly(value: object) -> object:
    return shown(value) if isinstance(value, str) and len(value) > 200 else value


def _exists(door: Door, job_id: str) -> bool:
    return visible(door).filter(job_id=job_id).exists()


def _owner(door: Door, fields: Mapping[str, Any]) -> str | None:
    owner = door.owner if door.owner is not None else fields.get("owner")
    return None if owner is None else values.label("owner", owner)


def _warn_if_missed(door: Door, schedule: Schedule, now: datetime) -> None:
    slot, forgiving = schedule.next_slot, not schedule.is_rule and schedule.if_missed != "skip"
    if slot and schedule.is_one_shot and not forgiving and too_late(slot, now, schedule.misfire_threshold_seconds):
        mend = "" if schedule.is_rule else ", or pass if_missed='run_once'"
        door.warn(
            f"{schedule.job_id} is set for {format_utc(slot)}, which is past, so it will be recorded as missed. "
            f"It is now {format_utc(now)}. Choose a later time{mend}."
        )
