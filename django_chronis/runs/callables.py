"""Which function or callback a caller means, and whether its options can apply to it."""

from collections.abc import Mapping
from typing import Any

from django_chronis import values
from django_chronis.conf import suggestion
from django_chronis.errors import FunctionNotRegisteredError, SchedulerError, shown
from django_chronis.models.call import Definition
from django_chronis.options import Callback, Option
from django_chronis.registry.addresses import address, is_async, task_address
from django_chronis.registry.task_queues import is_django_task, is_task
from django_chronis.runs.caller import PYTHON, Caller


def function_name(caller: Caller, function: object) -> str:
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


def checked_option(caller: Caller, option: Option, given: object) -> Any:
    """The value to store, for one that is not None."""
    return _callback_name(caller, option.name, given) if isinstance(option, Callback) else option.check(given)


def _callback_name(caller: Caller, option: str, callback: object) -> str:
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


def warn_if_unstoppable(caller: Caller, job: Definition) -> None:
    function = caller.registry.functions.by_name.get(job.function or "")
    if function is None or not (job.timeout_seconds or job.isolate):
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
