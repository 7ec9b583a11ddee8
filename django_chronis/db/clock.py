"""The time, as the database has it."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Protocol

_RESYNC_SECONDS = 10
_UPTIME_CLOCK = getattr(time, "CLOCK_BOOTTIME", None)


def elapsed() -> float:
    """A clock for durations that nobody can set, and that on Linux keeps going while the host sleeps."""
    return time.monotonic() if _UPTIME_CLOCK is None else time.clock_gettime(_UPTIME_CLOCK)


@dataclass(frozen=True)
class _Reading:
    moment: datetime
    taken: float


class Clock(Protocol):
    def now(self) -> datetime: ...

    def estimate(self) -> datetime:
        """`now` without a query, for threads that must not touch the database."""

    def elapsed(self) -> float:
        """The seconds that count against a lease, from any starting point."""


class DatabaseClock:
    """Asks the server every few seconds and counts on from there, so that a host's own clock plays no part."""

    def __init__(self, ask: Callable[[], datetime] | None) -> None:
        self._ask = ask
        self._reading: _Reading | None = None

    def now(self) -> datetime:
        if self._ask and (self._reading is None or elapsed() - self._reading.taken > _RESYNC_SECONDS):
            self._sync(self._ask)
        return self.estimate()

    def estimate(self) -> datetime:
        if (reading := self._reading) is None:
            return datetime.now(UTC)
        return reading.moment + timedelta(seconds=elapsed() - reading.taken)

    def elapsed(self) -> float:
        return elapsed()

    def _sync(self, ask: Callable[[], datetime]) -> None:
        asked = elapsed()
        moment = ask()
        taken = elapsed()  # After the answer: the estimate may lag the server, but never leads it.
        if self._reading is not None:
            counted = self._reading.moment + timedelta(seconds=taken - self._reading.taken)
            if timedelta(0) < counted - moment <= timedelta(seconds=taken - asked):
                moment = counted  # A slow answer must not turn time back.
        self._reading = _Reading(moment, taken)


@dataclass
class ManualClock:
    """Stands at `moment` until that is set. No lease runs out on it, however long a job takes."""

    moment: datetime

    def now(self) -> datetime:
        return self.moment

    def estimate(self) -> datetime:
        return self.moment

    def elapsed(self) -> float:
        return 0
