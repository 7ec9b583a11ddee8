"""Storing an enqueued django.tasks task, which is a one-shot job, and reading its result."""

import secrets
import time
from collections.abc import Mapping
from datetime import datetime
from functools import partial
from typing import Any

from django_chronis.db.rows import copied
from django_chronis.models import Queue, Run, Schedule
from django_chronis.models.schedule import TASK_ID_PREFIX
from django_chronis.operations import values
from django_chronis.operations.caller import Caller
from django_chronis.operations.creating import insert
from django_chronis.operations.queries import with_id
from django_chronis.operations.spec.draft import build
from django_chronis.operations.spec.instant import set_instant
from django_chronis.operations.spec.options import set_fields
from django_chronis.options import NOW
from django_chronis.state import transitions
from django_chronis.state.queue_pauses import follow_queue
from django_chronis.state.unit_of_work import UnitOfWork
from django_chronis.store.batches import BatchRows
from django_chronis.timing import parse_time, parse_zone

_MOST_PATTERNS = 1000
_patterns: dict[tuple[object, ...], Schedule] = {}


def enqueue(
    caller: Caller,
    backend: str,
    options: Mapping[str, Any],
    args: list[Any],
    kwargs: dict[str, Any],
    run_after: datetime | None,
) -> Schedule:
    """`options` are a job's fields, its `function` among them. Raises InvalidScheduleError."""
    key = (caller.store.alias, backend, repr(options))
    if (pattern := _patterns.get(key)) is None:
        if len(_patterns) >= _MOST_PATTERNS:
            _patterns.clear()
        pattern = _patterns[key] = task_pattern(caller, backend, options, caller.store.now())
    draft, now = copied(pattern), caller.store.now()
    # Ids grow with time, so that their index appends.
    draft.job_id = f"{TASK_ID_PREFIX}{time.time_ns() // 1_000_000:011x}{secrets.token_hex(12)}"
    draft.args_json = values.json_list("args", args) if args else "[]"
    draft.kwargs_json = values.json_object("kwargs", kwargs) if kwargs else "{}"
    draft.armed_at = draft.created_at = draft.updated_at = now
    zone = parse_zone("UTC")
    when = set_instant(draft, now if run_after is None else parse_time(run_after, zone), zone)
    draft.next_slot = draft.due_at = max(when, now)  # A time long past must not put it ahead of those that wait.
    if caller.store.dialect.inserts_in_one_statement:
        return _insert_with_no_transaction(caller, draft)
    return caller.transact(lambda unit: insert(unit, caller, draft), savepoint=False, in_bulk=True)


def _insert_with_no_transaction(caller: Caller, job: Schedule) -> Schedule:
    """BEGIN and COMMIT would be two more round trips. A task has no owner and no tags, so it needs no other write."""
    rows = BatchRows(caller.store)
    unit = UnitOfWork(rows, caller.store.clock)
    transitions.reconcile(unit, job)
    if rows.insert_schedule(job, unit.make_change(job, "create", caller.name, caller.audited_actor)):
        caller.transact(partial(_follow_queue, job.id))  # Until then, a worker that finds it holds it by itself.
    return job


def _follow_queue(key: int, unit: UnitOfWork) -> None:
    for job in unit.lock(unit.store.schedules.live().filter(id=key)):
        follow_queue(unit, job, list(unit.store.all(Queue)))
        transitions.reconcile(unit, job)


def task_pattern(caller: Caller, backend: str, options: Mapping[str, Any], now: datetime) -> Schedule:
    """A checked schedule with all that is the same each time that the task is enqueued with these options."""
    timing = {"trigger_type": "date", "trigger_args": {"when": NOW}, "timezone": "UTC", "if_missed": "run_once"}
    pattern = build(caller, {"function": options["function"], **timing}, now)
    pattern.task_backend = backend
    set_fields(caller, pattern, {name: value for name, value in options.items() if name != "function"})
    pattern.on_lost = options.get("on_lost") or "retry"
    return pattern


def find_task(caller: Caller, result_id: object) -> tuple[Schedule, Run | None] | None:
    """An enqueued task by its id, or by a run's id that run of a schedule that calls a task."""
    if not values.could_be_stored(result_id):
        return None
    for job in with_id(caller, result_id):
        return (job, None) if job.is_enqueued else None
    for run in caller.store.runs.filter(id=result_id).select_related("schedule"):
        job = run.schedule
        return (job, run) if not job.is_enqueued and caller.registry.called_task(job.function) else None
    return None
