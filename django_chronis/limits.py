"""The limits that a site can set on its queues and adapters, which hold across all workers."""

import re
from dataclasses import dataclass

RATE_FORM = "a count per second, minute, hour or day, such as '10/s'"
_RATE = re.compile(r"\s*([1-9]\d{0,8})\s*/\s*(s|sec|second|m|min|minute|h|hour|d|day)\s*", re.IGNORECASE)
_PERIODS = {"s": ("s", 1), "m": ("min", 60), "h": ("hour", 3600), "d": ("day", 86400)}


@dataclass(frozen=True)
class Rate:
    """At most so many starts in any window of that length."""

    starts: int
    seconds: float

    def __str__(self) -> str:
        return f"{self.starts}/{next(unit for unit, seconds in _PERIODS.values() if seconds == self.seconds)}"


@dataclass(frozen=True)
class Limit:
    key: str  # Whose it is: "queue:vendor" or "adapter:pager".
    concurrency: int | None = None
    owner_concurrency: int | None = None
    rate: Rate | None = None


def parse_rate(text: object) -> Rate | None:
    """None if it does not have RATE_FORM."""
    match = _RATE.fullmatch(text) if isinstance(text, str) else None
    return match and Rate(int(match[1]), _PERIODS[match[2][0].lower()][1])
