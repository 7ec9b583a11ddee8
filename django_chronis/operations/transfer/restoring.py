"""From one exported record to a checked schedule, in the state that it was left in."""

import re
import secrets
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from typing import Any

from django_chronis.conf import suggestion
from django_chronis.db.rows import copied
from django_chronis.db.storable import OUTPUT_BYTES
from django_chronis.errors import InvalidScheduleError, concerning, shown
from django_chronis.models import Schedule
from django_chronis.models.arguments import with_types
from django_chronis.models.windows import SkipWindow, load_windows
from django_chronis.operations import values
from django_chronis.operations.caller import PYTHON, Caller
from django_chronis.operations.spec.draft import build, new_id
from django_chronis.operations.spec.instant import instant_in, set_instant
from django_chronis.operations.spec.options import set_fields
from django_chronis.operations.spec.timing import Timing, store_timing
from django_chronis.operations.transfer import exporting
from django_chronis.options import OPTIONS
from django_chronis.state import transitions
from django_chronis.state.unit_of_work import UnitOfWork
from django_chronis.statuses import Cause, JobStatus, RunStatus
from django_chronis.timing import export_state, make_trigger, parse_time, parse_zone, read_arguments

_BOUNDS = ("start_at", "end_at")
_CALLBACKS = ("on_success", "on_failure")
_OWN = frozenset({*exporting.LABELS, *exporting.JSON_FIELDS, *_CALLBACKS})
_SHARED = frozenset({"trigger_type", "trigger_args", "timezone", *OPTIONS}) - {*_CALLBACKS, *_BOUNDS}
_STATE = frozenset({*exporting.STATE, *_BOUNDS})
_KNOWN = (
    _OWN
    | _SHARED
    | _STATE
    | {"format", "id", "title", "next_fire_at", "windows", "task_backend", "argument_types"}
    | {*exporting.TIMING_STATE.values()}
)
_TIMES = frozenset({*exporting.STATE_TIMES, *_BOUNDS})
_CHOICES = {"status": tuple(JobStatus), "last_run_status": tuple(RunStatus), "cause": tuple(Cause)}
_EXPORTED_TIME = re.compile(r"2\d{3}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{6})?(Z|\+00:00)", re.ASCII)
_MOST_PATTERNS = 10_000
_NOT_GIVEN = {"args": None, "kwargs": None}
_ANY_TIMING = {"hours": 1}


class Restorer:
    """Checks a set of options once, however many records share them: that is most of a record's cost."""

    def __init__(self, caller: Caller, unit: UnitOfWork) -> None:
        self._caller, self._unit = caller, unit
        self._trusting = replace(caller, name=PYTHON, warn=lambda message: None)
        self._patterns: dict[str, Schedule] = {}
        self._fitting_calls: set[str] = set()

    def restore(self, given: object) -> Schedule:
        """A schedule that is not stored yet. Raises SchedulerError. With no `next_fire_at` it starts afresh."""
        record = {name: value for name, value in _checked(given).items() if value is not None or name == "next_fire_at"}
        resumed = "next_fire_at" in record
        schedule = self._timed(record, resumed)
        self._fill(schedule, record)
        for name in record.keys() & _STATE:
            setattr(schedule, name, _state(name, record[name], schedule.timezone))
        slot = schedule.next_slot
        if resumed:
            slot = (
                None
                if record["next_fire_at"] is None
                else _moment("next_fire_at", record["next_fire_at"], schedule.timezone)
            )
        if "windows" in record:
            schedule.windows = _windows(record["windows"])
        if schedule.status == JobStatus.BROKEN:  # It has passed every check, so it has been mended.
            schedule.status, schedule.reason = JobStatus.SCHEDULED.value, None
        schedule.next_slot = slot = None if schedule.status == JobStatus.CANCELLED else slot
        transitions.set_next_slot(
            schedule, slot, schedule.trigger() if schedule.jitter or schedule.timezone != "UTC" else None
        )
        schedule.lane = schedule.own_lane()
        transitions.derive_state(self._unit, schedule)
        return schedule

    def _timed(self, record: Mapping[str, Any], resumed: bool) -> Schedule:
        fields = {name: value for name, value in record.items() if name in _SHARED}
        if "function" in record:
            fields["function"] = record["function"]
        if "task_backend" in record:  # Its priority has a wider range, which holds once it is known to be a task's.
            fields.pop("priority", None)
        # One that is resumed gets its bounds later: they may have passed, which is refused in a new schedule.
        if not resumed:
            return self._built(fields | {name: record[name] for name in _BOUNDS if name in record})
        # Its timing may have no slot left either, so it is read apart from the options.
        timing = {name: fields.pop(name, None) for name in ("trigger_type", "trigger_args")}
        schedule = self._built(fields | _ANY_TIMING)
        state, zone = record.get(exporting.TIMING_STATE[record["format"]], {}), parse_zone(schedule.timezone)
        if state == {} and (when := instant_in(timing, _exported_time)):
            set_instant(schedule, when, zone)
            return schedule
        asked = read_arguments(timing)
        trigger = make_trigger(asked.type, asked.args, zone, now=self._unit.now, seed=secrets.randbits(52), state=state)
        store_timing(schedule, Timing(trigger, asked.args, None), with_trigger=True)
        return schedule

    def _built(self, fields: Mapping[str, Any]) -> Schedule:
        if (pattern := self._patterns.get(key := repr(fields))) is None:
            if len(self._patterns) == _MOST_PATTERNS:
                self._patterns.clear()
            pattern = build(self._trusting, fields, self._unit.now)
            if not export_state(pattern.stored_trigger()):  # Else each must draw its own, such as a random plan.
                self._patterns[key] = pattern
        return copied(pattern)

    def _fill(self, schedule: Schedule, record: Mapping[str, Any]) -> None:
        job_id = record["id"] if "id" in record else new_id(schedule.kind)
        schedule.job_id = values.identifier("id", job_id)
        schedule.owner = values.label("owner", record["owner"]) if "owner" in record else None
        schedule.key = values.label("key", record["key"]) if "key" in record else None
        if record.get("held") and schedule.owner is None:
            raise InvalidScheduleError(
                "It is held with its owner's schedules, but has no owner. Remove held.", field="held"
            )
        own = {name: record[name] for name in record.keys() & _OWN if name != "function"}
        if "argument_types" in record:
            own |= _typed_arguments(record)
        set_fields(self._trusting, schedule, {**_NOT_GIVEN, **own, "name": record.get("title")})
        if "task_backend" in record and not schedule.is_rule:
            schedule.task_backend = values.label("task_backend", record["task_backend"])
            set_fields(self._trusting, schedule, {name: record.get(name) for name in exporting.TASK_OPTIONS})
        # Only the site knows its functions, and an ended job's may be long gone. Unregistered, none can run.
        if not (self._caller.store.private or "ended_at" in record):
            self._check_call(schedule, record)

    def _check_call(self, schedule: Schedule, record: Mapping[str, Any]) -> None:
        """Once for each shape of call: whether arguments fit depends only on their number and names."""
        named = {name: record[name] for name in ("function", *_CALLBACKS) if name in record}
        shape = repr((named, len(record.get("args", ())), list(record.get("kwargs", ()))))
        if shape not in self._fitting_calls:
            set_fields(self._caller, schedule, named)
            self._fitting_calls.add(shape)


def _checked(record: object) -> Mapping[str, Any]:
    if not isinstance(record, dict) or "format" not in record:
        raise InvalidScheduleError(f"{shown(record)} is not an exported schedule. Give the output of export.")
    if (version := record["format"]) not in tuple(exporting.TIMING_STATE):
        if isinstance(version, int) and version > exporting.FORMAT:
            raise InvalidScheduleError(
                f"Its format, {shown(version)}, is a newer release's. Upgrade django-chronis.", field="format"
            )
        raise values.refused("format", version, f"a number from 1 to {exporting.FORMAT}")
    for name in record.keys() - _KNOWN:
        raise InvalidScheduleError(f"Unknown key {shown(name)}. {suggestion(name, _KNOWN)}")
    return record


def _typed_arguments(record: Mapping[str, Any]) -> dict[str, Any]:
    types = record["argument_types"]
    if not isinstance(types, dict) or types.keys() - {"args", "kwargs"}:
        raise values.refused("argument_types", types, "what export wrote, or leave it out")
    try:
        return {name: with_types(record.get(name), own) for name, own in types.items()}
    except ValueError as error:
        raise InvalidScheduleError(
            f"Its argument_types do not match its arguments: {error!s:.200}. Mend the argument, or remove its type.",
            field="argument_types",
        ) from None


def _state(name: str, value: object, zone: str) -> object:
    if name in _TIMES:
        return _moment(name, value, zone)
    if name in _CHOICES:
        return values.choice(name, value, _CHOICES[name])
    if name in exporting.STATE_COUNTS:
        return values.whole(name, value, 0)
    if name in exporting.STATE_FLAGS:
        return values.flag(name, value)
    return values.text(name, value, 64 if name == "declaration" else OUTPUT_BYTES)


def _moment(name: str, value: object, zone: str) -> datetime:
    if exported := _exported_time(value):
        return exported
    with concerning(name):
        return parse_time(value, parse_zone(zone))


def _exported_time(value: object) -> datetime | None:
    """Many times faster than `parse_time`, for the form that nearly every record has."""
    try:
        return datetime.fromisoformat(value) if isinstance(value, str) and _EXPORTED_TIME.fullmatch(value) else None
    except ValueError:
        return None


def _windows(given: object) -> list[SkipWindow]:
    try:
        return load_windows(values.json_list("windows", given))
    except ValueError:
        raise values.refused("windows", given, "what export wrote, or leave it out") from None
