"""An unfinished run as an entry of an export, and back. An entry says nothing of its schedule."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

from django.db.models import Model

from django_chronis import values
from django_chronis.db.store import Store
from django_chronis.events.envelope import fire_event
from django_chronis.models import Attempt, ChildNote, Message, Run, Schedule, Step
from django_chronis.models.run import STEP_ID_LENGTH
from django_chronis.models.workflow import StepKind, StepStatus, run_of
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


def _json(name: str, value: object) -> str:
    """A gather's value may be larger than any that a caller can give."""
    return json.dumps(value, separators=(",", ":"))


_step_id = partial(values.text, most=STEP_ID_LENGTH)
_count = partial(values.whole, least=0)
_OF_A_TRY: dict[str, Check] = {
    "worker": values.label,
    "started_at": moment,
    **dict.fromkeys(("error", "traceback", "log"), _output),
}
# What is carried, by attribute, with the check that reads it back. A key is the attribute less any "_json".
_OF_A_RUN: dict[str, Check] = {
    "status": partial(values.choice, choices=tuple(RunStatus)),
    "origin": lambda name, value: Origin(values.choice(name, value, tuple(Origin))),
    **dict.fromkeys(("scheduled_for", "last_slot", "created_at", "due_at", "expires_at", "finished_at"), moment),
    "slots": partial(values.whole, least=1),
    "cause": partial(values.choice, choices=[each for each in Cause if each is not Cause.LIMIT]),
    "reason": _output,
    "attempt": _count,
    **dict.fromkeys(("put_off", "crashes", "forgiven", "waits", "position"), _count),
    "stop_requested": values.flag,
    "parent": _step_id,
    "at_steps": _output,
    "cancelling": _output,
    "result_json": _json,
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


_OF_A_STEP: dict[str, Check] = {
    "id": _step_id,
    "kind": partial(values.choice, choices=tuple(StepKind)),
    "status": partial(values.choice, choices=tuple(StepStatus)),
    "arguments": partial(values.text, most=32),
    **dict.fromkeys(("name", "error", "traceback"), _output),
    **dict.fromkeys(("started_at", "finished_at", "wake_at"), moment),
    **dict.fromkeys(("number", "tries", "children", "children_left", "children_at_once"), _count),
    **dict.fromkeys(("value_json", "types_json", "exception_json", "names_json"), _json),
}
_OF_A_MESSAGE: dict[str, Check] = {
    **dict.fromkeys(("name", "key"), values.label),
    **dict.fromkeys(("sent_at", "received_at"), moment),
    **dict.fromkeys(("payload_json", "types_json"), _json),
}
# The rows that go with a run, by their key in its entry: their model, their fields, and those that each must have.
_RECORDS: dict[str, tuple[type[Model], dict[str, Check], list[str]]] = {
    "attempts": (Attempt, _OF_AN_ATTEMPT, ["number", "status", "finished_at"]),
    "steps": (Step, _OF_A_STEP, ["id", "number", "kind", "name", "started_at"]),
    "messages": (Message, _OF_A_MESSAGE, ["name", "payload", "sent_at"]),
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
    workflows: dict[str, dict[str, list[dict[str, Any]]]] = defaultdict(lambda: defaultdict(list))
    for start, key in product(range(0, len(runs), _BATCH), ("steps", "messages")):
        model, fields, _ = _RECORDS[key]
        for row in store.all(model).filter(run_id__in=[run.id for run in runs[start : start + _BATCH]]).order_by("id"):
            workflows[vars(row)["run_id"]][key].append(_written(row, model(), fields))
    for run in runs:
        if run.ticket and (through := started_through.get(run.worker)) is not None and run.ticket > through:
            run.status, run.attempt, run.started_at = RunStatus.PENDING.value, run.attempt - 1, None
        if run.cause in (Cause.LIMIT, Cause.PAUSE):  # It is held back again where it arrives.
            run.cause = None
        entry = {"run_id": run.id, **_written(run, blank_run, _OF_A_RUN), **workflows[run.id]}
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
    """A checked entry: the attributes of the run, and of each row that goes with it."""

    id: str
    fields: dict[str, Any]
    records: list[tuple[type[Model], dict[str, Any]]]

    @property
    def is_running(self) -> bool:
        return self.fields.get("status") == RunStatus.RUNNING


def read_entries(given: object) -> list[CarriedRun]:
    """Raises InvalidScheduleError."""
    return [_read_entry(each) for each in _objects("runs", given)]


def _read_entry(entry: dict[str, Any]) -> CarriedRun:
    run_id = values.identifier("run_id", values.text("run_id", entry.get("run_id"), 64))
    own = {name: value for name, value in entry.items() if name != "run_id" and name not in _RECORDS}
    needed = ["scheduled_for", *(["attempt", "worker", "started_at"] if own.get("status") == RunStatus.RUNNING else [])]
    fields = _read(own, _OF_A_RUN, needed)
    has_ended = fields.get("status", RunStatus.PENDING) not in UNFINISHED
    if has_ended != ("finished_at" in fields) or (has_ended and "parent" not in fields):
        raise values.refused(
            "status", fields.get("status"), "'pending' or 'running'. Only a workflow's child may have ended"
        )
    records = [
        (model, _read(each, checks, required))
        for key, (model, checks, required) in _RECORDS.items()
        for each in _objects(key, entry.get(key) or [])
    ]
    if any(model is Step and run_of(row["id"]) != run_id for model, row in records):
        raise values.refused("steps", entry["steps"], "those of this run, as export wrote them")
    return CarriedRun(run_id, fields, records)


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
    if run.cause in (Cause.WAIT, Cause.TURN):
        run.due_at = unit.now if run.cause == Cause.WAIT and _has_unread(carried) else carried.fields.get("due_at")
    for model, fields in carried.records:
        unit.add(model, run_id=run.id, **fields)
        if (
            model is Step
            and fields["kind"] == StepKind.GATHER
            and fields.get("status", "waiting") == StepStatus.WAITING
        ):
            unit.add(ChildNote, step=fields["id"])
            if run.cancelling:
                unit.add(ChildNote, step=fields["id"], stop_from=0)


def _has_unread(carried: CarriedRun) -> bool:
    """One may have been sent between the reading of the run and of its messages."""
    return any(model is Message and "received_at" not in fields for model, fields in carried.records)
