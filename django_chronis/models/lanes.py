"""A lane is the part of the due index that one kind of work lives in.

A worker reads only the head of each lane, so work that it does not serve costs it one index probe however
much of it is waiting.
"""

import re
from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple

from django.db.models import Q

from django_chronis.storable import LABEL_LENGTH

LANE_LENGTH = 2 * LABEL_LENGTH + 4
OWNED = "owned"
_TEXT = re.compile(r"([+-]?\d+)([/!])([^/]*)/(.*)", re.DOTALL)


class Lane(NamedTuple):
    """A job's lane has a queue, and its `work` is the function.

    A rule's has no queue, and OWNED or no work. An alert's has no queue either, and its work is its channel.
    """

    priority: int
    queue: str
    work: str
    manual: bool = False  # Somebody asked for its runs, so the pause of a queue does not hold them.

    @property
    def text(self) -> str:
        """As the `lane` columns hold it."""
        return lane_text(*self)

    @property
    def is_for_alerts(self) -> bool:
        return not self.queue and self.work not in ("", OWNED)


@lru_cache(maxsize=4096)
def lane_text(priority: int, queue: str, work: str, manual: bool = False) -> str:
    return f"{priority:d}{'!' if manual else '/'}{queue}/{work}"


def lane_of(work: Any, *, manual: bool = False) -> str:
    """The lane of a schedule or of a task's call."""
    if work.function is None:
        return lane_text(work.priority, "", OWNED if work.owner else "", manual)
    return lane_text(work.priority, work.queue, work.function, manual)


def alert_lane(channel: str) -> str:
    return lane_text(5, "", channel)


class Owners(NamedTuple):
    """The part of a lane that belongs to these owners or, if they are `excluded`, to all others. None is no owner."""

    names: tuple[str | None, ...]
    excluded: bool = False

    @property
    def is_one(self) -> bool:
        """Whether an index on owners can find it."""
        return not self.excluded and len(self.names) == 1 and self.names[0] is not None

    def condition(self) -> Q:
        among = Q(owner__in=[name for name in self.names if name is not None])
        among |= Q(owner=None) if None in self.names else Q()
        return ~among if self.excluded else among


class LaneHead(NamedTuple):
    """The earliest time in a lane: among its schedules, or among its `pending` runs."""

    lane: Lane
    pending: bool
    at: datetime


@lru_cache(maxsize=16384)
def parse_lane(text: str) -> Lane | None:
    """None if the text is damaged."""
    found = _TEXT.fullmatch(text)
    return Lane(int(found[1]), found[3], found[4], found[2] == "!") if found else None


def queue_of(text: str | None) -> str:
    return lane.queue if (lane := parse_lane(text or "")) else ""
