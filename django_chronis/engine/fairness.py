"""Sharing a runner's free room among the work that is due, so that none of it starves behind the rest."""

import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime

from django_chronis.engine.polling import DueWork

Take = Callable[[DueWork, int], int]
"""Takes at most so much of the work, and returns how much of that room it used."""

_Group = tuple[object, ...]
_MOST_REMEMBERED = 100_000


class Turns:
    """Room goes in turn to the queues, within a queue to its functions, then to their owners, oldest first."""

    def __init__(self) -> None:
        self._turn = itertools.count()
        self._last_turn: dict[_Group, int] = {}

    def share(self, due: Sequence[DueWork], room: int, take: Take, group: _Group = ()) -> int:
        """Returns how much of the room was used."""
        if len(self._last_turn) > _MOST_REMEMBERED:
            self._last_turn.clear()
        if len(group) == len(_groups(due[0])):
            return oldest_first(due, room, take)
        parts: dict[_Group, list[DueWork]] = defaultdict(list)
        for work in due:
            parts[_groups(work)[: len(group) + 1]].append(work)
        # Those that were served last come last, so the busy ones get what the others leave of their shares.
        order = sorted(parts, key=lambda part: (self._last_turn.get(part, -1), min(each.at for each in parts[part])))
        used = 0
        for position, part in enumerate(order):
            portion = math.ceil((room - used) / (len(order) - position))
            if portion > 0 and (taken := self.share(parts[part], portion, take, part)):
                self._last_turn[part] = next(self._turn)
                used += taken
        return used


def oldest_first(due: Sequence[DueWork], room: int, take: Take) -> int:
    used = 0
    for work in sorted(due, key=lambda work: work.at):
        if used < room:
            used += take(work, room - used)
    return used


def with_current_work(due: Sequence[DueWork], polling_since: datetime) -> list[DueWork]:
    """Where a lane has a backlog from before the worker was up, what has come due since takes turns with it."""
    behind = {work.lane for work in due if work.at < polling_since}
    current = [
        replace(work, at=max(work.at, polling_since), after=polling_since) for work in due if work.lane in behind
    ]
    return [*(work for work in due if work.lane not in behind or work.at < polling_since), *current]


def _groups(work: DueWork) -> _Group:
    owner = work.owners and ("the rest" if work.owners.excluded else work.owners.names)
    return work.lane.priority, work.lane.queue, work.lane.work, work.after is None, owner
