"""The frame around every change to one schedule: lock it, change it, settle it, save it."""

from collections.abc import Callable
from typing import Any, TypeVar

from django_chronis.engine.ledger import Ledger, transact
from django_chronis.errors import InvalidJobStateError
from django_chronis.limits import LABEL_LENGTH, storable
from django_chronis.models import Schedule
from django_chronis.models.rows import copied
from django_chronis.operations import quotas
from django_chronis.operations.door import Door
from django_chronis.operations.reading import not_found, with_id

T = TypeVar("T")


def edit(door: Door, job_id: str, change: Callable[[Ledger, Schedule], T]) -> tuple[Schedule, T]:
    """Raises JobNotFoundError. If `change` raises, nothing is stored."""

    def work(ledger: Ledger) -> tuple[Schedule, T]:
        if door.owner is not None:
            quotas.lock_owner(ledger, door.owner)  # Owners before schedules, as pause_owner takes them.
        found = ledger.lock(with_id(door, job_id))
        if not found:
            raise not_found(job_id)
        schedule = found[0]
        had_ended, before = schedule.ended_at is not None, copied(schedule)
        result = change(ledger, schedule)
        ledger.settle(schedule)
        if had_ended and schedule.ended_at is None:
            quotas.admit_again(ledger, door, schedule)
            note(ledger, door, schedule, quotas.REARM)
            ledger.settle(schedule)
        elif quotas.admit_move(ledger, door, before, schedule):
            note(ledger, door, schedule, quotas.REARM)
        return schedule, result

    return transact(door.store, work)[0]


def note(ledger: Ledger, door: Door, schedule: Schedule, action: str, /, **detail: Any) -> None:
    actor = door.actor or door.owner
    ledger.note(schedule, action, door.name, actor and storable(actor)[:LABEL_LENGTH], **detail)
    schedule.updated_at = ledger.now


def wrong_state(schedule: Schedule, verb: str, mend: str = "") -> InvalidJobStateError:
    return InvalidJobStateError(f"{schedule.job_id} is {schedule.status}, so it cannot be {verb}. {mend}".strip())


def check_may_override(door: Door, schedule: Schedule, verb: str) -> None:
    """An owner's door cannot get round a pause that somebody else made."""
    if door.owner is not None and (schedule.held or (schedule.paused_at and not schedule.paused_by_owner)):
        raise InvalidJobStateError(
            f"{schedule.job_id} was paused by the site's operators, so it cannot be {verb} from here."
        )
