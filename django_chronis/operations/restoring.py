"""From one exported record to a checked schedule, in the state that it was left in."""

import json
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from functools import lru_cache
from typing import Any

from django_chronis.conf import suggestion
from django_chronis.engine.ledger import Ledger
from django_chronis.errors import InvalidScheduleError, shown
from django_chronis.limits import OUTPUT_BYTES
from django_chronis.models import Schedule
from django_chronis.operations import exporting, values
from django_chronis.operations.define import build
from django_chronis.operations.door import PYTHON, Door
from django_chronis.options import OPTIONS
from django_chronis.statuses import JobStatus, RunStatus
from django_chronis.timing import RandomDaytime, parse_time, parse_zone

_BOUNDS = ("start_at", "end_at")
_PASSED_ON = ("trigger_type", "trigger_args", "timezone", *exporting.LABELS, *exporting.JSON_FIELDS, *OPTIONS)
_FIELDS = {"id": "job_id", "title": "name"} | {name: name for name in _PASSED_ON}
_KNOWN = frozenset({*_FIELDS, *exporting.STATE, "format", "next_fire_at", "random_plan"})
_TIMES = frozenset({*exporting.STATE_TIMES, *_BOUNDS})
_CHOICES = {"status": tuple(JobStatus), "last_run_status": tuple(RunStatus)}
_STATE = frozenset({*exporting.STATE, *_BOUNDS})


def restore(door: Door, ledger: Ledger, record: object) -> Schedule:
    """A schedule that is not stored yet. Raises SchedulerError. With no `next_fire_at` it starts afresh."""
    record = _checked(record)
    fields = {_FIELDS[name]: value for name, value in record.items() if name in _FIELDS and value is not None}
    if "function" in fields and (door.store.private or record.get("ended_at")):
        # Only the site knows its functions, and an ended job's may be long gone. Unregistered, none can run.
        door = replace(door, name=PYTHON, warn=lambda message: None)
    resumed = "next_fire_at" in record
    if resumed:  # Its bounds may have passed, which would be refused in a new schedule.
        fields = {name: value for name, value in fields.items() if name not in _BOUNDS}
        fields["next_run_time"] = record["next_fire_at"] or ledger.now
    schedule = build(door, fields, ledger.now)
    for name in record.keys() & _STATE:
        if record[name] is not None:
            setattr(schedule, name, _state(name, record[name], schedule.timezone))
    if record.get("random_plan") is not None:
        _restore_plan(schedule, record["random_plan"])
    if resumed and (record["next_fire_at"] is None or schedule.status == JobStatus.CANCELLED):
        schedule.next_slot = schedule.due_at = None
    elif schedule.within_bounds(schedule.next_slot) is None:
        ledger.aim(schedule, None)
    if schedule.status == JobStatus.BROKEN:  # It has passed every check, so it has been mended.
        schedule.status, schedule.reason = JobStatus.SCHEDULED.value, None
    if schedule.held and schedule.owner is None:
        raise InvalidScheduleError("It is held with its owner's schedules, but has no owner. Remove held.")
    ledger.restate(schedule)
    return schedule


def _checked(record: object) -> Mapping[str, Any]:
    if not isinstance(record, dict) or "format" not in record:
        raise InvalidScheduleError(f"{shown(record)} is not an exported schedule. Give the output of export.")
    if (version := record["format"]) != exporting.FORMAT:
        if isinstance(version, int) and version > exporting.FORMAT:
            raise InvalidScheduleError(f"Its format, {shown(version)}, is a newer release's. Upgrade django-chronis.")
        raise values.refused("format", version, f"the number {exporting.FORMAT}")
    for name in record.keys() - _KNOWN:
        raise InvalidScheduleError(f"Unknown key {shown(name)}. {suggestion(name, _KNOWN)}")
    return record


def _state(name: str, value: object, zone: str) -> object:
    if name in _TIMES:
        return _moment(values.text(name, value), zone)
    if name in _CHOICES:
        return values.choice(name, value, _CHOICES[name])
    if name in exporting.STATE_COUNTS:
        return values.whole(name, value, 0)
    if name in exporting.STATE_FLAGS:
        return values.flag(name, value)
    return values.text(name, value, 64 if name == "declaration" else OUTPUT_BYTES)


@lru_cache(maxsize=16)  # A schedule's created_at is usually its updated_at too.
def _moment(text: str, zone: str) -> datetime:
    return parse_time(text, parse_zone(zone))


def _restore_plan(schedule: Schedule, plan: object) -> None:
    if schedule.trigger_type != RandomDaytime.type or not isinstance(plan, dict) or plan.keys() - {"seed", "pinned"}:
        raise values.refused("random_plan", plan, "what export wrote for a random-daytime schedule")
    drawn = json.loads(schedule.trigger_spec)
    schedule.trigger_spec = json.dumps({"window": drawn["window"], "count": drawn["count"], **plan})
    schedule.trigger_spec = json.dumps(schedule.stored_trigger().spec())  # Reading it back checks it.
