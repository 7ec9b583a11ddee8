"""A lane is the part of the due index that one kind of work lives in.

A worker reads only the head of each lane, so work that it does not serve costs it one index probe however
much of it is waiting.
"""

from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

from django_chronis.db.storable import LABEL_LENGTH

LANE_LENGTH = 2 * LABEL_LENGTH + 4
OWNED = "owned"


class Lane(NamedTuple):
    """A job's lane has a queue, and its `work` is the function. A rule's has no queue, and `work` is OWNED or empty."""

    priority: int
    queue: str
    work: str

    @property
    def text(self) -> str:
        """As the `lane` columns hold it."""
        return f"{self.priority}/{self.queue}/{self.work}"


class LaneHead(NamedTuple):
    """The earliest time in a lane: among its schedules, or among its `pending` runs."""

    lane: Lane
    pending: bool
    at: datetime


@lru_cache(maxsize=4096)
def parse_lane(text: str) -> Lane | None:
    """None for a text that this release did not write."""
    parts = text.split("/", 2)
    return Lane(int(parts[0]), parts[1], parts[2]) if len(parts) == 3 and parts[0].isdecimal() else None
