"""Handing a run to Celery or django.tasks instead of calling it."""

from dataclasses import replace
from typing import Any

from django_chronis.errors import SchedulerError, shown
from django_chronis.execution.invocation import Invocation
from django_chronis.registry.task_queues import is_celery_task
from django_chronis.runs.outcome import Outcome, failure
from django_chronis.statuses import RunStatus
from django_chronis.storable import storable

# Not the rest of apply_async's: `link` and `serializer` would let stored data choose what runs, and how it is read.
CELERY_OPTIONS = ("queue", "exchange", "routing_key", "priority", "expires", "headers")


def hand_off(call: Invocation) -> Outcome:
    try:
        return _to_celery(call) if is_celery_task(call.function) else _to_django_tasks(call)
    except BaseException as exception:
        return failure(exception)


def _to_celery(call: Invocation) -> Outcome:
    from celery.result import EagerResult  # Late: most sites have no Celery.

    # Celery's brief retry of a publish stays on: it replaces a pooled connection that died between two slots.
    result = call.function.apply_async(call.args, call.kwargs, task_id=call.run.run_id, **_celery_options(call))
    # An eager app runs a task that it knows at once, and reports its failure instead of raising it.
    if isinstance(result, EagerResult) and result.failed():
        return replace(failure(result.result), task_id=str(result.id))
    return Outcome(RunStatus.HANDED_OFF, task_id=str(result.id))


def _celery_options(call: Invocation) -> dict[str, Any]:
    options = call.run.metadata.get("celery", {})
    if not isinstance(options, dict) or options.keys() - CELERY_OPTIONS:
        raise SchedulerError(
            f"The job's metadata has 'celery': {shown(options)}. "
            f"Make it an object with no keys but {', '.join(CELERY_OPTIONS)}."
        )
    return options


def _to_django_tasks(call: Invocation) -> Outcome:
    result = call.function.enqueue(*call.args, **call.kwargs)
    if result.status != "FAILED":
        return Outcome(RunStatus.HANDED_OFF, task_id=str(result.id))
    # The default backend runs the task at once, and reports its failure instead of raising it.
    error = result.errors[-1]
    outcome = failure(SchedulerError(f"The task raised {error.exception_class_path}."))
    return replace(outcome, task_id=str(result.id), traceback=storable(error.traceback))
