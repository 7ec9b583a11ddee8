"""Poll: find the work that waits for a runner, from the head of each lane, and lock it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from django.db.models import F, Q

from django_chronis.db.rows import M
from django_chronis.models import Run, Schedule
from django_chronis.models.capabilities import Capabilities
from django_chronis.models.lanes import OWNED, Lane, LaneHead, Owners
from django_chronis.models.routes import Route
from django_chronis.state.unit_of_work import UnitOfWork
from django_chronis.statuses import Kind
from django_chronis.store.batches import BatchRows
from django_chronis.store.store import Store


@dataclass(frozen=True, slots=True)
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


def lock_due(
    store: Store, model: type[M], work: DueWork, due_by: datetime, most: int, also: Q | None = None
) -> list[M]:
    """Lock the work's oldest schedules, or runs, that nobody else has locked."""
    if not (work.only or work.owners or also):
        return BatchRows(store).lock_due(model, work.lane, work.after, due_by, most)
    column = "ready_at" if work.pending else "due_at"
    times = {f"{column}__lte": due_by} | ({f"{column}__gt": work.after} if work.after else {})
    filters = work.only or Q(lane=work.lane.text), work.owners.condition() if work.owners else Q(), also or Q()
    # The order is the index's own. Under any other, MariaDB would lock every due row.
    rows = store.all(model).filter(*filters, **times).order_by(column)
    return BatchRows(store).load(store.locking(rows, skip_locked=True)[:most])


def lock_pending(
    unit: UnitOfWork, work: DueWork, due_by: datetime, most: int
) -> tuple[list[Schedule], list[str | None]]:
    """Lock ready runs and their schedules, looking past the runs whose schedules somebody else holds.

    Returns the schedules, and the owner of each run.
    """
    schedules, owners, passed = list[Schedule](), list[str | None](), list[int]()
    while len(owners) < most:
        runs = lock_due(
            unit.store, Run, work, due_by, most - len(owners), ~Q(schedule_id__in=passed) if passed else None
        )
        order = list(dict.fromkeys(run.schedule_id for run in runs))
        locked = {each.id: each for each in unit.track_schedules(BatchRows(unit.store).lock_free(order))}
        ours = [run for run in runs if run.schedule_id in locked]
        unit.runs.track(ours)
        schedules += [locked[key] for key in order if key in locked]
        owners += [run.owner for run in ours]
        if len(locked) == len(order):
            break
        passed += order
    return schedules, owners
