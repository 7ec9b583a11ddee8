"""Where a registered function can run: whether it is async, and how a child process would import it."""

import os
import sys
from typing import Any

from asgiref.sync import iscoroutinefunction

from django_chronis.registry.task_queues import is_django_task


def address(function: Any) -> tuple[str, str] | None:
    """The module and name by which a child process can import the function, if there are any."""
    module, name = getattr(function, "__module__", None), getattr(function, "__qualname__", None)
    if os.name != "posix" or not module or not name or module == "__main__":
        return None
    if getattr(sys.modules.get(module), "__spec__", None) is None:
        return None
    found: object = sys.modules[module]
    for part in name.split("."):
        found = getattr(found, part, None)
    return (module, name) if found == function else None


def task_address(task: Any) -> tuple[str, str] | None:
    """`address` for a django.tasks task, which its function's module may hold under any name."""
    name = task.func.__module__
    module = sys.modules.get(name)
    if os.name != "posix" or name == "__main__" or getattr(module, "__spec__", None) is None:
        return None
    for attribute, value in list(vars(module).items()):
        if is_django_task(value) and value.func is task.func and value.takes_context == task.takes_context:
            return name, attribute
    return None


def is_async(function: object) -> bool:
    return iscoroutinefunction(function) or iscoroutinefunction(type(function).__call__)
