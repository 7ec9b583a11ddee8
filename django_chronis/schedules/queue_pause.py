"""Pausing and resuming a queue.

A pause is one row, and while it lasts no claim looks at the queue's lanes. Nothing is written to a schedule until a
worker or an edit next locks it. Then the slots that fell inside the pause are recorded as skipped.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import datetime

from django.db.models import Count, QuerySet

from django_chronis import values
from django_chronis.conf import site_zone
from django_chronis.db.store import Store
from django_chronis.db.wake_ups import wake_workers
from django_chronis.models import Change, QueuePause, Schedule
from django_chronis.models.lanes import lane_of, parse_lane, queue_of
from django_chronis.models.queue import EVERYTHING, lasting, pauses_over
from django_chronis.runs.caller import Caller
from django_chronis.runs.unit_of_work import UnitOfWork
from django_chronis.schedules.coverage import Coverage
from django_chronis.schedules.integrity import trigger_or_broken
from django_chronis.schedules.paused_slots import end_shared_pause, skip_span
from django_chronis.schedules.slots import fire_seen_slots
from django_chronis.schedules.spans import first_unrecorded
from django_chronis.statuses import UNFINISHED, Kind
from django_chronis.values import wait_until

_REASON = "Paused with its queue."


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


def pauses_of(schedule: Schedule, pauses: Iterable[QueuePause]) -> list[QueuePause]:
    return sorted(pauses_over(parse_lane(lane_of(schedule)), pauses), key=lambda each: each.paused_at)


def note_queue_pause(schedule: Schedule, pauses: Iterable[QueuePause], now: datetime) -> None:
    schedule.queue_paused = any(each.lasts(now) for each in pauses_of(schedule, pauses))


def unrecorded_spans(
    schedule: Schedule, pauses: Iterable[QueuePause], now: datetime
) -> list[tuple[datetime, datetime]]:
    """The pauses, as far as now, that may hold slots with no record yet. Those that overlap are joined."""
    first = first_unrecorded(schedule)
    if first is None or schedule.is_paused or schedule.is_set_aside:
        return []
    spans: list[tuple[datetime, datetime]] = []
    for pause in pauses_of(schedule, pauses):
        start, end = pause.paused_at, min(pause.paused_until or now, now)
        if spans and start <= spans[-1][1]:
            spans[-1] = spans[-1][0], max(spans[-1][1], end)
        elif first <= end and schedule.armed_at < end:
            spans.append((start, end))
    return spans


def skip_paused_slots(
    unit: UnitOfWork,
    schedule: Schedule,
    pauses: Iterable[QueuePause],
    coverage: Callable[[datetime], Coverage] | None = None,
) -> None:
    """For a locked schedule, before its slots are fired or it is changed."""
    for start, end in unrecorded_spans(schedule, pauses, unit.now):
        if schedule.is_set_aside or not trigger_or_broken(unit, schedule):
            return
        fire_seen_slots(unit, schedule, start, coverage and coverage(start))
        end_shared_pause(unit, schedule, start, end, _REASON)


def add_ended_pauses(schedule: Schedule, pauses: Iterable[QueuePause], now: datetime) -> None:
    """To the windows of a schedule that is only read, since no worker may have recorded their slots yet."""
    with suppress(ValueError):  # Its row is damaged.
        for start, end in unrecorded_spans(schedule, (each for each in pauses if not each.lasts(now)), now):
            skip_span(schedule, start, end, _REASON)


def as_changes(schedule: Schedule, pauses: Iterable[QueuePause]) -> list[Change]:
    """The pauses in its life, as entries of its audit trail. They are not stored."""
    changes = []
    for each in pauses_of(schedule, pauses):
        if each.lasts(schedule.created_at) and (schedule.ended_at is None or each.paused_at < schedule.ended_at):
            changes.append(Change(at=each.paused_at, action="pause_queue", door=each.door, actor=each.actor))
            if each.resume_door:
                resumed = {"at": each.paused_until, "door": each.resume_door, "actor": each.resume_actor}
                changes.append(Change(action="resume_queue", **resumed))
    return changes
