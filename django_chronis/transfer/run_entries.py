"""An unfinished run as an entry of an export, and back. An entry says nothing of its schedule."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from django.db.models import Model

from django_chronis import values
from django_chronis.db.store import Store
from django_chronis.events.envelope import fire_event
from django_chronis.models import Attempt, Run, Schedule
from django_chronis.runs.unit_of_work import UnitOfWork
from django_chronis.schedules import transitions
from django_chronis.statuses import FAILURES, UNFINISHED, Cause, Origin, RunStatus
from django_chronis.storable import LABEL_LENGTH, json_text, storable
from django_chronis.transfer.records import check_keys, moment, plain, plain_json

Check = Callable[[str, Any], Any]

_BATCH = 1000
_ELSEWHERE = " of another store"


def _output(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise values.refused(name, value, "a string")
    return storable(value)


def _progress(name: str, value: object) -> str:
    match value:
        case [int() | float(), int() | float() | None, str()]:
            return json_text(value, name)
    raise values.refused(name, value, "a list of the amount done, the total and a message")


def _event(name: str, value: object) -> str:
    if not isinstance(value, dict):
        raise values.refused(name, value, "a JSON object")
    for key, part in value.items():  # One by one, since its payload alone may be as large as is allowed.
        json_text(part, f"The event's {key:.40}")
    return json.dumps(value)


_count = partial(values.whole, least=0)
_OF_A_TRY: dict[str, Check] = {
    "worker": values.label,
    "started_at": moment,
    **dict.fromkeys(("error", "traceback", "log"), _output),
}
# What is carried, by attribute, with the check that reads it back. A key is the attribute less any "_json".
_OF_A_RUN: dict[str, Check] = {
    "status": partial(values.choice, choices=UNFINISHED),
    "origin": lambda name, value: Origin(values.choice(name, value, tuple(Origin))),
    **dict.fromkeys(("scheduled_for", "last_slot", "created_at", "due_at", "expires_at"), moment),
    "slots": partial(values.whole, least=1),
    "cause": partial(values.choice, choices=[each for each in Cause if each is not Cause.LIMIT]),
    "reason": _output,
    "attempt": _count,
    **dict.fromkeys(("put_off", "crashes", "forgiven"), _count),
    "stop_requested": values.flag,
    "unique_key": partial(values.text, most=64),
    "checkpoint_json": lambda name, value: json_text(value, name),
    "progress_json": _progress,
    "event_json": _event,
    **_OF_A_TRY,
}
_OF_AN_ATTEMPT: dict[str, Check] = {
    "number": _count,
    "status": partial(values.choice, choices=FAILURES),
    "finished_at": moment,
    **_OF_A_TRY,
}


def entries_of(store: Store, runs: Sequence[Run]) -> Iterator[dict[str, Any]]:
    """An entry for each of these unfinished runs, which it changes in memory."""
    attempts: dict[str, list[Attempt]] = defaultdict(list)
    tried = [run.id for run in runs if run.attempt]
    for start in range(0, len(tried), _BATCH):
        for attempt in store.all(Attempt).filter(run_id__in=tried[start : start + _BATCH]).order_by("id"):
            attempts[attempt.run_id].append(attempt)
    reserved = any(run.ticket for run in runs)
    started_through = dict(store.workers.values_list("id", "started_through")) if reserved else {}
    blank_run, blank_attempt = Run(), Attempt()
    for run in runs:
        if run.ticket and (through := started_through.get(run.worker)) is not None and run.ticket > through:
            run.status, run.attempt, run.started_at = RunStatus.PENDING.value, run.attempt - 1, None
        if run.cause in (Cause.LIMIT, Cause.PAUSE):  # It is held back again where it arrives.
            run.cause = None
        entry = {"run_id": run.id, **_written(run, blank_run, _OF_A_RUN)}
        # A worker may have added one since the run was read.
        earlier = [each for each in attempts[run.id] if each.number <= run.attempt - run.is_running]
        yield entry | (
            {"attempts": [_written(each, blank_attempt, _OF_AN_ATTEMPT) for each in earlier]} if earlier else {}
        )


def _written(row: Model, blank: Model, fields: Mapping[str, Check]) -> dict[str, Any]:
    return {
        name.removesuffix("_json"): plain_json(value) if name.endswith("_json") else plain(value)
        for name in fields
        if (value := getattr(row, name)) != getattr(blank, name)
    }


@dataclass(frozen=True)
class CarriedRun:
    """A checked entry: the attributes of the run, and of each failed attempt."""

    id: str
    fields: dict[str, Any]
    attempts: list[dict[str, Any]]

    @property
    def is_running(self) -> bool:
        return self.fields.get("status") == RunStatus.RUNNING


def read_entries(given: object) -> list[CarriedRun]:
    """Raises InvalidScheduleError."""
    return [_read_entry(each) for each in _objects("runs", given)]


def _read_entry(entry: dict[str, Any]) -> CarriedRun:
    run_id = values.identifier("run_id", values.text("run_id", entry.get("run_id"), 64))
    own = {name: value for name, value in entry.items() if name not in ("run_id", "attempts")}
    needed = ["scheduled_for", *(["attempt", "worker", "started_at"] if own.get("status") == RunStatus.RUNNING else [])]
    attempts = _objects("attempts", entry.get("attempts") or [])
    return CarriedRun(
        run_id,
        _read(own, _OF_A_RUN, needed),
        [_read(each, _OF_AN_ATTEMPT, ["number", "status", "finished_at"]) for each in attempts],
    )


def _objects(name: str, given: object) -> list[dict[str, Any]]:
    if not isinstance(given, list) or not all(isinstance(each, dict) for each in given):
        raise values.refused(name, given, "a list of objects, as export wrote it")
    return given


def _read(entry: Mapping[str, Any], fields: Mapping[str, Check], needed: Sequence[str]) -> dict[str, Any]:
    keys = {name.removesuffix("_json"): name for name in fields}
    check_keys(entry, keys)
    given = (key for key in keys if key in needed or entry.get(key) is not None)
    return {keys[key]: fields[keys[key]](key, entry.get(key)) for key in given}


def add_run(unit: UnitOfWork, schedule: Schedule, carried: CarriedRun) -> None:
    """Give a locked schedule the run. It is still to be reconciled."""
    run = transitions.open_run(unit, schedule, carried.fields["scheduled_for"])
    fill_run(unit, run, carried)
    if schedule.is_rule and run.event_json is None:
        run.event_json = fire_event(schedule, run, unit.now)
    schedule.active_runs += carried.is_running


def fill_run(unit: UnitOfWork, run: Run, carried: CarriedRun) -> None:
    run.id, run.due_at = carried.id, carried.fields["scheduled_for"]
    for name, value in carried.fields.items():
        setattr(run, name, value)
    if carried.is_running:
        # No worker here can have that id, so the run is recovered like any other whose worker is gone.
        run.worker = run.worker.removesuffix(_ELSEWHERE)[: LABEL_LENGTH - len(_ELSEWHERE)] + _ELSEWHERE
    for attempt in carried.attempts:
        unit.add(Attempt, run_id=run.id, **attempt)
