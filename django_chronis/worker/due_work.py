"""Poll: find the work that waits for a runner, from the head of each lane, and lock it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import Exists, F, Q, QuerySet
from django.db.models.functions import Coalesce, Length

from django_chronis.db.store import Store
from django_chronis.dialects.portable import PAUSES_SINCE, RUN_LINE, SCHEDULE_LINE, Among, Condition, Line, Share
from django_chronis.models.capabilities import Capabilities
from django_chronis.models.lanes import OWNED, Lane, LaneHead, Owners
from django_chronis.models.queue import QueuePause, lasting
from django_chronis.models.routes import Route
from django_chronis.statuses import Kind

# The schedules whose next slot's fate no other run's end can change.
_SETTLED, _SETTLED_SQL = Q(open_runs=0, lock=None), "open_runs = 0 AND {0}lock{0} IS NULL"
_ROW_SECONDS = 0.000_05


@dataclass(frozen=True, slots=True, eq=False)
class DueWork:
    """Schedules to fire, or `pending` runs to claim, in one lane. None of them is due before `at`."""

    lane: Lane
    pending: bool
    at: datetime
    only: Q | None = None  # A route's share of the lane, as a filter that one index serves in order.
    after: datetime | None = None  # Only what came due after this.
    owners: Owners | None = None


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
        soon = rows.filter(only, **{f"{column}__lte": look_until}).order_by(F(column).asc())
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


class Found(NamedTuple):
    """What a query locked of one piece of work, oldest first."""

    rows: list[tuple[Any, int]]  # Each one's key, and its weight in bytes.
    seconds: float  # That the query took, beyond what so many rows should.


class Wanted(NamedTuple):
    """What holds for all the rows that a claim asks for."""

    due_by: datetime
    only_settled: bool = False
    unless_paused_since: datetime | None = None  # Lock nothing if any queue has had a pause since then.


def lock_due(store: Store, asked: Mapping[DueWork, int], wanted: Wanted) -> dict[DueWork, Found]:
    """Lock so many of each work's oldest schedules, or runs, that nobody else has locked.

    However many lanes that takes, it is one query for each way of choosing owners.
    """
    alike: dict[tuple[bool, Among], list[DueWork]] = defaultdict(list)
    found = {}
    for work, most in asked.items():
        if work.only:
            found[work] = _lock_on_route(store, work, most, wanted)
        else:
            alike[work.pending, _among(work.owners)].append(work)
    for (pending, among), works in alike.items():
        shares = [
            Share(each.lane.text, asked[each], each.after, each.owners and tuple(n or "" for n in each.owners.names))
            for each in works
        ]
        line, began = RUN_LINE if pending else SCHEDULE_LINE, store.clock.elapsed()
        locked = store.dialect.lock_shares(store.connection, line, shares, among, _condition(store, line, wanted))
        seconds = max(store.clock.elapsed() - began - _ROW_SECONDS * max(len(locked), len(works)), 0)
        results = [Found([], seconds) for _ in works]
        for number, key, weight in locked:
            results[number].rows.append((key, weight))
        found.update(zip(works, results, strict=True))
    return found


def _condition(store: Store, line: Line, wanted: Wanted) -> Condition:
    parts, times = [f"{line.at} <= %s"], [wanted.due_by]
    if wanted.only_settled:
        parts.append(_SETTLED_SQL.format(store.dialect.quote))
    if wanted.unless_paused_since:
        parts.append(f"NOT EXISTS (SELECT 1 FROM {PAUSES_SINCE})")
        times.append(wanted.unless_paused_since)
    return Condition(" AND ".join(parts), times)


def _among(owners: Owners | None) -> Among:
    if owners is None:
        return Among.ALL
    return Among.OTHERS if owners.excluded else Among.ONE if owners.is_one else Among.THESE


def _lock_on_route(store: Store, work: DueWork, most: int, wanted: Wanted) -> Found:
    rows, line = (store.runs, RUN_LINE) if work.pending else (store.schedules, SCHEDULE_LINE)
    times = {f"{line.at}__lte": wanted.due_by} | ({f"{line.at}__gt": work.after} if work.after else {})
    filters = [work.only, work.owners and work.owners.condition(), _SETTLED if wanted.only_settled else None]
    if since := wanted.unless_paused_since:
        filters.append(~Q(Exists(QueuePause._base_manager.filter(lasting(since)))))
    weight = Coalesce(Length("event_json" if work.pending else "payload_json"), 0)
    began = store.clock.elapsed()
    # The order is the index's own. Under any other, MariaDB would lock every due row.
    due: QuerySet[Any] = rows.filter(*filter(None, filters), **times).order_by(line.at)
    locked = list(store.locking(due, skip_locked=True).values_list("id", weight)[:most])
    return Found(locked, store.clock.elapsed() - began)
