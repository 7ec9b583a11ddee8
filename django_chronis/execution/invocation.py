"""Calling user code inside the site's MIDDLEWARE, and turning whatever it does into an outcome."""

import asyncio
import inspect
import math
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, ExitStack, suppress
from contextvars import Context
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any, TypeVar, cast

from asgiref.sync import async_to_sync
from django.utils.http import parse_http_date_safe
from django.utils.module_loading import import_string

from django_chronis.conf import site_zone
from django_chronis.errors import GiveUp, InvalidScheduleError, Retry, RetryLater, class_path, class_paths, shown
from django_chronis.execution.current_run import CurrentRun, active_run, context_of, in_child_process
from django_chronis.execution.forks import current_pid, end_if_fork, ending_forks
from django_chronis.execution.greenlets import async_refusal, threads_are_greenlets
from django_chronis.execution.job_connections import prepare_connections, reset_connections
from django_chronis.execution.open_transactions import left_open, with_rollback
from django_chronis.runs.outcome import SUCCEEDED, Outcome, failure
from django_chronis.statuses import RunStatus
from django_chronis.storable import result_text, storable
from django_chronis.timing import parse_duration, parse_time

Middleware = Sequence[Callable[[CurrentRun], Any]]
T = TypeVar("T")


def load_middleware(paths: Sequence[str]) -> Middleware:
    return tuple(map(import_string, paths))


def call_inside(middleware: Middleware, run: CurrentRun, work: Callable[[], Any]) -> Any:
    with ExitStack() as stack:
        for make in middleware:
            stack.enter_context(make(run))
        return work()


async def await_inside(middleware: Middleware, run: CurrentRun, work: Callable[[], Any]) -> Any:
    async with AsyncExitStack() as stack:
        for make in middleware:
            if isinstance(manager := make(run), AbstractAsyncContextManager):
                await stack.enter_async_context(manager)
            else:
                stack.enter_context(manager)
        return await work()


@dataclass(slots=True)
class Invocation:
    function: Any
    args: list[Any]
    kwargs: dict[str, Any]
    run: CurrentRun
    is_task: bool = False  # Of django.tasks, whose result must tell exactly what was returned or raised.
    middleware: Middleware = ()


def resolved(value: Any) -> Any:
    """What a sync or async callable gave, waited for if need be."""
    if value is None or not inspect.isawaitable(value):
        return value
    if threads_are_greenlets() and not in_child_process.is_set():
        raise async_refusal()
    return async_to_sync(_wait)(value)


async def _wait(value: Awaitable[Any]) -> Any:
    pid = current_pid()  # This runs in a thread of its own, so a fork made here has no caller to return to.
    try:
        return end_if_fork(pid, await _with_its_steps(value))
    except BaseException as exception:
        end_if_fork(pid, exception)
        raise


async def _with_its_steps(value: Awaitable[Any]) -> Any:
    """A workflow's steps that run side by side are let end, so that they are recorded."""
    if (run := active_run.get()) is None:
        return await value
    context = context_of(run)
    context.main_task = asyncio.current_task()
    try:
        return await value
    finally:
        if context.workflow and not (context.main_task and context.main_task.cancelling()):
            await context.workflow.settle()
        context.main_task = None  # The task holds its exception, which holds this frame.


def perform(call: Invocation) -> Outcome:
    pid, token = current_pid(), active_run.set(call.run)
    try:
        if call.middleware:
            return _concluded(call, _success(call, call_inside(call.middleware, call.run, partial(_call, call))))
        return _concluded(call, _success(call, resolved(end_if_fork(pid, call.function(*call.args, **call.kwargs)))))
    except BaseException as exception:  # sys.exit() too: it ends the job, not the worker.
        end_if_fork(pid, exception)
        return _concluded(call, _failure(call, exception))
    finally:
        active_run.reset(token)


async def aperform(call: Invocation) -> Outcome:
    pid, token = current_pid(), active_run.set(call.run)
    try:

        def work() -> Awaitable[Any]:
            return _with_its_steps(call.function(*call.args, **call.kwargs))

        result = await (await_inside(call.middleware, call.run, work) if call.middleware else work())
        return _concluded(call, _success(call, end_if_fork(pid, result)))
    except BaseException as exception:
        end_if_fork(pid, exception)
        return _concluded(call, _failure(call, exception))
    finally:
        active_run.reset(token)


def _call(call: Invocation) -> Any:
    """A fork ends here, before the middleware can take it for the attempt."""
    return resolved(ending_forks(partial(call.function, *call.args, **call.kwargs)))


def _concluded(call: Invocation, outcome: Outcome) -> Outcome:
    return workflow.conclude(outcome) if (workflow := context_of(call.run).workflow) else outcome


def _success(call: Invocation, result: Any) -> Outcome:
    if result is None:
        return SUCCEEDED
    if not call.is_task:
        return Outcome(RunStatus.SUCCEEDED, result_json=result_text(result))
    from django_chronis.runs.task_state import task_json  # Late: django.tasks may not be there.

    try:
        return Outcome(RunStatus.SUCCEEDED, result_json=task_json(result, "The return value"))
    except Exception as error:  # The work is done, so another attempt would only do it twice.
        return replace(_failure(call, error), retry="never")


def _failure(call: Invocation, exception: BaseException) -> Outcome:
    """A task's error always begins with its class, for its result to read. A SyntaxError's would not."""
    raised = _leaves(exception)
    if all(isinstance(each, RetryLater) for each in raised):
        return with_asked_wait(Outcome(RunStatus.PENDING), cast(RetryLater, raised[0]))
    outcome, path = judged_failure(exception), class_path(type(exception))
    if not call.is_task or f"{outcome.error}:".startswith(f"{path}:"):
        return outcome
    return replace(outcome, error=storable(f"{path}: {outcome.error}"))


def _leaves(exception: BaseException) -> list[BaseException]:
    """An asyncio.TaskGroup raises what its tasks raised as a group."""
    if isinstance(exception, BaseExceptionGroup):
        return [leaf for each in exception.exceptions for leaf in _leaves(each)]
    return [exception]


def as_request(work: Callable[..., T], *args: Any) -> T:
    """Call as if in a new thread: with no context variables, and with nothing left on the database connections.

    A transaction that `work` leaves open is rolled back. If `work` returns an outcome, that makes it a failure.
    """
    prepare_connections()
    try:
        # Django keeps the active language and time zone in context variables.
        return with_rollback(Context().run(ending_forks, work, *args), left_open(reset_connections()))
    except BaseException:
        with_rollback(None, left_open(reset_connections()))
        raise


def judged_failure(exception: BaseException) -> Outcome:
    """With what the exception says about trying again."""
    raised = _leaves(exception)
    outcome = replace(
        failure(exception), raised=tuple(path for each in (exception, *raised) for path in class_paths(each))
    )
    if any(isinstance(each, GiveUp) for each in raised):
        return replace(outcome, retry="never")
    if request := next((each for each in raised if isinstance(each, Retry)), None):
        # A callback and an error tracker want the error that led to it.
        cause = request.__cause__ or request.__context__
        asked = replace(
            outcome, exception=cause or exception, retry="by_policy" if request.after is None else "as_asked"
        )
        return with_asked_wait(replace(asked, raised=()), request)
    return outcome


def with_asked_wait(outcome: Outcome, request: Retry | RetryLater) -> Outcome:
    """An `after` that cannot be read is the job's failure."""
    try:
        if isinstance(after := _from_header(request.after), datetime):
            return replace(outcome, not_before=parse_time(after, site_zone()))
        return replace(outcome, wait=_seconds(after))
    except InvalidScheduleError as error:
        refusal = InvalidScheduleError(f"{type(request).__name__} cannot wait for {shown(request.after)}. {error}")
        return failure(refusal.with_traceback(request.__traceback__))


def _from_header(after: object) -> object:
    """The two forms of a Retry-After header: seconds, and an HTTP date."""
    if not isinstance(after, str):
        return after
    with suppress(ValueError):
        return float(after)
    stamp = parse_http_date_safe(after.strip())
    return after if stamp is None else datetime.fromtimestamp(stamp, UTC)


def _seconds(after: object) -> float:
    if isinstance(after, timedelta):
        after = after.total_seconds()
    if isinstance(after, int | float) and not isinstance(after, bool) and -math.inf < after < math.inf:
        after = timedelta(seconds=min(max(after, 0), 1e12))
    return 0 if after is None else parse_duration(after).total_seconds()
