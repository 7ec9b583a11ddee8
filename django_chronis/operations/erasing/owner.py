"""Erasing an owner in short transactions. One that is cut short can be done again."""

from datetime import datetime
from functools import partial
from itertools import accumulate
from typing import Any

from django.db.models import QuerySet

from django_chronis.engine.prune import BATCH, delete_runs, delete_schedules
from django_chronis.engine.reserve import reserved_until, wait_out
from django_chronis.models import BlockedRun, Change, Owner, PollingSpan
from django_chronis.operations import values
from django_chronis.operations.caller import Caller
from django_chronis.operations.erasing import admin_log
from django_chronis.operations.erasing.alerts import forget_schedules
from django_chronis.operations.quotas import lock_owner
from django_chronis.options import id_text
from django_chronis.state.unit_of_work import UnitOfWork
from django_chronis.store.store import Store

_MOST_OPEN_RUNS = 10_000  # In one transaction, unless one schedule has more.


def delete_owner(caller: Caller, owner: object) -> int:
    """Returns how many schedules and tasks it deleted. The outcome of an attempt under way is dropped."""
    name, store, deleted = values.label("owner", id_text(owner)), caller.store, 0
    reserved: list[datetime | None] = []
    caller.transact(partial(_pause, name))
    while True:
        while count := caller.transact(partial(_delete_tasks, caller, name, reserved)):
            deleted += count
        while ids := _next_batch(store, name):
            _delete_history(caller, ids)
            deleted += caller.transact(partial(_delete_schedules, caller, ids, reserved))
        if caller.transact(partial(_delete_rest, caller, name)):
            wait_out(store, max(filter(None, reserved), default=None))
            return deleted


def _pause(name: str, unit: UnitOfWork) -> None:
    """The row alone is enough to keep slots from firing: a worker holds a paused owner's schedule when it is due."""
    if lock_owner(unit, name).paused_at is None:
        unit.store.all(Owner).filter(name=name).update(paused_at=unit.now)


def _delete_tasks(caller: Caller, name: str, reserved: list[datetime | None], unit: UnitOfWork) -> int:
    store = caller.store
    ids = _first_ids(store.locking(store.runs.alone().filter(owner=name)))
    if ids:
        reserved.append(reserved_until(store.runs.filter(id__in=ids)))
        admin_log.delete_entries(caller, ["run"], ids)
        store.delete(store.all(BlockedRun).filter(id__in=ids))
        forget_schedules(unit, set(ids))
    return delete_runs(store, ids) if ids else 0


def _next_batch(store: Store, name: str) -> list[int]:
    found = list(store.schedules.filter(owner=name).values_list("id", "open_runs")[:BATCH])
    before = accumulate((count for _, count in found), initial=0)
    return [key for (key, _), runs in zip(found, before, strict=False) if runs < _MOST_OPEN_RUNS]


def _delete_history(caller: Caller, ids: list[int]) -> None:
    """It has no bound, and needs no lock."""
    store = caller.store
    while runs := _first_ids(store.runs.filter(schedule_id__in=ids, finished_at__isnull=False)):
        admin_log.delete_entries(caller, ["run"], runs)
        store.atomically(partial(delete_runs, store, runs))
    while changes := _first_ids(store.all(Change).filter(schedule_id__in=ids)):
        store.atomically(partial(store.delete, store.all(Change).filter(id__in=changes)))


def _first_ids(rows: QuerySet[Any]) -> list[Any]:
    return list(rows.values_list("id", flat=True)[:BATCH])


def _delete_schedules(caller: Caller, ids: list[int], reserved: list[datetime | None], unit: UnitOfWork) -> int:
    store = caller.store
    locked = list(store.locking(store.schedules.filter(id__in=ids).order_by("id")).values_list("id", "job_id"))
    ids = [key for key, _ in locked]
    reserved.append(reserved_until(store.runs.filter(schedule_id__in=ids)))
    runs = list(store.runs.filter(schedule_id__in=ids).values_list("id", flat=True))
    for start in range(0, len(runs), BATCH):
        admin_log.delete_entries(caller, ["run"], runs[start : start + BATCH])
        store.delete(store.all(BlockedRun).filter(id__in=runs[start : start + BATCH]))
    admin_log.delete_entries(caller, ["job", "rule", "schedule"], ids)
    forget_schedules(unit, {job_id for _, job_id in locked})
    return delete_schedules(store, ids)


def _delete_rest(caller: Caller, name: str, unit: UnitOfWork) -> bool:
    """False if a schedule was made for the owner meanwhile."""
    store = caller.store
    lock_owner(unit, name)
    if store.schedules.filter(owner=name).exists() or store.runs.alone().filter(owner=name).exists():
        return False
    # A run that ended while it waited for the owner's share of a queue has left its place in the line behind.
    lines = store.all(BlockedRun).values_list("key", flat=True).distinct()
    own = [key for key in lines if key.startswith("owner:") and key.partition("/")[2] == name]
    store.delete(store.all(BlockedRun).filter(key__in=own))
    ended = store.workers.filter(ended_at__isnull=False)
    consumers = [each.id for each in ended if any(route.owner == name for route in each.capabilities.routes)]
    store.delete(store.workers.filter(id__in=consumers))
    store.delete(store.all(PollingSpan).filter(worker__in=consumers))
    admin_log.delete_entries(caller, ["owner"], [name])
    admin_log.delete_noted_entries(caller, name)
    store.delete(store.all(Owner).filter(name=name))
    return True
