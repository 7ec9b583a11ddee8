"""Claim: take runs that may start, and mark them as this worker's."""

from collections.abc import Callable
from datetime import datetime

from django.db.models import Q

from django_chronis.engine.due_work import DueWork
from django_chronis.executors.execution import Execution
from django_chronis.models import Run, Schedule
from django_chronis.state import pausing
from django_chronis.state.integrity import checked_trigger
from django_chronis.state.unit_of_work import UnitOfWork


def lock_pending(unit: UnitOfWork, want: DueWork, limit: int, due_by: datetime) -> list[Schedule]:
    """Lock ready runs and their schedules. Neither lock waits, so their order cannot cause a deadlock."""
    schedules: list[Schedule] = []
    seen: tuple[int, ...] = ()
    for position, part in enumerate(want.parts):
        while limit > 0:
            fresh = part & ~Q(schedule_id__in=seen) if seen else part
            runs = unit.store.due(Run, fresh, due_by, limit, across_lanes=position > 0)
            order = list(dict.fromkeys(run.schedule_id for run in runs))
            locked = {each.id: each for each in unit.watch(unit.store.lock_free(order))}
            unit.watch_runs([run for run in runs if run.schedule_id in locked])
            schedules += [locked[key] for key in order if key in locked]
            limit -= sum(run.schedule_id in locked for run in runs)
            seen += tuple(order)
            if len(locked) == len(order):  # Else look past the runs whose schedules somebody else holds.
                break
    unit.load_unfinished(schedules)
    for schedule in schedules:
        try:
            checked_trigger(schedule)
        except Exception as error:
            pausing.mark_broken(unit, schedule, error)
    return schedules


def claim(
    unit: UnitOfWork,
    schedules: list[Schedule],
    room: int,
    due_by: datetime,
    worker: str,
    stoppable: Callable[[Schedule], bool | None],
) -> list[Execution]:
    """Settle the schedules, starting as many of their runs as there is room for.

    A run that was fired in this same transaction is thus first written as running, which saves a write.
    `stoppable` gives None for a schedule that this worker cannot run after all.
    """
    executions: list[Execution] = []
    for schedule in schedules:
        for run in unit.take_turns(schedule):
            if run.ready_at and run.ready_at <= due_by and len(executions) < room:
                can_stop = stoppable(schedule)
                if can_stop is not None:
                    unit.start_run(schedule, run, worker, stoppable=can_stop)
                    executions.append(Execution(schedule, run))
        unit.derive_status(schedule)
    return executions
