"""Claim: take runs that may start, and mark them as this worker's."""

from collections.abc import Callable
from datetime import datetime

from django.db.models import Q

from django_chronis.engine import holds
from django_chronis.engine.ledger import Ledger
from django_chronis.engine.readable import checked_trigger
from django_chronis.engine.wants import Want
from django_chronis.executors.flight import Flight
from django_chronis.models import Run, Schedule


def lock_pending(ledger: Ledger, want: Want, limit: int, due_by: datetime) -> list[Schedule]:
    """Lock ready runs and their schedules. Neither lock waits, so their order cannot cause a deadlock."""
    schedules: list[Schedule] = []
    seen: tuple[int, ...] = ()
    for position, part in enumerate(want.parts):
        while limit > 0:
            fresh = part & ~Q(schedule_id__in=seen) if seen else part
            runs = ledger.store.due(Run, fresh, due_by, limit, across_lanes=position > 0)
            order = list(dict.fromkeys(run.schedule_id for run in runs))
            locked = {each.id: each for each in ledger.watch(ledger.store.lock_free(order))}
            ledger.watch_runs([run for run in runs if run.schedule_id in locked])
            schedules += [locked[key] for key in order if key in locked]
            limit -= sum(run.schedule_id in locked for run in runs)
            seen += tuple(order)
            if len(locked) == len(order):  # Else look past the runs whose schedules somebody else holds.
                break
    ledger.load_unfinished(schedules)
    for schedule in schedules:
        try:
            checked_trigger(schedule)
        except Exception as error:
            holds.set_aside(ledger, schedule, error)
    return schedules


def claim(
    ledger: Ledger,
    schedules: list[Schedule],
    room: int,
    due_by: datetime,
    worker: str,
    stoppable: Callable[[Schedule], bool | None],
) -> list[Flight]:
    """Settle the schedules, starting as many of their runs as there is room for.

    A run that was fired in this same transaction is thus first written as running, which saves a write.
    `stoppable` gives None for a schedule that this worker cannot run after all.
    """
    flights: list[Flight] = []
    for schedule in schedules:
        for run in ledger.take_turns(schedule):
            if run.ready_at and run.ready_at <= due_by and len(flights) < room:
                can_stop = stoppable(schedule)
                if can_stop is not None:
                    ledger.start_run(schedule, run, worker, stoppable=can_stop)
                    flights.append(Flight(schedule, run))
        ledger.restate(schedule)
    return flights
