"""The backend. Tasks are defined while Django starts, so importing this loads no models."""

import json
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from asgiref.sync import sync_to_async
from django.core import checks

from django_chronis.api.gateway import operations
from django_chronis.api.polling import scheduler
from django_chronis.errors import InvalidScheduleError, shown
from django_chronis.options import TASK_OPTIONS, TASK_PRIORITY_OFFSET
from django_chronis.registry.django_tasks import (
    BaseTaskBackend,
    InvalidTask,
    TaskResult,
    TaskResultDoesNotExist,
    TaskResultStatus,
    signals,
)
from django_chronis.registry.task_queues import is_django_task
from django_chronis.runs.task_state import task_json
from django_chronis.storable import LABEL_LENGTH
from django_chronis.tasks.task import ChronisTask, PreparedTask

if TYPE_CHECKING:
    from django_chronis.models import Run
    from django_chronis.operations import Request

_NAMES = [(each.spelling, each.spelling.upper(), each.name) for each in TASK_OPTIONS]


class ChronisBackend(BaseTaskBackend):
    """Stores each task as a run of the site's scheduler, in the caller's transaction."""

    task_class = ChronisTask
    supports_defer = supports_async_task = supports_get_result = supports_priority = True

    def validate_task(self, task: Any) -> None:
        """Also registers the task, since Django calls this wherever one is defined."""
        super().validate_task(task)
        if len(task.module_path) > LABEL_LENGTH:
            raise InvalidTask(
                f"The path {task.module_path} is too long to store. Use at most {LABEL_LENGTH} characters."
            )
        scheduler.gateway.registry.add_task(task)

    def job_options(self, task: Any) -> dict[str, Any]:
        """The task's options over the backend's, as the fields of a job."""
        options = {"queue": task.queue_name, "priority": int(task.priority) + TASK_PRIORITY_OFFSET}
        for option, setting, field in _NAMES:
            own = getattr(task, option, None)
            options[field] = self.options.get(setting) if own is None else own
        return options

    def enqueue(self, task: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        """Raises InvalidTask, TypeError for an argument that is not JSON, or InvalidScheduleError."""
        self.validate_task(task)
        request = self._request(task, args, kwargs, {})
        return self._enqueued(task, scheduler.gateway.change(lambda caller: operations.enqueue(caller, request)))

    def _request(self, task: Any, args: Sequence[Any], kwargs: dict[str, Any], known: dict[int, Any]) -> "Request":
        """`known` has the options of the tasks that it was asked about before, by their ids."""
        if (options := known.get(id(task))) is None:
            options = known[id(task)] = {"function": task.module_path, **self.job_options(task)}
        texts = task_json(args, "args") if args else None, task_json(kwargs, "kwargs") if kwargs else None
        return operations.Request(self.alias, options, *texts, task.run_after, getattr(task, "owner", None))

    def _enqueued(self, task: Any, run: "Run") -> Any:
        result: Any = TaskResult(
            task=task,
            id=run.id,
            status=TaskResultStatus.READY,
            enqueued_at=run.created_at,
            started_at=None,
            last_attempted_at=None,
            finished_at=None,
            args=json.loads(run.args_json) if run.args_json else [],
            kwargs=json.loads(run.kwargs_json) if run.kwargs_json else {},
            backend=self.alias,
            errors=[],
            worker_ids=[],
        )
        signals.task_enqueued.send(type(self), task_result=result)
        return result

    def get_result(self, result_id: str) -> Any:
        """Raises TaskResultDoesNotExist."""
        from django_chronis.runs.task_results import state_of_run, stored_state

        def read(caller: Any) -> Any:
            job, run = operations.find_task(caller, result_id) or (None, None)
            state = None if job is None else state_of_run(job, run, self.alias) if run else stored_state(job)
            if job is None or state is None:
                raise TaskResultDoesNotExist(f"No task has the id {shown(result_id)}, or its result has been pruned.")
            if not is_django_task(task := caller.registry.functions.by_name.get(job.function)):
                raise TaskResultDoesNotExist(
                    f"{result_id} is a result of {job.function}, which this process has not imported. Define it "
                    f"in an installed app's tasks.py, or add its module to TASKS[{self.alias!r}]['OPTIONS']['MODULES']."
                )
            return state.result(task)

        return scheduler.gateway.ask(read)

    def check(self, **kwargs: Any) -> list[checks.CheckMessage]:
        from django_chronis.tasks.backend_checks import check_backend

        return check_backend(self)


def enqueue_many(items: Iterable[PreparedTask]) -> list[Any]:
    """Store what `task.prepare(...)` has made, all or none, and return the results in order.

    Raises as `enqueue` does. The error names the item's position, counting from 0.
    """
    prepared, requests = list(items), list["Request"]()
    backends: dict[int, ChronisBackend] = {}
    known: dict[int, Any] = {}
    for position, item in enumerate(prepared):
        if not isinstance(item, PreparedTask):
            raise InvalidScheduleError(f"Item {position} is {shown(item)}. Make it with a task's prepare(...).")
        try:
            backend = backends.get(id(item.task)) or backends.setdefault(id(item.task), _backend_of(item.task))
            requests.append(backend._request(*item, known))
        except (InvalidScheduleError, InvalidTask, TypeError, ValueError) as error:
            kind = ValueError if isinstance(error, UnicodeError) else type(error)
            raise kind(f"Item {position}: {error}") from error
    runs = scheduler.gateway.change(lambda caller: operations.enqueue_many(caller, requests))
    return [backends[id(item.task)]._enqueued(item.task, run) for item, run in zip(prepared, runs, strict=True)]


def _backend_of(task: ChronisTask) -> ChronisBackend:
    if not isinstance(backend := task.get_backend(), ChronisBackend):
        raise InvalidTask(f"Its backend, {task.backend!r}, is not a ChronisBackend.")
    backend.validate_task(task)
    return backend


aenqueue_many = sync_to_async(enqueue_many)
