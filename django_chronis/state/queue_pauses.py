"""Holding the schedules of a paused queue, and releasing them.

A queue can have a million schedules, so both are done a batch at a time. The Queue row says what should be, and
whoever meets a schedule that disagrees with it puts that schedule right.
"""

from collections.abc import Sequence

from django_chronis.models import Queue, Schedule
from django_chronis.models.queue import EVERYTHING
from django_chronis.state import pausing, transitions
from django_chronis.state.integrity import trigger_or_broken
from django_chronis.state.slots import fire_seen_slots
from django_chronis.state.unit_of_work import ENGINE, UnitOfWork
from django_chronis.statuses import Kind

BATCH = 500


def pauses_of(schedule: Schedule, queues: Sequence[Queue]) -> list[Queue]:
    """Those of the queues that are the schedule's. A rule has none but EVERYTHING, and an alert not even that."""
    if schedule.is_alert:
        return []
    return [
        each for each in queues if each.name == EVERYTHING or (each.name == schedule.queue and not schedule.is_rule)
    ]


def follow_queue(unit: UnitOfWork, schedule: Schedule, queues: Sequence[Queue]) -> bool:
    """Hold or release a locked schedule, as these rows of Queue say. True if that changed it."""
    own = pauses_of(schedule, queues)
    since = min((each.paused_at for each in own if each.is_paused(unit.now)), default=None)
    if bool(since) == bool(schedule.queue_paused_at):
        return False
    if since:
        fire_seen_slots(unit, schedule, since)
    if since or schedule.is_set_aside or not trigger_or_broken(unit, schedule):
        schedule.queue_paused_at = since
    else:
        ends = (each.paused_until for each in own if each.paused_until)
        pausing.release_from_queue(unit, schedule, max(ends, default=unit.now))
    schedule.lane = schedule.own_lane()
    return True


def hold_batch(unit: UnitOfWork, name: str, after: int, door: str, actor: str | None) -> list[int]:
    """Hold the queue's next schedules after that id, waiting for their locks. Returns their ids."""
    free = unit.store.schedules.live().filter(id__gt=after, queue_paused_at=None, **_in_queue(name)).order_by("id")
    ids = list(free.values_list("id", flat=True)[:BATCH])
    _follow(unit, unit.lock(free.filter(id__in=ids)), "pause_queue", door, actor)
    return ids


def release_batch(unit: UnitOfWork, name: str, door: str = ENGINE, actor: str | None = None) -> int | None:
    """Release some schedules of a queue whose pause is over, and return how many. None if there is no more to do.

    A worker passes over what is locked, and comes back to it. Anybody else waits.
    """
    store, skip_locked = unit.store, door == ENGINE
    over = store.all(Queue).filter(name=name, paused_until__lte=unit.now)
    if (queue := store.locking(over, skip_locked=skip_locked).first()) is None:
        return None
    held = store.schedules.filter(queue_paused_at__isnull=False, **_in_queue(name)).order_by("id")
    if not (ids := list(held.filter(id__gt=queue.released_through).values_list("id", flat=True)[:BATCH])):
        store.delete(over)
        return 0
    schedules = unit.lock(held.filter(id__in=ids), skip_locked=skip_locked)
    passed_over = set(ids) - {each.id for each in schedules}
    over.update(released_through=min(passed_over) - 1 if passed_over else ids[-1])
    released = _follow(unit, schedules, "resume_queue", door, actor)
    return None if passed_over and not released else released


def _follow(unit: UnitOfWork, schedules: list[Schedule], action: str, door: str, actor: str | None) -> int:
    queues = list(unit.store.all(Queue))
    unit.runs.load(schedules)
    changed = 0
    for schedule in schedules:
        if follow_queue(unit, schedule, queues):
            unit.record_change(schedule, action, door, actor)
            transitions.reconcile(unit, schedule)
            changed += 1
    return changed


def _in_queue(name: str) -> dict[str, str]:
    return {} if name == EVERYTHING else {"kind": Kind.JOB.value, "queue": name}
