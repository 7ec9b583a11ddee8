"""Sharing a runner's free room among the work that is due, so that none of it starves behind the rest."""

import itertools
import math
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from operator import attrgetter

from django_chronis.db.clock import Clock
from django_chronis.limits import Limit
from django_chronis.models.lanes import Lane, Owners
from django_chronis.worker.due_work import DueWork

RoomUnder = Callable[[Limit, int], int]
"""How much of the room that is wanted a shared limit allows."""
_Path = tuple[object, ...]
_MOST_REMEMBERED = 100_000
_LEVELS_ABOVE_QUEUES = 1
_TURNS_A_BATCH = 40  # A larger batch gives several runs a turn, since each lane in it has a cost of its own.
_OUTAGE = timedelta(minutes=1)
_MOST_BUSY = 200
_REMEMBERED = 16
# Reading past the busy owners' rows takes longer the more they have, so it may take only a part of the time.
_REST_AFTER_NOTHING = 50  # Times as long as the query took.
_REST_FOR_EACH_LANE = 0.001
_LONGEST_REST = 1
_SLOW_SECONDS = 0.02
_REST_AFTER_SLOW = 10


class _Group:
    """A priority, a queue in it, and so on down. The lowest holds work, oldest first."""

    __slots__ = ("limit", "members", "parent", "path", "work")

    def __init__(self, parent: "_Group | None", path: _Path) -> None:
        self.parent, self.path = parent, path
        self.members: OrderedDict[object, _Group] = OrderedDict()  # The one whose turn is next comes first.
        self.work: list[DueWork] = []
        self.limit: Limit | None = None


class Turns:
    """A higher priority goes first. Then room goes in turn to the queues, their functions, and each one's owners.

    Dealing costs in proportion to the room, however much work waits for its turn.
    """

    def __init__(self, limit_of: Callable[[Lane], Limit | None] = lambda lane: None, *, in_turn: bool = True) -> None:
        """If not `in_turn`, each priority is served oldest first."""
        self._limit_of, self._in_turn = limit_of, in_turn
        self._turn = itertools.count()
        self._last_turn: dict[_Path, int] = {}
        self._least = 1
        self._top = _Group(None, ())
        self._places: dict[DueWork, _Group] = {}

    def __bool__(self) -> bool:
        return bool(self._places)

    def line_up(self, due: Iterable[DueWork]) -> None:
        """Begin again with this work. Those that were served last still come last."""
        if len(self._last_turn) > _MOST_REMEMBERED:
            self._last_turn.clear()
        self._top, self._places = _Group(None, ()), {}
        for work in sorted(due, key=attrgetter("at")):
            group = self._top
            for key in _keys(work) if self._in_turn else _keys(work)[:2]:
                group = group.members.get(key) or self._add(group, key, work)
            group.work.append(work)
            self._places[work] = group
        self._top.members = OrderedDict(sorted(self._top.members.items(), key=lambda item: item[1].path))
        for level in self._top.members.values():
            self._sort(level)

    def deal(self, room: int, room_under: RoomUnder = lambda limit, wanted: wanted) -> dict[DueWork, int]:
        """How much to ask for of each work whose turn it is."""
        portions: dict[DueWork, int] = {}
        self._least = max(room // _TURNS_A_BATCH, 1)
        for level in self._top.members.values():
            room -= self._deal(level, room, room_under, portions) if room else 0
        return portions

    def drop(self, work: DueWork) -> None:
        """It has no more to give."""
        if (group := self._places.pop(work, None)) is not None:
            group.work.remove(work)
            while group.parent and not (group.work or group.members):
                del group.parent.members[group.path[-1]]
                group = group.parent

    def _add(self, parent: _Group, key: object, work: DueWork) -> _Group:
        group = parent.members[key] = _Group(parent, (*parent.path, key))
        if len(parent.path) == _LEVELS_ABOVE_QUEUES:
            group.limit = self._limit_of(work.lane)
        return group

    def _sort(self, group: _Group) -> None:
        if len(group.members) > 1:
            last = self._last_turn
            group.members = OrderedDict(sorted(group.members.items(), key=lambda item: last.get(item[1].path, -1)))
        for member in group.members.values():
            self._sort(member)

    def _deal(self, group: _Group, room: int, room_under: RoomUnder, portions: dict[DueWork, int]) -> int:
        if group.limit and not (room := room_under(group.limit, room)):
            return 0
        if group.work:
            portions[group.work[0]] = room
            return room
        members, used = group.members, 0
        for left in range(len(members), 0, -1):
            key = next(iter(members))
            members.move_to_end(key)
            portion = min(max(math.ceil((room - used) / left), self._least), room - used)
            if dealt := self._deal(members[key], portion, room_under, portions):
                self._last_turn[members[key].path] = next(self._turn)
            if (used := used + dealt) == room:
                break
        return used


def with_current_work(due: Sequence[DueWork], polling_since: datetime) -> list[DueWork]:
    """Where a lane has a backlog from an outage, what has come due since takes turns with it."""
    behind = {work.lane for work in due if work.at < polling_since - _OUTAGE}
    current = [
        replace(work, at=max(work.at, polling_since), after=polling_since) for work in due if work.lane in behind
    ]
    return [*(work for work in due if work.lane not in behind or work.at < polling_since), *current]


def _keys(work: DueWork) -> _Path:
    owner = work.owners and ("the rest" if work.owners.excluded else work.owners.names)
    return -work.lane.priority, work.lane.queue, work.lane.work, work.after is None, owner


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
