"""Links that a test can silence: a proxy in front of the test database, and a log that nobody reads."""

import os
import re
import select
import socket
import threading
import time
from contextlib import suppress

from django.db import connection

from tests.processes import database_url

_ONLY_A_WORKER_SENDS = re.compile(rb"SKIP LOCKED|django_chronis_(worker|schedule)")


class Proxy:
    """On loopback. A silenced connection stays open and carries nothing, as when a firewall forgets it.

    A worker does not watch its jobs' connections. With `jobs_timeout`, a silenced one of those breaks after so many
    seconds, as `tcp_user_timeout` would make it.
    """

    def __init__(self, jobs_timeout=None):
        self._jobs_timeout = jobs_timeout
        database = connection.settings_dict
        self._target = database["HOST"], int(database["PORT"] or {"postgresql": 5432, "mysql": 3306}[connection.vendor])
        self._server = socket.create_server(("127.0.0.1", 0))
        login, _, rest = database_url().partition("@")
        plain = "?sslmode=disable" if connection.vendor == "postgresql" else "?ssl_mode=DISABLED"
        self.url = f"{login}@127.0.0.1:{self._server.getsockname()[1]}/{rest.partition('/')[2]}{plain}"
        self._sockets, self._marker, self._times = [], b"", 0
        self.silenced = 0
        threading.Thread(target=self._accept, daemon=True).start()

    def silence(self, marker=b"", times=1):
        """Silence the next connections that send these bytes."""
        self._marker, self._times = marker, times

    def close(self):
        for each in self._server, *self._sockets:
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
            each.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                ends = self._server.accept()[0], socket.create_connection(self._target)
                for end in ends:
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self._sockets += ends
                threading.Thread(target=self._relay, args=ends, daemon=True).start()

    def _relay(self, client, server):
        is_a_workers = False
        with suppress(OSError, ValueError):
            while True:
                source = select.select([client, server], [], [])[0][0]
                if not (data := source.recv(65536)):
                    break
                is_a_workers = is_a_workers or (source is client and _ONLY_A_WORKER_SENDS.search(data))
                if source is client and self._times and self._marker in data:
                    self._times -= 1
                    self.silenced += 1
                    if is_a_workers or self._jobs_timeout is None:
                        return
                    time.sleep(self._jobs_timeout)
                    break
                (server if source is client else client).sendall(data)
        client.close()
        server.close()


class UnreadLog:
    """A named pipe for a process's stderr. Once it is filled, a write to it blocks until it is drained."""

    def __init__(self, path):
        self.path = path
        os.mkfifo(path)
        self._end = os.open(path, os.O_RDWR | os.O_NONBLOCK)

    def fill(self):
        for size in 4096, 1:
            with suppress(BlockingIOError):
                while True:
                    os.write(self._end, b"." * size)

    def drain(self):
        with suppress(BlockingIOError):
            while os.read(self._end, 65536):
                pass

    def close(self):
        os.close(self._end)
