"""The engine turned by hand, in the caller's thread and transaction."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from django_chronis.engine.dispatcher import Dispatcher, WorkerConfig
from django_chronis.worker.maintenance import Maintenance


@contextmanager
def inline_engine(plan: WorkerConfig) -> Iterator[Dispatcher]:
    dispatcher = Dispatcher(plan, inline=True)
    dispatcher.lease.join()
    try:
        yield dispatcher
    finally:
        dispatcher.close()
        if not plan.store.connection.needs_rollback:
            dispatcher.tallies.save()
            dispatcher.lease.leave(keep_row=False)


def recover(dispatcher: Dispatcher) -> None:
    Maintenance(dispatcher).recover()
    record(dispatcher)


def drain(dispatcher: Dispatcher) -> datetime | None:
    """Do all that is due. Returns when more will be."""
    due_by = dispatcher.store.now()
    while (poll := dispatcher.poll(due_by)).worked:
        record(dispatcher)
    return poll.next_at


def record(dispatcher: Dispatcher) -> None:
    for _ in range(100):  # What stays locked for longer is left to be recovered.
        if not dispatcher.record():
            time.sleep(0.02)
        elif not dispatcher.completions:
            return
