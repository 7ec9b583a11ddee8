"""Erasing an owner in short transactions. One that is cut short can be done again."""

import json
from collections.abc import Iterable
from datetime import datetime
from functools import partial
from itertools import accumulate
from typing import Any

from django.apps import apps
from django.db import router
from django.db.models import QuerySet

from django_chronis import values
from django_chronis.db.store import Store
from django_chronis.models import BlockedRun, BulkAction, Change, Incident, Notice, Owner, PollingSpan, Schedule
from django_chronis.models.alert import ALERTS, LOCK
from django_chronis.owners.erased_runs import ask_to_stop
from django_chronis.runs.caller import Caller
from django_chronis.runs.reservations import reserved_until, wait_out
from django_chronis.runs.retention import BATCH, delete_runs, delete_schedules
from django_chronis.runs.unit_of_work import UnitOfWork
from django_chronis.schedules.quotas import lock_owner
from django_chronis.storable import decoded
from django_chronis.values import id_text

_MOST_OPEN_RUNS = 10_000  # In one transaction, unless one schedule has more.


def delete_owner(caller: Caller, owner: object) -> int:
    """Returns how many schedules and tasks it deleted. An attempt under way is told to stop, and is forgotten."""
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
        ask_to_stop(store, store.runs.filter(id__in=ids), unit.now)
        delete_entries(caller, ["run"], ids)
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
        delete_entries(caller, ["run"], runs)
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
    ask_to_stop(store, store.runs.filter(schedule_id__in=ids), unit.now)
    runs = list(store.runs.filter(schedule_id__in=ids).values_list("id", flat=True))
    for start in range(0, len(runs), BATCH):
        delete_entries(caller, ["run"], runs[start : start + BATCH])
        store.delete(store.all(BlockedRun).filter(id__in=runs[start : start + BATCH]))
    delete_entries(caller, ["job", "rule", "schedule"], ids)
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
    delete_entries(caller, ["owner"], [name])
    delete_noted_entries(caller, name)
    store.delete(store.all(BulkAction).filter(owner=name))
    store.delete(store.all(Owner).filter(name=name))
    return True


def forget_schedules(unit: UnitOfWork, job_ids: set[str]) -> None:
    """Call it with those schedules locked, so that no new notice can name them."""
    store = unit.store
    # Else a worker could be turning a notice into an incident, or that into an alert.
    list(store.locking(store.all(Incident).filter(id=LOCK)).values_list("id"))
    for rows in store.all(Notice), store.all(Incident).filter(problem__isnull=False):
        for key, count, text in list(rows.values_list("id", "count", "named_json")):
            others, left = _without(job_ids, decoded(text, []), count)
            if not left:
                store.delete(rows.filter(id=key))
            elif left != count:
                rows.filter(id=key).update(count=left, named_json=json.dumps(others))
    _forget_in_alerts(unit, job_ids)


def _forget_in_alerts(unit: UnitOfWork, job_ids: set[str]) -> None:
    store = unit.store
    alerts = store.runs.filter(ALERTS)
    for key, text in list(alerts.order_by("id").values_list("id", "event_json")):
        if not any(each["job_id"] in job_ids for each in decoded(text, {}).get("jobs", ())):
            continue
        for run in unit.runs.track(list(store.locking(alerts.filter(id=key)))):
            event = decoded(run.event_json, {})
            event["jobs"], event["count"] = _without(job_ids, event["jobs"], event["count"])
            if event["count"]:
                run.event_json = json.dumps(event)
            else:
                delete_runs(store, [key])


def _without(job_ids: set[str], named: list[dict[str, Any]], count: int) -> tuple[list[dict[str, Any]], int]:
    others = [each for each in named if each["job_id"] not in job_ids]
    return others, max(count - (len(named) - len(others)), len(others))


def owner_note(owner: str | None) -> str:
    """The message of the entry for a deleted schedule. Once its row is gone, nothing else says whose it was."""
    return "" if owner is None else f"Owner: {owner}"


def delete_entries(caller: Caller, models: list[str], keys: Iterable[object]) -> None:
    _delete(caller, "object_id", set(map(str, keys)), content_type__model__in=models)


def delete_noted_entries(caller: Caller, owner: str) -> None:
    _delete(caller, "change_message", {owner_note(owner)})


def _delete(caller: Caller, column: str, wanted: set[str], **filters: object) -> None:
    if (log := _log(caller)) is None:
        return
    found = log.filter(content_type__app_label="django_chronis", **filters, **{f"{column}__in": wanted})
    # Compared again, since MySQL ignores case in Django's own columns.
    keys = [key for key, text in found.order_by().values_list("pk", column) if text in wanted]
    for start in range(0, len(keys), BATCH):
        log.filter(pk__in=keys[start : start + BATCH]).delete()


def _log(caller: Caller) -> QuerySet[Any] | None:
    """None unless the site has an admin, and this is the store that it shows."""
    if caller.store.private or not apps.is_installed("django.contrib.admin"):
        return None
    if caller.store.alias != (caller.settings.database or router.db_for_write(Schedule)):
        return None
    model = apps.get_model("admin", "LogEntry")
    entries: QuerySet[Any] = model._base_manager.using(router.db_for_write(model))
    return entries
