"""A single slot."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, ClassVar
from zoneinfo import ZoneInfo

from .blocks import Block, clip, to_micros
from .wall_clock import occurrences, wall_time


@dataclass(frozen=True)
class OneShot:
    """Due once, at `at`. The zone only words the description."""

    type: ClassVar[str] = "date"

    at: datetime
    zone: ZoneInfo | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "at", self.at.astimezone(UTC))

    def next_after(self, moment: datetime) -> datetime | None:
        return self.at if self.at > moment else None

    def blocks(self, after: int, until: int) -> Iterable[Block]:
        return clip((to_micros(self.at), (0,)), after, until)

    def spec(self) -> dict[str, Any]:
        return {"at": self.at.isoformat().replace("+00:00", "Z")}

    def describe(self) -> str:
        zone = self.zone or ZoneInfo("UTC")
        wall = wall_time(self.at, zone)
        repeated = len(occurrences(wall, zone)) == 2
        shown = self.at.astimezone(zone) if repeated else wall
        return f"Once, at {shown.isoformat(' ', 'seconds' if wall.second else 'minutes')} ({zone.key})"

    def shortest_gap(self, now: datetime) -> float | None:
        return None

    def same_timing(self, other: object) -> bool:
        return isinstance(other, OneShot) and other.at == self.at
