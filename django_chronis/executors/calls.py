"""Calling user code, and turning whatever it does into an outcome."""

import inspect
from collections.abc import Awaitable, Callable
from contextvars import Context
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar, cast

from asgiref.sync import async_to_sync, iscoroutinefunction

from django_chronis.db.storable import result_text, storable
from django_chronis.errors import GiveUp, RetryLater
from django_chronis.executors.connections import prepare_connections, reset_connections
from django_chronis.executors.current_run import CurrentRun, active_run, in_child_process
from django_chronis.executors.forks import current_pid, end_if_fork, ending_forks
from django_chronis.executors.greenlets import async_refusal, threads_are_greenlets
from django_chronis.executors.middleware import Middleware, await_inside, call_inside
from django_chronis.executors.outcome import SUCCEEDED, Outcome, failure
from django_chronis.executors.putting_off import put_off
from django_chronis.executors.transactions import left_open, with_rollback
from django_chronis.statuses import RunStatus

T = TypeVar("T")


@dataclass(slots=True)
class Invocation:
    function: Any
    args: list[Any]
    kwargs: dict[str, Any]
    run: CurrentRun
    is_task: bool = False  # Of django.tasks, whose result must tell exactly what was returned or raised.
    middleware: Middleware = ()


def is_async(function: object) -> bool:
    return iscoroutinefunction(function) or iscoroutinefunction(type(function).__call__)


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
        return end_if_fork(pid, await value)
    except BaseException as exception:
        end_if_fork(pid, exception)
        raise


def perform(call: Invocation) -> Outcome:
    pid, token = current_pid(), active_run.set(call.run)
    try:
        if call.middleware:
            return _success(call, call_inside(call.middleware, call.run, partial(_call, call)))
        return _success(call, resolved(end_if_fork(pid, call.function(*call.args, **call.kwargs))))
    except BaseException as exception:  # sys.exit() too: it ends the job, not the worker.
        end_if_fork(pid, exception)
        return _failure(call, exception)
    finally:
        active_run.reset(token)


async def aperform(call: Invocation) -> Outcome:
    pid, token = current_pid(), active_run.set(call.run)
    try:
        work = partial(call.function, *call.args, **call.kwargs)
        result = await (await_inside(call.middleware, call.run, work) if call.middleware else work())
        return _success(call, end_if_fork(pid, result))
    except BaseException as exception:
        end_if_fork(pid, exception)
        return _failure(call, exception)
    finally:
        active_run.reset(token)


def _call(call: Invocation) -> Any:
    """A fork ends here, before the middleware can take it for the attempt."""
    return resolved(ending_forks(partial(call.function, *call.args, **call.kwargs)))


def _success(call: Invocation, result: Any) -> Outcome:
    if result is None:
        return SUCCEEDED
    if not call.is_task:
        return Outcome(RunStatus.SUCCEEDED, result_json=result_text(result))
    from django_chronis.executors.task_calls import task_json  # Late: django.tasks may not be there.

    try:
        return Outcome(RunStatus.SUCCEEDED, result_json=task_json(result, "The return value"))
    except Exception as error:  # The work is done, so another attempt would only do it twice.
        return replace(_failure(call, error), retry="never")


def _failure(call: Invocation, exception: BaseException) -> Outcome:
    """A task's error always begins with its class, for its result to read. A SyntaxError's would not."""
    raised = _leaves(exception)
    if all(isinstance(each, RetryLater) for each in raised):
        return put_off(cast(RetryLater, raised[0]))
    outcome, kind = failure(exception), type(exception)
    if any(isinstance(each, GiveUp) for each in raised):
        outcome = replace(outcome, retry="never")
    path = f"{kind.__module__}.{kind.__qualname__}".removeprefix("builtins.")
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
