"""A single slot."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, ClassVar
from zoneinfo import ZoneInfo

from .blocks import Block, clip, to_micros
from .instants import parse_time
from .trigger import Args, Context, Kind, Trigger
from .wall_clock import occurrences, wall_time
from .zones import UTC_ZONE


@dataclass(frozen=True)
class OneShot(Kind):
    """Due once, at `at`. The zone only words the description."""

    type: ClassVar[str] = "date"
    arguments = ("when", "run_date")

    at: datetime
    zone: ZoneInfo = UTC_ZONE

    def __post_init__(self) -> None:
        object.__setattr__(self, "at", self.at.astimezone(UTC))

    @classmethod
    def parse(cls, args: Args, context: Context) -> Trigger:
        when = args.get("when", args.get("run_date"))
        return cls(parse_time(when, context.zone, zone_given=context.zone_given), context.zone)

    @classmethod
    def load(cls, spec: str, zone: ZoneInfo, anchor: datetime) -> Trigger:
        return _load(spec, zone)

    @property
    def repeats(self) -> bool:
        return False

    def first_slot(self, now: datetime, start_at: datetime | None, *, from_start: bool) -> datetime | None:
        return self.at

    def continued_from(self, slot: datetime) -> Trigger:
        return self if slot == self.at else OneShot(slot, self.zone)

    def next_after(self, moment: datetime) -> datetime | None:
        return self.at if self.at > moment else None

    def blocks(self, after: int, until: int) -> Iterable[Block]:
        return clip((to_micros(self.at), (0,)), after, until)

    def spec(self) -> dict[str, Any]:
        return {"at": self.at.isoformat().replace("+00:00", "Z")}

    def describe(self) -> str:
        zone = self.zone
        wall = wall_time(self.at, zone)
        repeated = len(occurrences(wall, zone)) == 2
        shown = self.at.astimezone(zone) if repeated else wall
        return f"Once, at {shown.isoformat(' ', 'seconds' if wall.second else 'minutes')} ({zone.key})"

    def shortest_gap(self, now: datetime) -> float | None:
        return None

    def same_timing(self, other: object) -> bool:
        return isinstance(other, OneShot) and other.at == self.at


@lru_cache(maxsize=256)
def _load(spec: str, zone: ZoneInfo) -> OneShot:
    at = datetime.fromisoformat(json.loads(spec)["at"])
    if at.tzinfo is None:
        raise ValueError(spec)
    return OneShot(at, zone)
