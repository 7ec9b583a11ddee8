"""Finding schedules and runs, as far as a caller may see."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from heapq import merge
from itertools import islice
from typing import Any

from django.db.models import Q, QuerySet

from django_chronis import values
from django_chronis.conf import site_zone, suggestion
from django_chronis.errors import InvalidScheduleError, JobNotFoundError, concerning, shown
from django_chronis.models import Run, Schedule
from django_chronis.models.instances import M
from django_chronis.models.run import RunQuerySet
from django_chronis.models.schedule import ScheduleQuerySet, has_status
from django_chronis.runs.caller import Caller
from django_chronis.runs.stored_tasks import as_jobs, matching_tasks, task_with_id
from django_chronis.statuses import JobStatus, Kind, RunStatus
from django_chronis.storable import json_text
from django_chronis.timing import parse_time
from django_chronis.values import id_text

_LABELS = ("owner", "namespace", "target", "function")
_CHOICES = {"status": tuple(JobStatus), "kind": tuple(Kind)}
FILTERS = ("job_id", *_LABELS, *_CHOICES, "next_run_time_lte", "metadata")
_MOST_VALUES = 10_000  # In one filter. SQLite limits the parameters of a query.


def visible(caller: Caller) -> ScheduleQuerySet:
    """Stored schedules only: not the tasks, which have none."""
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
    """A schedule, or a task as the one-shot job that it is shown as. Raises JobNotFoundError."""
    stored = with_id(caller, job_id).with_pauses(caller.store.now())
    # Schedules again at the end, since an edit may have just given the task one.
    if found := list(stored) or as_jobs(caller, task_with_id(caller, job_id)) or list(stored.all()):
        return found[0]
    raise not_found(job_id)


def query(caller: Caller, filters: Mapping[str, Any] | None = None) -> ScheduleQuerySet:
    """Stored schedules, in order of creation. Raises InvalidScheduleError for an unknown filter."""
    return _filtered(caller, _checked(filters))


def query_with_tasks(caller: Caller, filters: Mapping[str, Any] | None, limit: int | None) -> list[Schedule]:
    checked = _checked(filters)
    stored = first(_filtered(caller, checked), limit)
    return list(islice(merge(stored, matching_tasks(caller, checked, limit), key=lambda each: each.created_at), limit))


def _checked(filters: Mapping[str, Any] | None) -> dict[str, Any]:
    """A filter that takes one value or many has a list, and `metadata` has pairs."""
    if filters is not None and not isinstance(filters, Mapping):
        raise values.refused("filters", filters, "a dict")
    checked: dict[str, Any] = {"metadata": []}
    for name, value in (filters or {}).items():
        if name == "job_id":
            checked[name] = [values.label(name, id_text(each)) for each in _several(name, value)]
        elif name in _LABELS:
            label = id_text(value) if name == "owner" else value
            checked[name] = None if label is None else values.label(name, label)
        elif name in _CHOICES:
            checked[name] = _chosen(name, value, _CHOICES[name])
        elif name == "next_run_time_lte":
            with concerning(name):
                checked[name] = parse_time(value, site_zone())
        elif isinstance(name, str) and name.partition(".")[0] == "metadata":
            if name == "metadata" and not isinstance(value, dict):
                raise values.refused(name, value, "a dict, or name one key as metadata.<key>")
            with concerning(name):
                json_text(value, name)
            checked["metadata"] += value.items() if name == "metadata" else [(name.removeprefix("metadata."), value)]
        else:
            raise InvalidScheduleError(f"Unknown filter {shown(name)}. {suggestion(str(name), FILTERS)}")
    return checked


def _filtered(caller: Caller, filters: Mapping[str, Any]) -> ScheduleQuerySet:
    now = caller.store.now()
    found = visible(caller).with_pauses(now).order_by("id")
    found = found.filter(**{name: filters[name] for name in _LABELS if name in filters})
    found = found.filter(**{f"{name}__in": filters[name] for name in ("job_id", "kind") if name in filters})
    if len(filters.get("kind", ())) == 1:  # The same again, in a form that has an index.
        found = found.filter(function__isnull=Kind.RULE in filters["kind"])
    if "status" in filters:
        found = found.filter(has_status(filters["status"], now))
    if "next_run_time_lte" in filters:
        found = found.filter(next_slot__lte=filters["next_run_time_lte"])
    for key, value in filters["metadata"]:
        found = found.with_metadata(key, value)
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
    own = Q(id=schedule.only_run.id) if schedule.only_run else Q(schedule_id=schedule.id)
    return caller.store.runs.filter(own).order_by("-sequence")


def with_status(runs: RunQuerySet, status: object) -> RunQuerySet:
    """`status` is one, several, or None for any."""
    return runs if status is None else runs.filter(status__in=_chosen("status", status, tuple(RunStatus)))


def first(rows: QuerySet[M], limit: int | None) -> list[M]:
    return list(rows if limit is None else rows[: values.whole("limit", limit, 1)])


def find_task(caller: Caller, result_id: object) -> tuple[Schedule, Run | None] | None:
    """A task, or any one-shot job on one, by its id. Or by a run's id, that run of a schedule that calls a task."""
    with suppress(JobNotFoundError):
        job = find(caller, result_id)
        return (job, None) if job.task_backend and (job.is_one_shot or job.is_enqueued) else None
    runs = caller.store.runs.filter(id=result_id if values.could_be_stored(result_id) else "")
    for run in runs.select_related("schedule"):
        if run.schedule and not run.schedule.is_enqueued and caller.registry.called_task(run.schedule.function):
            return run.schedule, run
    return None
