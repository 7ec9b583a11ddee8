"""Standard output, reserved for events."""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from typing import TextIO

Sink = Callable[[str], object]
"""Takes one event as JSON text. Raises OSError if it cannot."""

_one_line = threading.Lock()  # A long line takes several writes, and each adapter has a thread.


@contextmanager
def reserved(stream: TextIO, *, for_good: bool = False) -> Iterator[Sink]:
    """A sink that writes each event to `stream` at once. Whatever else is printed meanwhile goes to stderr.

    A process that is about to exit keeps it so `for_good`: a job that could not be stopped may still print.
    """
    if stream is not sys.__stdout__:
        with redirect_stdout(sys.stderr):
            yield lambda event: print(f"{event}\n", end="", file=stream, flush=True)
        return
    # At the level of descriptors, so that it holds for subprocesses and C code too.
    stream.flush()
    events = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield lambda event: _write(events, event)
    finally:
        if not for_good:
            stream.flush()
            os.dup2(events, 1)
            os.close(events)


def _write(descriptor: int, event: str) -> None:
    data = f"{event}\n".encode()
    with _one_line:
        while data:
            data = data[os.write(descriptor, data) :]
