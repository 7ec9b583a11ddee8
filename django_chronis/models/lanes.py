"""A lane is the part of the due index that one kind of work lives in.

A worker reads only the head of each lane, so work that it does not serve costs it one index probe however
much of it is waiting.
"""

import re
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

from django.db.models import Q

from django_chronis.db.storable import LABEL_LENGTH

LANE_LENGTH = 2 * LABEL_LENGTH + 4
OWNED = "owned"
ALERTS = "alerts"
_TEXT = re.compile(r"([+-]?)(\d+)/([^/]*)/(.*)", re.DOTALL)


class Lane(NamedTuple):
    """A job's lane has a queue, and its `work` is the function. A rule's has none, and OWNED, ALERTS or no work."""

    priority: int
    queue: str
    work: str
    # Its schedules use something that release 0.1.0 lacks. The sign in its text hides it from that release's workers.
    signed: bool = False

    @property
    def text(self) -> str:
        """As the `lane` columns hold it."""
        return f"{self.priority:{'+' if self.signed else ''}d}/{self.queue}/{self.work}"


@lru_cache(maxsize=4096)
def lane_text(priority: int, queue: str, work: str, signed: bool) -> str:
    text = Lane(priority, queue, work, signed).text
    return text if len(text) <= LANE_LENGTH else text.removeprefix("+")  # The longest names leave no room for it.


class Owners(NamedTuple):
    """The part of a lane that belongs to these owners or, if they are `excluded`, to all others. None is no owner."""

    names: tuple[str | None, ...]
    excluded: bool = False

    def condition(self) -> Q:
        among = Q(owner__in=[name for name in self.names if name is not None])
        among |= Q(owner=None) if None in self.names else Q()
        return ~among if self.excluded else among


class LaneHead(NamedTuple):
    """The earliest time in a lane: among its schedules, or among its `pending` runs."""

    lane: Lane
    pending: bool
    at: datetime


@lru_cache(maxsize=4096)
def parse_lane(text: str) -> Lane | None:
    """None for a text that this release did not write."""
    found = _TEXT.fullmatch(text)
    return Lane(int(found[2]) * (-1 if found[1] == "-" else 1), found[3], found[4], bool(found[1])) if found else None
