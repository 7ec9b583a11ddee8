"""The threads in which async jobs make their sync calls."""

import asyncio
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import asynccontextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any, TypeVar

from asgiref.sync import ThreadSensitiveContext

from django_chronis.executors.connections import discard_connections
from django_chronis.executors.forks import ending_forks
from django_chronis.executors.transactions import left_open, with_rollback

T = TypeVar("T")


class _RunThread(Executor):
    """One run's thread for `sync_to_async`, started by its first call."""

    def __init__(self) -> None:
        self._pool: ThreadPoolExecutor | None = None
        self._needs_reset = False
        self.rolled_back: list[str] = []  # Aliases, from this thread and from the shared ones.

    def submit(self, function: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        self._pool = self._pool or ThreadPoolExecutor(1)
        self._needs_reset = True
        return self._pool.submit(ending_forks, partial(function, *args, **kwargs))

    async def reset(self) -> list[str]:
        """Close the thread's connections. Returns the aliases on which a transaction was left open."""
        if self._pool is not None and self._needs_reset:
            self._needs_reset = False
            # This queues behind a sync call that outlived a timeout, so the run stays unfinished till then.
            discarded = await asyncio.shield(asyncio.wrap_future(self._pool.submit(discard_connections)))
            self.rolled_back += discarded
        aliases, self.rolled_back = self.rolled_back, []
        return aliases

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        if self._pool is not None:
            self._pool.shutdown(wait, cancel_futures=cancel_futures)


_run_thread: ContextVar[_RunThread | None] = ContextVar("django_chronis_run_thread", default=None)


@asynccontextmanager
async def own_thread() -> AsyncIterator[None]:
    """Give a run a thread of its own for its sync calls, made only if it makes one."""
    thread = _RunThread()
    token = _run_thread.set(thread)
    try:
        async with ThreadSensitiveContext(executor=thread):
            yield
    finally:
        _run_thread.reset(token)
        try:
            with_rollback(None, left_open(await thread.reset()))
        finally:
            thread.shutdown(wait=False)


async def reset_own_thread() -> list[str]:
    """Once the job has ended. Returns the aliases on which its sync calls left a transaction open."""
    thread = _run_thread.get()
    return [] if thread is None else await thread.reset()


class SharedThreads(ThreadPoolExecutor):
    """The loop's default executor, behind `asyncio.to_thread`. All runs share it, so no connection outlives a call."""

    def submit(self, function: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        return super().submit(_call_and_discard, partial(function, *args, **kwargs), _run_thread.get())


def _call_and_discard(function: Callable[[], T], run_thread: _RunThread | None) -> T:
    try:
        return ending_forks(function)
    finally:
        if (aliases := discard_connections()) and run_thread is not None:
            run_thread.rolled_back.extend(aliases)
