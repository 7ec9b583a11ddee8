"""What a django.tasks task is given, and what it may return. It works alike in a worker and in its child."""

import asyncio
import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from datetime import datetime, timedelta
from functools import partial
from typing import TYPE_CHECKING, Any, Self

from django_chronis import values
from django_chronis.errors import InvalidScheduleError
from django_chronis.registry.django_tasks import TaskContext, TaskError, TaskResult, TaskResultStatus, normalize_json
from django_chronis.storable import json_text, with_text_keys

if TYPE_CHECKING:
    _Result = TaskResult[..., Any]
else:
    _Result = TaskResult

_FIRST_REST, _LONGEST_REST = 0.005, 0.5


class ChronisResult(_Result):
    """A TaskResult that can be waited for."""

    __slots__ = ()

    def join(self, timeout: float | timedelta | str | None = None) -> Self:
        """Wait until the task has ended, in any way, and return this result, refreshed. Raises TimeoutError."""
        for rest in self._rests(timeout):
            time.sleep(rest)
            self.refresh()
        return self

    async def ajoin(self, timeout: float | timedelta | str | None = None) -> Self:
        for rest in self._rests(timeout):
            await asyncio.sleep(rest)
            await self.arefresh()
        return self

    def _rests(self, timeout: object) -> Iterator[float]:
        seconds = math.inf if timeout is None else values.seconds("timeout", timeout)
        deadline, rest = time.monotonic() + seconds, _FIRST_REST
        yield 0
        while not self.is_finished:
            if (left := deadline - time.monotonic()) <= 0:
                raise TimeoutError(
                    f"The task {self.id} is still {self.status} after {seconds:g} s. "
                    "If it was enqueued inside a transaction, no worker sees it until that commits."
                )
            yield min(rest := min(rest * 1.5, _LONGEST_REST), left)


@dataclass(slots=True, kw_only=True)
class TaskState:
    """A TaskResult without its task, in values that a child process can be sent."""

    id: str
    backend: str
    queue_name: str
    priority: int
    run_after: datetime | None
    args: list[Any]
    kwargs: dict[str, Any]
    enqueued_at: datetime
    status: str = "READY"
    started_at: datetime | None = None
    last_attempted_at: datetime | None = None
    finished_at: datetime | None = None
    worker_ids: list[str] = field(default_factory=list)
    errors: list[tuple[str, str]] = field(default_factory=list)  # Each is a class's path and a traceback.
    return_value: Any = None

    def result(self, task: Any) -> Any:
        result: Any = ChronisResult(
            task=self._as_enqueued(task),
            id=self.id,
            status=TaskResultStatus(self.status),
            enqueued_at=self.enqueued_at,
            started_at=self.started_at,
            last_attempted_at=self.last_attempted_at,
            finished_at=self.finished_at,
            args=self.args,
            kwargs=self.kwargs,
            backend=self.backend,
            errors=[TaskError(exception_class_path=path, traceback=text) for path, text in self.errors],
            worker_ids=list(self.worker_ids),
        )
        object.__setattr__(result, "_return_value", self.return_value)
        return result

    def _as_enqueued(self, task: Any) -> Any:
        stored = (self.backend, self.queue_name, self.priority, self.run_after)
        if stored == (task.backend, task.queue_name, task.priority, task.run_after):
            return task
        # Not `using`, which would refuse a queue that has since left the settings.
        variant = object.__new__(type(task))
        for each in fields(task):
            source = self if each.name in ("backend", "queue_name", "priority", "run_after") else task
            object.__setattr__(variant, each.name, getattr(source, each.name))
        return variant


def task_function(task: Any) -> Any:
    """What to call. If the task takes a context, the first argument is the TaskState to make that from."""
    return partial(_call_in_context, task) if task.takes_context else task.func


def _call_in_context(task: Any, state: TaskState, /, *args: Any, **kwargs: Any) -> Any:
    return task.func(TaskContext(task_result=state.result(task)), *args, **kwargs)


def task_json(value: object, name: str) -> str:
    """Arguments or a return value as JSON, with keys as text. Raises for anything else that JSON cannot hold."""
    plain = normalize_json(value)
    try:
        return json_text(plain, name)
    except InvalidScheduleError:  # Only a value that is not plain pays for a second look.
        return json_text(with_text_keys(plain, name), name)
