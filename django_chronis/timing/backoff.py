"""How long to wait before trying again."""

LONGEST_WAIT = 3600.0
JITTER = 0.25  # The most that a webhook's wait is lengthened, as a share of it.


def backoff(delay: float, attempt: int, longest: float = LONGEST_WAIT) -> float:
    """Seconds to wait after the given failed attempt, counted from 1."""
    return min(delay * 2.0 ** min(attempt - 1, 64), longest)


def redelivery_wait(attempt: int, chance: float = 0) -> float:
    """Seconds to wait after an event's failed delivery. `chance`, from 0 to 1, says how much jitter to add."""
    return backoff(1, attempt) * (1 + JITTER * chance)
