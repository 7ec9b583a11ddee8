"""Slots a fixed elapsed time apart."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, ClassVar

from django_chronis.errors import InvalidScheduleError, shown

from .blocks import TICK, Block, clip, to_micros
from .durations import LONGEST, UNIT_SECONDS, describe_duration


@dataclass(frozen=True)
class Interval:
    """Due at `anchor + k * seconds` for every k from 0, whatever the clocks do."""

    type: ClassVar[str] = "interval"

    seconds: float
    anchor: datetime

    def __post_init__(self) -> None:
        # Arithmetic on a datetime in any other zone would follow the wall clock.
        object.__setattr__(self, "anchor", self.anchor.astimezone(UTC))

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
