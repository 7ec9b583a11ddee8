"""One HTTP request with a limit on its whole length. Import this late: the client is slow to import."""

import logging
import socket
import ssl
import threading
from collections.abc import Mapping
from concurrent.futures import Future, wait
from contextlib import ExitStack, suppress
from functools import cache
from typing import Any

import httpx2

_THREAD = "chronis-http"

# The client logs each address, and ours are credentials.
logging.getLogger("httpx2").addFilter(lambda record: threading.current_thread().name != _THREAD)


class NoAnswer(Exception):
    """The message gives the cause, and not the address."""


def request(
    method: str, url: str, *, timeout: float, headers: Mapping[str, str] | None = None, **options: Any
) -> httpx2.Response:
    """The final answer, without its body. The options are those of the client's `stream`. Raises NoAnswer.

    The client's own timeout starts again with each byte, and leaves out looking the host up, so a thread makes the
    request. Its async twin could be cancelled instead, but under gevent two threads cannot both run an event loop.
    """
    answer: Future[httpx2.Response] = Future()
    connections = _Connections()

    def exchange() -> None:
        try:
            with (
                httpx2.Client(headers={"User-Agent": "django-chronis"}, timeout=timeout, verify=_trust()) as client,
                client.stream(method, url, headers=headers, extensions={"trace": connections.note}, **options) as got,
            ):
                answer.set_result(got)
        except Exception as error:
            if not answer.done():
                answer.set_exception(error)

    threading.Thread(target=exchange, name=_THREAD, daemon=True).start()
    in_time = wait([answer], timeout).done
    connections.cut()
    if not in_time or isinstance(answer.exception(), httpx2.TimeoutException):
        raise NoAnswer(f"timed out after {timeout:g} s")
    if error := answer.exception():
        raise NoAnswer(f"{type(error).__name__}: {error}")
    return answer.result()


class _Connections:
    """A request's sockets, so that another thread can end it."""

    def __init__(self) -> None:
        self._lock, self._open, self._is_cut = threading.Lock(), ExitStack(), False

    def note(self, event: str, details: dict[str, Any]) -> None:
        if event.endswith(".connect_tcp.complete"):
            with self._lock:
                # A copy, since starting TLS takes the descriptor away from the original.
                copy = self._open.enter_context(details["return_value"].get_extra_info("socket").dup())
                self._open.callback(_shut_down, copy)
                if self._is_cut:
                    self._open.close()

    def cut(self) -> None:
        with self._lock:
            self._is_cut = True
            self._open.close()


def _shut_down(connection: socket.socket) -> None:
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)


@cache
def _trust() -> ssl.SSLContext:
    """Made once, since reading the system's certificates takes longer than a request."""
    return ssl.create_default_context()
