"""Storing django.tasks tasks, each as one run that stands alone."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from functools import partial
from typing import Any, NamedTuple

from django_chronis import values
from django_chronis.db.row_access import Rows
from django_chronis.db.wake_ups import wake_workers
from django_chronis.errors import SchedulerError
from django_chronis.models import Run
from django_chronis.models.call import Call, options_json
from django_chronis.models.instances import new_row
from django_chronis.models.lanes import lane_of
from django_chronis.models.run import run_ids
from django_chronis.options import OPTIONS, TASK_OPTIONS, TASK_PRIORITIES, TASK_PRIORITY_OFFSET
from django_chronis.runs.callables import checked_option, function_name, warn_if_unstoppable
from django_chronis.runs.caller import Caller
from django_chronis.timing import parse_time, parse_zone
from django_chronis.values import id_text

_MOST_CHECKED = 5000
_checked: dict[tuple[str, str], dict[str, Any]] = {}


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
    Rows(caller.store).insert_run(run)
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
        caller.store.atomically(partial(Rows(caller.store).insert, runs))
        wake_workers(caller.store, min(run.due_at or run.created_at for run in runs))
    return runs


class _Drafts:
    def __init__(self, caller: Caller) -> None:
        self._caller, self._now = caller, caller.store.now()
        self._ids: Iterator[str] = run_ids()
        self._by_options: dict[int, dict[str, Any]] = {}  # By the id of a mapping that the caller holds meanwhile.

    def make(self, request: Request) -> Run:
        now, after = self._now, request.run_after
        if (shared := self._by_options.get(id(request.options))) is None:
            shared = self._by_options[id(request.options)] = task_columns(self._caller, *request[:2])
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


def task_columns(caller: Caller, backend: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """Those that say which function a task calls, and on which terms. Raises InvalidScheduleError.

    Checking a set of options costs more than storing the task, so each set is checked once.
    """
    if (columns := _checked.get(key := (backend, repr(options)))) is None:
        if len(_checked) >= _MOST_CHECKED:
            _checked.clear()
        call = checked_call(caller, backend, options)
        columns = _checked[key] = {
            "sequence": 1,
            "lane": lane_of(call),
            "lock": call.lock,
            "options_json": options_json(call),
        }
    return columns


def checked_call(caller: Caller, backend: str, options: Mapping[str, Any]) -> Call:
    """A call with no id and no arguments."""
    given = {name: value for name, value in options.items() if value is not None}
    call = Call(
        *("", None, "[]", "{}", "{}"),
        function=function_name(caller, options["function"]),
        target=None,
        queue=OPTIONS["queue"].check(given.get("queue", "default")),
        priority=values.whole("priority", given.get("priority", TASK_PRIORITY_OFFSET), *TASK_PRIORITIES),
        task_backend=backend,
        **{each.name: checked_option(caller, each, given[each.name]) for each in TASK_OPTIONS if each.name in given},
    )
    warn_if_unstoppable(caller, call)
    return call
