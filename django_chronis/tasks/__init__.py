"""A backend for django.tasks, whose worker is `run_scheduler`."""

from django_chronis.errors import TaskCancelledError
from django_chronis.tasks.backend import ChronisBackend
from django_chronis.tasks.task import ChronisTask

__all__ = ["ChronisBackend", "ChronisTask", "TaskCancelledError"]
