"""Taking events in the caller's own thread, with no worker running."""

from django_chronis import operations
from django_chronis.api.workers import stream_runner
from django_chronis.engine.claim import claim
from django_chronis.engine.dispatcher import WorkerConfig
from django_chronis.events.stdout import Sink
from django_chronis.executors.execution import Execution
from django_chronis.models import Run
from django_chronis.models.capabilities import Route
from django_chronis.operations import Caller
from django_chronis.state.notify import Callbacks
from django_chronis.state.unit_of_work import UnitOfWork, transact
from django_chronis.worker import inline


def collect(caller: Caller, sink: Sink, route: Route, limit: int | None = None) -> None:
    """Fire the due rules on `route` that belong to no adapter, and give their events to `sink`, oldest first."""
    runner = stream_runner(caller, sink, route, limit)
    with inline.inline_engine(
        WorkerConfig(caller.store, caller.settings, [runner], Callbacks(caller.registry))
    ) as dispatcher:
        inline.recover(dispatcher)
        inline.drain(dispatcher)
    if runner.error:
        raise runner.error


def fire_now(caller: Caller, job_id: str, sink: Sink, *, keep: bool = False) -> tuple[Run, bool]:
    """`run_now`, with the event given to `sink` and to no other consumer.

    The bool is False if the run is left to others instead: a job, an adapter's rule, or one that must wait its turn.
    """
    store, runner = caller.store, stream_runner(caller, sink)
    with inline.inline_engine(WorkerConfig(store, caller.settings, [runner], Callbacks(caller.registry))) as dispatcher:

        def work(unit: UnitOfWork) -> tuple[Run, list[Execution]]:
            schedule, run = operations.run_now(caller, job_id, keep=keep)
            if run.ready_at is None:
                return run, []
            locked = unit.lock(store.schedules.filter(id=schedule.id))
            return run, claim(unit, locked, 1, run.ready_at, dispatcher.lease.id, runner.stoppable)

        (run, executions), unit = transact(store, work)
        dispatcher.launch(runner, executions, unit)
        inline.record(dispatcher)
    if runner.error:
        raise runner.error
    return run, bool(executions)
