"""What every timing can do, and what a new kind must provide before it is added to `registry.KINDS`."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum
from typing import Any, ClassVar, Protocol, TypeAlias
from zoneinfo import ZoneInfo

from django_chronis.timing.blocks import TICK, Block
from django_chronis.timing.exclusions.excluded_times import NO_EXCLUSIONS, Exclusions

Args: TypeAlias = Mapping[str, Any]


@dataclass(frozen=True)
class Note:
    """Sentences for whoever made a schedule. A warning is for every caller; the rest are hints for an agent."""

    text: str
    warning: bool = False
    refuses: str | None = None  # The field for which a new schedule is refused. One that has it already is warned.


class Trigger(Protocol):
    """A frozen value that gives a schedule's slots. A class that inherits from this gets the usual answers."""

    zone: ZoneInfo  # The schedule's zone, which a timing may have chosen for itself.

    @property
    def type(self) -> str:
        """The public `trigger_type`."""

    @property
    def stored_type(self) -> str:
        """The text to store beside `spec()`."""
        return self.type

    @property
    def repeats(self) -> bool:
        """Whether it can have more than one slot."""

    def next_after(self, moment: datetime) -> datetime | None:
        """The first slot strictly after the moment. A search that could be long has a `budget`."""

    def blocks(self, after: int, until: int) -> Iterable[Block]:
        """The slots later than `after` and no later than `until`, newest block first. See `blocks.py` for the units."""

    def first_slot(self, now: datetime, start_at: datetime | None, *, from_start: bool) -> datetime | None:
        """The slot to arm. `from_start` says that `start_at` is new, and may be a slot even if it has passed."""
        return self.next_after(max(now, start_at - TICK) if start_at else now)

    def continued_from(self, slot: datetime) -> "Trigger":
        """The trigger that gives the slots after this one, which a snooze may have moved."""
        return self

    def turning_points(self) -> list[datetime]:
        """The instants at which one of its parts ends, so that later slots may be harder to find."""
        return []

    def keeps_wall_time(self, slot: datetime) -> bool:
        """Whether this slot follows the wall clock if the zone's rules change, or stays at its instant."""
        return True

    def shortest_gap(self, now: datetime) -> float | None:
        """The least seconds between two slots, clock changes aside. None if there are not two."""

    def same_timing(self, other: object) -> bool:
        """Whether replacing one by the other should leave the stored spec and the next slot alone."""

    def spec(self) -> dict[str, Any]:
        """Canonical JSON to store."""

    def describe(self) -> str:
        """Plain English."""

    def notes(self, args: Args, replaced: Args) -> list[Note]:
        """Where the arguments may not do what was meant. In an update, they took the place of `replaced`."""
        return []


class Start(Enum):
    """What an update does to `start_at`."""

    NEW = "new"
    REPEATED = "repeated"  # It is given again: the same instant, or the same wall time in a new zone.
    KEPT = "kept"  # It is not named, or is removed after it has passed.


@dataclass(frozen=True)
class Context:
    """What a kind may need beside its own arguments."""

    zone: ZoneInfo
    now: datetime
    seed: int
    zone_given: bool = False
    start_at: datetime | None = None
    previous: Trigger | None = None  # What an update replaces. What was drawn or anchored may carry over from it.
    first: datetime | None = None  # A next slot that was asked for by name.
    exclusions: Exclusions = NO_EXCLUSIONS
    state: Args = field(default_factory=dict)  # From an export. It replaces the `state_keys` of the result.
    start: Start = Start.NEW


class Kind(Trigger, Protocol):
    """The class of a trigger that can be asked for by name."""

    type: ClassVar[str]
    repeats: ClassVar[bool] = True
    arguments: ClassVar[tuple[str, ...]]
    state_keys: ClassVar[tuple[str, ...]] = ()  # The keys of `spec()` that the arguments alone do not bring back.

    @classmethod
    def parse(cls, args: Args, context: Context) -> Trigger:
        """From unchecked values under the names in `arguments`, none of them None. Raises InvalidScheduleError."""

    @classmethod
    def load(cls, spec: str, zone: ZoneInfo, anchor: datetime) -> Trigger:
        """From `spec()` as JSON text. This runs at every fire, so it should cache. `anchor` is a known slot."""

    @classmethod
    def merge(cls, stored: Args, changes: Args, *, complete: bool) -> Args:
        """The arguments after an update, in which None drops one. `complete` ones came as `trigger_args`."""
        return changes if any(value is not None for value in changes.values()) else stored
