"""The names of django.tasks, or on Django 5.2 of its backport. Import this only once a task has been met."""

from typing import TYPE_CHECKING, Any

import django
from django.utils.module_loading import import_string

if TYPE_CHECKING or django.VERSION >= (6, 0):
    from django.tasks import signals, task_backends
    from django.tasks.backends.base import BaseTaskBackend
    from django.tasks.base import Task, TaskContext, TaskError, TaskResult, TaskResultStatus
    from django.tasks.exceptions import InvalidTask, TaskResultDoesNotExist
    from django.utils.json import normalize_json
else:
    try:
        from django_tasks import signals, task_backends
    except ModuleNotFoundError as error:
        raise ImportError("Django 5.2 has no django.tasks. Install its backport: pip install django-tasks") from error
    from django_tasks.backends.base import BaseTaskBackend
    from django_tasks.base import Task, TaskContext, TaskError, TaskResult, TaskResultStatus
    from django_tasks.exceptions import InvalidTaskError as InvalidTask
    from django_tasks.exceptions import TaskResultDoesNotExist
    from django_tasks.utils import normalize_json

__all__ = [
    "BaseTaskBackend",
    "InvalidTask",
    "Task",
    "TaskContext",
    "TaskError",
    "TaskResult",
    "TaskResultDoesNotExist",
    "TaskResultStatus",
    "backend_class",
    "normalize_json",
    "signals",
    "task_backends",
]


def backend_class(alias: str) -> Any:
    """None for an alias that TASKS lacks. Django would make a new instance for each run, since each has a context."""
    params = task_backends.settings.get(alias)
    return params and import_string(params["BACKEND"])
