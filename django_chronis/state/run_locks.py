"""Taking the lock under which a run is written: its schedule's if it has one, and otherwise its own."""

from django_chronis.models import Run, Schedule
from django_chronis.models.call import Definition, call_of
from django_chronis.state.unit_of_work import UnitOfWork
from django_chronis.store.batches import BatchRows


def lock_runs(unit: UnitOfWork, ids: list[str]) -> list[tuple[Definition, Run]]:
    """For a worker. It waits for no lock, and leaves out the runs whose lock somebody else has."""
    return with_definitions(unit, BatchRows(unit.store).lock_free(Run, ids))


def with_definitions(unit: UnitOfWork, locked: list[Run]) -> list[tuple[Definition, Run]]:
    """`lock_runs`, for runs whose own rows are locked already."""
    keys = list({run.schedule_id for run in locked if run.schedule_id})
    schedules = {each.id: each for each in unit.track_schedules(BatchRows(unit.store).lock_free(Schedule, keys))}
    runs = unit.runs.track([run for run in locked if run.schedule_id is None or run.schedule_id in schedules])
    unit.runs.load(schedules.values())
    return [(schedules[run.schedule_id] if run.schedule_id else call_of(run), run) for run in runs]
