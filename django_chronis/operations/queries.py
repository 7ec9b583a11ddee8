"""Finding schedules and runs, as far as a caller may see."""

from collections.abc import Mapping
from typing import Any

from django.db.models import Q, QuerySet

from django_chronis.conf import site_zone, suggestion
from django_chronis.db.rows import M
from django_chronis.db.storable import json_text
from django_chronis.errors import InvalidScheduleError, JobNotFoundError, shown
from django_chronis.models import Schedule
from django_chronis.models.run import RunQuerySet
from django_chronis.models.schedule import ScheduleQuerySet
from django_chronis.operations import values
from django_chronis.operations.caller import Caller
from django_chronis.statuses import JobStatus, Kind
from django_chronis.timing import parse_time

_LABELS = ("owner", "namespace", "target", "function")
_CHOICES = {"status": tuple(JobStatus), "kind": tuple(Kind)}
_FILTERS = (*_LABELS, *_CHOICES, "next_run_time_lte", "metadata.<key>")


def visible(caller: Caller) -> ScheduleQuerySet:
    if caller.owner is None:
        return caller.store.schedules
    offered = Q(kind=Kind.RULE.value) | Q(kind=Kind.JOB.value, function__in=caller.functions)
    return caller.store.schedules.filter(offered, owner=caller.owner)


def with_id(caller: Caller, job_id: object) -> ScheduleQuerySet:
    return visible(caller).filter(job_id=job_id if values.could_be_stored(job_id) else "")


def not_found(job_id: object) -> JobNotFoundError:
    return JobNotFoundError(f"No schedule has the id {shown(job_id)}.")


def find(caller: Caller, job_id: str) -> Schedule:
    """Raises JobNotFoundError."""
    if found := list(with_id(caller, job_id)):
        return found[0]
    raise not_found(job_id)


def query(caller: Caller, filters: Mapping[str, Any] | None = None) -> ScheduleQuerySet:
    """In order of creation. Raises InvalidScheduleError for an unknown filter."""
    if filters is not None and not isinstance(filters, Mapping):
        raise values.refused("filters", filters, "a dict")
    found = visible(caller).order_by("id")
    for name, value in (filters or {}).items():
        if name in _LABELS:
            found = found.filter(**{name: None if value is None else values.label(name, value)})
        elif name in _CHOICES:
            given = value if isinstance(value, list | tuple | set) else [value]
            found = found.filter(**{f"{name}__in": [values.choice(name, each, _CHOICES[name]) for each in given]})
            if name == "kind" and len(set(given)) == 1:  # The same again, in a form that has an index.
                found = found.filter(function__isnull=Kind.RULE in given)
        elif name == "next_run_time_lte":
            found = found.filter(next_slot__lte=parse_time(value, site_zone()))
        elif isinstance(name, str) and name.startswith("metadata."):
            json_text(value, name)
            found = found.with_metadata(name.removeprefix("metadata."), value)
        else:
            raise InvalidScheduleError(f"Unknown filter {shown(name)}. {suggestion(str(name), _FILTERS)}")
    return found


def runs_of(caller: Caller, schedule: Schedule) -> RunQuerySet:
    """Newest first."""
    return caller.store.runs.filter(schedule_id=schedule.id).order_by("-sequence")


def first(rows: QuerySet[M], limit: int | None) -> list[M]:
    return list(rows if limit is None else rows[: values.whole("limit", limit, 1)])
