"""Threads for sync functions, and the best that can be done to stop one."""

import ctypes
import threading
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Generic, TypeVar

from django_chronis.errors import Stopped
from django_chronis.execution.attempt import Execution
from django_chronis.execution.invocation import Invocation, perform
from django_chronis.execution.job_connections import close_expired_connections, discard_connections
from django_chronis.logs import logger
from django_chronis.runs.outcome import NOT_BEGUN, Outcome, failure

T = TypeVar("T")


class ThreadPool(Generic[T]):
    """Starts threads as they are needed. They are daemons, since a stuck job must not hold up an exit.

    One thread is woken at a time, and it wakes the next before it starts on an item. So every item starts at once,
    yet quick ones are cleared by a few threads: waking a hundred to queue for the GIL would cost more than they do.
    """

    def __init__(self, name: str, size: int, work: Callable[[T], object]) -> None:
        self._name, self._work = name, work
        self.size = size
        self._items: deque[T] = deque()
        self._lock = threading.Lock()
        self._idle: list[threading.Lock] = []
        self._threads = 0
        self._waking = self._closed = False
        self.unfinished = 0

    def submit(self, items: Sequence[T]) -> None:
        with self._lock:
            self.unfinished += len(items)
            self._items.extend(items)
            self._wake_one()

    def resize(self, size: int) -> None:
        """Set how many threads may work at once."""
        with self._lock:
            self.size = size
            self._wake_one()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            while self._idle:
                self._idle.pop().release()

    def _wake_one(self) -> None:
        if self._waking or not self._items or self._threads - len(self._idle) >= self.size:
            return
        if self._idle:
            self._idle.pop().release()
        else:
            try:
                threading.Thread(target=self._serve, name=f"chronis-{self._name}", daemon=True).start()
            except RuntimeError as error:  # The items wait for a thread that exists.
                logger.error("Another %s thread could not be started: %s", self._name, error)
                return
            self._threads += 1
        self._waking = True

    def _serve(self) -> None:
        wakeup = threading.Lock()
        wakeup.acquire()
        while self._drain(wakeup):
            # Only the thread that opened a connection may close it, so an idle one wakes when that is due.
            while not wakeup.acquire(timeout=close_expired_connections() or -1):
                pass
        discard_connections()

    def _drain(self, wakeup: threading.Lock) -> bool:
        """Work until nothing is left. False if the pool is closed."""
        done = 0
        while True:
            with self._lock:
                self.unfinished -= done
                self._waking &= bool(done)
                if not self._items:
                    self._idle.append(wakeup)
                    return not self._closed
                item = self._items.popleft()
                self._wake_one()
            try:
                self._work(item)
            except BaseException:
                logger.exception("A %s thread met an unexpected error.", self._name)
            done = 1


def perform_stoppably(execution: Execution, call: Invocation) -> Outcome:
    """The exception lands between two bytecodes, so it waits out a blocking call."""
    thread, function = threading.get_ident(), call.function
    inside = False

    def guarded(*args: Any, **kwargs: Any) -> Any:
        nonlocal inside
        try:
            inside = True
            return function(*args, **kwargs)
        finally:
            inside = False

    def stop() -> None:
        if inside:
            ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(Stopped))

    if not execution.arm(stop):
        return NOT_BEGUN
    try:
        try:
            return perform(replace(call, function=guarded))
        finally:
            execution.disarm()
    except Stopped as late:  # It was on its way as the function returned.
        execution.disarm()
        return failure(late)
