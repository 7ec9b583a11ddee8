"""The run that the current thread or task belongs to."""

import threading
from contextvars import ContextVar
from dataclasses import dataclass, field

from django_chronis.errors import SchedulerError
from django_chronis.infos import CurrentRun


@dataclass(slots=True)
class RunContext:
    run: CurrentRun
    log: list[str] = field(default_factory=list)
    log_size: int = 0


run_context: ContextVar[RunContext | None] = ContextVar("django_chronis_run", default=None)


in_child_process = threading.Event()
"""Set where jobs are run for a worker. Importing a job's module there must not start another scheduler."""


def current_run() -> CurrentRun:
    """The run that called this job. Raises SchedulerError outside a job."""
    context = run_context.get()
    if context is None:
        raise SchedulerError("current_run() was called outside a job. Only a function that a scheduler runs has one.")
    return context.run
