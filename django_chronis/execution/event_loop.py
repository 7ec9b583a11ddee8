"""The event loop that async jobs share."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable, Coroutine, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from contextvars import Context, ContextVar
from functools import partial
from typing import Any, TypeVar

from asgiref.sync import ThreadSensitiveContext

from django_chronis.execution.attempt import Execution
from django_chronis.execution.forks import ending_forks
from django_chronis.execution.invocation import Invocation, aperform
from django_chronis.execution.job_connections import discard_connections
from django_chronis.execution.open_transactions import left_open, with_rollback
from django_chronis.logs import logger
from django_chronis.runs.outcome import NOT_BEGUN, Outcome, failure

__all__ = ["EventLoop", "own_thread", "perform_cancellably"]
T = TypeVar("T")


class EventLoop:
    """Starts with the first async job."""

    def __init__(self, work: Callable[[Execution], Coroutine[Any, Any, None]]) -> None:
        self._work = work
        self._loop: asyncio.AbstractEventLoop | None = None
        self._tasks: set[asyncio.Task[None]] = set()  # The loop itself holds tasks only weakly.
        self._closed = False

    def submit(self, executions: Sequence[Execution]) -> None:
        if self._loop is None:
            self._loop = asyncio.new_event_loop()
            self._loop.set_default_executor(SharedThreads(thread_name_prefix="asyncio"))
            threading.Thread(target=self._serve, args=[self._loop], name="chronis-async", daemon=True).start()
        self._loop.call_soon_threadsafe(self._start, executions)

    def close(self) -> None:
        self._closed = True
        if self._loop is not None:
            with suppress(RuntimeError):
                self._loop.call_soon_threadsafe(self._loop.stop)

    def _start(self, executions: Sequence[Execution]) -> None:
        for execution in executions:
            task = asyncio.create_task(self._work(execution), context=Context())
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)

    def _serve(self, loop: asyncio.AbstractEventLoop) -> None:
        asyncio.set_event_loop(loop)
        while not self._closed:
            try:
                loop.run_forever()
            except (SystemExit, KeyboardInterrupt):  # asyncio lets these out of a task that a job started.
                logger.exception("A task of an async job tried to exit.")
        loop.close()


async def perform_cancellably(execution: Execution, call: Invocation) -> Outcome:
    return with_rollback(await _perform_in_task(execution, call), left_open(await reset_own_thread()))


async def _perform_in_task(execution: Execution, call: Invocation) -> Outcome:
    loop = asyncio.get_running_loop()
    # A task of its own, so that a late cancel can hit nothing but the job.
    task = asyncio.create_task(aperform(call))
    if not execution.arm(lambda: loop.call_soon_threadsafe(task.cancel)):
        task.cancel()
        return NOT_BEGUN
    try:
        return await task
    except asyncio.CancelledError as cancelled:  # Before its first step.
        return failure(cancelled)
    finally:
        execution.disarm()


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
