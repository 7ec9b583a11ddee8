"""A worker's own thread: one step, over and over, through errors and outages."""

import threading
from collections.abc import Callable

from django.db import Error

from django_chronis.db.clock import elapsed
from django_chronis.logs import logger
from django_chronis.store.store import Store
from django_chronis.timing.backoff import backoff

_COMPLAIN_SECONDS = 30


class Loop:
    """`step` returns the seconds to rest, or None to rest until `wake` is set."""

    def __init__(
        self,
        name: str,
        store: Store,
        lease: float,
        step: Callable[[], float | None],
        on_error: Callable[[], object],
        wake: threading.Event | None = None,
    ) -> None:
        self._name, self._store, self._lease, self._step, self._on_error = name, store, lease, step, on_error
        self.wake = wake or threading.Event()
        self.failing_since: float | None = None
        self.error: BaseException | None = None
        self._ended = threading.Event()
        self._failures = 0
        self._complained = 0.0
        self._thread = threading.Thread(target=self._serve, name=f"chronis-{name}", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def end(self) -> None:
        self._ended.set()
        self.wake.set()

    def join(self) -> None:
        self._thread.join()

    def _serve(self) -> None:
        self._store.adopt_thread(idle_limit=max(self._lease / 2, 1))
        while not self._ended.is_set():
            self.wake.clear()
            try:
                rest = self._step()
            except Exception as error:
                self._ended.wait(self._failed(error))
                continue
            finally:
                self._tidy()
            if self.failing_since is not None:
                logger.warning("The %s thread works again, after %.1f s.", self._name, elapsed() - self.failing_since)
                self.failing_since, self.error, self._failures = None, None, 0
            if rest != 0 and not self._ended.is_set():
                self.wake.wait(rest)
        self._store.disconnect()

    def _tidy(self) -> None:
        connection = self._store.connection
        connection.queries_log.clear()  # It fills under DEBUG.
        if connection.settings_dict["OPTIONS"].get("pool"):
            self._store.disconnect()  # Django's pool holds four by default, and the jobs need some.

    def _failed(self, error: Exception) -> float:
        now = elapsed()
        if self.failing_since is None or now - self._complained > _COMPLAIN_SECONDS:
            self._complained = now
            summary = " ".join(str(error).split())
            expected = isinstance(error, Error)
            logger.error("The %s thread failed, and will keep trying: %s", self._name, summary, exc_info=not expected)
        self.failing_since, self.error = self.failing_since or now, error
        self._failures += 1
        self._on_error()
        self._store.disconnect()
        return backoff(0.05, self._failures, longest=min(self._lease / 10, 2))
