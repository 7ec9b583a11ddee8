"""System checks on a backend's settings, and on the options of its tasks."""

from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from typing import Any

from django.apps import apps
from django.core import checks
from django.core.exceptions import ImproperlyConfigured

from django_chronis.api.polling import scheduler
from django_chronis.conf import suggestion
from django_chronis.errors import SchedulerError, shown
from django_chronis.options import TASK_OPTIONS
from django_chronis.registry.task_queues import is_django_task
from django_chronis.tasks.task import CALL_DETAILS

_KEYS = ("MODULES", "EAGER", *map(str.upper, CALL_DETAILS), *(each.spelling.upper() for each in TASK_OPTIONS))


def check_backend(backend: Any) -> list[checks.CheckMessage]:
    where = f"TASKS[{backend.alias!r}]"
    if not apps.is_installed("django_chronis"):
        return [_error(7, f"{where} needs the scheduler's tables. Add 'django_chronis' to INSTALLED_APPS.")]
    if not isinstance(backend.options, dict):
        return [_error(7, f"{where}['OPTIONS'] is {shown(backend.options)}. Make it a dict.")]
    found = [_error(7, f"{where}['OPTIONS']: {problem}") for problem in _check_options(backend.options)]
    with suppress(ImproperlyConfigured):  # The scheduler's own checks report that.
        found += _check_values(backend, where)
    return found


def _check_options(options: dict[str, Any]) -> Iterator[str]:
    for key in options.keys() - _KEYS:
        yield f"Unknown key {shown(key)}. {suggestion(str(key), _KEYS)}"
    for key, kind, wanted in ("EAGER", bool, "True or False"), ("METADATA", dict, "a dict"):
        if key in options and not isinstance(options[key], kind):
            yield f"{key} is {shown(options[key])}. Make it {wanted}."
    modules = options.get("MODULES", ())
    if not isinstance(modules, list | tuple) or not all(isinstance(each, str) for each in modules):
        yield f"MODULES is {shown(modules)}. Make it a list of dotted paths."
        return
    for module in modules:
        try:
            import_module(module)
        except (ImportError, TypeError, ValueError) as error:  # The last two: an empty path, or a relative one.
            yield f"MODULES has {module!r}, which cannot be imported: {error}. Correct it or remove it."


def _check_values(backend: Any, where: str) -> list[checks.CheckMessage]:
    from django_chronis.runs.task_insertion import checked_call

    caller = scheduler.gateway.caller(warn=lambda message: None)

    def check(number: int, what: str, options: dict[str, Any]) -> Iterator[checks.CheckMessage]:
        try:
            checked_call(caller, backend.alias, {"function": "a task", **options})
        except SchedulerError as error:
            yield _error(number, f"{what} is invalid: {error}")

    defaults = {each.name: backend.options.get(each.spelling.upper()) for each in TASK_OPTIONS}
    found = list(check(7, f"{where}['OPTIONS']", defaults))
    for queue in backend.queues:
        found += check(7, f"{where}['QUEUES']", {"queue": queue})
    if not found:  # Else every task would repeat it.
        for name, task in caller.registry.functions.by_name.items():
            if is_django_task(task) and task.backend == backend.alias:
                found += check(8, f"The task {name}", backend.job_options(task))
    return found


def _error(number: int, message: str) -> checks.CheckMessage:
    return checks.Error(message, id=f"django_chronis.E{number:03}")
