"""Messages between a worker and a child.

A message costs one system call at each end. After every call a thread must win the GIL back from the busy poller,
so the five that `multiprocessing.connection` makes, with its wait, held quick jobs to two thirds of the rate.
"""

import mmap
import os
import signal
import socket
import struct
import tempfile
from collections.abc import Callable
from enum import IntEnum
from typing import IO

from django_chronis.execution.current_run import CurrentRun

NOTE = b"\0"  # Starts a message that a child sends while its job is still running.

TIMEOUT_SIGNAL = getattr(signal, "SIGUSR1", signal.SIGTERM)  # Windows has no child processes of ours.
_HEADER = struct.Struct("!Q")
_QUARTER_SECOND = struct.pack("ll", 0, 250_000)


class Pipe:
    def __init__(self, end: socket.socket) -> None:
        end.setblocking(True)  # With `settimeout`, Python would poll before each call.
        end.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, _QUARTER_SECOND)
        self._end, self._unread = end, bytearray()

    def send(self, message: bytes) -> None:
        self._end.sendall(_HEADER.pack(len(message)) + message)

    def receive(self, worth_waiting: Callable[[], bool] = lambda: True) -> bytes:
        """Raises EOFError once the other end is closed, or is silent and not `worth_waiting` for."""
        read = self._unread
        while len(read) < _HEADER.size or len(read) < _HEADER.size + _HEADER.unpack_from(read)[0]:
            try:
                part = self._end.recv(65536)
            except BlockingIOError:
                if worth_waiting():
                    continue
                part = b""
            if not part:
                raise EOFError
            read += part
        end = _HEADER.size + _HEADER.unpack_from(read)[0]
        message = bytes(read[_HEADER.size : end])
        del read[:end]
        return message

    def close(self) -> None:
        self._end.close()


class SharedNumber(IntEnum):
    BEGUN = 0  # The child writes the number of each call that it begins.
    STOPPING = 1  # The worker changes it when the answer to `run.stopping` may have changed.


class SharedCounter:
    """Numbers that both processes see, also after the writer has died. Unlike a message, they cost no system call."""

    def __init__(self, descriptor: int) -> None:
        os.ftruncate(descriptor, size := _HEADER.size * len(SharedNumber))
        self._memory = mmap.mmap(descriptor, size)

    def write(self, which: SharedNumber, number: int) -> None:
        _HEADER.pack_into(self._memory, which * _HEADER.size, number)

    def read(self, which: SharedNumber) -> int:
        return int(_HEADER.unpack_from(self._memory, which * _HEADER.size)[0])


def shared_file() -> IO[bytes]:
    """For a SharedCounter. In memory where that can be, since a container may have no folder to write to."""
    if hasattr(os, "memfd_create"):
        return open(os.memfd_create("chronis-child"), "r+b")
    return tempfile.TemporaryFile()


def attempt_label(run: CurrentRun) -> bytes:
    """What a child's reply starts with, so that it cannot be taken for the outcome of another attempt."""
    return f"{run.run_id} {run.attempt}\n".encode()
