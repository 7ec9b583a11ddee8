"""Gathering the incidents that have not been told into one alert for each problem."""

import json
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Min, QuerySet

from django_chronis.alerts.alert_event import alert_event
from django_chronis.alerts.incidents import GATHER, ensure_row, incidents
from django_chronis.db.store import Store
from django_chronis.models import Incident
from django_chronis.models.alert import MOST_NAMED, Problem

LEAST_GAP = timedelta(minutes=1)  # Between two alerts of one problem.


def due_times(store: Store, *, gathers: bool = True) -> dict[Problem, datetime]:
    """When each problem that has something to tell may be told."""
    untold = incidents(store).filter(due_at__isnull=False)
    firsts = dict(untold.filter(recovered_at=None).values_list("problem").annotate(Min("due_at")))
    firsts[Problem.RECOVERED.value] = untold.exclude(recovered_at=None).aggregate(first=Min("due_at"))["first"]
    due = {Problem(str(name)): at if gathers else at - GATHER for name, at in firsts.items() if at}
    last = dict(store.all(Incident).filter(id__in=[_last_told(each) for each in due]).values_list("id", "told_at"))
    return {each: max(at, told + LEAST_GAP) if (told := last.get(_last_told(each))) else at for each, at in due.items()}


def take_alert(store: Store, problem: Problem, site_url: str, now: datetime) -> dict[str, Any]:
    """The event for all that there is to tell of the problem, which from now on counts as told."""
    rows = _untold(store, problem).filter(due_at__lte=now + GATHER)
    # By subject, since one schedule can recover from two problems at once.
    counts = {key.partition(":")[2]: count for key, count in rows.values_list("id", "count")}
    first = rows.order_by("due_at", "schedule_id", "id")[: 4 * MOST_NAMED]
    names = {each["pk"]: each for incident in first for each in _names(incident)}
    rows.update(due_at=None, told_at=now)
    ensure_row(store, _last_told(problem))
    store.all(Incident).filter(id=_last_told(problem)).update(told_at=now)
    return alert_event(problem, sum(counts.values()), list(names.values())[:MOST_NAMED], site_url, now)


def _names(incident: Incident) -> list[dict[str, Any]]:
    names: list[dict[str, Any]] = json.loads(incident.named_json)
    if incident.recovered_at is None:
        return names
    cause = "It is no longer overdue." if incident.problem == Problem.OVERDUE else "A run has succeeded since."
    return [{**each, "run_id": None, "cause": cause} for each in names]


def _untold(store: Store, problem: Problem) -> QuerySet[Incident]:
    if problem is Problem.RECOVERED:
        return incidents(store).filter(recovered_at__isnull=False)
    return incidents(store).filter(problem=problem.value, recovered_at=None)


def _last_told(problem: Problem) -> str:
    return f"told:{problem}"
