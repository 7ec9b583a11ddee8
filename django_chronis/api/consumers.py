"""Taking events in the caller's own thread, with no worker running."""

from django_chronis import operations
from django_chronis.api.worker_configs import consumer, event_stream
from django_chronis.events.stdout import Sink
from django_chronis.models import Run
from django_chronis.models.routes import Route
from django_chronis.operations import Caller
from django_chronis.runs.unit_of_work import UnitOfWork
from django_chronis.schedules.coverage import Coverage
from django_chronis.worker.claim import Claims, PollContext
from django_chronis.worker.inline import drain, inline_engine, store_outcomes
from django_chronis.worker.maintenance import Maintenance


def collect(caller: Caller, sink: Sink, route: Route, limit: int | None = None) -> None:
    """Fire the due rules on `route` that belong to no adapter, and give their events to `sink`, oldest first."""
    stream = event_stream(caller, sink, route, limit)
    with inline_engine(consumer(caller, stream)) as engine:
        Maintenance(engine).recover()
        store_outcomes(engine)
        drain(engine)
    if stream.error:
        raise stream.error


def fire_now(caller: Caller, job_id: str, sink: Sink, *, keep: bool = False) -> tuple[Run, bool]:
    """`run_now`, with the event given to `sink` and to no other consumer.

    The bool is False if the run is left to others instead: a job, an adapter's rule, or one that must wait its turn.
    """
    stream = event_stream(caller, sink)
    with inline_engine(consumer(caller, stream)) as engine:
        (runner,) = engine.runners

        def add_and_claim(unit: UnitOfWork) -> tuple[Run, Claims]:
            schedule, run = operations.run_now(caller, job_id, keep=keep)
            due_by = run.ready_at or unit.now
            claims = Claims(unit, runner, PollContext(engine.lease.id, engine.clock, due_by, Coverage(due_by), {}))
            if run.ready_at:
                claims.start(unit.lock(caller.store.schedules.filter(id=schedule.id)), 1)
            return run, claims

        run, claims = engine.transactions.run(add_and_claim)
        runner.submit(claims.executions)
        store_outcomes(engine)
    if stream.error:
        raise stream.error
    return run, bool(claims.executions)
