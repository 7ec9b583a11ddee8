"""Messages between a worker and a child, which take turns.

A message costs one system call at each end. After every call a thread must win the GIL back from the busy poller,
so the five that `multiprocessing.connection` makes, with its wait, held quick jobs to two thirds of the rate.
"""

import socket
import struct
from collections.abc import Callable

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
