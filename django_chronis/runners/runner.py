"""A station is a place where runs happen. Each has its own room, so that a slow one delays no other."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from django_chronis.engine.due_work import DueWork, Heads
from django_chronis.executors.execution import Execution
from django_chronis.executors.outcome import Outcome
from django_chronis.models import Schedule
from django_chronis.models.capabilities import Capabilities
from django_chronis.store.store import Store


@dataclass(frozen=True)
class Tower:
    """What a station needs of the engine that it serves."""

    store: Store
    inline: bool  # Run in the caller's thread, and touch none of its connections.
    may_start: Callable[[], bool]
    land: Callable[["Runner", Execution, Outcome], None]


class Runner(ABC):
    tower: Tower
    keeps_backlog = True  # Whether slots become pending runs while it has no room.

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.executions: set[Execution] = set()
        self.full_since: float | None = None

    @abstractmethod
    def add_to(self, capabilities: Capabilities) -> Capabilities: ...

    @abstractmethod
    def wants(self, heads: Heads, due_by: datetime, look_until: datetime) -> list[DueWork]: ...

    @abstractmethod
    def stoppable(self, schedule: Schedule) -> bool | None:
        """Whether a run of the schedule could be stopped for sure. None if it cannot run here."""

    @abstractmethod
    def launch(self, executions: list[Execution]) -> None:
        """Each flight must land exactly once."""

    @abstractmethod
    def close(self) -> None: ...

    def room(self, now: datetime) -> int:
        return (1 if self.tower.inline else self.capacity) - len(self.executions)

    def opens_at(self) -> datetime | None:
        """When there will be room, if it is time and not a landing that makes it."""
        return None

    def lease_renewed(self, until: float) -> None:
        """Its runs are safely this worker's until then, by `elapsed`."""
        return None

    def maintain(self) -> None:
        """Called a few times in each lease."""
        return None
