"""What a worker serves, in a form that the other workers and `explain` can read."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self

from django.db.models import Q

from django_chronis.models.lanes import OWNED, Lane

if TYPE_CHECKING:
    from django_chronis.models.schedule import Schedule


@dataclass(frozen=True)
class Route:
    """The rules that one adapter or consumer takes. An empty list of labels matches every rule."""

    adapter: str | None = None
    namespaces: tuple[str, ...] = ()
    targets: tuple[str, ...] = ()
    owner: str | None = None
    unowned_only: bool = False
    after: tuple["Route", ...] = ()  # Routes that choose first.

    def matches(self, rule: "Schedule") -> bool:
        return (
            (not self.namespaces or rule.namespace in self.namespaces)
            and (not self.targets or rule.target in self.targets)
            and (self.owner is None or rule.owner == self.owner)
            and not (self.unowned_only and rule.owner)
            and not any(route.matches(rule) for route in self.after)
        )

    def may_use(self, lane: Lane) -> bool:
        if lane.queue or any(route.takes_all for route in self.after):
            return False
        return not self.unowned_only if lane.work == OWNED else self.owner is None

    @property
    def takes_all(self) -> bool:
        return not (self.namespaces or self.targets or self.owner or self.unowned_only)

    def condition(self, prefix: str = "") -> Q:
        """`matches` as a filter, for the lanes that `may_use` lets through."""
        wanted = {"namespace__in": self.namespaces, "target__in": self.targets, "owner": self.owner}
        condition = Q(**{prefix + lookup: value for lookup, value in wanted.items() if value})
        for route in self.after:
            condition &= ~route.condition(prefix)
        return condition

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Self:
        after = tuple(cls.from_dict(each) for each in data["after"])
        labels = tuple(data["namespaces"]), tuple(data["targets"])
        return cls(data["adapter"], *labels, data["owner"], data["unowned_only"], after)


@dataclass(frozen=True)
class Capabilities:
    functions: tuple[str, ...] = ()
    queues: tuple[str, ...] = ()  # Empty: every queue.
    routes: tuple[Route, ...] = ()
    declarations: dict[str, str] = field(default_factory=dict)  # Fingerprints by job id.
    runs_jobs: bool = False

    def serves(self, schedule: "Schedule") -> bool:
        if schedule.is_rule:
            return any(route.matches(schedule) for route in self.routes)
        return self.serves_job(schedule.function, schedule.queue)

    def serves_job(self, function: str | None, queue: str) -> bool:
        return function in self.functions and (not self.queues or queue in self.queues)

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Self:
        routes = tuple(Route.from_dict(each) for each in data["routes"])
        return cls(tuple(data["functions"]), tuple(data["queues"]), routes, data["declarations"], data["runs_jobs"])
