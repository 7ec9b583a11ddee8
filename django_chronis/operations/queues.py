"""Pausing and resuming a queue."""

from datetime import datetime
from functools import partial

from django_chronis.conf import site_zone
from django_chronis.models import Queue
from django_chronis.operations import values
from django_chronis.operations.caller import Caller
from django_chronis.operations.editing import wait_until
from django_chronis.state import queue_pauses
from django_chronis.state.unit_of_work import UnitOfWork


def pause_queue(
    caller: Caller, name: str, *, until: object = None, duration: object = None, remark: str | None = None
) -> int:
    """Hold the queue's jobs, later ones too; for "*", every job and rule. Returns how many were newly held."""
    name, said = values.identifier("queue", name), f": {values.text('note', remark)}" if remark else "."
    store = caller.store
    end = None if until is None and duration is None else wait_until(store.now(), site_zone(), until, duration)
    for earlier in store.all(Queue):  # Its pause may be over, with no worker having seen so.
        _release(caller, earlier.name)

    def mark(unit: UnitOfWork) -> None:
        changed = {"paused_until": end, "reason": f"Paused {caller.who}{said}"}
        target = ["name"] if store.connection.features.supports_update_conflicts_with_target else None
        row = Queue(name=name, paused_at=unit.now, **changed)
        store.all(Queue).bulk_create([row], update_conflicts=True, update_fields=changed, unique_fields=target)

    caller.transact(mark)
    return hold_schedules(caller, name)


def restore_pause(caller: Caller, name: str, since: datetime, until: datetime | None, reason: str) -> None:
    """A pause that began in another store, and may be over by now. One that the queue has here is never cut short."""
    queue = caller.store.all(Queue).filter(name=name)
    if own := queue.first():
        if not own.is_paused(caller.store.now()):
            _release(caller, name)
        else:
            since, reason = min(since, own.paused_at), own.reason
            until = until and own.paused_until and max(until, own.paused_until)
    queue.update_or_create(name=name, defaults={"paused_at": since, "paused_until": None, "reason": reason})
    hold_schedules(caller, name)
    queue.update(paused_until=until)
    _release(caller, name)


def hold_schedules(caller: Caller, name: str) -> int:
    """Those of a paused queue that are not held yet. Returns how many."""
    hold = partial(queue_pauses.hold_batch, name=name, door=caller.name, actor=caller.audited_actor)
    held, ids = 0, [0]
    while ids := caller.transact(partial(hold, after=ids[-1]), in_bulk=True):
        held += len(ids)
    return held


def resume_queue(caller: Caller, name: str) -> int:
    """Undo `pause_queue`, leaving every other pause as it is. Returns how many schedules it released."""
    name = values.identifier("queue", name)
    paused = caller.store.all(Queue).filter(name=name)
    caller.transact(lambda unit: paused.exclude(paused_until__lte=unit.now).update(paused_until=unit.now))
    return _release(caller, name)


def _release(caller: Caller, name: str) -> int:
    release = partial(queue_pauses.release_batch, name=name, door=caller.name, actor=caller.audited_actor)
    return sum(iter(lambda: caller.transact(release, in_bulk=True), None))
