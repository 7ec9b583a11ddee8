"""Giving each owner in a lane its turn, with no index probe for each owner.

A lane is read oldest first, until a batch shows that one owner has much waiting in it. From then on that busy
owner's work is asked for by name, and takes turns with the work of all the rest, who are asked for together.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from django_chronis.db.clock import Clock
from django_chronis.engine.polling import DueWork
from django_chronis.models.lanes import Lane, Owners

_MOST_BUSY = 200
_REMEMBERED = 16
# Reading past the busy owners' rows takes longer the more they have, so it may take only a part of the time.
_REST_AFTER_NOTHING = 50  # Times as long as the query took.
_REST_FOR_EACH_LANE = 0.001
_LONGEST_REST = 1
_SLOW_SECONDS = 0.02
_REST_AFTER_SLOW = 10


@dataclass(frozen=True, slots=True)
class Fetch:
    """What one query for due work found."""

    work: DueWork
    owners: list[str | None]
    was_full: bool
    seconds: float


@dataclass
class _LaneState:
    busy: dict[str | None, None] = field(default_factory=dict)  # No owner counts as one owner.
    recent: deque[str | None] = field(default_factory=lambda: deque(maxlen=_REMEMBERED))
    rest_from: float = 0  # When to ask for the other owners again.
    split_from: float = 0


class OwnerTurns:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._lanes: dict[tuple[Lane, bool, bool], _LaneState] = defaultdict(_LaneState)

    def split(self, due: Sequence[DueWork]) -> Iterator[DueWork]:
        now = self._clock.elapsed()
        for work in due:
            state = self._state(work)
            asks_rest = now >= state.rest_from
            if now < state.split_from or len(state.busy) + asks_rest < 2:
                yield work
                continue
            if asks_rest:
                yield replace(work, owners=Owners(tuple(state.busy), excluded=True))
            yield from (replace(work, owners=Owners((owner,))) for owner in state.busy)

    def learn(self, fetch: Fetch) -> None:
        state, asked, now = self._state(fetch.work), fetch.work.owners, self._clock.elapsed()
        if asked and fetch.seconds > _SLOW_SECONDS and fetch.owners:
            state.split_from = now + _REST_AFTER_SLOW * fetch.seconds
        if asked and not asked.excluded:
            if not fetch.was_full:
                state.busy.pop(asked.names[0], None)
            return
        if asked and not fetch.owners:
            rest = max(_REST_AFTER_NOTHING * fetch.seconds, _REST_FOR_EACH_LANE * len(self._lanes))
            state.rest_from = now + min(rest, _LONGEST_REST)
        if not fetch.was_full:
            if not asked:
                state.busy.clear()
            return
        for owner, count in Counter(fetch.owners).items():
            if (count > 1 or owner in state.recent) and len(state.busy) < _MOST_BUSY:
                state.busy[owner] = None
        state.recent.extend(fetch.owners[-1:])

    def _state(self, work: DueWork) -> _LaneState:
        return self._lanes[work.lane, work.pending, work.after is None]
