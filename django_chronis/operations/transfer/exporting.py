"""Schedules as plain records, to back a store up or move it. Runs are left behind."""

import json
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from django_chronis.db.storable import decoded
from django_chronis.models import Schedule
from django_chronis.models.run import BACKFILLED
from django_chronis.operations.caller import Caller
from django_chronis.operations.queries import visible
from django_chronis.operations.spec.timing import stored_trigger_if_readable
from django_chronis.options import OPTIONS
from django_chronis.statuses import RunStatus
from django_chronis.timing import EXCLUSION_ARGS, export_state, public_type

FORMAT = 2  # The newest. A record that release 0.1.0 can read is still written as format 1.

LABELS = ("owner", "key", "namespace", "target", "function")
JSON_FIELDS = ("payload", "args", "kwargs", "metadata")
TIMING_STATE = {1: "random_plan", 2: "timing_state"}  # The key for it, by format.
_SINCE_FORMAT_2 = frozenset({"snoozed_slot", "cause", "windows", "slow_after", *EXCLUSION_ARGS})
STATE_TIMES = (
    "created_at",
    "updated_at",
    "paused_at",
    "paused_until",
    "ended_at",
    "last_run_at",
    "undeclared_since",
    "snoozed_slot",
)
STATE_COUNTS = ("slots_run", "failures")
STATE_FLAGS = ("paused_by_owner", "held")
STATE_TEXTS = ("status", "reason", "last_run_status", "declaration", "declared_in", "cause")
STATE = (*STATE_TIMES, *STATE_COUNTS, *STATE_FLAGS, *STATE_TEXTS)

TASK_OPTIONS = ("queue", "priority", "max_retries", "retry_delay_seconds", "timeout_seconds", "isolate", "lock")

_SITE_DEFAULTS = ("if_missed", "misfire_threshold_seconds")  # The other store's settings may differ.
_BATCH = 1000


def export_records(caller: Caller) -> Iterator[dict[str, Any]]:
    """Every job and rule, ended ones too, in order of creation. Alerts, and default values, are left out."""
    blank, last = vars(Schedule()), 0
    while batch := list(visible(caller).filter(id__gt=last).order_by("id")[:_BATCH]):
        _take_back_last_slots(caller, batch)
        yield from (_record(schedule, blank) for schedule in batch if not schedule.is_alert)
        last = batch[-1].id


def _take_back_last_slots(caller: Caller, batch: list[Schedule]) -> None:
    """A schedule whose last slot has become a run that is still to happen would otherwise arrive as completed."""
    spent = {each.id: each for each in batch if each.open_runs and not each.next_slot and not each.is_set_aside}
    for run in list(caller.store.runs.unfinished_of(list(spent)).exclude(BACKFILLED)) if spent else ():
        schedule = spent[run.schedule_id]
        # A job that has started must not start again. An event may come twice, but must come.
        if schedule.is_rule or (run.status == RunStatus.PENDING and not run.has_begun):
            schedule.next_slot = schedule.snoozed_until or run.scheduled_for
            schedule.slots_run = max(schedule.slots_run - 1, 0)


def _record(schedule: Schedule, blank: dict[str, Any]) -> dict[str, Any]:
    row = schedule.__dict__
    record: dict[str, Any] = {
        "format": 1,
        "id": schedule.job_id,
        "title": schedule.name,
        "trigger_type": public_type(schedule.trigger_type),
        "trigger_args": _json(schedule.trigger_args_json),
        "timezone": schedule.timezone,
        "next_fire_at": _plain(schedule.next_slot),
    }
    record |= {
        name: _json(text)
        for name in (*JSON_FIELDS, "windows")
        if (text := row[f"{name}_json"]) != blank[f"{name}_json"]
    }
    record |= {name: row[name] for name in _SITE_DEFAULTS if name != "if_missed" or not schedule.is_rule}
    columns = (name for name in (*LABELS, *OPTIONS, *STATE) if name not in _SITE_DEFAULTS)
    record |= {name: _plain(row[name]) for name in columns if row[name] != blank[name]}
    if schedule.argument_types_json and (types := _argument_types(schedule)):
        record["argument_types"] = types
    if schedule.task_backend:  # An option that was left out would become the task's, and not the usual default.
        record |= {name: row[name] for name in ("task_backend", *TASK_OPTIONS)}
    if {*record, *decoded(schedule.trigger_args_json, {})} & _SINCE_FORMAT_2 or schedule.is_beyond_first_release:
        record["format"] = 2
    if (trigger := stored_trigger_if_readable(schedule)) and (state := export_state(trigger)):
        record[TIMING_STATE[record["format"]]] = state
    return record


def _argument_types(job: Schedule) -> object:
    """Damaged ones are passed on too, as in `_json`."""
    try:
        job.arguments(strict=True)
    except ValueError:
        return job.argument_types_json
    return job.argument_types


def _json(text: str) -> Any:
    """Damaged text is passed on as it is, so that an import refuses it instead of storing nothing."""
    try:
        return json.loads(text)
    except ValueError:
        return text


def _plain(value: object) -> object:
    return value.isoformat().replace("+00:00", "Z") if isinstance(value, datetime) else value
