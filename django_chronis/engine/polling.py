"""Poll: find the work that waits for a runner, from the head of each lane."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from django.db.models import Q

from django_chronis.models.capabilities import Capabilities
from django_chronis.models.lanes import OWNED, Lane, LaneHead
from django_chronis.models.routes import Route
from django_chronis.statuses import Kind
from django_chronis.store.store import Store


@dataclass(frozen=True, slots=True)
class DueWork:
    """Schedules to fire, or `pending` runs to claim, in one lane. None of them is due before `at`."""

    lane: Lane
    pending: bool
    at: datetime
    only: Q | None = None  # A route's share of the lane, as a filter that one index serves in order.
    after: datetime | None = None  # Only what came due after this.


def find_work(
    store: Store, heads: Sequence[LaneHead], served: Capabilities, due_by: datetime, look_until: datetime
) -> list[DueWork]:
    """What is due, and the first of what is to come. A route's own rules are looked for as far as `look_until`."""
    found = []
    for head in heads:
        if head.lane.queue:
            if served.serves_job(head.lane.work, head.lane.queue):
                found.append(DueWork(*head))
            continue
        for route in served.routes:
            if route.may_use(head.lane):
                whole_lane = head.at > due_by or not route.condition()
                found += [DueWork(*head)] if whole_lane else _on_route(store, head, route, look_until)
    return found


def _on_route(store: Store, head: LaneHead, route: Route, look_until: datetime) -> Iterator[DueWork]:
    """The lane's head may be another consumer's rule, so look for this route's own."""
    rows, column = (store.runs, "ready_at") if head.pending else (store.schedules, "due_at")
    in_lane = Q(lane=head.lane.text)
    for only in [in_lane & route.condition("schedule__")] if head.pending else _indexed_filters(route, head.lane):
        soon = rows.filter(only, **{f"{column}__lte": look_until}).order_by(column)
        yield from (DueWork(head.lane, head.pending, at, only) for at in soon.values_list(column, flat=True)[:1])


def _indexed_filters(route: Route, lane: Lane) -> list[Q]:
    if not (route.namespaces or route.targets or route.owner):
        return [Q(lane=lane.text) & route.condition()]
    # The lane is spelled out, so that the planner can only choose the label's index.
    in_lane = Q(kind=Kind.RULE.value, priority=lane.priority, owner__isnull=lane.work != OWNED)
    if route.namespaces:
        singles = [replace(route, namespaces=(label,)) for label in route.namespaces]
    else:
        singles = [replace(route, targets=(label,)) for label in route.targets] or [route]
    return [in_lane & single.condition() for single in singles]
