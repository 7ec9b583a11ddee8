"""Taking events in the caller's own thread, with no worker running."""

from django_chronis import operations
from django_chronis.api.plans import sink_station
from django_chronis.engine import inline
from django_chronis.engine.announcer import Callbacks
from django_chronis.engine.claim import claim
from django_chronis.engine.dispatcher import Plan
from django_chronis.engine.ledger import Ledger, transact
from django_chronis.events.stdout import Sink
from django_chronis.executors.flight import Flight
from django_chronis.models import Run
from django_chronis.models.offers import Route
from django_chronis.operations import Door


def collect(door: Door, sink: Sink, route: Route, limit: int | None = None) -> None:
    """Fire the due rules on `route` that belong to no adapter, and give their events to `sink`, oldest first."""
    station = sink_station(door, sink, route, limit)
    with inline.inline_engine(Plan(door.store, door.settings, [station], Callbacks(door.registry))) as dispatcher:
        inline.recover(dispatcher)
        inline.drain(dispatcher)
    if station.error:
        raise station.error


def fire_now(door: Door, job_id: str, sink: Sink, *, keep: bool = False) -> tuple[Run, bool]:
    """`run_now`, with the event given to `sink` and to no other consumer.

    The bool is False if the run is left to others instead: a job, an adapter's rule, or one that must wait its turn.
    """
    store, station = door.store, sink_station(door, sink)
    with inline.inline_engine(Plan(store, door.settings, [station], Callbacks(door.registry))) as dispatcher:

        def work(ledger: Ledger) -> tuple[Run, list[Flight]]:
            schedule, run = operations.run_now(door, job_id, keep=keep)
            if run.ready_at is None:
                return run, []
            locked = ledger.lock(store.schedules.filter(id=schedule.id))
            return run, claim(ledger, locked, 1, run.ready_at, dispatcher.lease.id, station.stoppable)

        (run, flights), ledger = transact(store, work)
        dispatcher.launch(station, flights, ledger)
        inline.record(dispatcher)
    if station.error:
        raise station.error
    return run, bool(flights)
