"""The event loop that async jobs share."""

import asyncio
import threading
from collections.abc import Callable, Coroutine, Sequence
from contextlib import suppress
from contextvars import Context
from typing import Any

from django_chronis.executors.calls import Invocation, aperform
from django_chronis.executors.execution import Execution
from django_chronis.executors.outcome import NOT_BEGUN, Outcome, failure
from django_chronis.executors.sync_calls import SharedThreads, own_thread, reset_own_thread
from django_chronis.executors.transactions import left_open, with_rollback
from django_chronis.logs import logger

__all__ = ["EventLoop", "own_thread", "perform_cancellably"]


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
