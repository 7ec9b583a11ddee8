"""Handing a run to Celery or django.tasks instead of calling it."""

from dataclasses import replace

from django_chronis.errors import SchedulerError
from django_chronis.executors.calls import Call
from django_chronis.executors.outcome import Outcome, failure
from django_chronis.limits import storable
from django_chronis.statuses import RunStatus


def hand_off(call: Call) -> Outcome:
    try:
        if hasattr(call.function, "apply_async"):
            return _to_celery(call)
        return _to_django_tasks(call)
    except BaseException as exception:
        return failure(exception)


def _to_celery(call: Call) -> Outcome:
    # The job's own retries take the place of Celery's, which would hold a thread while the broker is down.
    result = call.function.apply_async(call.args, call.kwargs, task_id=call.run.run_id, retry=False)
    return Outcome(RunStatus.HANDED_OFF, task_id=str(result.id))


def _to_django_tasks(call: Call) -> Outcome:
    result = call.function.enqueue(*call.args, **call.kwargs)
    if result.status != "FAILED":
        return Outcome(RunStatus.HANDED_OFF, task_id=str(result.id))
    # The default backend runs the task at once, and reports its failure instead of raising it.
    error = result.errors[-1]
    outcome = failure(SchedulerError(f"The task raised {error.exception_class_path}."))
    return replace(outcome, task_id=str(result.id), traceback=storable(error.traceback))
