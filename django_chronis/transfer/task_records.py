"""An unfinished run that stands alone, which is a task or an alert, as a record of an export, and back."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from django.db.models import Q

from django_chronis import values
from django_chronis.errors import InvalidScheduleError
from django_chronis.models import Run, Step
from django_chronis.models.alert import TARGET_PREFIX
from django_chronis.models.call import CALL_OPTIONS, call_of
from django_chronis.models.lanes import alert_lane
from django_chronis.models.workflow import StepKind, StepStatus
from django_chronis.options import OPTIONS
from django_chronis.registry.signatures import why_unfit
from django_chronis.runs.callables import checked_option, function_name
from django_chronis.runs.caller import PYTHON, Caller
from django_chronis.runs.lifecycle import offer_task
from django_chronis.runs.stored_tasks import visible_tasks
from django_chronis.runs.task_insertion import task_columns
from django_chronis.runs.unit_of_work import UnitOfWork
from django_chronis.statuses import UNFINISHED
from django_chronis.transfer.records import FORMAT, check_keys, plain_json
from django_chronis.transfer.run_entries import CarriedRun, entries_of, fill_run, read_entries

_OPTIONS = ("queue", "priority", *CALL_OPTIONS)
_OF_A_TASK = ("format", "task", "owner", "args", "kwargs", "metadata", "run", *_OPTIONS)
_BATCH = 200


def lone_records(caller: Caller) -> Iterator[dict[str, Any]]:
    runs = caller.store.runs.alone() if caller.owner is None else visible_tasks(caller)
    unfinished = runs.filter(status__in=[each.value for each in UNFINISHED])
    # A workflow still needs the outcomes of the children that it waits for.
    needed = caller.store.all(Step).filter(
        kind=StepKind.GATHER.value, run__status__in=[each.value for each in UNFINISHED]
    )
    gathers = list(needed.filter(status=StepStatus.WAITING.value).values_list("id", flat=True))
    children = (key for step in gathers for key in runs.filter(parent=step).values_list("id", flat=True))
    ids = sorted({*unfinished.values_list("id", flat=True), *children})
    for start in range(0, len(ids), _BATCH):
        batch = list(
            runs.filter(Q(finished_at=None) | Q(parent__isnull=False), id__in=ids[start : start + _BATCH]).order_by(
                "id"
            )
        )
        for run, entry in zip(batch, entries_of(caller.store, batch), strict=True):
            yield {"format": FORMAT, **_what(run), "run": entry}


def _what(run: Run) -> dict[str, Any]:
    if (call := call_of(run)).is_alert:
        return {"alert_channel": str(call.target).removeprefix(TARGET_PREFIX)}
    own = {"owner": run.owner, "args": run.args_json, "kwargs": run.kwargs_json, "metadata": run.metadata_json}
    return {
        "task": call.function,
        **{name: text if name == "owner" else plain_json(text) for name, text in own.items() if text},
        **{name: value for name in _OPTIONS if (value := getattr(call, name)) != CALL_OPTIONS.get(name)},
    }


def is_lone(record: Mapping[str, Any]) -> bool:
    return "task" in record or "alert_channel" in record


class LoneRuns:
    def __init__(self, caller: Caller) -> None:
        self._caller, self._trusting = caller, replace(caller, name=PYTHON, warn=lambda message: None)

    def read(self, record: Mapping[str, Any]) -> CarriedRun:
        """Raises SchedulerError."""
        check_keys(record, _OF_A_TASK if "task" in record else ("format", "alert_channel", "run"))
        (carried,) = read_entries([record.get("run")])
        if "task" in record:
            columns = self._task(record)
        else:
            channel = values.choice("alert_channel", record["alert_channel"], ("email", "adapter"))
            values.json_object("event", record["run"].get("event"))
            columns = {"sequence": 1, "lane": alert_lane(TARGET_PREFIX + channel)}
        return replace(carried, fields=carried.fields | columns)

    def _task(self, record: Mapping[str, Any]) -> dict[str, Any]:
        options = {"function": record["task"], **{name: record.get(name) for name in _OPTIONS}}
        backend = values.label("task_backend", options.pop("task_backend") or "default")
        if not self._caller.store.private:  # Only the site knows its functions. Unregistered, none can run.
            self._check_call(record)
        return task_columns(self._trusting, backend, options) | {
            "owner": values.label("owner", record["owner"]) if record.get("owner") is not None else None,
            "args_json": values.json_list("args", record["args"]) if record.get("args") else None,
            "metadata_json": values.json_object("metadata", record["metadata"]) if record.get("metadata") else None,
            "kwargs_json": values.json_object("kwargs", record["kwargs"]) if record.get("kwargs") else None,
        }

    def _check_call(self, record: Mapping[str, Any]) -> None:
        name = function_name(self._caller, record["task"])
        for callback in filter(record.get, ("on_success", "on_failure")):
            checked_option(self._caller, OPTIONS[callback], record[callback])
        function, args, kwargs = (
            self._caller.registry.functions.by_name.get(name),
            record.get("args") or [],
            record.get("kwargs") or {},
        )
        is_readable = function and isinstance(args, list) and isinstance(kwargs, dict)
        if is_readable and (problem := why_unfit(name, function, len(args), tuple(kwargs))):
            raise InvalidScheduleError(problem)


def add_lone_run(unit: UnitOfWork, carried: CarriedRun) -> None:
    run = unit.add_run()
    fill_run(unit, run, carried)
    if run.unique_key and unit.store.runs.filter(unique_key=run.unique_key).exists():
        run.unique_key = None  # This store has one of its own, and both were accepted.
    offer_task(call_of(run), run)
