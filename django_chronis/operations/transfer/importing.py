"""Storing many exported schedules: in batches, all or nothing."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

from django.db import IntegrityError

from django_chronis.errors import InvalidScheduleError, JobAlreadyExistsError, SchedulerError
from django_chronis.models import Owner, Queue, Schedule
from django_chronis.operations.caller import Caller
from django_chronis.operations.editing import record_change
from django_chronis.operations.owners import pause_owner
from django_chronis.operations.queues import hold_schedules
from django_chronis.operations.transfer.restoring import Restorer
from django_chronis.operations.updating import add_tags
from django_chronis.state.unit_of_work import UnitOfWork

Records = Callable[[], Iterable[tuple[int, object]]]
"""Gives each record with its line number, from the start each time that it is called."""

_BATCH = 1000


def import_records(caller: Caller, records: Records, progress: Callable[[int], object] = lambda done: None) -> int:
    """Returns how many were stored. Raises SchedulerError, naming the line, having stored none."""

    def work(unit: UnitOfWork) -> int:
        done = 0
        paused = set(caller.store.all(Owner).filter(paused_at__isnull=False).values_list("name", flat=True))
        to_hold: set[str] = set()
        for batch in _batches(Restorer(caller, unit), iter(records())):
            _check_keys(caller, batch)
            try:
                caller.store.atomically(partial(store_all, caller, unit, list(batch.values()), "import"))
            except IntegrityError:
                _check_ids(caller, batch)
                raise
            to_hold.update(each.owner for each in batch.values() if each.owner in paused or _is_held(each))
            progress(done := done + len(batch))
        for queue in caller.store.all(Queue):
            hold_schedules(caller, queue.name)
        for owner in sorted(to_hold):
            pause_owner(caller, owner)
        return done

    try:
        return caller.transact(work, in_bulk=True)
    except IntegrityError:
        raise JobAlreadyExistsError("A schedule with one of these ids was created meanwhile. Try again.") from None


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


def _batches(restorer: Restorer, records: Iterator[tuple[int, object]]) -> Iterator[dict[int, Schedule]]:
    """Schedules by line."""
    while batch := {line: _restored(restorer, line, record) for line, record in itertools.islice(records, _BATCH)}:
        yield batch


def _is_held(schedule: Schedule) -> bool:
    """An ended schedule keeps the flag even after its owner has been resumed."""
    return schedule.held and schedule.ended_at is None


def _restored(restorer: Restorer, line: int, record: object) -> Schedule:
    try:
        return restorer.restore(record)
    except SchedulerError as error:
        raise InvalidScheduleError(f"Line {line}: {error}", field=error.field) from error


def first_with_taken_id(caller: Caller, batch: dict[int, Schedule]) -> int | None:
    """The number of the first schedule whose id is stored, or is an earlier one's."""
    ids = [each.job_id for each in batch.values()]
    taken = set(caller.store.schedules.filter(job_id__in=ids).values_list("job_id", flat=True))
    for number, schedule in batch.items():
        if schedule.job_id in taken:
            return number
        taken.add(schedule.job_id)
    return None


def _check_ids(caller: Caller, batch: dict[int, Schedule]) -> None:
    if (line := first_with_taken_id(caller, batch)) is not None:
        raise JobAlreadyExistsError(
            f"Line {line}: the id {batch[line].job_id!r} is in the store already, or on an earlier line. "
            "Remove the line, or import into an empty store.",
            field="job_id",
        )


def _check_keys(caller: Caller, batch: dict[int, Schedule]) -> None:
    keyed = {line: (each.owner, each.key) for line, each in batch.items() if each.key and not each.ended_at}
    if not keyed:
        return
    owners, keys = zip(*keyed.values(), strict=True)
    taken = set(caller.store.schedules.live().filter(owner__in=owners, key__in=keys).values_list("owner", "key"))
    for line, (owner, key) in keyed.items():
        if owner is None or (owner, key) in taken:
            raise InvalidScheduleError(
                f"Line {line}: the key {key!r} needs an owner who has no other live schedule with it. Remove the key.",
                field="key",
            )
        taken.add((owner, key))
