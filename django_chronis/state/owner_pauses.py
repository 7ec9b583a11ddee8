"""What the pause of an owner does to their tasks. A claim that meets one parks it, until the owner is resumed."""

from collections.abc import Collection

from django.db.models import F

from django_chronis.models import Owner, Run
from django_chronis.state.unit_of_work import UnitOfWork
from django_chronis.statuses import Cause, RunStatus
from django_chronis.store.wake_ups import wake_workers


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
