"""The functions and callbacks that a scheduler may call, by name. Nothing else ever runs."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from django_chronis.db.storable import LABEL_LENGTH
from django_chronis.errors import FunctionNotRegisteredError, InvalidScheduleError, shown
from django_chronis.registry.task_queues import (
    is_django_task,
    is_own_task,
    is_task,
    same_callable,
    share_celery_app,
    task_name,
)


def default_name(function: Any) -> str:
    if is_task(function):
        return task_name(function)
    named = function if hasattr(function, "__qualname__") else type(function)
    return f"{named.__module__}.{named.__qualname__}"[-LABEL_LENGTH + 10 :]


class Callables:
    """Callables by name. An open catalogue registers whatever it is shown; a closed one refuses."""

    def __init__(self, decorator: str, *, open: bool) -> None:
        self.by_name: dict[str, Any] = {}
        self._decorator = decorator
        self._open = open

    def add(self, name: str, function: Any) -> None:
        if not (callable(function) or is_task(function)):
            raise InvalidScheduleError(f"{shown(function)} cannot be called. Register a function or a task.")
        if not isinstance(name, str) or not 0 < len(name) <= LABEL_LENGTH or name != name.strip():
            raise InvalidScheduleError(
                f"{shown(name)} cannot name a function. Use 1 to {LABEL_LENGTH} characters, no space around them."
            )
        if not name.isprintable():
            raise InvalidScheduleError(
                f"{shown(name)} cannot name a function. Use one line, with no control characters."
            )
        share_celery_app(function)
        # Replaced whole, so that a running worker reads it without a lock and can tell that it changed.
        self.by_name = {**self.by_name, name: function}

    def name_of(self, function: Any, *, register: bool = False) -> str:
        name = default_name(function)
        if same_callable(self.by_name.get(name), function):
            return name
        with suppress(StopIteration):
            return next(known for known, each in self.by_name.items() if same_callable(each, function))
        if not (self._open or register):
            raise FunctionNotRegisteredError(
                f"{name} is not registered, so a worker in another process could not find it. "
                f"Decorate it with @scheduler.{self._decorator} in an installed app's jobs.py."
            )
        if name in self.by_name and not register:  # Two closures or lambdas can share a qualified name.
            name = f"{name}#{len(self.by_name)}"
        self.add(name, function)
        return name


@dataclass(frozen=True)
class Declaration:
    """A job that the code declares with a decorator."""

    fields: dict[str, Any]
    source: str


class Registry:
    def __init__(self, *, site: bool) -> None:
        self.site = site
        self.functions = Callables("function", open=not site)
        self.callbacks = Callables("callback", open=not site)
        self.declarations: dict[str, Declaration] = {}

    def declared_name(self, function: Any, job_id: object) -> str:
        """Registers the function. Closures of one factory share a qualified name, so the job id sets them apart."""
        name = default_name(function)
        taken = any(each.fields["function"] == name and key != job_id for key, each in self.declarations.items())
        known = any(same_callable(each, function) for each in self.functions.by_name.values())
        if job_id and taken and not known:
            name = f"{name}#{job_id}"[-LABEL_LENGTH:]
            self.functions.add(name, function)
        return self.functions.name_of(function, register=True)

    def add_task(self, task: Any) -> None:
        """Registers a django.tasks task and its callbacks. A variant from `using` leaves the original in place."""
        known: Any = self.functions.by_name.get(task.module_path)
        if not (is_django_task(known) and known.func is task.func):
            self.functions.add(task.module_path, task)
            for option in "on_success", "on_failure":
                if callable(callback := getattr(task, option, None)):
                    self.callback_name(callback, register=True)

    def called_task(self, name: str | None, *, enqueued: bool = False) -> Any:
        """The django.tasks task of that name if a job calls it, instead of handing it to its backend. Else None."""
        task = self.functions.by_name.get(name or "")
        return task if is_django_task(task) and (enqueued or (self.site and is_own_task(task))) else None

    def task_options(self, name: str | None) -> dict[str, Any]:
        """The fields that a job on such a task has unless it says otherwise."""
        task = self.called_task(name)
        return task.get_backend().job_options(task) if task else {}

    def callback(self, name: str) -> Callable[..., Any] | None:
        return self.callbacks.by_name.get(name) or self.functions.by_name.get(name)

    def callback_name(self, callback: Any, *, register: bool = False) -> str:
        is_function = any(same_callable(each, callback) for each in self.functions.by_name.values())
        callables = self.functions if is_function else self.callbacks
        return callables.name_of(callback, register=register)
