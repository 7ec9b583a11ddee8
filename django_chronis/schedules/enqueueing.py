"""Enqueuing tasks, of which some need a one-shot job: one that is given a `job_id`, and one that somebody edits."""

from collections.abc import Sequence
from typing import NamedTuple

from django.db import IntegrityError

from django_chronis import values
from django_chronis.errors import InvalidJobStateError, InvalidScheduleError, JobAlreadyExistsError
from django_chronis.models import Message, Run, Schedule, Tag
from django_chronis.models.tag import digest
from django_chronis.models.workflow import run_of
from django_chronis.runs.caller import Caller
from django_chronis.runs.stored_tasks import as_jobs, task_with_id
from django_chronis.runs.task_insertion import Request, store_task, store_tasks
from django_chronis.runs.unique_keys import is_waiting
from django_chronis.runs.unit_of_work import UnitOfWork
from django_chronis.schedules import transitions
from django_chronis.statuses import ACTIVE, Cause, JobStatus
from django_chronis.storable import decoded


class Enqueued(NamedTuple):
    id: str
    run: Run
    is_new: bool  # Else one was waiting under its unique key.


def enqueue(caller: Caller, request: Request) -> Enqueued:
    """Raises InvalidScheduleError, or JobAlreadyExistsError for a `job_id` that is taken."""
    if request.job_id is not None:
        return caller.transact(lambda unit: _named(unit, caller, request, *store_task(caller, request)))
    run, is_new = store_task(caller, request)
    return Enqueued(run.id, run, is_new)


def enqueue_many(caller: Caller, requests: Sequence[Request]) -> list[Enqueued]:
    """All or none. An error names the item's position."""
    if all(each.job_id is None for each in requests):
        return [Enqueued(run.id, run, is_new) for run, is_new in store_tasks(caller, requests)]

    def work(unit: UnitOfWork) -> list[Enqueued]:
        enqueued: list[Enqueued] = []
        for request, stored in zip(requests, store_tasks(caller, requests), strict=True):
            try:
                enqueued.append(_named(unit, caller, request, *stored))
            except (InvalidScheduleError, JobAlreadyExistsError) as error:
                raise type(error)(f"Item {len(enqueued)}: {error}", field=error.field) from error
        return enqueued

    return caller.transact(work)


def _named(unit: UnitOfWork, caller: Caller, request: Request, run: Run, is_new: bool) -> Enqueued:
    if request.job_id is None:
        return Enqueued(run.id, run, is_new)
    if request.unique:
        raise InvalidScheduleError(
            "A task takes job_id or unique, not both: an id is never used twice.", field="unique"
        )
    job_id = values.identifier("job_id", values.id_text(request.job_id))
    try:
        transitions.reconcile(unit, _store_job(unit, caller, run, job_id))
    except IntegrityError:
        message = f"A task or schedule with the id {job_id!r} exists. Choose another id, or delete that one."
        raise JobAlreadyExistsError(message, field="job_id") from None
    return Enqueued(job_id, run, is_new)


def give_schedule(unit: UnitOfWork, caller: Caller, job_id: object) -> Schedule | None:
    """Store the one-shot job that a task is shown as, so that it can be edited like any other. Returns it, locked."""
    for run in unit.store.locking(task_with_id(caller, job_id)):
        if run.parent:
            raise InvalidJobStateError(
                f"{run.id} is a child of {run_of(run.parent)}. It can be stopped or run again, but not changed."
            )
        return _store_job(unit, caller, run, run.id)
    return None


def _store_job(unit: UnitOfWork, caller: Caller, run: Run, job_id: str) -> Schedule:
    store, (job,) = unit.store, as_jobs(caller, [run])
    for name in "only_run", "queue_paused":
        vars(job).pop(name, None)
    job.job_id = job_id
    job.status = JobStatus.SCHEDULED.value if job.status in (*ACTIVE, JobStatus.PAUSED) else job.status
    if becomes_a_slot := job.next_slot is not None and not _holds_more_than_a_slot(unit, run):
        job.last_sequence = job.open_runs = 0
    else:
        job.next_slot, job.slots_run = None, 1
    transitions.set_next_slot(job, job.next_slot)
    created = unit.make_change(job, "create", "python", None)
    created.at = run.created_at
    unit.rows.insert_schedule(job, created)
    add_tags(unit, job)
    if becomes_a_slot:
        store.delete(store.runs.filter(id=run.id))
    else:
        store.runs.filter(id=run.id).update(
            schedule_id=job.id,
            **dict.fromkeys(("args_json", "kwargs_json", "options_json", "metadata_json")),
            cause=None if run.cause in (Cause.PAUSE, Cause.UNIQUE) else run.cause,
            unique_key=None if is_waiting(run) else run.unique_key,  # An edited task stands for no later call.
        )
    return unit.track_schedules([job])[0]


def _holds_more_than_a_slot(unit: UnitOfWork, run: Run) -> bool:
    return run.expires_at is not None or unit.store.all(Message).filter(run_id=run.id).exists()


def add_tags(unit: UnitOfWork, schedule: Schedule) -> None:
    for key, value in decoded(schedule.metadata_json, {}).items():
        unit.add(Tag, schedule_id=schedule.id, digest=digest(key, value))
