"""The functions and callbacks that a scheduler may call, by name. Nothing else ever runs."""

from collections.abc import Callable
from dataclasses import dataclass
from secrets import token_hex
from typing import Any

from django_chronis.errors import FunctionNotRegisteredError, InvalidScheduleError, shown
from django_chronis.registry.naming import (
    Origin,
    default_name,
    is_copy,
    is_lambda,
    is_one_of_many,
    name_by_contents,
    why_nameless,
)
from django_chronis.registry.task_queues import is_django_task, is_own_task, is_task, same_callable, share_celery_app
from django_chronis.storable import LABEL_LENGTH


class Callables:
    """Callables by name. An open catalogue registers whatever it is shown; a closed one refuses."""

    def __init__(self, decorator: str, *, open: bool) -> None:
        self.by_name: dict[str, Any] = {}
        self.beside: Callables = self  # A function can serve as a callback, so the two share their names.
        self.replaced: list[tuple[str, Any]] = []  # Tasks from before a reload, which other modules may still hold.
        self._origins: dict[str, Origin] = {}
        self._decorator = decorator
        self._open = open

    def add(self, name: str, function: Any, *, replace: bool = False) -> None:
        """Raises InvalidScheduleError if another callable has the name, unless this one is its reloaded self."""
        if not (is_task(function) or callable(function)):
            raise InvalidScheduleError(f"{shown(function)} cannot be called. Register a function or a task.")
        if not isinstance(name, str) or not 0 < len(name) <= LABEL_LENGTH or name != name.strip():
            raise InvalidScheduleError(
                f"{shown(name)} cannot name a function. Use 1 to {LABEL_LENGTH} characters, no space around them."
            )
        if not name.isprintable():
            raise InvalidScheduleError(
                f"{shown(name)} cannot name a function. Use one line, with no control characters."
            )
        if not replace and (holder := self.holder_against(name, function)):
            module = holder._origins[name].module
            raise InvalidScheduleError(
                f"The name {name!r} belongs to another {holder._decorator}, {default_name(holder.by_name[name])}"
                f"{f', which {module} registered' if module else ''}. A stored job would call the wrong one. "
                f'Give each a name of its own, as in @scheduler.{self._decorator}("a name"). '
                "To swap a function on purpose, call register_job_function with replace=True."
            )
        share_celery_app(function)
        if is_django_task(known := self.by_name.get(name)) and known is not function and not replace:
            self.replaced.append((name, known))
        self._origins[name] = Origin.of(function)
        # Replaced whole, so that a running worker reads it without a lock and can tell that it changed.
        self.by_name = {**self.by_name, name: function}

    def holder_against(self, name: str, function: Any) -> "Callables | None":
        """The catalogue in which a different callable has this name."""
        return next((each for each in (self, self.beside) if each._holds_another(name, function)), None)

    def _holds_another(self, name: str, function: Any) -> bool:
        if name not in self.by_name or same_callable(known := self.by_name[name], function) or is_copy(known, function):
            return False
        then, now = self._origins[name], Origin.of(function)
        is_redefined = now.spec is not then.spec and default_name(known) == default_name(function)
        return not (now.reruns(then) or is_redefined)

    def known_name(self, function: Any) -> str | None:
        if same_callable(self.by_name.get(name := default_name(function)), function):
            return name
        return next((known for known, each in self.by_name.items() if same_callable(each, function)), None)

    def name_of(self, function: Any, *, register: bool = False) -> str:
        if known := self.known_name(function):
            return known
        name = default_name(function)
        if self._open and (not register or is_lambda(function)):
            name = name_by_contents(function)
            has_twin = is_one_of_many(function) and not is_copy(self.by_name.get(name, function), function)
            if has_twin or self.holder_against(name, function):
                # Not a count, which a later process would give to another callable.
                name = f"{name[-LABEL_LENGTH + 10 :]}#{token_hex(4)}"
        elif not register:
            raise FunctionNotRegisteredError(
                f"{name} is not registered, so a worker in another process could not find it. "
                f"Decorate it with @scheduler.{self._decorator} in an installed app's jobs.py."
            )
        elif what := why_nameless(function):
            raise InvalidScheduleError(
                f"The name {name!r} cannot tell this {self._decorator} from others, because it is {what}. "
                f'Give it a name of its own, as in @scheduler.{self._decorator}("a name").'
            )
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
        self.functions.beside, self.callbacks.beside = self.callbacks, self.functions
        self.declarations: dict[str, Declaration] = {}

    def declared_name(self, function: Any, job_id: object) -> str:
        """Registers the function. The job's id sets apart one whose default name others could have too."""
        functions, name = self.functions, default_name(function)
        is_new = job_id and functions.known_name(function) is None
        if is_new and (is_one_of_many(function) or functions.holder_against(name, function)):
            functions.add(f"{name}#{job_id}"[-LABEL_LENGTH:], function)
        return functions.name_of(function, register=True)

    def add_task(self, task: Any) -> None:
        """Registers a django.tasks task and its callbacks. A variant from `using` leaves the original in place."""
        name, functions = task.module_path, self.functions
        known = functions.by_name.get(name)
        earlier: list[Any] = [known, *(each for had, each in functions.replaced if had == name and known is not None)]
        if not any(is_django_task(each) and each.func is task.func for each in earlier):
            functions.add(name, task, replace=known is task.func)
            old_names = getattr(task, "old_names", ())
            for old_name in [old_names] if isinstance(old_names, str) else old_names:
                functions.add(old_name, task)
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
        callables = self.functions if self.functions.known_name(callback) else self.callbacks
        return callables.name_of(callback, register=register)
