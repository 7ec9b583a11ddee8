"""What a worker serves. Polling, claiming, recovery, health and `explain` all ask here."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

from django_chronis.models.call import Definition
from django_chronis.models.lanes import Lane
from django_chronis.models.routes import Route


@dataclass(frozen=True)
class Capabilities:
    """A worker stores its own in its row, so that other processes can read them."""

    functions: tuple[str, ...] = ()
    queues: tuple[str, ...] = ()  # Empty: every queue.
    routes: tuple[Route, ...] = ()
    declarations: dict[str, str] = field(default_factory=dict)  # Fingerprints by job id.
    runs_jobs: bool = False

    @cached_property
    def _functions(self) -> frozenset[str]:
        return frozenset(self.functions)

    def serves(self, definition: Definition) -> bool:
        if definition.is_rule:
            return any(route.matches(definition) for route in self.routes)
        return self.serves_job(definition.function, definition.queue)

    def serves_job(self, function: str | None, queue: str) -> bool:
        return function in self._functions and (not self.queues or queue in self.queues)

    def may_serve(self, lane: Lane) -> bool:
        if lane.queue:
            return self.serves_job(lane.work, lane.queue)
        return any(route.may_use(lane) for route in self.routes)

    def has_adapter_for(self, rule: Definition) -> bool:
        return any(route.adapter and route.matches(rule) for route in self.routes)

    def __or__(self, other: "Capabilities") -> "Capabilities":
        return Capabilities(
            self.functions + other.functions,
            self.queues + other.queues,
            self.routes + other.routes,
            self.declarations | other.declarations,
            self.runs_jobs or other.runs_jobs,
        )

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Self:
        routes = tuple(Route.from_dict(each) for each in data["routes"])
        return cls(tuple(data["functions"]), tuple(data["queues"]), routes, data["declarations"], data["runs_jobs"])
