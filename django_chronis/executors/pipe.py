"""Messages between a worker and a child, which take turns.

A message costs one system call at each end. After every call a thread must win the GIL back from the busy poller,
so the five that `multiprocessing.connection` makes, with its wait, held quick jobs to two thirds of the rate.
"""

import mmap
import os
import socket
import struct
import tempfile
from collections.abc import Callable
from typing import IO

from django_chronis.infos import CurrentRun

_HEADER = struct.Struct("!Q")
_QUARTER_SECOND = struct.pack("ll", 0, 250_000)


class Pipe:
    def __init__(self, end: socket.socket) -> None:
        end.setblocking(True)  # With `settimeout`, Python would poll before each call.
        end.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, _QUARTER_SECOND)
        self._end = end

    def send(self, message: bytes) -> None:
        self._end.sendall(_HEADER.pack(len(message)) + message)

    def receive(self, worth_waiting: Callable[[], bool] = lambda: True) -> bytes:
        """Raises EOFError once the other end is closed, or is silent and not `worth_waiting` for."""
        read = bytearray()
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
        return bytes(read[_HEADER.size :])

    def close(self) -> None:
        self._end.close()


class SharedCounter:
    """A number that the worker can read after the child that wrote it has died. Unlike a message, it costs no call."""

    def __init__(self, descriptor: int) -> None:
        os.ftruncate(descriptor, _HEADER.size)
        self._memory = mmap.mmap(descriptor, _HEADER.size)

    def write(self, number: int) -> None:
        _HEADER.pack_into(self._memory, 0, number)

    def read(self) -> int:
        return int(_HEADER.unpack_from(self._memory)[0])


def shared_file() -> IO[bytes]:
    """For a SharedCounter. In memory where that can be, since a container may have no folder to write to."""
    if hasattr(os, "memfd_create"):
        return open(os.memfd_create("chronis-child"), "r+b")
    return tempfile.TemporaryFile()


def attempt_label(run: CurrentRun) -> bytes:
    """What a child's reply starts with, so that it cannot be taken for the outcome of another attempt."""
    return f"{run.run_id} {run.attempt}\n".encode()
