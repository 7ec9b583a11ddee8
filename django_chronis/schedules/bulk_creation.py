"""Creating many schedules: in batches, all or nothing."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import partial
from typing import Any

from django.db import IntegrityError

from django_chronis import values
from django_chronis.db.wake_ups import wake_workers
from django_chronis.errors import JobAlreadyExistsError, SchedulerError
from django_chronis.models import Owner, Schedule
from django_chronis.runs.caller import Caller
from django_chronis.runs.unit_of_work import UnitOfWork
from django_chronis.schedules import quotas, transitions
from django_chronis.schedules.creation import create, with_stamps
from django_chronis.schedules.definition import Patterns, new_id, owner_of
from django_chronis.schedules.edit_transaction import record_change
from django_chronis.schedules.enqueueing import add_tags
from django_chronis.schedules.field_checks import check_arguments, set_arguments, set_fields
from django_chronis.schedules.queue_pause import note_queue_pause
from django_chronis.schedules.update import warn_if_missed

Fields = Mapping[str, Any]
_BATCH = 1000
_OWN = frozenset({"job_id", "owner", "name", "metadata", "args", "kwargs", "lock"})


def create_many(caller: Caller, items: Sequence[Fields]) -> list[Schedule]:
    """Jobs, in the order given. The fields have their stored names. Raises SchedulerError, having stored none."""

    def work(unit: UnitOfWork) -> list[Schedule]:
        patterns, stored = Patterns(caller, unit.now), []
        batch: dict[int, Schedule] = {}
        for position, fields in enumerate(items):
            alone = bool(fields.get("replace") is not None or caller.quota or caller.owner)
            if alone or len(batch) == _BATCH:
                stored += _store(caller, unit, batch)
                batch = {}
            try:
                if alone:
                    stored.append(create(caller, fields))
                else:
                    batch[position] = _draft(caller, patterns, with_stamps(caller, fields), unit.now)
            except SchedulerError as error:
                raise type(error)(f"Item {position}: {error}", field=error.field) from error
        return stored + _store(caller, unit, batch)

    return caller.transact(work) if items else []


def _draft(caller: Caller, patterns: Patterns, fields: Fields, now: datetime) -> Schedule:
    draft = patterns.draft({name: value for name, value in fields.items() if name not in _OWN})
    job_id = fields.get("job_id")
    draft.job_id = new_id(draft.kind) if job_id is None else values.identifier("job_id", job_id)
    draft.owner = owner_of(caller, fields)
    set_arguments(draft, fields)
    check_arguments(caller, draft, fields)
    if own := {name: fields[name] for name in ("name", "metadata", "lock") if fields.get(name) is not None}:
        set_fields(caller, draft, own)
    if draft.jitter:  # It is drawn from the id.
        transitions.set_next_slot(draft, draft.next_slot, draft.trigger())
    if draft.next_slot and draft.next_slot < now:
        warn_if_missed(caller, draft, now)
    return draft


def _store(caller: Caller, unit: UnitOfWork, batch: dict[int, Schedule]) -> list[Schedule]:
    if not (schedules := list(batch.values())):
        return []
    store, held = caller.store, set()
    if owners := {each.owner for each in schedules if each.owner}:
        paused = store.all(Owner).filter(name__in=owners, paused_at__isnull=False).values_list("name", flat=True)
        held = {name for name in sorted(paused) if quotas.lock_owner(unit, name).paused_at}
    pauses = unit.rows.queue_pauses(unit.now)
    for schedule in schedules:
        schedule.held = schedule.owner in held
        if pauses:
            note_queue_pause(schedule, pauses, unit.now)
        transitions.derive_state(unit, schedule)
    try:
        store.atomically(partial(store_all, caller, unit, schedules, "create"))
    except IntegrityError:
        raise _id_in_use(caller, batch) from None
    wake_workers(store, min((each.due_at for each in schedules if each.due_at), default=None))
    return schedules


def _id_in_use(caller: Caller, batch: dict[int, Schedule]) -> JobAlreadyExistsError:
    if (position := first_with_taken_id(caller, batch)) is None:
        return JobAlreadyExistsError("A schedule with one of these ids was created meanwhile. Try again.")
    return JobAlreadyExistsError(
        f"Item {position}: a stored schedule or an earlier item has the id {batch[position].job_id!r}. "
        "Choose another id, or pass replace=True to update it.",
        field="job_id",
    )


def store_all(caller: Caller, unit: UnitOfWork, schedules: Sequence[Schedule], action: str) -> None:
    """Insert at most a batch of checked schedules, with their tags and a Change each. Sets their keys."""
    store = caller.store
    highest = store.schedules.order_by("-id").values_list("id", flat=True).first() or 0
    unit.rows.insert(schedules)
    keys = dict(store.schedules.filter(id__gt=highest).values_list("job_id", "id"))
    for schedule in schedules:
        schedule.id = keys[schedule.job_id]
        add_tags(unit, schedule)
        record_change(unit, caller, schedule, action)
    unit.save()


def first_with_taken_id(caller: Caller, batch: dict[int, Schedule]) -> int | None:
    """The number of the first schedule whose id is stored, or is an earlier one's."""
    ids = [each.job_id for each in batch.values()]
    taken = set(caller.store.schedules.filter(job_id__in=ids).values_list("job_id", flat=True))
    for number, schedule in batch.items():
        if schedule.job_id in taken:
            return number
        taken.add(schedule.job_id)
    return None
