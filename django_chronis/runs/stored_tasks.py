"""Reading and changing a task, which is a run with no schedule, by the id that it has as a job."""

from collections.abc import Iterable, Mapping
from typing import Any

from django.db.models import Q

from django_chronis import values
from django_chronis.models import Owner, QueuePause, Run, Schedule
from django_chronis.models.call import Definition, as_schedule
from django_chronis.models.lanes import parse_lane
from django_chronis.models.queue import lasting, pauses_over
from django_chronis.models.run import RunQuerySet
from django_chronis.models.tag import digest
from django_chronis.runs.caller import Caller
from django_chronis.runs.lifecycle import call_off
from django_chronis.runs.unit_of_work import UnitOfWork
from django_chronis.statuses import FAILURES, Cause, JobStatus, Kind, RunStatus
from django_chronis.storable import decoded, json_text
from django_chronis.values import id_text

_RUN_STATUSES: dict[str, tuple[RunStatus, ...]] = {
    JobStatus.SCHEDULED: (RunStatus.PENDING,),
    JobStatus.RUNNING: (RunStatus.RUNNING,),
    JobStatus.PAUSED: (RunStatus.PENDING, RunStatus.RUNNING),
    JobStatus.COMPLETED: (RunStatus.SUCCEEDED,),
    JobStatus.FAILED: FAILURES,
    JobStatus.CANCELLED: (RunStatus.CANCELLED,),
    JobStatus.MISSED: (RunStatus.MISSED,),
}
_BATCH = 1000


def of_function(function: str) -> Q:
    """It also lets through a function whose name ends in a slash and this one."""
    return Q(lane__endswith=f"/{function}")


def visible_tasks(caller: Caller) -> RunQuerySet:
    tasks = caller.store.runs.tasks()
    if caller.owner is None:
        return tasks
    return tasks.filter(Q(*map(of_function, caller.functions), _connector=Q.OR) or Q(pk=""), owner=caller.owner)


def task_with_id(caller: Caller, job_id: object) -> RunQuerySet:
    job_id = id_text(job_id)
    return visible_tasks(caller).filter(id=job_id if values.could_be_stored(job_id) else "")


def as_jobs(caller: Caller, tasks: Iterable[Run]) -> list[Schedule]:
    """With the pauses that hold them."""
    store, jobs = caller.store, list(map(as_schedule, tasks))
    if not (live := [job for job in jobs if job.ended_at is None]):
        return jobs
    pauses, owners = list(store.all(QueuePause).filter(lasting(store.now()))), {job.owner for job in live} - {None}
    paused = store.all(Owner).filter(name__in=owners, paused_at__isnull=False).values_list("name", flat=True)
    held = set(paused) if owners else set()
    for job in live:
        job.queue_paused, job.held = any(pauses_over(parse_lane(job.lane), pauses)), job.owner in held
        job.status = JobStatus.PAUSED.value if job.held else job.status
    return jobs


def matching_tasks(caller: Caller, filters: Mapping[str, Any], limit: int | None) -> list[Schedule]:
    """Oldest first, for filters that have been checked. The database narrows them down, and the rest is done here."""
    tasks, found = visible_tasks(caller).order_by("id"), list[Schedule]()
    if Kind.JOB not in filters.get("kind", list(Kind)) or any(map(filters.get, ("namespace", "target"))):
        return []
    if "job_id" in filters:
        tasks = tasks.filter(id__in=filters["job_id"])
    if "owner" in filters:
        tasks = tasks.filter(owner=filters["owner"])
    if "function" in filters:
        tasks = tasks.filter(of_function(filters["function"])) if filters["function"] else tasks.none()
    if "status" in filters:
        tasks = tasks.filter(status__in={run.value for job in filters["status"] for run in _RUN_STATUSES.get(job, ())})
    if "next_run_time_lte" in filters:
        tasks = tasks.filter(status=RunStatus.PENDING.value, attempt=0, due_at__lte=filters["next_run_time_lte"])
    wanted = {digest(key, value) for key, value in filters.get("metadata", ())}
    for key, _ in filters.get("metadata", ()):
        tasks = tasks.filter(metadata_json__contains=json_text(key, "metadata"))

    after = ""
    while (limit is None or len(found) < limit) and (batch := list(tasks.filter(id__gt=after)[: limit or _BATCH])):
        for job in as_jobs(caller, batch):
            fits = job.shown_status in filters.get("status", list(JobStatus)) and job.function == filters.get(
                "function", job.function
            )
            if fits and wanted <= {digest(*each) for each in decoded(job.metadata_json, {}).items()}:
                found.append(job)
        after = batch[-1].id
    return found[:limit]


def lock_task(unit: UnitOfWork, caller: Caller, job_id: object) -> Run | None:
    """It waits for the lock."""
    locked = list(unit.store.locking(task_with_id(caller, job_id)))
    return unit.runs.track(locked)[0] if locked else None


def cancel_task(unit: UnitOfWork, definition: Definition, run: Run, reason: str) -> None:
    """An attempt that is under way goes on, and is not followed by another."""
    if run.cancelling:
        return
    if run.is_pending:
        call_off(unit, definition, run, Cause.CANCEL, reason)
    else:
        run.cause, run.reason = Cause.CANCEL.value, reason
