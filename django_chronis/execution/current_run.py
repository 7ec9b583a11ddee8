"""The run that the current thread or task belongs to, as its job sees it."""

import json
import math
import threading
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django_chronis.errors import InvalidScheduleError, SchedulerError, shown
from django_chronis.execution.run_context import RunContext
from django_chronis.storable import json_text


class _HasContext:
    """Not a field, so that `asdict`, `==` and pickling see only plain values."""

    __slots__ = ("_context",)
    _context: RunContext


@dataclass(frozen=True, slots=True)
class CurrentRun(_HasContext):
    """What a job can know of the run that called it. `run_id` is the same for every retry."""

    run_id: str
    job_id: str
    scheduled_for: datetime
    attempt: int
    metadata: dict[str, Any]
    owner: str | None

    @property
    def function(self) -> str:
        """The name under which its function is registered."""
        return context_of(self).function

    @property
    def queue(self) -> str:
        return context_of(self).queue

    @property
    def args(self) -> list[Any]:
        return list(context_of(self).args)

    @property
    def kwargs(self) -> dict[str, Any]:
        return dict(context_of(self).kwargs)

    @property
    def is_last_attempt(self) -> bool:
        """Whether it has no retry left."""
        return context_of(self).is_last_attempt

    @property
    def step_id(self) -> str | None:
        """Inside a step: an id that is the same at each try, for a vendor's idempotency key."""
        return active_step.get()

    @property
    def last_success(self) -> datetime | None:
        """The latest slot before this run's whose run succeeded."""
        return context_of(self).find_last_success()

    @property
    def stopping(self) -> bool:
        """Whether the worker is shutting down, or somebody has asked this run to stop."""
        return context_of(self).is_stopping()

    @property
    def checkpoint(self) -> Any:
        """What this attempt or an earlier one last gave to `save_checkpoint`, or None."""
        return json.loads(context_of(self).latest_checkpoint() or "null")

    def save_checkpoint(self, value: Any) -> None:
        """Keep a JSON value for this run's later attempts. Raises InvalidScheduleError if it is not JSON."""
        context_of(self).save_checkpoint(json_text(value, "The checkpoint"))

    def progress(self, done: float, total: float | None = None, message: str = "") -> None:
        """Say how far the job has got. It touches no database. Raises InvalidScheduleError for what is no number."""
        context_of(self).set_progress((_number(done), None if total is None else _number(total), str(message)))


def _number(value: Any) -> float:
    try:
        if math.isfinite(value):
            return value if type(value) is int else float(value)
    except (TypeError, OverflowError):
        pass
    raise InvalidScheduleError(f"progress() was given {shown(value)}. Give numbers, and text as message=.")


def with_context(run: CurrentRun, context: RunContext) -> CurrentRun:
    object.__setattr__(run, "_context", context)
    return run


def context_of(run: CurrentRun) -> RunContext:
    try:
        return run._context
    except AttributeError:
        raise SchedulerError("This CurrentRun is a copy, or was made by hand. Use current_run().") from None


active_run: ContextVar[CurrentRun | None] = ContextVar("django_chronis_run", default=None)

active_step: ContextVar[str | None] = ContextVar("django_chronis_step", default=None)
in_child_process = threading.Event()
"""Set where jobs are run for a worker. Importing a job's module there must not start another scheduler."""


def current_run() -> CurrentRun:
    """The run that called this job. Raises SchedulerError outside a job."""
    run = active_run.get()
    if run is None:
        raise SchedulerError("current_run() was called outside a job. Only a function that a scheduler runs has one.")
    return run
