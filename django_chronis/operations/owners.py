"""Pausing and resuming everything that one owner has, and what an owner is told of a pause."""

from django_chronis.engine import holds
from django_chronis.engine.ledger import Ledger, transact
from django_chronis.errors import InvalidScheduleError
from django_chronis.models import Owner, Schedule
from django_chronis.operations import values
from django_chronis.operations.door import Door
from django_chronis.operations.editing import note
from django_chronis.operations.quotas import lock_owner
from django_chronis.statuses import JobStatus


def pause_owner(door: Door, owner: str) -> int:
    """Hold the owner's schedules, later ones too. Returns how many were newly held."""
    return _hold(door, owner, held=True)


def resume_owner(door: Door, owner: str) -> int:
    """Let them go on, except those that are paused one by one. Returns how many were released."""
    return _hold(door, owner, held=False)


def reason_for_owner(schedule: Schedule) -> str | None:
    """Stands in for the stored reason, which can name an operator and quote their note."""
    if schedule.status == JobStatus.BROKEN:
        return "It cannot be read. Give it a new timing."
    if schedule.status != JobStatus.PAUSED:
        return None
    if schedule.held or not schedule.paused_by_owner:
        return "Paused by the site's operators."
    return str(schedule.reason) if schedule.reason else None


def _hold(door: Door, owner: str, *, held: bool) -> int:
    name = values.label("owner", owner)

    def work(ledger: Ledger) -> int:
        since = lock_owner(ledger, name).paused_at or ledger.now
        door.store.all(Owner).filter(name=name).update(paused_at=since if held else None)
        schedules = ledger.lock(door.store.schedules.live().filter(owner=name, held=not held).order_by("id"))
        ledger.load_unfinished(schedules)
        for schedule in schedules:
            schedule.held = held
            if not held and not schedule.is_set_aside:
                _release(ledger, schedule)
            note(ledger, door, schedule, "pause_owner" if held else "resume_owner")
            ledger.settle(schedule)
        return len(schedules)

    return transact(door.store, work)[0]


def _release(ledger: Ledger, schedule: Schedule) -> None:
    if schedule.paused_until and schedule.paused_until <= ledger.now:
        holds.clear_pause(schedule)
    if not schedule.paused_at:
        try:
            holds.go_on(ledger, schedule, ledger.now, "Paused with all of its owner's schedules.")
        except InvalidScheduleError as error:
            holds.set_aside(ledger, schedule, error)
