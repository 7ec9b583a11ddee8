"""Slots a fixed elapsed time apart."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Any, ClassVar
from zoneinfo import ZoneInfo

from django_chronis.errors import InvalidScheduleError, shown
from django_chronis.timing.blocks import TICK, Block, clip, to_micros
from django_chronis.timing.durations import LONGEST, UNIT_SECONDS, describe_duration
from django_chronis.timing.instants import parse_time
from django_chronis.timing.trigger import Args, Context, Kind, Note, Trigger
from django_chronis.timing.zones import UTC_ZONE


@dataclass(frozen=True)
class Interval(Kind):
    """Due at `anchor + k * seconds` for every k from 0, whatever the clocks do.

    A plain one stores no anchor, and counts on from its next slot. With exclusions the next slot may be off the
    grid, so the anchor is `fixed`, and stored.
    """

    type: ClassVar[str] = "interval"
    arguments = tuple(reversed(UNIT_SECONDS))
    state_keys = ("anchor", "start_at")

    seconds: float
    anchor: datetime
    zone: ZoneInfo = UTC_ZONE
    fixed: bool = False
    start_at: datetime | None = None  # Of a fixed one, to tell when it is given another.
    anchor_given: bool = field(default=False, compare=False)

    def __post_init__(self) -> None:
        # Arithmetic on a datetime in any other zone would follow the wall clock.
        object.__setattr__(self, "anchor", self.anchor.astimezone(UTC))

    @classmethod
    def parse(cls, args: Args, context: Context) -> Trigger:
        step, start_at, previous = parse_step(args), context.start_at, context.previous
        anchor = context.now.astimezone(UTC) + step
        if not context.exclusions:
            return cls(step.total_seconds(), anchor, context.zone)
        anchor = start_at or anchor
        if isinstance(previous, Interval) and previous.step == step:
            same_start = previous.start_at == start_at if previous.fixed else not start_at or start_at <= context.now
            anchor = previous.anchor if same_start else anchor
        return cls(step.total_seconds(), context.first or anchor, context.zone, True, start_at, bool(context.first))

    @classmethod
    def load(cls, spec: str, zone: ZoneInfo, anchor: datetime) -> Trigger:
        seconds, fixed_anchor, start_at = _load(spec)
        return cls(seconds, fixed_anchor or anchor, zone, fixed_anchor is not None, start_at)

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
        return self if self.fixed or slot == self.anchor else replace(self, anchor=slot)

    def keeps_wall_time(self, slot: datetime) -> bool:
        return False

    def spec(self) -> dict[str, Any]:
        spec: dict[str, Any] = {"seconds": int(self.seconds) if self.seconds % 1 == 0 else self.seconds}
        if self.fixed:
            moments = {"anchor": self.anchor, "start_at": self.start_at}
            spec |= {key: moment.astimezone(UTC).isoformat() for key, moment in moments.items() if moment}
        return spec

    def describe(self) -> str:
        length = describe_duration(self.seconds)
        return f"Every {length.removeprefix('1 ') if length.count(' ') == 1 else length}"

    def shortest_gap(self, now: datetime) -> float | None:
        return self.seconds

    def same_timing(self, other: object) -> bool:
        return (
            isinstance(other, Interval)
            and (other.step, other.fixed, other.start_at) == (self.step, self.fixed, self.start_at)
            and (other.anchor == self.anchor or not (self.anchor_given or other.anchor_given))
        )

    def notes(self, args: Args, replaced: Args) -> list[Note]:
        if self.seconds % UNIT_SECONDS["days"]:
            return []
        text = (
            f"An interval of {describe_duration(self.seconds)} is elapsed time, so its time of day shifts when the "
            "clocks change. To keep the same local time, use a timing that names the time of day: cron, as in "
            "'0 9 * * *', or an rrule, as in 'FREQ=DAILY;INTERVAL=3;BYHOUR=9;BYMINUTE=0'."
        )
        return [Note(text)]


def parse_step(amounts: Mapping[str, object]) -> timedelta:
    """The sum of amounts keyed by unit (`minutes`, ...), if it is from one second to 100 years."""
    seconds = 0.0
    for unit, amount in amounts.items():
        if isinstance(amount, bool) or not isinstance(amount, int | float) or amount != amount:
            raise InvalidScheduleError(f"{unit}={shown(amount)} is not a number. Use one, as in {unit}=5.", field=unit)
        if amount < 0:
            raise InvalidScheduleError(f"{unit}={shown(amount)} is negative. Use a positive number.", field=unit)
        # Capped first, since a huge integer cannot become a float.
        seconds += min(amount, 1e12) * UNIT_SECONDS[unit]
    if 1 <= round(seconds, 6) <= LONGEST.total_seconds():
        return timedelta(seconds=seconds)
    if not amounts:
        raise InvalidScheduleError("An interval needs a length. Give seconds, minutes, hours, days or weeks.")
    given = " and ".join(f"{shown(amount).removesuffix('.0')} {unit}" for unit, amount in amounts.items())
    problem = "too short. Use at least 1 second" if seconds < 1 else "too long. Use at most 100 years"
    raise InvalidScheduleError(f"An interval of {given} is {problem}.", field=next(iter(amounts)))


@lru_cache(maxsize=4096)
def _load(spec: str) -> tuple[float, datetime | None, datetime | None]:
    stored = json.loads(spec)
    seconds = parse_step({"seconds": stored["seconds"]}).total_seconds()
    if "exclude" not in stored:
        return seconds, None, None
    start_at = parse_time(stored["start_at"], UTC_ZONE) if "start_at" in stored else None
    return seconds, parse_time(stored["anchor"], UTC_ZONE), start_at
