"""Finding schedules and runs, as far as a caller may see."""

from collections.abc import Collection, Iterable, Mapping
from itertools import islice
from typing import Any

from django.db.models import Q, QuerySet

from django_chronis.conf import site_zone, suggestion
from django_chronis.db.rows import M
from django_chronis.db.storable import json_text
from django_chronis.errors import InvalidScheduleError, JobNotFoundError, concerning, shown
from django_chronis.models import Schedule
from django_chronis.models.run import RunQuerySet
from django_chronis.models.schedule import ScheduleQuerySet
from django_chronis.operations import values
from django_chronis.operations.caller import Caller
from django_chronis.options import id_text
from django_chronis.statuses import JobStatus, Kind, RunStatus
from django_chronis.timing import parse_time

_LABELS = ("owner", "namespace", "target", "function")
_CHOICES = {"status": tuple(JobStatus), "kind": tuple(Kind)}
FILTERS = ("job_id", *_LABELS, *_CHOICES, "next_run_time_lte", "metadata")
_MOST_VALUES = 10_000  # In one filter. SQLite limits the parameters of a query.


def visible(caller: Caller) -> ScheduleQuerySet:
    if caller.owner is None:
        return caller.store.schedules
    offered = Q(kind=Kind.RULE.value) | Q(kind=Kind.JOB.value, function__in=caller.functions)
    return caller.store.schedules.filter(offered, owner=caller.owner)


def with_id(caller: Caller, job_id: object) -> ScheduleQuerySet:
    job_id = id_text(job_id)
    return visible(caller).filter(job_id=job_id if values.could_be_stored(job_id) else "")


def not_found(job_id: object) -> JobNotFoundError:
    return JobNotFoundError(f"No schedule has the id {shown(id_text(job_id))}.")


def find(caller: Caller, job_id: object) -> Schedule:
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
        if name == "job_id":
            found = found.filter(job_id__in=[values.label(name, id_text(each)) for each in _several(name, value)])
        elif name in _LABELS:
            label = id_text(value) if name == "owner" else value
            found = found.filter(**{name: None if label is None else values.label(name, label)})
        elif name in _CHOICES:
            chosen = _chosen(name, value, _CHOICES[name])
            found = found.filter(**{f"{name}__in": chosen})
            if name == "kind" and len(chosen) == 1:  # The same again, in a form that has an index.
                found = found.filter(function__isnull=Kind.RULE in chosen)
        elif name == "next_run_time_lte":
            with concerning(name):
                found = found.filter(next_slot__lte=parse_time(value, site_zone()))
        elif name == "metadata":
            if not isinstance(value, dict):
                raise values.refused(name, value, "a dict, or name one key as metadata.<key>")
            with concerning(name):
                json_text(value, name)
            for key, wanted in value.items():
                found = found.with_metadata(key, wanted)
        elif isinstance(name, str) and name.startswith("metadata."):
            with concerning(name):
                json_text(value, name)
            found = found.with_metadata(name.removeprefix("metadata."), value)
        else:
            raise InvalidScheduleError(f"Unknown filter {shown(name)}. {suggestion(str(name), FILTERS)}")
    return found


def _several(name: str, value: object) -> list[object]:
    """The values of a filter that takes one or many."""
    if isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable):
        return [value]
    if len(given := list(islice(value, _MOST_VALUES + 1))) > _MOST_VALUES:
        raise InvalidScheduleError(
            f"The filter {name} has more than {_MOST_VALUES:,} values. Ask for them in parts.", field=name
        )
    return given


def _chosen(name: str, value: object, choices: Collection[str]) -> list[str]:
    return sorted({values.choice(name, each, choices) for each in _several(name, value)})


def runs_of(caller: Caller, schedule: Schedule) -> RunQuerySet:
    """Newest first."""
    return caller.store.runs.filter(schedule_id=schedule.id).order_by("-sequence")


def with_status(runs: RunQuerySet, status: object) -> RunQuerySet:
    """`status` is one, several, or None for any."""
    return runs if status is None else runs.filter(status__in=_chosen("status", status, tuple(RunStatus)))


def first(rows: QuerySet[M], limit: int | None) -> list[M]:
    return list(rows if limit is None else rows[: values.whole("limit", limit, 1)])
