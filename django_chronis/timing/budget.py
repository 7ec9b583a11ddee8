"""The budget of work for one search for a slot, so that no timing can hold up a worker.

Work is counted, not timed, and what a cache saves is counted all the same. So every process gives up on the same
search. A unit is a microsecond or two.
"""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from django_chronis.errors import InvalidScheduleError

SEARCH = 100_000
SURVEY = 6 * SEARCH  # For going through many slots, as counting them does.


class SearchTooLongError(InvalidScheduleError):
    """The timing may have a slot, but the search for it has used up its budget."""


@dataclass(slots=True)
class _Budget:
    left: int
    paid: set[Hashable] = field(default_factory=set)


_current: ContextVar[_Budget | None] = ContextVar("budget", default=None)


@contextmanager
def budget(work: int = SEARCH) -> Iterator[None]:
    """A search that begins inside another one draws on that one's budget."""
    token = _current.set(_current.get() or _Budget(work))
    try:
        yield
    finally:
        _current.reset(token)


def spend(work: int, *, once_for: Hashable = None) -> None:
    """Call it before the work. Cached work is paid once in each search, under its key. Raises `SearchTooLongError`."""
    if (current := _current.get()) is None or once_for in current.paid:
        return
    if once_for is not None:
        current.paid.add(once_for)
    current.left -= work
    if current.left < 0:
        raise SearchTooLongError(
            "The search for this timing's slots takes too much work, as when nearly all of them are excluded or its "
            "rules seldom match. Exclude less, or use fewer or simpler rules."
        )
