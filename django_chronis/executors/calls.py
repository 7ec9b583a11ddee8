"""Calling user code, and turning whatever it does into an outcome."""

import inspect
import threading
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from asgiref.sync import async_to_sync, iscoroutinefunction
from django.db import Error, connections

from django_chronis.db.storable import result_text
from django_chronis.executors.capture import captured
from django_chronis.executors.context import RunContext, run_context
from django_chronis.executors.outcome import SUCCEEDED, Outcome, failure
from django_chronis.infos import CurrentRun
from django_chronis.statuses import RunStatus

T = TypeVar("T")

_thread = threading.local()


@dataclass(slots=True)
class Call:
    function: Any
    args: list[Any]
    kwargs: dict[str, Any]
    run: CurrentRun


def is_async(function: object) -> bool:
    return iscoroutinefunction(function) or iscoroutinefunction(type(function).__call__)


def resolved(value: Any) -> Any:
    """What a sync or async callable gave, waited for if need be."""
    return async_to_sync(_wait)(value) if value is not None and inspect.isawaitable(value) else value


async def _wait(value: Awaitable[Any]) -> Any:
    return await value


def perform(call: Call) -> Outcome:
    context = RunContext(call.run)
    token = run_context.set(context)
    try:
        return _with_log(_success(resolved(call.function(*call.args, **call.kwargs))), context)
    except BaseException as exception:  # sys.exit() too: it ends the job, not the worker.
        return _with_log(failure(exception), context)
    finally:
        run_context.reset(token)


async def aperform(call: Call) -> Outcome:
    context = RunContext(call.run)
    token = run_context.set(context)
    try:
        return _with_log(_success(await call.function(*call.args, **call.kwargs)), context)
    except BaseException as exception:
        return _with_log(failure(exception), context)
    finally:
        run_context.reset(token)


def _with_log(outcome: Outcome, context: RunContext) -> Outcome:
    return replace(outcome, log=captured(context)) if context.log else outcome


def _success(result: Any) -> Outcome:
    return SUCCEEDED if result is None else Outcome(RunStatus.SUCCEEDED, result_json=result_text(result))


def as_request(work: Callable[..., T], *args: Any) -> T:
    """Call with this thread's database connections recycled before and after, as Django does for a request."""
    if getattr(_thread, "has_connections", False):
        _recycle_connections()
    try:
        return work(*args)
    finally:
        _recycle_connections()


def _recycle_connections() -> None:
    for connection in connections.all(initialized_only=True):
        _thread.has_connections = True
        connection.queries_log.clear()
        try:
            connection.close_if_unusable_or_obsolete()
        except Error:
            connection.connection = None
