"""Which rules an adapter or a consumer takes."""

from dataclasses import dataclass
from typing import Any, Self

from django.db.models import Q

from django_chronis.models.call import Definition
from django_chronis.models.lanes import OWNED, Lane


@dataclass(frozen=True)
class Route:
    """The rules that one adapter or consumer takes. An empty list of labels matches every rule."""

    adapter: str | None = None
    namespaces: tuple[str, ...] = ()
    targets: tuple[str, ...] = ()
    owner: str | None = None
    unowned_only: bool = False
    after: tuple["Route", ...] = ()  # Routes that choose first.
    alerts: bool = False  # It takes only the alerts of its `targets`, which no other route takes.
    unlabelled_only: bool = False

    def matches(self, rule: Definition) -> bool:
        return (
            rule.is_alert == self.alerts
            and (not self.namespaces or rule.namespace in self.namespaces)
            and (not self.targets or rule.target in self.targets)
            and (self.owner is None or rule.owner == self.owner)
            and not (self.unowned_only and rule.owner)
            and not (self.unlabelled_only and (rule.namespace or rule.target))
            and not any(route.matches(rule) for route in self.after)
        )

    def may_use(self, lane: Lane) -> bool:
        if self.alerts or lane.is_for_alerts:
            return self.alerts and lane.is_for_alerts and lane.work in self.targets
        if lane.queue or any(route.takes_all for route in self.after):
            return False
        return not self.unowned_only if lane.work == OWNED else self.owner is None

    @property
    def takes_all(self) -> bool:
        return not (self.namespaces or self.targets or self.owner or self.unowned_only or self.unlabelled_only)

    def condition(self, prefix: str = "") -> Q:
        """`matches` as a filter, for the lanes that `may_use` lets through."""
        if self.alerts:
            return Q()
        wanted = {"namespace__in": self.namespaces, "target__in": self.targets, "owner": self.owner}
        condition = Q(**{prefix + lookup: value for lookup, value in wanted.items() if value})
        if self.unlabelled_only:
            condition &= Q(**{f"{prefix}namespace": None, f"{prefix}target": None})
        for route in self.after:
            unowned = Q(**{f"{prefix}owner": None}) if route.unowned_only else Q()
            condition &= ~(route.condition(prefix) & unowned)
        return condition

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Self:
        after = tuple(cls.from_dict(each) for each in data["after"])
        labels = tuple(data["namespaces"]), tuple(data["targets"])
        later = data.get("alerts", False), data.get("unlabelled_only", False)
        return cls(data["adapter"], *labels, data["owner"], data["unowned_only"], after, *later)


ADDRESSED_TO_NOBODY = Route(unowned_only=True, unlabelled_only=True)
"""What `run_scheduler` prints unasked. A label or an owner means that somebody else expects the event."""
