"""A single slot."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, ClassVar
from zoneinfo import ZoneInfo

from django_chronis.timing.blocks import Block, clip, to_micros
from django_chronis.timing.instants import given_wall_time, parse_time
from django_chronis.timing.trigger import Args, Context, Kind, Trigger
from django_chronis.timing.wall_slots import occurrences, resolve, wall_time
from django_chronis.timing.zones import UTC_ZONE, parse_zone


@dataclass(frozen=True)
class OneShot(Kind):
    """Due once, at `at`. If that was given as `wall` time, it is worked out again at each load."""

    type: ClassVar[str] = "date"
    repeats = False
    arguments = ("when", "run_date")

    at: datetime
    zone: ZoneInfo = UTC_ZONE
    wall: datetime | None = None  # Aware, in the zone that it was given for.

    def __post_init__(self) -> None:
        object.__setattr__(self, "at", self.at.astimezone(UTC))

    @classmethod
    def parse(cls, args: Args, context: Context) -> Trigger:
        when = args.get("when", args.get("run_date"))
        at = parse_time(when, context.zone, zone_given=context.zone_given)
        wall = None if context.zone.key == "UTC" else given_wall_time(when)
        return cls(at, context.zone, wall and wall.replace(tzinfo=context.zone))

    @classmethod
    def load(cls, spec: str, zone: ZoneInfo, anchor: datetime) -> Trigger:
        return _load(spec, zone)

    def first_slot(self, now: datetime, start_at: datetime | None, *, from_start: bool) -> datetime | None:
        return self.at

    def continued_from(self, slot: datetime) -> Trigger:
        return self if slot == self.at else OneShot(slot, self.zone)

    def next_after(self, moment: datetime) -> datetime | None:
        return self.at if self.at > moment else None

    def blocks(self, after: int, until: int) -> Iterable[Block]:
        return clip((to_micros(self.at), (0,)), after, until)

    def keeps_wall_time(self, slot: datetime) -> bool:
        return self.wall is not None

    def spec(self) -> dict[str, Any]:
        spec = {"at": self.at.isoformat().replace("+00:00", "Z")}
        if self.wall:
            spec |= {"wall": self.wall.replace(tzinfo=None).isoformat(), "zone": str(self.wall.tzinfo)}
        return spec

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
    stored = json.loads(spec)
    at = datetime.fromisoformat(stored["at"])
    if at.tzinfo is None:
        raise ValueError(spec)
    if "wall" not in stored:
        return OneShot(at, zone)
    wall, given_zone = datetime.fromisoformat(stored["wall"]), parse_zone(stored["zone"])
    return OneShot(resolve(wall, given_zone), zone, wall.replace(tzinfo=given_zone))
