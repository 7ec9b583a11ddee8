"""Pausing and resuming a queue."""

from datetime import datetime

from django.db.models import Count, QuerySet

from django_chronis.conf import site_zone
from django_chronis.models import QueuePause
from django_chronis.models.lanes import queue_of
from django_chronis.models.queue import EVERYTHING, lasting
from django_chronis.operations import values
from django_chronis.operations.caller import Caller
from django_chronis.operations.editing import wait_until
from django_chronis.statuses import UNFINISHED, Kind
from django_chronis.store.store import Store
from django_chronis.store.wake_ups import wake_workers


def pause_queue(
    caller: Caller, name: str, *, until: object = None, duration: object = None, remark: str | None = None
) -> int:
    """Hold the queue's jobs, later ones too; for "*", every job and rule. Returns how many were newly held."""
    name, said = values.identifier("queue", name), f": {values.text('note', remark)}" if remark else "."
    store, reason = caller.store, f"Paused {caller.who}{said}"
    now = store.now()
    end = None if until is None and duration is None else wait_until(now, site_zone(), until, duration)

    def pause() -> bool:
        if _lasting(store, name, now).update(paused_until=end, reason=reason):
            return False
        add_pause(caller, name, now, end, reason)
        return True

    return _held_by_it_alone(store, name, now) if store.atomically(pause) else 0


def add_pause(caller: Caller, name: str, since: datetime, until: datetime | None, reason: str) -> None:
    who = {"door": caller.name, "actor": caller.audited_actor}
    caller.store.all(QueuePause).create(queue=name, paused_at=since, paused_until=until, reason=reason, **who)


def resume_queue(caller: Caller, name: str) -> int:
    """Undo `pause_queue`, leaving every other pause as it is. Returns how many schedules and tasks it released."""
    name, store = values.identifier("queue", name), caller.store
    now, who = store.now(), {"resume_door": caller.name, "resume_actor": caller.audited_actor}
    if not store.atomically(lambda: _lasting(store, name, now).update(paused_until=now, **who)):
        return 0
    wake_workers(store, now)
    return _held_by_it_alone(store, name, now)


def _lasting(store: Store, name: str, now: datetime) -> QuerySet[QueuePause]:
    return store.all(QueuePause).filter(lasting(now), queue=name)


def _held_by_it_alone(store: Store, name: str, now: datetime) -> int:
    others = set(store.all(QueuePause).filter(lasting(now)).values_list("queue", flat=True)) - {name}
    if EVERYTHING in others:
        return 0
    schedules = store.schedules.live()
    if name == EVERYTHING:
        schedules = schedules.exclude(kind=Kind.JOB.value, queue__in=others)
    else:
        schedules = schedules.filter(kind=Kind.JOB.value, queue=name)
    tasks = store.runs.tasks().filter(status__in=[each.value for each in UNFINISHED])
    by_queue = ((queue_of(lane), count) for lane, count in tasks.values_list("lane").annotate(Count("id")))
    return schedules.count() + sum(n for queue, n in by_queue if name in (queue, EVERYTHING) and queue not in others)
