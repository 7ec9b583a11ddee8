"""Threads for sync functions, and the best that can be done to stop one."""

import ctypes
import queue
import threading
from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

from django.db import connections

from django_chronis.executors.calls import Call, perform
from django_chronis.executors.flight import Flight
from django_chronis.executors.outcome import NOT_BEGUN, Outcome, failure
from django_chronis.logs import logger

T = TypeVar("T")


class ThreadPool(Generic[T]):
    """Starts threads as they are needed. They are daemons, since a stuck job must not hold up an exit."""

    def __init__(self, name: str, size: int, work: Callable[[T], object]) -> None:
        self._name, self._size, self._work = name, size, work
        self._items: queue.SimpleQueue[T | None] = queue.SimpleQueue()
        self._lock = threading.Lock()
        self._threads = 0
        self.unfinished = 0

    def submit(self, items: Sequence[T]) -> None:
        with self._lock:
            self.unfinished += len(items)
            wanted = max(min(self.unfinished, self._size) - self._threads, 0)
            self._threads += wanted
        for item in items:
            self._items.put(item)
        for _ in range(wanted):
            threading.Thread(target=self._serve, name=f"chronis-{self._name}", daemon=True).start()

    def close(self) -> None:
        for _ in range(self._threads):
            self._items.put(None)

    def _serve(self) -> None:
        while (item := self._items.get()) is not None:
            try:
                self._work(item)
            except BaseException:
                logger.exception("A %s thread met an unexpected error.", self._name)
            item = None  # An idle thread must not keep its last job's arguments alive.
            with self._lock:
                self.unfinished -= 1
        connections.close_all()


class Stopped(BaseException):
    """Raised inside a job's thread when its time is up. Not an Exception, so that few handlers swallow it."""


def perform_stoppably(flight: Flight, call: Call) -> Outcome:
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

    if not flight.arm(stop):
        return NOT_BEGUN
    try:
        try:
            return perform(Call(guarded, call.args, call.kwargs, call.run))
        finally:
            flight.disarm()
    except Stopped as late:  # It was on its way as the function returned.
        flight.disarm()
        return failure(late)
