"""Storing many exported schedules: in batches, all or nothing."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from django.db import IntegrityError

from django_chronis.errors import InvalidScheduleError, JobAlreadyExistsError, SchedulerError
from django_chronis.models import Schedule
from django_chronis.runs.caller import Caller
from django_chronis.runs.unit_of_work import UnitOfWork
from django_chronis.schedules import transitions
from django_chronis.schedules.bulk_creation import first_with_taken_id, store_all
from django_chronis.transfer.pause_records import Pauses
from django_chronis.transfer.records import checked_record
from django_chronis.transfer.restoration import Restored, Restorer
from django_chronis.transfer.run_entries import CarriedRun, add_run
from django_chronis.transfer.task_records import LoneRuns, add_lone_run, is_lone

Records = Callable[[], Iterable[tuple[int, object]]]
"""Gives each record with its line number, from the start each time that it is called."""
_BATCH = 1000


def import_records(caller: Caller, records: Records, progress: Callable[[int], object] = lambda done: None) -> int:
    """Returns how many schedules and tasks were stored. Raises SchedulerError, naming the line, having stored none."""

    def work(unit: UnitOfWork) -> int:
        done, pauses = 0, Pauses(caller)
        for restored, alone in _batches(Restorer(caller, unit), LoneRuns(caller), pauses, records()):
            _check_run_ids(caller, {line: [run] for line, run in alone.items()})
            caller.transact(partial(_add_lone_runs, list(alone.values())))
            batch = {line: each.schedule for line, each in restored.items()}
            _check_keys(caller, batch)
            for each in batch.values():
                pauses.skip_ended(each, unit.now)
            try:
                caller.store.atomically(partial(store_all, caller, unit, list(batch.values()), "import"))
            except IntegrityError:
                _check_ids(caller, batch)
                raise
            if unfinished := {line: each for line, each in restored.items() if each.runs}:
                _check_run_ids(caller, {line: each.runs for line, each in unfinished.items()})
                caller.transact(partial(_add_runs, list(unfinished.values())))
            for each in batch.values():
                if each.owner:  # An ended schedule keeps the flag even after its owner has been resumed.
                    pauses.note_owner(each.owner, is_held=each.held and each.ended_at is None)
            progress(done := done + len(batch) + len(alone))
        pauses.apply(unit.now)
        return done

    try:
        return caller.transact(work)
    except IntegrityError:
        raise JobAlreadyExistsError("A schedule with one of these ids was created meanwhile. Try again.") from None


def _add_runs(batch: list[Restored], unit: UnitOfWork) -> None:
    runs = {each.schedule.id: each.runs for each in batch}
    for schedule in unit.lock(unit.store.schedules.filter(id__in=runs).order_by("id")):
        for run in runs[schedule.id]:
            add_run(unit, schedule, run)
        transitions.reconcile(unit, schedule)


def _add_lone_runs(runs: list[CarriedRun], unit: UnitOfWork) -> None:
    for run in runs:
        add_lone_run(unit, run)


def _batches(
    restorer: Restorer, lone_runs: LoneRuns, pauses: Pauses, records: Iterable[tuple[int, object]]
) -> Iterator[tuple[dict[int, Restored], dict[int, CarriedRun]]]:
    """Schedules, and runs that stand alone, by line. A record that is a pause goes to `pauses`."""
    batch, alone, rows = dict[int, Restored](), dict[int, CarriedRun](), 0
    for line, given in records:
        try:
            if is_lone(record := checked_record(given)):
                alone[line], rows = lone_runs.read(record), rows + 1
            elif not pauses.take(record):
                batch[line] = restorer.restore(record)
                rows += 1 + len(batch[line].runs)
        except SchedulerError as error:
            raise InvalidScheduleError(f"Line {line}: {error}", field=error.field) from error
        if rows >= _BATCH:
            yield batch, alone
            batch, alone, rows = {}, {}, 0
    if rows:
        yield batch, alone


def _check_ids(caller: Caller, batch: dict[int, Schedule]) -> None:
    if (line := first_with_taken_id(caller, batch)) is not None:
        raise JobAlreadyExistsError(
            f"Line {line}: the id {batch[line].job_id!r} is in the store already, or on an earlier line. "
            "Remove the line, or import into an empty store.",
            field="job_id",
        )


def _check_run_ids(caller: Caller, batch: dict[int, list[CarriedRun]]) -> None:
    lines = [(line, run.id) for line, runs in batch.items() for run in runs]
    taken: set[str] = set()
    for start in range(0, len(lines), _BATCH):
        part = lines[start : start + _BATCH]
        taken.update(caller.store.runs.filter(id__in=[key for _, key in part]).values_list("id", flat=True))
        for line, key in part:
            if key in taken:
                raise JobAlreadyExistsError(
                    f"Line {line}: the run {key!r} is in the store already, or earlier in the input, and would happen "
                    "twice. Remove it from the line's runs, or import into an empty store.",
                    field="run_id",
                )
            taken.add(key)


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
