"""The backend. Tasks are defined while Django starts, so importing this loads no models."""

import json
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, Any

from asgiref.sync import sync_to_async
from django.core import checks

from django_chronis import values
from django_chronis.api.gateway import operations
from django_chronis.api.polling import scheduler
from django_chronis.conf import site_settings
from django_chronis.errors import InvalidScheduleError, shown, warn_caller
from django_chronis.options import TASK_OPTIONS, TASK_PRIORITY_OFFSET
from django_chronis.registry.django_tasks import (
    BaseTaskBackend,
    InvalidTask,
    TaskResultDoesNotExist,
    TaskResultStatus,
    signals,
)
from django_chronis.registry.functions import Registry
from django_chronis.registry.signatures import why_unfit
from django_chronis.registry.task_queues import is_django_task
from django_chronis.runs.task_state import ChronisResult, task_json
from django_chronis.storable import LABEL_LENGTH
from django_chronis.tasks.task import CALL_DETAILS, ChronisTask, PreparedTask

if TYPE_CHECKING:
    from django_chronis.operations import Enqueued, Request

_NAMES = [(each.spelling, each.spelling.upper(), each.name) for each in TASK_OPTIONS]


class ChronisBackend(BaseTaskBackend):
    """Stores each task as a run of the site's scheduler, in the caller's transaction."""

    task_class = ChronisTask
    supports_defer = supports_async_task = supports_get_result = supports_priority = True

    @property
    def registry(self) -> Registry:
        return scheduler.gateway.registry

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
        if isinstance(options["expires"], datetime):  # Only a call of its own can have that.
            options["expires"] = None
        return options

    def enqueue(self, task: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        """Raises InvalidTask, TypeError for an argument that is not JSON, or InvalidScheduleError."""
        self.validate_task(task)
        if self.options.get("EAGER"):
            return self.run_eagerly(task, args, kwargs)
        request = self.request(task, args, kwargs, {})
        return self._enqueued(task, scheduler.gateway.change(lambda caller: operations.enqueue(caller, request)))

    def request(self, task: Any, args: Sequence[Any], kwargs: dict[str, Any], known: dict[int, Any]) -> "Request":
        """`known` has what it has worked out about the tasks that it was asked about before, by their ids."""
        if (shared := known.get(id(task))) is None:
            shared = known[id(task)] = self._terms(task)
        if problem := why_unfit(task.module_path, _registered(task), len(args), tuple(kwargs)):
            warn_caller(f"{problem} The task is stored, but will fail unless the worker's function differs.")
        texts = task_json(args, "args") if args else None, task_json(kwargs, "kwargs") if kwargs else None
        return operations.Request(self.alias, shared[0], *texts, *shared[1:])

    def _terms(self, task: Any) -> tuple[Any, ...]:
        """The fields of a Request, less the backend and the arguments."""
        options, name = self.job_options(task), task.module_path
        options["function"] = name
        expires = getattr(task, "expires", None)
        owner, metadata, key, debounce, max_wait = [getattr(task, each, None) for each in CALL_DETAILS]
        if defaults := self.options:
            owner, key = (
                defaults.get("OWNER") if owner is None else owner,
                defaults.get("UNIQUE") if key is None else key,
            )
            debounce = defaults.get("DEBOUNCE") if debounce is None and key is not None else debounce
            max_wait = defaults.get("MAX_WAIT") if max_wait is None and debounce is not None else max_wait
        if (site := site_settings()).context or site.middleware:
            metadata = operations.stamped(site, metadata, name, task.queue_name, runs_once=True)
        if "METADATA" in defaults and isinstance(metadata, dict | None):
            metadata = defaults["METADATA"] | (metadata or {})
        is_plain = key is None and debounce is None and max_wait is None
        return (
            options,
            task.run_after or getattr(task, "run_in", None),
            owner,
            None if metadata is None or metadata == {} else values.json_object("metadata", metadata),
            expires if isinstance(expires, datetime) else None,
            None if is_plain else operations.checked_unique(name, key, debounce, max_wait),
            getattr(task, "job_id", None),
        )

    def _enqueued(self, task: Any, enqueued: "Enqueued") -> Any:
        run = enqueued.run
        result: Any = ChronisResult(
            task=task,
            id=enqueued.id,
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
        if enqueued.is_new:
            signals.task_enqueued.send(type(self), task_result=result)
        return result

    def run_eagerly(self, task: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        from django_chronis.tasks.eager import run_eagerly

        return run_eagerly(task, self.request(task, args, kwargs, {}), partial(self._enqueued, task))

    def get_result(self, result_id: str) -> Any:
        """Raises TaskResultDoesNotExist."""
        from django_chronis.runs.task_results import state_of_run, stored_state

        if self.options.get("EAGER"):
            from django_chronis.tasks.eager import eager_result

            return eager_result(result_id)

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
            requests.append(backend.request(*item, known))
        except (InvalidScheduleError, InvalidTask, TypeError, ValueError) as error:
            kind = ValueError if isinstance(error, UnicodeError) else type(error)
            raise kind(f"Item {position}: {error}") from error
    if any(each.options.get("EAGER") for each in backends.values()):
        return [item.task.enqueue(*item.args, **item.kwargs) for item in prepared]
    runs = scheduler.gateway.change(lambda caller: operations.enqueue_many(caller, requests))
    return [backends[id(item.task)]._enqueued(item.task, run) for item, run in zip(prepared, runs, strict=True)]


def _registered(task: Any) -> Any:
    """The task that `using` made this one from, whose signature is known already."""
    return scheduler.gateway.registry.functions.by_name.get(task.module_path, task)


def _backend_of(task: ChronisTask) -> ChronisBackend:
    if not isinstance(backend := task.get_backend(), ChronisBackend):
        raise InvalidTask(f"Its backend, {task.backend!r}, is not a ChronisBackend.")
    backend.validate_task(task)
    return backend


aenqueue_many = sync_to_async(enqueue_many)
