"""What a django.tasks task is given, and what it may return. It works alike in a worker and in its child."""

from dataclasses import dataclass, field, fields
from datetime import datetime
from functools import partial
from typing import Any

from django_chronis.db.storable import json_text
from django_chronis.registry.django_tasks import TaskContext, TaskError, TaskResult, TaskResultStatus, normalize_json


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
        result: Any = TaskResult(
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


def return_value_text(value: object) -> str:
    """Raises for a value that would not be read back as it is, where a job's would be cut or kept as its repr."""
    return json_text(normalize_json(value), "The return value")
