"""Storing django.tasks tasks, each as one run that stands alone."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from functools import partial
from typing import Any, NamedTuple

from django_chronis import values
from django_chronis.db.row_access import BatchRows
from django_chronis.db.wake_ups import wake_workers
from django_chronis.errors import SchedulerError
from django_chronis.models import Run, Schedule
from django_chronis.models.call import options_json
from django_chronis.models.instances import new_row
from django_chronis.models.run import run_ids
from django_chronis.options import NOW
from django_chronis.runs.caller import Caller
from django_chronis.schedules.definition import build
from django_chronis.schedules.field_checks import set_fields
from django_chronis.timing import parse_time, parse_zone
from django_chronis.values import id_text

_MOST_PATTERNS = 5000
_patterns: dict[tuple[str, str], dict[str, Any]] = {}


class Request(NamedTuple):
    """One task to store. `options` are a job's fields, its `function` among them. The arguments are checked JSON."""

    backend: str
    options: Mapping[str, Any]
    args_json: str | None
    kwargs_json: str | None
    run_after: datetime | None = None
    owner: object = None


def enqueue(caller: Caller, request: Request) -> Run:
    """Raises InvalidScheduleError."""
    run = _Drafts(caller).make(request)
    BatchRows(caller.store).insert_run(run)
    wake_workers(caller.store, run.due_at)
    return run


def enqueue_many(caller: Caller, requests: Sequence[Request]) -> list[Run]:
    """All or none. An error names the item's position."""
    drafts, runs = _Drafts(caller), list[Run]()
    try:
        runs.extend(map(drafts.make, requests))
    except SchedulerError as error:
        raise type(error)(f"Item {len(runs)}: {error}", field=error.field) from error
    if runs:
        caller.store.atomically(partial(BatchRows(caller.store).insert, runs))
        wake_workers(caller.store, min(run.due_at or run.created_at for run in runs))
    return runs


class _Drafts:
    def __init__(self, caller: Caller) -> None:
        self._caller, self._now = caller, caller.store.now()
        self._ids: Iterator[str] = run_ids()
        self._by_options: dict[int, dict[str, Any]] = {}  # By the id of a mapping that the caller holds meanwhile.

    def make(self, request: Request) -> Run:
        now, after = self._now, request.run_after
        shared = self._by_options.get(id(request.options)) or self._shared(request)
        when = now if after is None else parse_time(after, parse_zone("UTC"))
        due_at = max(when, now)  # A time long past must not put it ahead of those that wait.
        return new_row(
            Run,
            self._caller.store.alias,
            **shared,
            id=next(self._ids),
            owner=None if request.owner is None else values.label("owner", id_text(request.owner)),
            args_json=request.args_json,
            kwargs_json=request.kwargs_json,
            scheduled_for=when,
            created_at=now,
            due_at=due_at,
            ready_at=due_at,
        )

    def _shared(self, request: Request) -> dict[str, Any]:
        """Checking a set of options costs more than storing the task, so each set is checked once."""
        key = request.backend, repr(request.options)
        if (columns := _patterns.get(key)) is None:
            if len(_patterns) >= _MOST_PATTERNS:
                _patterns.clear()
            columns = _patterns[key] = task_columns(task_pattern(self._caller, *request[:2], self._now))
        self._by_options[id(request.options)] = columns
        return columns


def task_pattern(caller: Caller, backend: str, options: Mapping[str, Any], now: datetime) -> Schedule:
    """A checked job with these options, which is never stored."""
    timing = {"trigger_type": "date", "trigger_args": {"when": NOW}, "timezone": "UTC"}
    pattern = build(caller, {"function": options["function"], **timing}, now)
    pattern.task_backend = backend
    set_fields(caller, pattern, {name: value for name, value in options.items() if name != "function"})
    pattern.on_lost = options.get("on_lost") or "retry"
    return pattern


def task_columns(pattern: Schedule) -> dict[str, Any]:
    """Those that say which function a run that stands alone calls, and on which terms."""
    return {"sequence": 1, "lane": pattern.own_lane(), "lock": pattern.lock, "options_json": options_json(pattern)}
