"""Fetching HEARTBEAT_URL while the scheduler is healthy."""

import threading
from datetime import timedelta

from django.db.models import Q

from django_chronis.alerts.incidents import ensure_row
from django_chronis.db.store import Store
from django_chronis.logs import logger
from django_chronis.models import Incident
from django_chronis.monitoring.health import health

TIMEOUT_SECONDS = 10
_LEAST_GAP = timedelta(seconds=55)  # Under a minute, so that a worker which cron starts each minute always fetches.
_KEY = "heartbeat"


class HeartbeatUrl:
    """The workers share one row, so that it is fetched as often with twenty of them as with one."""

    def __init__(self, store: Store, url: str) -> None:
        self._store, self._url = store, url.strip()
        self._thread: threading.Thread | None = None

    def fetch_if_due(self) -> None:
        """Returns at once. A thread of its own does the fetching."""
        store, now = self._store, self._store.now()
        if self._thread and self._thread.is_alive():
            return
        row, since = store.all(Incident).filter(id=_KEY), now - _LEAST_GAP
        if row.filter(told_at__gt=since).exists() or not health(store).healthy:
            return

        def take_turn() -> int:
            ensure_row(store, _KEY)
            return row.filter(Q(told_at=None) | Q(told_at__lte=since)).update(told_at=now)

        if store.atomically(take_turn):
            self._thread = threading.Thread(target=self._fetch, name="chronis-heartbeat-url", daemon=True)
            self._thread.start()

    def wait(self) -> None:
        if self._thread:
            self._thread.join(TIMEOUT_SECONDS)

    def _fetch(self) -> None:
        from django_chronis.events import http  # Late: most sites have no heartbeat.

        try:
            answer = http.request("GET", self._url, timeout=TIMEOUT_SECONDS, follow_redirects=True)
            problem = None if answer.is_success else f"HTTP Error {answer.status_code}"
        except http.NoAnswer as cause:
            problem = str(cause)
        if problem:  # Without the address, which is a credential.
            logger.warning("HEARTBEAT_URL could not be fetched, and is tried again in a minute: %s", problem)
