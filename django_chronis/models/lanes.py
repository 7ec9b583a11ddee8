"""A lane is the part of the due index that one kind of work lives in.

A worker reads only the head of each lane, so work that it does not serve costs it one index probe however
much of it is waiting.
"""

from functools import lru_cache
from typing import NamedTuple

from django_chronis.db.storable import LABEL_LENGTH

LANE_LENGTH = 2 * LABEL_LENGTH + 4
OWNED = "owned"


class Lane(NamedTuple):
    """A job's lane has a queue. A rule's has none, and its `work` says whether the rule has an owner."""

    priority: int
    queue: str
    work: str


def lane_text(priority: int, queue: str, work: str) -> str:
    return f"{priority}/{queue}/{work}"


@lru_cache(maxsize=4096)
def parse_lane(text: str) -> Lane | None:
    parts = text.split("/", 2)
    return Lane(int(parts[0]), parts[1], parts[2]) if len(parts) == 3 and parts[0].isdecimal() else None
