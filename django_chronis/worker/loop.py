"""One of a worker's own threads: one step, over and over, through errors and outages."""

import threading
from collections.abc import Callable

from django.db import Error
from django.db.backends.base.base import BaseDatabaseWrapper

from django_chronis.db.clock import elapsed
from django_chronis.db.store import Store
from django_chronis.db.worker_connections import interrupt
from django_chronis.logs import logger
from django_chronis.timing.backoff import backoff
from django_chronis.worker.lease import SHAKY_AFTER, Lease

_COMPLAIN_SECONDS = 30
_LEAST_STEP_LIMIT = 2
_NO_ANSWER = (
    "The %s thread got no answer from the database for %.0f s, and reconnects. The link may be dead, or a table "
    "locked. Behind a pooler such as pgbouncer, the likely cause is that jobs hold every connection of the pool: "
    "make it larger than the workers' CONCURRENCY, plus eight for each worker."
)


class Loop:
    """`step` returns the seconds to rest, or None to rest until `wake` is set.

    A step that takes more than `step_limit` seconds, by default half a lease, has its connection cut.
    """

    def __init__(
        self,
        name: str,
        store: Store,
        lease: Lease,
        step: Callable[[], float | None],
        wake: threading.Event | None = None,
        step_limit: float | None = None,
    ) -> None:
        self.name, self._store, self._lease, self._step = name, store, lease, step
        self._step_limit = step_limit or max(lease.seconds * SHAKY_AFTER, _LEAST_STEP_LIMIT)
        self._wake = wake or threading.Event()
        self._ended = threading.Event()
        self._connection: BaseDatabaseWrapper | None = None
        self._step_began: float | None = None
        self._interrupted: float | None = None  # The start of the step whose connection was cut.
        self._failing_since: float | None = None
        self._failures = 0
        self._complained = 0.0
        self.error: Exception | None = None
        self._thread = threading.Thread(target=self._serve, name=f"chronis-{name}", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def end(self) -> None:
        self._ended.set()
        self._wake.set()

    def join(self) -> None:
        self._thread.join()

    @property
    def has_died(self) -> bool:
        return not self._thread.is_alive() and not self._ended.is_set()

    def stalled_for(self) -> float:
        """The seconds since it began the step that it has not managed to end. 0 while it rests after a good one."""
        since = self._failing_since or self._step_began
        return elapsed() - since if since else 0

    def problem(self) -> str | None:
        if error := self.error:
            return f"Failing: {error!r:.300}"
        if (stalled := self.stalled_for()) > self._step_limit:
            return f"Its {self.name} thread has made no progress for {stalled:.0f} s."
        return None

    def interrupt_if_stuck(self) -> None:
        """Called from another thread."""
        began = self._step_began
        if began and self._connection and elapsed() - began > self._step_limit:
            self._interrupted = began
            if not interrupt(self._connection):
                self._interrupted = None

    def _serve(self) -> None:
        self._connection = self._store.adopt_thread(idle_limit=max(self._lease.seconds / 2, 1))
        while not self._ended.is_set():
            self._wake.clear()
            began = self._step_began = elapsed()
            try:
                rest = self._step()
            except Exception as error:
                self._ended.wait(self._failed(error, began))
                continue
            finally:
                self._connection.queries_log.clear()  # It fills under DEBUG.
            if self._failing_since is not None:
                logger.warning("The %s thread works again, after %.1f s.", self.name, self.stalled_for())
                self._failing_since, self.error, self._failures = None, None, 0
            self._step_began = None
            if rest != 0 and not self._ended.is_set():
                self._wake.wait(rest)
        self._store.disconnect()

    def _failed(self, error: Exception, began: float) -> float:
        """Returns the seconds to wait before the next try."""
        now, first = elapsed(), self._failing_since is None
        self._failing_since, self.error, self._step_began = self._failing_since or began, error, None
        self._failures += 1
        self._lease.doubt()
        self._store.disconnect()
        if first or now - self._complained > _COMPLAIN_SECONDS:
            self._complained = now
            if self._interrupted == began:
                logger.error(_NO_ANSWER, self.name, now - began)
            else:
                summary, expected = " ".join(str(error).split()), isinstance(error, Error)
                logger.error(
                    "The %s thread failed, and will keep trying: %s", self.name, summary, exc_info=not expected
                )
        return backoff(0.05, self._failures, longest=min(self._lease.seconds / 10, 2))
