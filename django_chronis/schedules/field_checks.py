"""From the fields that a caller gives to the columns that are stored, timing aside."""

from collections.abc import Mapping
from typing import Any

from django_chronis import values
from django_chronis.errors import InvalidScheduleError
from django_chronis.models import Schedule
from django_chronis.models.arguments import dump_arguments
from django_chronis.options import OPTIONS, TASK_PRIORITIES, Bound, For, Option
from django_chronis.registry.signatures import why_unfit
from django_chronis.registry.task_queues import is_celery_task, is_django_task, why_celery_cannot_send
from django_chronis.runs.callables import checked_option, function_name, warn_if_unstoppable
from django_chronis.runs.caller import PYTHON, Caller

_ROUTING = ("namespace", "target")
_PLAIN = {name: each for name, each in OPTIONS.items() if not isinstance(each, Bound)}
RESETTABLE = (*OPTIONS, *_ROUTING, "metadata", "args", "kwargs", "name")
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
    for name in fields.keys() & ({"metadata", "payload"} if schedule.is_rule else {"metadata"}):
        setattr(schedule, f"{name}_json", "{}" if fields[name] is None else values.json_object(name, fields[name]))
    for name in fields.keys() & _ROUTING:
        setattr(schedule, name, None if fields[name] in (None, "") else values.label(name, fields[name]))
    for name in fields.keys() & _PLAIN.keys():
        value = _option_value(caller, schedule, option := _PLAIN[name], fields[name])
        if not schedule.is_rule or For.RULES in option.of or fields[name] is None:
            setattr(schedule, name, value)
        elif value != getattr(schedule, name):
            caller.warn(f"{name} applies to jobs only. The rule {schedule.job_id} ignores it.")
    if "name" in fields:
        given = fields["name"]
        schedule.name = (schedule.function or schedule.job_id) if given is None else values.text("title", given)
    if not schedule.is_rule and fields.keys() & {"function", "args", "kwargs", "timeout_seconds", "isolate"}:
        _check_call(caller, schedule, fields)


def _option_value(caller: Caller, schedule: Schedule, option: Option, given: object) -> object:
    if given is None:
        site = {"if_missed": default_if_missed(caller, schedule), "misfire_threshold_seconds": caller.settings.grace}
        return site.get(option.name, option.default)
    if option.name == "priority" and schedule.task_backend:
        return values.whole(option.name, given, *TASK_PRIORITIES)
    return checked_option(caller, option, given)


def default_if_missed(caller: Caller, schedule: Schedule) -> str:
    """The policy of a schedule that was given none. A one-shot job has no later slot to make up for a missed one."""
    return caller.settings.if_missed or ("run_once" if schedule.is_one_shot and not schedule.is_rule else "skip")


def _set_function(caller: Caller, job: Schedule, fields: Mapping[str, Any]) -> Mapping[str, Any]:
    """Returns the fields, with a task's own options in place of those that would get their default."""
    before, job.function = job.function, function_name(caller, fields["function"])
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


def _check_call(caller: Caller, job: Schedule, fields: Mapping[str, Any]) -> None:
    # A new job with no word on its arguments is a pattern, whose copies each get their own.
    if caller.name != PYTHON or "args" in fields or "kwargs" in fields or (job.pk and "function" in fields):
        check_arguments(caller, job, fields)
    warn_if_unstoppable(caller, job)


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
