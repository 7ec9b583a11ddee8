"""Pausing and resuming all that one owner has. A claim that meets one of their tasks parks it."""

from collections.abc import Collection
from datetime import datetime

from django.db.models import F

from django_chronis import values
from django_chronis.db.wake_ups import wake_workers
from django_chronis.models import Owner, Run, Schedule
from django_chronis.runs.caller import Caller
from django_chronis.runs.unit_of_work import UnitOfWork
from django_chronis.schedules import transitions
from django_chronis.schedules.edit_transaction import record_change
from django_chronis.schedules.integrity import trigger_or_broken
from django_chronis.schedules.paused_slots import HELD, end_shared_pause, held_since
from django_chronis.schedules.queue_pause import skip_paused_slots
from django_chronis.schedules.quotas import lock_owner
from django_chronis.schedules.slots import fire_seen_slots
from django_chronis.statuses import Cause, RunStatus
from django_chronis.values import id_text


def pause_owner(caller: Caller, owner: object) -> int:
    """Hold the owner's schedules, later ones too. Returns how many were newly held."""
    return _hold(caller, owner, held=True)


def resume_owner(caller: Caller, owner: object) -> int:
    """Let them go on, except those that are paused one by one. Returns how many were released."""
    return _hold(caller, owner, held=False)


def _hold(caller: Caller, owner: object, *, held: bool) -> int:
    name = values.label("owner", id_text(owner))

    def work(unit: UnitOfWork) -> int:
        was_paused_at = lock_owner(unit, name).paused_at
        since = was_paused_at or unit.now
        caller.store.all(Owner).filter(name=name).update(paused_at=since if held else None)
        schedules = unit.lock(caller.store.schedules.live().filter(owner=name, held=not held).order_by("id"))
        unit.runs.load(schedules)
        pauses = unit.rows.queue_pauses(min((each.armed_at for each in schedules), default=unit.now))
        for schedule in schedules:
            skip_paused_slots(unit, schedule, pauses)
            if not held and not schedule.is_set_aside and trigger_or_broken(unit, schedule):
                release_from_owner(unit, schedule, since)
            if held:
                fire_seen_slots(unit, schedule, since)
            schedule.held = held
            record_change(unit, caller, schedule, "pause_owner" if held else "resume_owner")
            transitions.reconcile(unit, schedule)
        if not held:
            unpark(unit, name)
        tasks = caller.store.runs.tasks().filter(owner=name, finished_at=None)
        return len(schedules) + (tasks.count() if held != bool(was_paused_at) else 0)

    return caller.transact(work)


def paused_owners(unit: UnitOfWork, owners: Collection[str | None]) -> set[str]:
    if not any(owners):
        return set()
    paused = unit.store.all(Owner).filter(name__in=filter(None, owners), paused_at__isnull=False)
    return set(paused.values_list("name", flat=True))


def park(unit: UnitOfWork, runs: list[Run], paused: set[str]) -> bool:
    """Take `ready_at` from the locked runs of these owners. True if any was parked."""
    # Under the owner's lock, or a resume that is under way would miss it. Without that lock it is left for later.
    rows = unit.store.all(Owner).filter(name__in=paused, paused_at__isnull=False)
    locked = set(unit.store.locking(rows, skip_locked=True).values_list("name", flat=True))
    for run in runs:
        if run.owner in locked:
            run.cause, run.ready_at, run.waits_for = Cause.PAUSE.value, None, None
    return bool(locked)


def unpark(unit: UnitOfWork, owner: str) -> None:
    """Under the owner's lock."""
    parked = unit.store.runs.alone().filter(owner=owner, status=RunStatus.PENDING.value, cause=Cause.PAUSE.value)
    if parked.update(cause=None, ready_at=F("due_at")):
        wake_workers(unit.store, unit.now)


def release_from_owner(unit: UnitOfWork, schedule: Schedule, owner_paused_at: datetime) -> None:
    since, schedule.held = held_since(schedule, owner_paused_at), False
    end_shared_pause(unit, schedule, since, unit.now, HELD)
