"""Pausing and resuming everything that one owner has."""

from django_chronis.models import Owner
from django_chronis.operations import values
from django_chronis.operations.caller import Caller
from django_chronis.operations.editing import record_change
from django_chronis.operations.quotas import lock_owner
from django_chronis.options import id_text
from django_chronis.state import pausing, transitions
from django_chronis.state.integrity import trigger_or_broken
from django_chronis.state.owner_pauses import unpark
from django_chronis.state.queue_pauses import skip_paused_slots
from django_chronis.state.slots import fire_seen_slots
from django_chronis.state.unit_of_work import UnitOfWork
from django_chronis.store.batches import BatchRows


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
        pauses = BatchRows(caller.store).queue_pauses(min((each.armed_at for each in schedules), default=unit.now))
        for schedule in schedules:
            skip_paused_slots(unit, schedule, pauses)
            if not held and not schedule.is_set_aside and trigger_or_broken(unit, schedule):
                pausing.release_from_owner(unit, schedule, since)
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
