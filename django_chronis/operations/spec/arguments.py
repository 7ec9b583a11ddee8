"""Storing a job's arguments, and checking that its function can be given them."""

from collections.abc import Mapping
from typing import Any

from django_chronis.errors import InvalidScheduleError
from django_chronis.models import Schedule
from django_chronis.models.arguments import dump_arguments
from django_chronis.operations import values
from django_chronis.operations.caller import PYTHON, Caller
from django_chronis.registry.signatures import why_unfit
from django_chronis.registry.task_queues import is_celery_task, is_django_task, why_celery_cannot_send

_PARTS: tuple[tuple[str, Any, str, str], ...] = (
    ("args", (list, tuple), "a list", "[]"),
    ("kwargs", dict, "a JSON object (a dict)", "{}"),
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
