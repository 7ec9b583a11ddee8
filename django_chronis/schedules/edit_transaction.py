"""The frame around every change to one schedule: lock it, change it, settle it, save it."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from django_chronis.errors import InvalidJobStateError
from django_chronis.models import Schedule
from django_chronis.models.instances import copied
from django_chronis.runs.caller import Caller
from django_chronis.runs.unit_of_work import UnitOfWork
from django_chronis.schedules import quotas, transitions
from django_chronis.schedules.enqueueing import give_schedule
from django_chronis.schedules.integrity import checked_trigger
from django_chronis.schedules.queries import not_found, with_id
from django_chronis.schedules.queue_pause import note_queue_pause, skip_paused_slots
from django_chronis.schedules.slots import fire_overdue_slots
from django_chronis.timing import Trigger

T = TypeVar("T")


class Result(NamedTuple):
    """A schedule as an operation left it. If there was nothing to do, `unchanged` is the sentence that says why."""

    schedule: Schedule
    unchanged: str | None

    @property
    def changed(self) -> bool:
        return self.unchanged is None


def edit(caller: Caller, job_id: str, change: Callable[[UnitOfWork, Schedule], T]) -> tuple[Schedule, T]:
    """Raises JobNotFoundError. If `change` raises, nothing is stored."""

    def work(unit: UnitOfWork) -> tuple[Schedule, T]:
        if caller.owner is not None:
            quotas.lock_owner(unit, caller.owner)  # Owners before schedules, as pause_owner takes them.
        schedule = _lock(unit, caller, job_id)
        had_ended = schedule.ended_at is not None
        unit.runs.load([schedule], backlogs=True)  # An edit may change which of them wait.
        pauses = unit.rows.queue_pauses(min(schedule.armed_at, unit.now))
        skip_paused_slots(unit, schedule, pauses)
        note_queue_pause(schedule, pauses, unit.now)
        before = copied(schedule)
        result = change(unit, schedule)
        quotas.check_size(caller, schedule, before)
        note_queue_pause(schedule, pauses, unit.now)
        if schedule.queue_paused and not (before.queue_paused or schedule.is_paused or schedule.is_set_aside):
            fire_overdue_slots(unit, schedule, schedule.trigger())  # They came before it was moved into the pause.
        if any(getattr(schedule, name) != getattr(before, name) for name in ("lock", "queue", "priority")):
            leave_lines(unit, schedule)
        transitions.reconcile(unit, schedule)
        if had_ended and schedule.ended_at is None:
            quotas.admit_again(unit, caller, schedule)
            record_change(unit, caller, schedule, quotas.REARM)
            transitions.reconcile(unit, schedule)
        elif quotas.admit_move(unit, caller, before, schedule):
            record_change(unit, caller, schedule, quotas.REARM)
        return schedule, result

    return caller.transact(work)


def _lock(unit: UnitOfWork, caller: Caller, job_id: str) -> Schedule:
    for schedule in unit.lock(with_id(caller, job_id)):
        return schedule
    if made := give_schedule(unit, caller, job_id):
        return made
    for schedule in unit.lock(with_id(caller, job_id)):  # Another edit has just given the task its schedule.
        return schedule
    raise not_found(job_id)


def leave_lines(unit: UnitOfWork, schedule: Schedule) -> None:
    """Its blocked runs become claimable, and join whichever line they now belong in."""
    for run in unit.runs.all(schedule):
        if run.is_blocked:
            run.cause = run.waits_for = None


def record_change(unit: UnitOfWork, caller: Caller, schedule: Schedule, action: str, /, **detail: Any) -> None:
    unit.record_change(schedule, action, caller.name, caller.audited_actor, **detail)
    schedule.updated_at = unit.now


def wrong_state(schedule: Schedule, verb: str, mend: str = "") -> InvalidJobStateError:
    return InvalidJobStateError(f"{schedule.job_id} is {schedule.shown_status}, so it cannot be {verb}. {mend}".strip())


def check_may_override(caller: Caller, schedule: Schedule, verb: str) -> None:
    """An owner cannot get round a pause that somebody else made."""
    if caller.owner is not None and (schedule.is_held or (schedule.paused_at and not schedule.paused_by_owner)):
        raise InvalidJobStateError(
            f"{schedule.job_id} was paused by the site's operators, so it cannot be {verb} from here."
        )


def readable_trigger(schedule: Schedule, verb: str) -> Trigger:
    try:
        return checked_trigger(schedule)
    except ValueError as error:
        raise wrong_state(schedule, verb, f"Its row is damaged: {error} Update it first.") from None
