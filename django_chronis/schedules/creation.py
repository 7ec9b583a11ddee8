"""Creating a schedule."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from django.db import IntegrityError

from django_chronis import values
from django_chronis.errors import JobAlreadyExistsError
from django_chronis.models import Schedule
from django_chronis.models.instances import copied
from django_chronis.options import respelled
from django_chronis.runs.callables import function_name
from django_chronis.runs.caller import PYTHON, Caller
from django_chronis.runs.caller_metadata import stamped
from django_chronis.runs.unit_of_work import UnitOfWork
from django_chronis.schedules import quotas, transitions
from django_chronis.schedules.definition import build, owner_of
from django_chronis.schedules.enqueueing import add_tags
from django_chronis.schedules.queries import visible
from django_chronis.schedules.queue_pause import note_queue_pause
from django_chronis.schedules.update import replace_definition, warn_if_missed


def create(caller: Caller, given: Mapping[str, Any]) -> Schedule:
    """A job if the fields name a `function`, else a rule. A `key` that a live schedule has returns that one."""
    fields = with_stamps(caller, respelled(given))
    replacing = fields.get("replace") is not None and values.flag("replace", fields["replace"])
    if replacing and fields.get("job_id") is None:
        replacing = False
        if caller.name == PYTHON:
            caller.warn("replace=True has no job_id to match, so each call adds a schedule. Set config(job_id=...).")
    if replacing and _exists(caller, values.identifier("job_id", fields["job_id"])):
        return replace_definition(caller, fields)
    if fields.get("key") is not None and (same := quotas.keyed(caller, owner_of(caller, fields), fields["key"])):
        return same
    now = caller.store.now()
    draft = build(caller, fields, now)
    # A savepoint costs two round trips, and is needed only where a refusal can follow a write.
    may_refuse = fields.get("job_id") is not None or draft.owner is not None
    try:
        schedule = caller.transact(lambda unit: insert(unit, caller, draft), savepoint=may_refuse)
    except IntegrityError:
        if replacing:
            return replace_definition(caller, fields)
        raise JobAlreadyExistsError(
            f"A schedule with the id {draft.job_id!r} exists. Choose another id, or pass replace=True to update it.",
            field="job_id",
        ) from None
    warn_if_missed(caller, schedule, now)
    return schedule


def with_stamps(caller: Caller, fields: Mapping[str, Any]) -> Mapping[str, Any]:
    if "function" not in fields or not (caller.settings.context or caller.settings.middleware):
        return fields
    name, runs_once = (
        function_name(replace(caller, warn=lambda message: None), fields["function"]),
        fields.get("trigger_type") == "date",
    )
    metadata = stamped(
        caller.settings, fields.get("metadata"), name, str(fields.get("queue") or "default"), runs_once=runs_once
    )
    return {**fields, "metadata": metadata}


def insert(unit: UnitOfWork, caller: Caller, draft: Schedule) -> Schedule:
    schedule = copied(draft)  # This transaction may be tried again.
    if same := quotas.admit_new(unit, caller, schedule):
        return same
    transitions.reconcile(unit, schedule)
    created = unit.make_change(schedule, "create", caller.name, caller.audited_actor)
    rows = unit.rows
    rows.insert_schedule(schedule, created)
    note_queue_pause(schedule, rows.queue_pauses(unit.now), unit.now)
    add_tags(unit, schedule)
    return schedule


def _exists(caller: Caller, job_id: str) -> bool:
    return visible(caller).filter(job_id=job_id).exists()
