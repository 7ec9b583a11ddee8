"""How incidents open, repeat and end. All of it happens under the lock that `lock_incidents` takes."""

import json
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime, timedelta

from django.db.models import Exists, Min, OuterRef, Q, QuerySet

from django_chronis.db.store import Store
from django_chronis.models import Incident, Notice, Run, Schedule
from django_chronis.models.alert import LOCK, MOST_NAMED, Problem

GATHER = timedelta(seconds=10)  # How long a problem waits for others to join its alert.
QUIET = timedelta(hours=1)
_BATCH = 500


def incidents(store: Store) -> QuerySet[Incident]:
    return store.all(Incident).filter(problem__isnull=False)


def ensure_row(store: Store, key: str) -> None:
    if not store.all(Incident).filter(id=key).exists():
        store.all(Incident).bulk_create([Incident(id=key)], ignore_conflicts=True)


def lock_incidents(store: Store) -> bool:
    """False if another worker has the lock."""
    ensure_row(store, LOCK)
    return bool(store.locking(store.all(Incident).filter(id=LOCK), skip_locked=True).values_list("id"))


def take_notices(store: Store) -> bool:
    """Turn the oldest notices into incidents. True if there may be more."""
    notices = list(store.all(Notice).order_by("id")[:_BATCH])
    _add(store, notices)
    store.delete(store.all(Notice).filter(id__in=[each.id for each in notices]))
    return len(notices) == _BATCH


def follow_overdue(store: Store, overdue: Mapping[str, Notice], now: datetime) -> None:
    """`overdue` is all that is overdue now, by subject."""
    _add(store, overdue.values())
    rows = incidents(store).filter(problem=Problem.OVERDUE.value, recovered_at=None)
    over = rows.exclude(id__in=[_key(each) for each in overdue.values()])
    # As when a worker has just come back, and had not yet caught up.
    store.delete(over.filter(due_at__isnull=False))
    _recover(over, now)


def follow_schedules(store: Store, now: datetime) -> None:
    """Note the schedules that have succeeded since their problem, and forget what is long over."""
    told = incidents(store).filter(due_at=None)
    own = Schedule.objects.filter(id=OuterRef("schedule_id"))
    well = own.filter(failures=0, last_success_at__gte=OuterRef("seen_at"))
    slow = Run.objects.running().filter(slow_since__isnull=False).values("schedule_id")
    _recover(told.filter(Exists(well), recovered_at=None).exclude(schedule_id__in=slow), now)
    gone = Q(schedule_id__isnull=False) & ~Exists(own.filter(ended_at=None))
    one_shots = Q(schedule_id=None) & ~Q(problem=Problem.OVERDUE.value)
    for batch in _batches(told.filter(gone | one_shots | Q(recovered_at__isnull=False), told_at__lte=now - QUIET)):
        store.delete(batch)


def quiet_times(store: Store, now: datetime) -> list[datetime]:
    """When the next incident that has relapsed may count as over, and when the next may be forgotten."""
    firsts = incidents(store).aggregate(
        seen=Min("seen_at", filter=Q(relapsed=True, recovered_at=None, seen_at__gt=now - QUIET)),
        told=Min("told_at", filter=Q(told_at__gt=now - QUIET)),
    )
    return [at + QUIET for at in firsts.values() if at]


def _recover(rows: QuerySet[Incident], now: datetime) -> None:
    for batch in _batches(rows.filter(Q(relapsed=False) | Q(seen_at__lte=now - QUIET))):
        batch.update(recovered_at=now, due_at=now + GATHER)


def _batches(rows: QuerySet[Incident]) -> Iterator[QuerySet[Incident]]:
    """The same rows by their keys. On MySQL, a write with a subquery would wait for the schedules that it reads."""
    keys = list(rows.values_list("id", flat=True))
    for start in range(0, len(keys), _BATCH):
        yield Incident._base_manager.using(rows.db).filter(id__in=keys[start : start + _BATCH])


def _add(store: Store, notices: Iterable[Notice]) -> None:
    if not (notices := list(notices)):
        return
    stored = store.all(Incident).filter(id__in={_key(each) for each in notices})
    found = {each.id: each for each in stored}
    for notice in notices:
        key = _key(notice)
        _note(found.setdefault(key, Incident(id=key, problem=notice.problem, schedule_id=notice.schedule_id)), notice)
    # Two statements, where bulk_update would build a CASE for each column of each row.
    store.delete(stored)
    store.all(Incident).bulk_create(found.values())


def _note(incident: Incident, notice: Notice) -> None:
    if notice.schedule_id is None and notice.problem != Problem.OVERDUE:
        _count_one_shots(incident, notice)
    else:
        if incident.recovered_at:
            was_told = incident.due_at is None
            incident.relapsed = notice.at - incident.recovered_at < QUIET
            incident.recovered_at, incident.due_at = None, notice.at + GATHER if was_told else None
        elif incident.seen_at is None:
            incident.due_at = notice.at + GATHER
        incident.count, incident.named_json = notice.count, notice.named_json
    incident.seen_at = max(incident.seen_at or notice.at, notice.at)


def _count_one_shots(incident: Incident, notice: Notice) -> None:
    """They never recover, so after the first alert they are counted, and told of once in each QUIET."""
    if incident.due_at is None:
        incident.count, incident.named_json = 0, "[]"
        incident.due_at = max(notice.at + GATHER, incident.told_at + QUIET if incident.told_at else notice.at)
    if incident.count < MOST_NAMED:
        names = json.loads(incident.named_json) + json.loads(notice.named_json)
        incident.named_json = json.dumps(names[:MOST_NAMED])
    incident.count += notice.count


def _key(notice: Notice) -> str:
    return f"{notice.problem}:{notice.subject}"
