"""Pausing and resuming everything that one owner has, and what an owner is told of a pause."""

from django_chronis.errors import InvalidScheduleError
from django_chronis.models import Owner, Schedule
from django_chronis.operations.caller import Caller
from django_chronis.operations.editing import record_change
from django_chronis.operations.quotas import lock_owner
from django_chronis.operations.spec import values
from django_chronis.state import pausing
from django_chronis.state.unit_of_work import UnitOfWork, transact
from django_chronis.statuses import JobStatus


def pause_owner(caller: Caller, owner: str) -> int:
    """Hold the owner's schedules, later ones too. Returns how many were newly held."""
    return _hold(caller, owner, held=True)


def resume_owner(caller: Caller, owner: str) -> int:
    """Let them go on, except those that are paused one by one. Returns how many were released."""
    return _hold(caller, owner, held=False)


def reason_for_owner(schedule: Schedule) -> str | None:
    """Stands in for the stored reason, which can name an operator and quote their note."""
    if schedule.status == JobStatus.BROKEN:
        return "It cannot be read. Give it a new timing."
    if schedule.status != JobStatus.PAUSED:
        return None
    if schedule.held or not schedule.paused_by_owner:
        return "Paused by the site's operators."
    return str(schedule.reason) if schedule.reason else None


def _hold(caller: Caller, owner: str, *, held: bool) -> int:
    name = values.label("owner", owner)

    def work(unit: UnitOfWork) -> int:
        since = lock_owner(unit, name).paused_at or unit.now
        caller.store.all(Owner).filter(name=name).update(paused_at=since if held else None)
        schedules = unit.lock(caller.store.schedules.live().filter(owner=name, held=not held).order_by("id"))
        unit.load_unfinished(schedules)
        for schedule in schedules:
            schedule.held = held
            if not held and not schedule.is_set_aside:
                _release(unit, schedule)
            record_change(unit, caller, schedule, "pause_owner" if held else "resume_owner")
            unit.reconcile(schedule)
        return len(schedules)

    return transact(caller.store, work)[0]


def _release(unit: UnitOfWork, schedule: Schedule) -> None:
    if schedule.paused_until and schedule.paused_until <= unit.now:
        pausing.clear_pause(schedule)
    if not schedule.paused_at:
        try:
            pausing.go_on(unit, schedule, unit.now, "Paused with all of its owner's schedules.")
        except InvalidScheduleError as error:
            pausing.mark_broken(unit, schedule, error)
