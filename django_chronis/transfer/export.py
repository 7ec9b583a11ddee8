"""Schedules, and all that is still to happen, as plain records. Runs that have ended are left behind."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from django_chronis.models import QueuePause, Run, Schedule
from django_chronis.options import OPTIONS, SITE_OPTIONS
from django_chronis.runs.caller import Caller
from django_chronis.schedules.definition import stored_trigger_if_readable
from django_chronis.schedules.queries import visible
from django_chronis.schedules.queue_pause import add_ended_pauses
from django_chronis.timing import export_state, public_type
from django_chronis.transfer.pause_records import pause_records
from django_chronis.transfer.records import FORMAT, plain, plain_json
from django_chronis.transfer.run_entries import entries_of
from django_chronis.transfer.task_records import lone_records

LABELS = ("owner", "key", "namespace", "target", "function")
JSON_FIELDS = ("payload", "args", "kwargs", "metadata")
STATE_TIMES = (
    "created_at",
    "updated_at",
    "paused_at",
    "paused_until",
    "ended_at",
    "last_run_at",
    "last_success_slot",
    "last_success_at",
    "undeclared_since",
    "snoozed_slot",
)
STATE_COUNTS = ("slots_run", "failures", "retry_count")
STATE_FLAGS = ("paused_by_owner", "held")
STATE_TEXTS = ("status", "reason", "last_run_status", "declaration", "declared_in", "cause")
STATE = (*STATE_TIMES, *STATE_COUNTS, *STATE_FLAGS, *STATE_TEXTS)

_BATCH = 1000


def export_records(caller: Caller) -> Iterator[dict[str, Any]]:
    """The pauses of queues and owners; every job and rule, ended ones too; and the unfinished tasks and alerts."""
    now = caller.store.now()
    if caller.owner is None:
        yield from pause_records(caller, now)
    blank, last, pauses = vars(Schedule()), 0, list(caller.store.all(QueuePause))
    while batch := list(visible(caller).filter(id__gt=last).order_by("id")[:_BATCH]):
        entries = _run_entries(caller, batch)
        for schedule in batch:
            add_ended_pauses(schedule, pauses, now)
            yield _record(schedule, blank, entries[schedule.id])
        last = batch[-1].id
    yield from lone_records(caller)


def _run_entries(caller: Caller, batch: list[Schedule]) -> dict[int | None, list[dict[str, Any]]]:
    through: dict[Any, int] = {each.id: each.last_sequence for each in batch if each.open_runs}
    unfinished = caller.store.runs.unfinished_of(list(through)).order_by("sequence")
    # A run that a worker has made since the batch was read is for a slot that the batch has as still to come.
    runs: list[Run] = [run for run in unfinished if run.sequence <= through[run.schedule_id]]
    entries: dict[int | None, list[dict[str, Any]]] = defaultdict(list)
    for run, entry in zip(runs, entries_of(caller.store, runs), strict=True):
        entries[run.schedule_id].append(entry)
    return entries


def _record(schedule: Schedule, blank: dict[str, Any], runs: list[dict[str, Any]]) -> dict[str, Any]:
    """Default values are left out."""
    row = schedule.__dict__
    record: dict[str, Any] = {
        "format": FORMAT,
        "id": schedule.job_id,
        "title": schedule.name,
        "trigger_type": public_type(schedule.trigger_type),
        "trigger_args": plain_json(schedule.trigger_args_json),
        "timezone": schedule.timezone,
        "next_fire_at": plain(schedule.next_slot),
    }
    record |= {
        name: plain_json(text)
        for name in (*JSON_FIELDS, "windows")
        if (text := row[f"{name}_json"]) != blank[f"{name}_json"]
    }
    # Always, since the other store's settings may differ.
    record |= {name: row[name] for name in SITE_OPTIONS if name != "if_missed" or not schedule.is_rule}
    columns = (name for name in (*LABELS, *OPTIONS, *STATE) if name not in SITE_OPTIONS)
    record |= {name: plain(row[name]) for name in columns if row[name] != blank[name]}
    if schedule.argument_types_json and (types := _argument_types(schedule)):
        record["argument_types"] = types
    if schedule.task_backend:  # An option that was left out would become the task's, and not the usual default.
        record |= {name: plain(row[name]) for name in ("task_backend", *OPTIONS)}
    if schedule.enqueued:
        record["enqueued"] = True
    if (trigger := stored_trigger_if_readable(schedule)) and (state := export_state(trigger)):
        record["timing_state"] = state
    if ended := schedule.last_sequence - len(runs):  # By this a backfill knows that it lacks some of the history.
        record["ended_runs"] = ended
    if runs:
        record["runs"] = runs
    return record


def _argument_types(job: Schedule) -> object:
    """Damaged ones are passed on too, as in `plain_json`."""
    try:
        job.arguments(strict=True)
    except ValueError:
        return job.argument_types_json
    return job.argument_types
