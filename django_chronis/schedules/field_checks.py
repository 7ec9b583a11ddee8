"""From the fields that a caller gives to the columns that are stored, timing aside."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from django_chronis import values
from django_chronis.conf import MISFIRE_POLICIES, suggestion
from django_chronis.errors import FunctionNotRegisteredError, InvalidScheduleError, SchedulerError, shown
from django_chronis.models import Schedule
from django_chronis.models.arguments import dump_arguments
from django_chronis.options import TASK_PRIORITIES
from django_chronis.registry.addresses import address, is_async, task_address
from django_chronis.registry.signatures import why_unfit
from django_chronis.registry.task_queues import is_celery_task, is_django_task, is_task, why_celery_cannot_send
from django_chronis.runs import retry
from django_chronis.runs.caller import PYTHON, Caller
from django_chronis.schedules import overlap

Check = Callable[[str, Any], Any]
# Field: its column, its check, and what None stands for.
_FIELDS: dict[str, tuple[str, Check, Any]] = {
    "payload": ("payload_json", values.json_object, "{}"),
    "metadata": ("metadata_json", values.json_object, "{}"),
    "namespace": ("namespace", values.label, None),
    "target": ("target", values.label, None),
    "queue": ("queue", values.identifier, "default"),
    "lock": ("lock", values.label, None),
    "priority": ("priority", partial(values.whole, least=0, most=10), 5),
    "max_retries": ("max_retries", partial(values.whole, least=0), 0),
    "retry_delay_seconds": ("retry_delay_seconds", values.seconds, 60.0),
    "timeout_seconds": ("timeout_seconds", partial(values.seconds, positive=True), None),
    "slow_after": ("slow_after", partial(values.seconds, positive=True), None),
    "isolate": ("isolate", values.flag, False),
    "on_lost": ("on_lost", partial(values.choice, choices=retry.ON_LOST), "fail"),
    "if_missed": ("if_missed", partial(values.choice, choices=MISFIRE_POLICIES), None),
    "misfire_threshold_seconds": ("misfire_threshold_seconds", values.seconds, None),
    "overlap": ("overlap", partial(values.choice, choices=overlap.POLICIES), "skip"),
    "pause_after_failures": ("pause_after_failures", partial(values.whole, least=1), None),
    "max_runs": ("max_runs", partial(values.whole, least=1), None),
    "jitter": ("jitter", values.seconds, 0.0),
}
_CALLBACKS = ("on_success", "on_failure")
_JOB_OPTIONS = {
    "queue",
    "lock",
    "max_retries",
    "retry_delay_seconds",
    "timeout_seconds",
    "slow_after",
    "isolate",
    "on_lost",
    "if_missed",
    "overlap",
}
RESETTABLE = (
    *(name for name in _FIELDS if name != "payload"),
    *_CALLBACKS,
    "args",
    "kwargs",
    "name",
    "start_at",
    "end_at",
)
"""What goes back to its default when a whole new definition leaves it out."""
_PARTS: tuple[tuple[str, Any, str, str], ...] = (
    ("args", (list, tuple), "a list", "[]"),
    ("kwargs", dict, "a JSON object (a dict)", "{}"),
)


def set_fields(caller: Caller, schedule: Schedule, fields: Mapping[str, Any]) -> None:
    _check_kind(schedule, fields)
    if "function" in fields:
        fields = _set_function(caller, schedule, fields)
    if "args" in fields or "kwargs" in fields:
        set_arguments(schedule, fields)
    for name in fields.keys() & _FIELDS.keys():
        column, check, default = _FIELDS[name]
        value = fields[name]
        if name == "payload" and not schedule.is_rule:
            continue
        if value is None or (name in ("namespace", "target") and value == ""):
            site = {
                "if_missed": default_if_missed(caller, schedule),
                "misfire_threshold_seconds": caller.settings.grace,
            }
            setattr(schedule, column, site.get(name, default))
            continue
        is_task_priority = name == "priority" and schedule.task_backend
        checked = values.whole(name, value, *TASK_PRIORITIES) if is_task_priority else check(name, value)
        if not (schedule.is_rule and name in _JOB_OPTIONS):
            setattr(schedule, column, checked)
        elif checked != getattr(schedule, column):
            caller.warn(f"{name} applies to jobs only. The rule {schedule.job_id} ignores it.")
    for name in fields.keys() & _CALLBACKS:
        setattr(schedule, name, _callback(caller, name, fields[name]))
    if "name" in fields:
        given = fields["name"]
        schedule.name = (schedule.function or schedule.job_id) if given is None else values.text("title", given)
    if not schedule.is_rule and fields.keys() & {"function", "args", "kwargs", "timeout_seconds", "isolate"}:
        _check_call(caller, schedule, fields)


def default_if_missed(caller: Caller, schedule: Schedule) -> str:
    """The policy of a schedule that was given none. A one-shot job has no later slot to make up for a missed one."""
    return caller.settings.if_missed or ("run_once" if schedule.is_one_shot and not schedule.is_rule else "skip")


def _set_function(caller: Caller, job: Schedule, fields: Mapping[str, Any]) -> Mapping[str, Any]:
    """Returns the fields, with a task's own options in place of those that would get their default."""
    before, job.function = job.function, _function(caller, fields["function"])
    if job.name == before:
        job.name = job.function
    task = caller.registry.called_task(job.function)
    if job.function != before or (task and not job.is_enqueued):
        job.task_backend = task.backend if task else None
    options = caller.registry.task_options(job.function)
    unset = (name for name in options if fields.get(name) is None and (name in fields or before is None))
    return {**fields, **{name: options[name] for name in unset}}


def _check_kind(schedule: Schedule, fields: Mapping[str, Any]) -> None:
    for name in ("function", "args", "kwargs") if schedule.is_rule else ("payload",):
        if fields.get(name) is not None:
            raise InvalidScheduleError(
                f"A {schedule.kind} takes no {name}. A job calls a function with arguments; a rule emits a payload.",
                field=name,
            )


def _function(caller: Caller, function: object) -> str:
    callables = caller.registry.functions
    if callable(function) or is_task(function):
        try:
            return callables.name_of(function)
        except SchedulerError as error:
            error.field = "function"
            raise
    name = values.label("function", function)
    if caller.owner is not None and name not in caller.functions:
        raise FunctionNotRegisteredError(
            f"Unknown function {shown(name)}. {suggestion(name, caller.functions)}", field="function"
        )
    if name not in callables.by_name:
        _unregistered(caller, "function", f"The function {shown(name)} is not registered.", name, callables.by_name)
    return name


def _callback(caller: Caller, option: str, callback: object) -> str | None:
    if callback is None:
        return None
    if callable(callback):
        try:
            return caller.registry.callback_name(callback)
        except SchedulerError as error:
            error.field = option
            raise
    name = values.label(option, callback)
    if caller.registry.callback(name) is None:
        _unregistered(
            caller, option, f"The callback {shown(name)} is not registered.", name, caller.registry.callbacks.by_name
        )
    return name


def _unregistered(caller: Caller, field: str, problem: str, name: str, known: Mapping[str, object]) -> None:
    hint = suggestion(name, known if caller.owner is None else ())
    if caller.name != PYTHON and not caller.accepts_unregistered:
        raise FunctionNotRegisteredError(f"{problem} {hint}", field=field)
    caller.warn(f"{problem} Only a worker that has registered it can call it." + (f" {hint}" if known else ""))


def _check_call(caller: Caller, job: Schedule, fields: Mapping[str, Any]) -> None:
    function = caller.registry.functions.by_name.get(job.function or "")
    if function is None:
        return
    # A new job with no word on its arguments is a pattern, whose copies each get their own.
    if caller.name != PYTHON or "args" in fields or "kwargs" in fields or (job.pk and "function" in fields):
        check_arguments(caller, job, fields)
    if not (job.timeout_seconds or job.isolate):
        return
    if job.task_backend and is_django_task(function):
        stoppable, importable = is_async(function.func), task_address(function)
    elif is_task(function):
        caller.warn(f"{job.function} is handed to its queue, so timeout and isolate do not apply to it.")
        return
    else:
        stoppable, importable = is_async(function), address(function)
    if (job.isolate or (job.timeout_seconds and not stoppable)) and importable is None:
        caller.warn(
            f"A child process cannot import {job.function}, so it runs inside the worker, where a timeout is "
            "best effort and cannot end a blocking call. Define it at the top level of a module other than __main__."
        )


def set_arguments(job: Schedule, fields: Mapping[str, Any]) -> None:
    """Those of `args` and `kwargs` that the fields have. None stands for none."""
    types = job.argument_types if job.argument_types_json else {}
    for name, kinds, wanted, empty in _PARTS:
        if name in fields:
            value = fields[name]
            if not (value is None or isinstance(value, kinds)):
                raise values.refused(name, value, wanted)
            try:
                text, own = dump_arguments(name, value) if value else (empty, None)
            except InvalidScheduleError as error:
                error.field = name
                raise
            setattr(job, f"{name}_json", text)
            if own or name in types:
                types[name] = own or {}
    if types or job.argument_types_json:
        job.argument_types = types


def check_arguments(caller: Caller, job: Schedule, fields: Mapping[str, Any]) -> None:
    """Arguments that do not fit are refused, except from Python, whose worker may have a newer function."""
    name = job.function or ""
    if (function := caller.registry.functions.by_name.get(name)) is None:
        return
    if job.argument_types_json:
        _check_queue(job, function)
    args, kwargs = (fields["args"], fields["kwargs"]) if "args" in fields and "kwargs" in fields else job.arguments()
    if problem := why_unfit(name, function, len(args or ()), tuple(kwargs or ())):
        if caller.name != PYTHON:
            is_positional = args and (not kwargs or "too many positional" in problem)
            raise InvalidScheduleError(problem, field="args" if is_positional else "kwargs")
        caller.warn(f"{problem} The job is stored, but its runs will fail until you change it or the function.")


def _check_queue(job: Schedule, function: Any) -> None:
    if is_django_task(function) and job.argument_types:
        raise InvalidScheduleError(
            f"{job.function} is a django.tasks task, whose arguments are plain JSON. "
            f"Pass these as strings: {job.argument_types!s:.200}.",
            field=_typed_part(job),
        )
    if is_celery_task(function) and (problem := why_celery_cannot_send(function, *job.arguments())):
        raise InvalidScheduleError(
            f"Celery cannot send these arguments to {job.function}: {problem:.200}. "
            "Pass a number or a string, or register the type with kombu.utils.json.register_type.",
            field=_typed_part(job),
        )


def _typed_part(job: Schedule) -> str | None:
    """`args` or `kwargs`, if only one of them holds values that JSON lacks."""
    parts = [name for name, types in job.argument_types.items() if types]
    return parts[0] if len(parts) == 1 else None
