"""An adapter's RATE, counted in one worker."""

from collections import deque
from datetime import datetime, timedelta

from django_chronis.limits import Rate


class RateLimit:
    """At most so many starts in any window of the rate's length."""

    def __init__(self, rate: Rate) -> None:
        self._rate = rate
        self._expiries: deque[datetime] = deque()  # For each recent start, when it stops counting.

    def room(self, now: datetime) -> int:
        while self._expiries and self._expiries[0] <= now:
            self._expiries.popleft()
        return self._rate.starts - len(self._expiries)

    def opens_at(self) -> datetime | None:
        return self._expiries[0] if len(self._expiries) >= self._rate.starts else None

    def count(self, starts: int, now: datetime) -> None:
        self._expiries += [now + timedelta(seconds=self._rate.seconds)] * starts
