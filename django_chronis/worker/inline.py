"""The engine turned in the caller's own thread and transaction, for `simulate` and for collecting events."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from django_chronis.execution.executor import InlineExecutor
from django_chronis.runs.totals import merge_totals
from django_chronis.worker.config import WorkerConfig
from django_chronis.worker.engine import Engine


@contextmanager
def inline_engine(config: WorkerConfig) -> Iterator[Engine]:
    engine = Engine(config, InlineExecutor())
    engine.join()
    try:
        yield engine
    finally:
        engine.close()
        if not config.store.connection.needs_rollback:
            merge_totals(config.store, config.store.now())
            engine.lease.leave(keep_row=False)


def drain(engine: Engine) -> datetime | None:
    """Do all that is due. Returns when more will be."""
    due_by = engine.clock.now()
    while (poll := engine.poll(due_by)).worked:
        store_outcomes(engine)
    return poll.next_at


def drain_with_alerts(engine: Engine) -> datetime | None:
    """`drain`, and deliver the alerts that are due too."""
    due = drain(engine)
    if (alerts := engine.config.alerts) is None:
        return due
    while (check := alerts.check(engine.transactions)).worked:
        due = drain(engine)
    return min(filter(None, (due, check.next_at)), default=None)


def store_outcomes(engine: Engine) -> None:
    for _ in range(100):  # What stays locked for longer is left to be recovered.
        if not engine.completer.store_batch():
            time.sleep(0.02)
        elif not engine.completions:
            return
