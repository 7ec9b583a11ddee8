"""Crossing between sync and async callers."""

import asyncio
import contextvars
import os
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial, wraps
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar

from asgiref.sync import sync_to_async

if TYPE_CHECKING:
    from django.db.backends.base.base import BaseDatabaseWrapper

P = ParamSpec("P")
S = TypeVar("S")
T = TypeVar("T")


@cache
def _threads(pid: int) -> ThreadPoolExecutor:
    """One pool a process: a fork inherits a pool but not its threads, and would wait on it for ever."""
    return ThreadPoolExecutor(4, thread_name_prefix="chronis-call")


def outside_loop(work: Callable[[], T], *, borrowed: "BaseDatabaseWrapper | None" = None) -> T:
    """Django refuses queries in a thread that runs an event loop, so there `work` gets another thread.

    That thread has connections of its own, unless one is `borrowed` from a thread that is waiting for this loop.
    """
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass  # Not called in here, or every error that it raised would be chained to this one.
    else:
        call = _recycled if borrowed is None else partial(_borrowing, borrowed)
        return _threads(os.getpid()).submit(contextvars.copy_context().run, call, work).result()
    return work()


def _borrowing(connection: "BaseDatabaseWrapper", work: Callable[[], T]) -> T:
    from django.db import connections

    own, connections[connection.alias] = connections[connection.alias], connection
    connection.inc_thread_sharing()
    try:
        return work()
    finally:
        connection.dec_thread_sharing()
        connections[connection.alias] = own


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
