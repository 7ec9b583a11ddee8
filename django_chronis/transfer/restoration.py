"""From one exported record to a checked schedule, in the state that it was left in."""

import hashlib
import json
import secrets
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from django_chronis import values
from django_chronis.errors import InvalidScheduleError
from django_chronis.models import Schedule
from django_chronis.models.arguments import with_types
from django_chronis.models.windows import SkipWindow, load_windows
from django_chronis.options import OPTIONS
from django_chronis.runs.caller import PYTHON, Caller
from django_chronis.runs.unit_of_work import UnitOfWork
from django_chronis.schedules import transitions
from django_chronis.schedules.definition import Patterns, Timing, instant_in, set_instant, store_timing
from django_chronis.schedules.field_checks import set_fields
from django_chronis.statuses import Cause, JobStatus, RunStatus
from django_chronis.storable import OUTPUT_BYTES
from django_chronis.timing import make_trigger, parse_zone, read_arguments
from django_chronis.transfer.export import JSON_FIELDS, LABELS, STATE, STATE_COUNTS, STATE_FLAGS, STATE_TIMES
from django_chronis.transfer.records import check_keys, exported_time, moment
from django_chronis.transfer.run_entries import CarriedRun, read_entries

_BOUNDS = ("start_at", "end_at")
_CALLBACKS = ("on_success", "on_failure")
_OWN = frozenset({*LABELS, *JSON_FIELDS, *_CALLBACKS})
_SHARED = frozenset({"trigger_type", "trigger_args", "timezone", *OPTIONS}) - {*_CALLBACKS, *_BOUNDS}
_STATE = frozenset({*STATE, *_BOUNDS})
_KNOWN = (
    _OWN
    | _SHARED
    | _STATE
    | {"format", "id", "title", "next_fire_at", "windows", "task_backend", "argument_types"}
    | {"random_plan", "timing_state", "enqueued", "ended_runs", "runs"}
)
_TIMES = frozenset({*STATE_TIMES, *_BOUNDS})
_CHOICES = {"status": tuple(JobStatus), "last_run_status": tuple(RunStatus), "cause": tuple(Cause)}
_NOT_GIVEN = {"args": None, "kwargs": None}
_ANY_TIMING = {"hours": 1}


@dataclass(frozen=True)
class Restored:
    """A schedule that is not stored yet, and the runs that it is to be given once it is."""

    schedule: Schedule
    runs: list[CarriedRun]


class Restorer:
    def __init__(self, caller: Caller, unit: UnitOfWork) -> None:
        self._caller, self._unit = caller, unit
        self._trusting = replace(caller, name=PYTHON, warn=lambda message: None)
        self._patterns = Patterns(self._trusting, unit.now)
        self._fitting_calls: set[str] = set()
        self._nameless: Counter[str] = Counter()

    def restore(self, given: Mapping[str, Any]) -> Restored:
        """Raises SchedulerError. With no `next_fire_at` it starts afresh."""
        check_keys(given, _KNOWN)
        record = {name: value for name, value in given.items() if value is not None or name == "next_fire_at"}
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
                else moment("next_fire_at", record["next_fire_at"], schedule.timezone)
            )
        if "windows" in record:
            schedule.windows = _windows(record["windows"])
        if schedule.status == JobStatus.BROKEN:  # It has passed every check, so it has been mended.
            schedule.status, schedule.reason = JobStatus.SCHEDULED.value, None
        schedule.next_slot = slot = None if schedule.status == JobStatus.CANCELLED else slot
        transitions.set_next_slot(
            schedule, slot, schedule.trigger() if schedule.jitter or schedule.timezone != "UTC" else None
        )
        schedule.enqueued = values.flag("enqueued", record.get("enqueued", False))
        schedule.last_sequence = values.whole("ended_runs", record.get("ended_runs", 0), 0, 2**62)
        transitions.derive_state(self._unit, schedule)
        runs = [run for run in read_entries(record.get("runs", [])) if run.is_running or not schedule.is_cancelled]
        if runs and not schedule.is_cancelled:
            schedule.ended_at = None
        return Restored(schedule, runs)

    def _timed(self, record: Mapping[str, Any], resumed: bool) -> Schedule:
        fields = {name: value for name, value in record.items() if name in _SHARED}
        if "function" in record:
            fields["function"] = record["function"]
        if "task_backend" in record:  # Its priority has a wider range, which holds once it is known to be a task's.
            fields.pop("priority", None)
        # One that is resumed gets its bounds later: they may have passed, which is refused in a new schedule.
        if not resumed:
            return self._patterns.draft(fields | {name: record[name] for name in _BOUNDS if name in record})
        # Its timing may have no slot left either, so it is read apart from the options.
        timing = {name: fields.pop(name, None) for name in ("trigger_type", "trigger_args")}
        schedule = self._patterns.draft(fields | _ANY_TIMING)
        state = record.get("random_plan" if record["format"] == 1 else "timing_state", {})
        zone = parse_zone(schedule.timezone)
        if state == {} and (when := instant_in(timing, exported_time)):
            set_instant(schedule, when, zone)
            return schedule
        asked = read_arguments(timing)
        trigger = make_trigger(asked.type, asked.args, zone, now=self._unit.now, seed=secrets.randbits(52), state=state)
        store_timing(schedule, Timing(trigger, asked.args, None), with_trigger=True)
        return schedule

    def _fill(self, schedule: Schedule, record: Mapping[str, Any]) -> None:
        job_id = record["id"] if "id" in record else self._id_for(schedule, record)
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
        if "task_backend" in record or (schedule.task_backend and "next_fire_at" in record):
            # An option that it does not have was cleared, and must not come back from the task.
            set_fields(self._trusting, schedule, {name: record.get(name) for name in OPTIONS if name not in _BOUNDS})
        # Only the site knows its functions, and an ended job's may be long gone. Unregistered, none can run.
        if not (self._caller.store.private or "ended_at" in record):
            self._check_call(schedule, record)

    def _id_for(self, schedule: Schedule, record: Mapping[str, Any]) -> str:
        """The same at each import of the same lines, so that a second import is refused."""
        text = json.dumps(record, sort_keys=True).encode()
        self._nameless[key := hashlib.blake2b(text, digest_size=16).hexdigest()] += 1
        return (
            f"{schedule.kind[0]}_{hashlib.blake2b(f'{key} {self._nameless[key]}'.encode(), digest_size=8).hexdigest()}"
        )

    def _check_call(self, schedule: Schedule, record: Mapping[str, Any]) -> None:
        """Once for each shape of call: whether arguments fit depends only on their number and names."""
        named = {name: record[name] for name in ("function", *_CALLBACKS) if name in record}
        shape = repr((named, len(record.get("args", ())), list(record.get("kwargs", ()))))
        if shape not in self._fitting_calls:
            set_fields(self._caller, schedule, named)
            self._fitting_calls.add(shape)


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
        return moment(name, value, zone)
    if name in _CHOICES:
        return values.choice(name, value, _CHOICES[name])
    if name in STATE_COUNTS:
        return values.whole(name, value, 0)
    if name in STATE_FLAGS:
        return values.flag(name, value)
    return values.text(name, value, 64 if name == "declaration" else OUTPUT_BYTES)


def _windows(given: object) -> list[SkipWindow]:
    try:
        return load_windows(values.json_list("windows", given))
    except ValueError:
        raise values.refused("windows", given, "what export wrote, or leave it out") from None
