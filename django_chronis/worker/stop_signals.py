"""Stopping a worker on SIGINT and SIGTERM."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from django_chronis.worker.process import GIVE_UP_SECONDS, WorkerProcess


@contextmanager
def stopping_on_signals(worker: WorkerProcess, *, own_process: bool = False) -> Iterator[threading.Event]:
    """The first signal stops the worker, and a second gives its runs up. The event says whether one has come.

    A process that exists only for the worker is then ended a few seconds later, whatever its threads wait for.
    """
    received, signalled = 0, threading.Event()

    def handle(*_: object) -> None:
        nonlocal received
        received += 1
        if received == 1:
            signalled.set()
            worker.stop()
            return
        worker.give_up()
        if own_process:
            last_resort = threading.Timer(GIVE_UP_SECONDS + 1, os._exit, [1])
            last_resort.daemon = True
            last_resort.start()

    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    before = {number: signal.signal(number, handle) for number in numbers}

    def restore() -> None:
        while before:
            signal.signal(*before.popitem())

    if hasattr(os, "register_at_fork"):  # Or a process that a job forks could not be terminated.
        os.register_at_fork(after_in_child=restore)
    try:
        yield signalled
    finally:
        if not own_process:
            restore()
