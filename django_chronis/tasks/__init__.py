"""A backend for django.tasks, whose worker is `run_scheduler`."""

from django_chronis.errors import TaskCancelledError
from django_chronis.runs.task_state import ChronisResult
from django_chronis.tasks.backend import ChronisBackend, aenqueue_many, enqueue_many
from django_chronis.tasks.task import ChronisTask, PreparedTask

__all__ = [
    "ChronisBackend",
    "ChronisResult",
    "ChronisTask",
    "PreparedTask",
    "TaskCancelledError",
    "aenqueue_many",
    "enqueue_many",
]
