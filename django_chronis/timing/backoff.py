"""How long to wait before trying again."""

LONGEST_WAIT = 3600.0


def backoff(delay: float, attempt: int, longest: float = LONGEST_WAIT) -> float:
    """Seconds to wait after the given failed attempt, counted from 1."""
    return min(delay * 2.0 ** min(attempt - 1, 64), longest)
