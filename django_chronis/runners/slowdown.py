"""Holding an adapter's deliveries back, in one worker, while its receiver says that it is overloaded."""

import threading
from datetime import datetime, timedelta

from django_chronis.state.retry import DELIVERY_WINDOW
from django_chronis.timing.backoff import backoff

_LONGEST_UNASKED = 60.0  # Short, or one event that always gets a 503 would hold all the others for an hour.


class Slowdown:
    """No delivery starts before `until`. Then they go one at a time, until the receiver takes one."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._refusals = 0  # In a row. Those of deliveries that were under way together count once.
        self.until: datetime | None = None

    def holds(self, now: datetime) -> bool:
        until = self.until
        return until is not None and now < until

    def refused(self, now: datetime, asked_seconds: float) -> datetime:
        """Returns the new `until`."""
        with self._lock:
            self._refusals += not self.holds(now)
            seconds = max(backoff(1, self._refusals, _LONGEST_UNASKED), asked_seconds)
            until = now + timedelta(seconds=min(seconds, DELIVERY_WINDOW.total_seconds()))
            self.until = max(until, self.until or until)
            return self.until

    def delivered(self, now: datetime) -> None:
        with self._lock:
            if not self.holds(now):  # Else it was sent before the refusal, and proves nothing.
                self._refusals, self.until = 0, None
