"""The time, as the database has it."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

_RESYNC_SECONDS = 10
_UPTIME_CLOCK = getattr(time, "CLOCK_BOOTTIME", None)


def elapsed() -> float:
    """A clock for durations that nobody can set, and that on Linux keeps going while the host sleeps."""
    return time.monotonic() if _UPTIME_CLOCK is None else time.clock_gettime(_UPTIME_CLOCK)


@dataclass(frozen=True)
class _Reading:
    moment: datetime
    taken: float


class Clock:
    """Asks the server every few seconds and counts on from there, so that a host's own clock plays no part."""

    def __init__(self, ask: Callable[[], datetime] | None) -> None:
        self._ask = ask
        self._reading: _Reading | None = None
        self.manual: datetime | None = None

    def now(self) -> datetime:
        if self._ask and self.manual is None:
            reading = self._reading
            if reading is None or elapsed() - reading.taken > _RESYNC_SECONDS:
                self._sync(self._ask)
        return self.estimate()

    def estimate(self) -> datetime:
        """`now` without a query, for threads that must not touch the database."""
        if self.manual is not None:
            return self.manual
        if (reading := self._reading) is None:
            return datetime.now(UTC)
        return reading.moment + timedelta(seconds=elapsed() - reading.taken)

    def _sync(self, ask: Callable[[], datetime]) -> None:
        asked = elapsed()
        moment = ask()
        taken = elapsed()  # After the answer: the estimate may lag the server, but never leads it.
        if self._reading is not None:
            counted = self._reading.moment + timedelta(seconds=taken - self._reading.taken)
            if timedelta(0) < counted - moment <= timedelta(seconds=taken - asked):
                moment = counted  # A slow answer must not turn time back.
        self._reading = _Reading(moment, taken)
