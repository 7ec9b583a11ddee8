"""Which work is waiting for this worker, read from the head of each lane."""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from django.db.models import Q

from django_chronis.models.capabilities import Route
from django_chronis.models.lanes import OWNED, Lane, lane_text, parse_lane
from django_chronis.statuses import Kind
from django_chronis.store.store import Store

Heads = Sequence[tuple[bool, str, datetime]]


@dataclass(frozen=True)
class DueWork:
    """Schedules to fire, or `pending` runs to claim, the first of them due `at`.

    Each of `parts` is a filter that one index serves in order; the second, if any, spans lanes.
    """

    pending: bool
    priority: int
    at: datetime
    parts: tuple[Q, ...]


def job_wants(heads: Heads, functions: Container[str], queues: Container[str], due_by: datetime) -> list[DueWork]:
    groups: dict[tuple[bool, int, bool], list[tuple[datetime, str]]] = defaultdict(list)
    for pending, text, at in heads:
        lane = parse_lane(text)
        if lane and lane.queue and lane.work in functions and (not queues or lane.queue in queues):
            groups[pending, lane.priority, at <= due_by].append((at, text))
    wants = []
    for (pending, priority, _), lanes in groups.items():
        # The lane that has waited longest goes first, so none starves behind another's burst.
        (at, oldest), *others = sorted(lanes)
        rest = [Q(lane__in=tuple(text for _, text in others))] if others else []
        wants.append(DueWork(pending, priority, at, (Q(lane=oldest), *rest)))
    return wants


def rule_wants(store: Store, heads: Heads, route: Route, due_by: datetime, look_until: datetime) -> list[DueWork]:
    wants = []
    for pending, text, at in heads:
        lane = parse_lane(text)
        if lane is None or not route.may_use(lane):
            continue
        if at > due_by or not route.condition():
            wants.append(DueWork(pending, lane.priority, at, (Q(lane=text),)))
            continue
        # The lane's head may be another consumer's rule, so look for this route's own.
        rows, column = (store.runs, "ready_at") if pending else (store.schedules, "due_at")
        for part in [Q(lane=text) & route.condition("schedule__")] if pending else _parts(route, lane):
            soon = rows.filter(part, **{f"{column}__lte": look_until}).order_by(column)
            wants += [DueWork(pending, lane.priority, own, (part,)) for own in soon.values_list(column, flat=True)[:1]]
    return wants


def _parts(route: Route, lane: Lane) -> Iterator[Q]:
    if not (route.namespaces or route.targets or route.owner):
        yield Q(lane=lane_text(*lane)) & route.condition()
        return
    # The lane is spelled out, so that the planner can only choose the label's index.
    in_lane = Q(kind=Kind.RULE.value, priority=lane.priority, owner__isnull=lane.work != OWNED)
    if route.namespaces:
        singles = [replace(route, namespaces=(label,)) for label in route.namespaces]
    else:
        singles = [replace(route, targets=(label,)) for label in route.targets] or [route]
    yield from (in_lane & single.condition() for single in singles)
