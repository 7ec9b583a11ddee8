"""Slots a fixed elapsed time apart."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Any, ClassVar
from zoneinfo import ZoneInfo

from django_chronis.errors import InvalidScheduleError, shown

from .blocks import TICK, Block, clip, to_micros
from .durations import LONGEST, UNIT_SECONDS, describe_duration
from .trigger import Args, Context, Kind, Trigger
from .zones import UTC_ZONE


@dataclass(frozen=True)
class Interval(Kind):
    """Due at `anchor + k * seconds` for every k from 0, whatever the clocks do."""

    type: ClassVar[str] = "interval"
    arguments = tuple(reversed(UNIT_SECONDS))

    seconds: float
    anchor: datetime
    zone: ZoneInfo = UTC_ZONE

    def __post_init__(self) -> None:
        # Arithmetic on a datetime in any other zone would follow the wall clock.
        object.__setattr__(self, "anchor", self.anchor.astimezone(UTC))

    @classmethod
    def parse(cls, args: Args, context: Context) -> Trigger:
        step = parse_step(args)
        return cls(step.total_seconds(), context.now.astimezone(UTC) + step, context.zone)

    @classmethod
    def load(cls, spec: str, zone: ZoneInfo, anchor: datetime) -> Trigger:
        return cls(_load_seconds(spec), anchor, zone)

    @property
    def step(self) -> timedelta:
        return timedelta(seconds=self.seconds)

    def slots_through(self, moment: datetime) -> int:
        """How many slots are at or before `moment`."""
        return max(0, (moment - self.anchor) // self.step + 1)

    def next_after(self, moment: datetime) -> datetime | None:
        try:
            return self.anchor + self.slots_through(moment) * self.step
        except OverflowError:
            return None

    def blocks(self, after: int, until: int) -> Iterable[Block]:
        return clip((0, range(to_micros(self.anchor), until + 1, self.step // TICK)), after, until)

    def first_slot(self, now: datetime, start_at: datetime | None, *, from_start: bool) -> datetime | None:
        if start_at is None:
            return self.next_after(now)
        return start_at if from_start else self.continued_from(start_at).next_after(now)

    def continued_from(self, slot: datetime) -> Trigger:
        return self if slot == self.anchor else replace(self, anchor=slot)

    def spec(self) -> dict[str, Any]:
        return {"seconds": int(self.seconds) if self.seconds % 1 == 0 else self.seconds}

    def describe(self) -> str:
        length = describe_duration(self.seconds)
        return f"Every {length.removeprefix('1 ') if length.count(' ') == 1 else length}"

    def shortest_gap(self, now: datetime) -> float | None:
        return self.seconds

    def same_timing(self, other: object) -> bool:
        return isinstance(other, Interval) and other.step == self.step


def parse_step(amounts: Mapping[str, object]) -> timedelta:
    """The sum of amounts keyed by unit (`minutes`, ...), if it is from one second to 100 years."""
    seconds = 0.0
    for unit, amount in amounts.items():
        if isinstance(amount, bool) or not isinstance(amount, int | float) or amount != amount:
            raise InvalidScheduleError(f"{unit}={shown(amount)} is not a number. Use one, as in {unit}=5.")
        if amount < 0:
            raise InvalidScheduleError(f"{unit}={shown(amount)} is negative. Use a positive number.")
        # Capped first, since a huge integer cannot become a float.
        seconds += min(amount, 1e12) * UNIT_SECONDS[unit]
    if 1 <= round(seconds, 6) <= LONGEST.total_seconds():
        return timedelta(seconds=seconds)
    if not amounts:
        raise InvalidScheduleError("An interval needs a length. Give seconds, minutes, hours, days or weeks.")
    given = ", ".join(f"{unit}={shown(amount)}" for unit, amount in amounts.items())
    problem = "too short. Use at least 1 second" if seconds < 1 else "too long. Use at most 100 years"
    raise InvalidScheduleError(f"The interval {given} is {problem}.")


@lru_cache(maxsize=4096)
def _load_seconds(spec: str) -> float:
    return parse_step({"seconds": json.loads(spec)["seconds"]}).total_seconds()
