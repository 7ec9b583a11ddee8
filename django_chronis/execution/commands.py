"""Management commands as functions for jobs."""

from collections.abc import Callable
from typing import Any

from django.apps import apps
from django.core.management import call_command, get_commands

from django_chronis.conf import suggestion
from django_chronis.errors import InvalidScheduleError, shown
from django_chronis.execution.current_run import active_run, context_of
from django_chronis.execution.log_capture import printing_to_log


class _Commands:
    """Has each command's function as an attribute, so that a child process can import it as it does any other."""

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name.startswith("_"):  # Django finds no such command.
            raise AttributeError(name)

        def function(*args: Any, **options: Any) -> None:
            _call(name, args, options)

        function.__name__, function.__qualname__ = name, f"commands.{name}"
        setattr(self, name, function)
        return function


commands = _Commands()


def command_function(name: object) -> Callable[..., Any]:
    """Always the same function for one name."""
    if not isinstance(name, str) or name.split() != [name] or "." in name or name.startswith("_"):
        raise InvalidScheduleError(
            f"{shown(name)} is not a command's name. Give the name alone, as in scheduler.command('clearsessions'), "
            "and its arguments to the job."
        )
    if apps.apps_ready and name not in get_commands():  # Any earlier, Django does not know its commands.
        raise InvalidScheduleError(f"Unknown management command {shown(name)}. {suggestion(name, get_commands())}")
    function: Callable[..., Any] = getattr(commands, name)
    return function


def _call(name: str, args: tuple[Any, ...], options: dict[str, Any]) -> None:
    run = active_run.get()
    try:
        if run is None:
            call_command(name, *args, **options)
            return
        with printing_to_log(context_of(run)) as streams:
            call_command(name, *args, **streams | options)
    except SystemExit as ending:
        if ending.code not in (0, None):
            raise
