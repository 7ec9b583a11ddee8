"""Crossing between sync and async callers."""

import asyncio
import contextvars
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from asgiref.sync import sync_to_async

P = ParamSpec("P")
S = TypeVar("S")
T = TypeVar("T")

_outside = ThreadPoolExecutor(4, thread_name_prefix="chronis-call")


def outside_loop(work: Callable[[], T]) -> T:
    """Django refuses queries in a thread that runs an event loop, so there `work` gets another thread."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass  # Not called in here, or every error that it raised would be chained to this one.
    else:
        return _outside.submit(contextvars.copy_context().run, _recycled, work).result()
    return work()


def _recycled(work: Callable[[], T]) -> T:
    from django.db import close_old_connections

    try:
        return work()
    finally:
        close_old_connections()


def twin(method: Callable[Concatenate[S, P], T]) -> Callable[Concatenate[S, P], Coroutine[Any, Any, T]]:
    """The async form of a method. It runs in the caller's sync thread, and so in the caller's transaction."""

    @wraps(method)
    async def call(self: S, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await sync_to_async(lambda: method(self, *args, **kwargs))()

    call.__name__ = f"a{method.__name__}"
    return call
