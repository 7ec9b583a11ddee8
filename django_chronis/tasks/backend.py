"""The backend. Tasks are defined while Django starts, so importing this loads no models."""

import json
from collections.abc import Sequence
from typing import Any

from django.core import checks

from django_chronis.api.jobs import operations
from django_chronis.api.polling import scheduler
from django_chronis.db.storable import LABEL_LENGTH
from django_chronis.errors import shown
from django_chronis.executors.task_calls import TaskState, task_json
from django_chronis.options import SPELLINGS, TASK_PRIORITY_OFFSET
from django_chronis.registry.django_tasks import (
    BaseTaskBackend,
    InvalidTask,
    TaskResultDoesNotExist,
    signals,
)
from django_chronis.registry.task_queues import is_django_task
from django_chronis.tasks.task import JOB_OPTIONS, ChronisTask

_NAMES = [(option, option.upper(), SPELLINGS.get(option, option)) for option in JOB_OPTIONS]


class ChronisBackend(BaseTaskBackend):
    """Stores each task as a one-shot job of the site's scheduler, in the caller's transaction."""

    task_class = ChronisTask
    supports_defer = supports_async_task = supports_get_result = supports_priority = True

    def validate_task(self, task: Any) -> None:
        """Also registers the task, since Django calls this wherever one is defined."""
        super().validate_task(task)
        if len(task.module_path) > LABEL_LENGTH:
            raise InvalidTask(
                f"The path {task.module_path} is too long to store. Use at most {LABEL_LENGTH} characters."
            )
        scheduler._registry.add_task(task)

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
        positional = json.loads(task_json(args, "args"))
        named = json.loads(task_json(kwargs, "kwargs"))
        options = {"function": task.module_path, **self.job_options(task)}
        job = scheduler._change(
            lambda caller: operations.enqueue(caller, self.alias, options, positional, named, task.run_after)
        )
        result = TaskState(
            id=job.job_id,
            backend=self.alias,
            queue_name=task.queue_name,
            priority=task.priority,
            run_after=task.run_after,
            args=positional,
            kwargs=named,
            enqueued_at=job.created_at,
        ).result(task)
        signals.task_enqueued.send(type(self), task_result=result)
        return result

    def get_result(self, result_id: str) -> Any:
        """Raises TaskResultDoesNotExist."""
        from django_chronis.state.task_results import state_of_run, stored_state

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

        return scheduler._ask(read)

    def check(self, **kwargs: Any) -> list[checks.CheckMessage]:
        from django_chronis.tasks.checks import check_backend

        return check_backend(self)
