"""A runner is a place where claimed runs happen. Each has its own room, so that a slow one delays no other."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from django_chronis.db.clock import Clock, elapsed
from django_chronis.execution.attempt import Execution
from django_chronis.execution.completions import Completion, Completions
from django_chronis.execution.executor import Executor
from django_chronis.limits import Limit
from django_chronis.models import Run
from django_chronis.models.call import Definition
from django_chronis.models.capabilities import Capabilities
from django_chronis.models.lanes import Lane
from django_chronis.runs.outcome import Outcome

_NEWEST_WEIGHT = 0.02


@dataclass(frozen=True)
class RunnerContext:
    """What the runners of one worker share."""

    executor: Executor
    clock: Clock
    completions: Completions
    lease_is_held: Callable[[], bool]
    room_freed: Callable[[], object]


class Runner(ABC):
    stores_pending = True  # Whether slots become pending runs while it has no room.
    takes_turns = True  # Else it is served strictly oldest first.

    def __init__(self, context: RunnerContext, capacity: int) -> None:
        self._context = context
        self.capacity = capacity
        self._executions: dict[Execution, float] = {}  # With when each was submitted.
        self.usual_seconds: float | None = None  # How long a run has lately kept its place.

    @property
    @abstractmethod
    def capabilities(self) -> Capabilities: ...

    @property
    def problem(self) -> str | None:
        """What makes its worker unhealthy, if anything does."""
        return None

    def executions(self) -> list[Execution]:
        return list(self._executions.copy())

    def room(self, now: datetime) -> int:
        return self.free_places()

    def free_places(self) -> int:
        return self.capacity - len(self._executions)

    def opens_at(self) -> datetime | None:
        """When there will be room, if it is time and not a completion that makes it."""
        return None

    def is_held_by_rate(self) -> bool:
        """Whether due work waits only for the site's own RATE, so that `--once` should stay for it."""
        return False

    def shared_limit(self, lane: Lane) -> Limit | None:
        """The limit on that work which all workers keep together."""
        return None

    def can_stop(self, definition: Definition, run: Run) -> bool:
        """Whether the run's next attempt could be stopped for sure."""
        return False

    def submit(self, executions: list[Execution]) -> None:
        self._executions.update(dict.fromkeys(executions, elapsed()))
        self._start(executions)

    def lease_renewed(self, until: float) -> None:
        """Its runs are safely this worker's until then, by `elapsed`."""
        return None

    def maintain(self) -> None:
        """Called a few times in each lease."""
        return None

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _start(self, executions: list[Execution]) -> None:
        """Each execution must be completed exactly once."""

    def _complete(self, execution: Execution, outcome: Outcome) -> None:
        context = self._context
        at = context.clock.estimate()
        context.completions.put(Completion(execution.run, execution.final_outcome(outcome), at, execution.definition))
        took = elapsed() - self._executions.pop(execution, 0)
        usual = self.usual_seconds or took
        self.usual_seconds = usual + (took - usual) * _NEWEST_WEIGHT
        context.room_freed()
