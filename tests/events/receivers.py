"""What the tests' adapters deliver to."""

import asyncio
import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.site import journal

SECRET = "whsec_" + "c2VjcmV0" * 4
HANG = "hang"
DRIP = "drip"  # Headers that keep coming and never end.


class Pager:
    def __init__(self, name, failures=0):
        self._name, self._failures = name, failures

    def deliver(self, event):
        journal.append({"what": self._name, "event": event})
        if self._failures:
            self._failures -= 1
            raise ConnectionError("The pager is down.")


class AsyncPager(Pager):
    async def deliver(self, event):
        await asyncio.sleep(0)
        super().deliver(event)


def unless_quiet(event):
    return not event["payload"].get("quiet")


@dataclass
class Request:
    path: str
    headers: dict
    body: bytes

    @property
    def event(self):
        return json.loads(self.body)


class Endpoint(ThreadingHTTPServer):
    """Gives the `answers` in turn, each a status with headers, raw bytes, HANG or DRIP, and then 204."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/hook"
        self.requests, self.answers, self.released = [], [], threading.Event()
        self.hung_up = threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def adapter(self, **options):
        return {"BACKEND": "webhook", "URL": self.url, "SECRET": SECRET, **options}

    def close(self):
        self.released.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        answer = self.server.answers.pop(0) if self.server.answers else (204, {})
        self.server.requests.append(Request(self.path, {k.lower(): v for k, v in self.headers.items()}, body))
        if answer == HANG:
            self.server.released.wait()
            return
        if answer == DRIP:
            return self._drip()
        if isinstance(answer, bytes):
            self.wfile.write(answer)
            return
        self.send_response(answer[0])
        for name, value in answer[1].items():
            self.send_header(name, value)
        self.end_headers()

    do_GET = do_POST

    def _drip(self):
        try:
            self.wfile.write(b"HTTP/1.1 200 OK\r\nX-Slow: ")
            while not self.server.released.wait(0.05):
                self.wfile.write(b".")
        except OSError:
            self.server.hung_up.set()

    def log_message(self, *args):
        pass
