"""Taking schedules out of the notices, incidents and alerts that name them. What these say of others stays."""

import json
from typing import Any

from django_chronis.db.storable import decoded
from django_chronis.engine.prune import delete_runs
from django_chronis.models import Incident, Notice
from django_chronis.models.alert import ALERTS, LOCK
from django_chronis.state.unit_of_work import UnitOfWork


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
