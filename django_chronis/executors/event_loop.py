"""The event loop that async jobs share."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable, Coroutine, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any

from asgiref.sync import SyncToAsync, ThreadSensitiveContext, sync_to_async
from django.db import connections

from django_chronis.executors.calls import Call, aperform
from django_chronis.executors.execution import Execution
from django_chronis.executors.outcome import NOT_BEGUN, Outcome, failure
from django_chronis.logs import logger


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
            threading.Thread(target=self._serve, args=[self._loop], name="chronis-async", daemon=True).start()
        self._loop.call_soon_threadsafe(self._start, executions)

    def close(self) -> None:
        self._closed = True
        if self._loop is not None:
            with suppress(RuntimeError):
                self._loop.call_soon_threadsafe(self._loop.stop)

    def _start(self, executions: Sequence[Execution]) -> None:
        for execution in executions:
            task = asyncio.create_task(self._work(execution))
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


@asynccontextmanager
async def own_thread() -> AsyncIterator[None]:
    """Give a run a thread of its own for its sync calls, made only if it makes one."""
    async with ThreadSensitiveContext() as context:
        try:
            yield
        finally:
            # This queues behind a sync call that outlived a timeout, so the run stays unfinished till then.
            if context in SyncToAsync.context_to_thread_executor:
                await sync_to_async(connections.close_all)()


async def perform_cancellably(execution: Execution, call: Call) -> Outcome:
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
