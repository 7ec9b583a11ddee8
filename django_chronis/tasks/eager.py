"""EAGER: running a task inside `enqueue`, once, for a site's tests. It needs no database."""

import json
import operator
from collections import OrderedDict
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from typing import Any

from django_chronis import values
from django_chronis.api.polling import scheduler
from django_chronis.errors import shown
from django_chronis.execution.current_run import CurrentRun, active_run, active_step, with_context
from django_chronis.execution.invocation import call_inside, judged_failure, load_middleware, resolved
from django_chronis.execution.run_context import RunContext
from django_chronis.models.call import call_of
from django_chronis.operations import Enqueued, Request
from django_chronis.registry.django_tasks import TaskResultDoesNotExist
from django_chronis.runs.lifecycle import start_attempt
from django_chronis.runs.notifications import Notifier
from django_chronis.runs.task_insertion import Drafts
from django_chronis.runs.task_results import send_started, state_of_run
from django_chronis.runs.task_state import task_function, task_json
from django_chronis.runs.unit_of_work import News, Report
from django_chronis.statuses import RunStatus

_MOST_RESULTS = 10_000
_results: OrderedDict[str, Any] = OrderedDict()


def run_eagerly(task: Any, request: Request, announce: Callable[[Enqueued], Any]) -> Any:
    """Returns its result, or raises what it raised."""
    caller = scheduler.gateway.caller(warn=lambda message: None)
    run = Drafts(caller, datetime.now(UTC)).make(request)
    if request.job_id is not None:
        run.id = values.identifier("job_id", values.id_text(request.job_id))
    announce(Enqueued(run.id, run, is_new=True))
    call = call_of(run)
    start_attempt(run, "eager", run.created_at, stoppable=False)
    send_started(task, call, run)
    args, kwargs, context = json.loads(call.args_json), json.loads(call.kwargs_json), RunContext()
    context.function, context.queue, context.args, context.kwargs = task.module_path, call.queue, args, kwargs
    current = CurrentRun(run.id, run.id, run.scheduled_for, 1, json.loads(call.metadata_json), run.owner)
    state = [state_of_run(call, run, task.backend)] if task.takes_context else []
    work, middleware = (
        partial(task_function(task), *state, *args, **kwargs),
        load_middleware(caller.settings.middleware),
    )
    error, token, step = None, active_run.set(with_context(current, context)), active_step.set(None)
    try:
        returned = call_inside(middleware, current, lambda: resolved(work()))
        run.status, run.result_json = RunStatus.SUCCEEDED.value, task_json(returned, "The return value")
    except BaseException as exception:
        outcome, error = judged_failure(exception), exception
        run.status, run.error, run.traceback = RunStatus.FAILED.value, outcome.error, outcome.traceback
        raise
    finally:
        active_step.reset(step)
        active_run.reset(token)
        run.finished_at = datetime.now(UTC)
        result = _results[run.id] = state_of_run(call, run, task.backend).result(task)
        if len(_results) > _MOST_RESULTS:
            _results.popitem(last=False)
        callbacks = scheduler.gateway.callbacks(caller)
        notifier = Notifier(callbacks, operator.truth, lambda listener, *given: resolved(listener(*given)))
        notifier.tell(Report(News.ENDED, call, run, error))
    return result


def eager_result(result_id: str) -> Any:
    if result_id not in _results:
        raise TaskResultDoesNotExist(f"No task with the id {shown(result_id)} has run lately in this process.")
    return _results[result_id]
