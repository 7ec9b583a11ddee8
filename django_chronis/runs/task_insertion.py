"""Storing django.tasks tasks, each as one run that stands alone."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from django_chronis import values
from django_chronis.conf import site_zone
from django_chronis.db.row_access import Rows
from django_chronis.db.wake_ups import wake_workers
from django_chronis.errors import SchedulerError, concerning
from django_chronis.models import Run
from django_chronis.models.call import Call, call_of, options_json
from django_chronis.models.instances import new_row
from django_chronis.models.lanes import lane_of
from django_chronis.models.run import run_ids
from django_chronis.options import OPTIONS, TASK_OPTIONS, TASK_PRIORITIES, TASK_PRIORITY_OFFSET
from django_chronis.runs.callables import checked_option, function_name, warn_if_unstoppable
from django_chronis.runs.caller import Caller
from django_chronis.runs.unique_keys import Unique, store_unless_waiting
from django_chronis.timing import parse_time
from django_chronis.values import id_text

_MOST_CHECKED = 5000
_checked: dict[tuple[str, str], dict[str, Any]] = {}


class Request(NamedTuple):
    """One task to store. `options` are a job's fields, its `function` among them. The texts are checked JSON."""

    backend: str
    options: Mapping[str, Any]
    args_json: str | None
    kwargs_json: str | None
    run_after: datetime | timedelta | None = None
    owner: object = None
    metadata_json: str | None = None
    expires_at: datetime | None = None
    unique: Unique | None = None
    job_id: object = None


def store_task(caller: Caller, request: Request) -> tuple[Run, bool]:
    """Returns its run, and whether that is new. Raises InvalidScheduleError."""
    if request.unique:
        return store_tasks(caller, [request], numbered=False)[0]
    run = Drafts(caller, caller.store.now()).make(request)
    Rows(caller.store).insert_run(run)
    wake_workers(caller.store, run.due_at)
    return run, True


def store_tasks(caller: Caller, requests: Sequence[Request], *, numbered: bool = True) -> list[tuple[Run, bool]]:
    """All or none."""
    store, drafts = caller.store, Drafts(caller, caller.store.now())
    runs = drafts.make_all(requests) if numbered else list(map(drafts.make, requests))
    unique = [(each.unique, position) for position, each in enumerate(requests) if each.unique]

    def insert() -> list[Run]:
        Rows(store).insert([run for run in runs if not run.unique_key] if unique else runs)
        stored = runs.copy()
        for each, position in sorted(unique, key=lambda pair: pair[0].key):  # In one order, against deadlocks.
            stored[position] = store_unless_waiting(store, runs[position], each)
        return stored

    stored = store.atomically(insert) if runs else []
    wake_workers(store, min((run.due_at or run.created_at for run in stored), default=None))
    return [(run, run is draft) for run, draft in zip(stored, runs, strict=True)]


class Drafts:
    """Makes checked runs that are not stored yet."""

    def __init__(self, caller: Caller, now: datetime) -> None:
        self._caller, self._now = caller, now
        self._ids: Iterator[str] = run_ids()
        self._by_options: dict[int, dict[str, Any]] = {}  # By the id of a mapping that the caller holds meanwhile.

    def make_all(self, requests: Iterable[Request]) -> list[Run]:
        """An error names the item's position."""
        runs: list[Run] = []
        try:
            runs.extend(map(self.make, requests))
        except SchedulerError as error:
            raise type(error)(f"Item {len(runs)}: {error}", field=error.field) from error
        return runs

    def make(self, request: Request) -> Run:
        now, after, unique = self._now, request.run_after, request.unique
        if (shared := self._by_options.get(id(request.options))) is None:
            shared = self._by_options[id(request.options)] = task_columns(self._caller, *request[:2])
        when = now if after is None else self._time("run_after", after)
        when = max(when, now + unique.debounce) if unique and unique.debounce else when
        due_at = max(when, now)  # A time long past must not put it ahead of those that wait.
        run = new_row(
            Run,
            self._caller.store.alias,
            **shared,
            id=next(self._ids),
            owner=None if request.owner is None else values.label("owner", id_text(request.owner)),
            args_json=request.args_json,
            kwargs_json=request.kwargs_json,
            metadata_json=request.metadata_json,
            unique_key=unique and unique.key,
            scheduled_for=when,
            created_at=now,
            due_at=due_at,
            ready_at=due_at,
        )
        if request.expires_at:
            run.expires_at = self._time("expires", request.expires_at)
        elif run.options_json and (seconds := call_of(run).expires):
            run.expires_at = due_at + timedelta(seconds=seconds)
        return run

    def _time(self, name: str, given: datetime | timedelta) -> datetime:
        if isinstance(given, timedelta):
            return self._now + timedelta(seconds=values.seconds(name, max(given.total_seconds(), 0)))
        with concerning(name):
            return parse_time(given, site_zone())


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
