"""The lease thread's step: telling the database, and a liveness probe, how far the worker has got."""

from collections.abc import Sequence
from pathlib import Path

from django_chronis.execution.watchdog import stop_for_lapsed_lease
from django_chronis.logs import logger
from django_chronis.worker.engine import Engine
from django_chronis.worker.lease import SHAKY_AFTER, renewal_interval
from django_chronis.worker.loop import Loop

_REST_WHEN_STALLED = 0.25


class Heartbeat:
    """The lease counts from the latest progress of the `vital` loops. Trouble in the `others` is only reported."""

    def __init__(self, engine: Engine, vital: Sequence[Loop], others: Sequence[Loop]) -> None:
        self._engine, self._vital, self._others = engine, vital, others

    def step(self) -> float:
        engine, lease = self._engine, self._engine.lease
        stalled_for = max(loop.stalled_for() for loop in self._vital)
        problems = [
            *(each.problem for each in engine.runners),
            *(each.problem() for each in (*self._vital, *self._others)),
        ]
        if lapsed := not lease.is_held():
            stop_for_lapsed_lease(engine.executions())
        lease.renew(engine.capabilities(), problem=next(filter(None, problems), None), stalled_for=stalled_for)
        for runner in engine.runners:
            runner.lease_renewed(lease.safe_until)
        if lapsed:
            engine.pacing.poll_now.set()
        if stalled_for < lease.seconds * SHAKY_AFTER:
            engine.config.on_progress()
        rest = renewal_interval(lease.seconds)
        # Soon again after a stall, so that the lease is whole as soon as the stall is over.
        return min(rest, _REST_WHEN_STALLED) if stalled_for > rest / 2 else rest


class HeartbeatFile:
    def __init__(self, path: Path | None) -> None:
        self._path, self._has_failed = path, False

    def touch(self) -> None:
        try:
            if self._path:
                self._path.touch()
        except OSError as error:
            if not self._has_failed:
                logger.error("The heartbeat file cannot be touched: %s", error)
            self._has_failed = True
        else:
            self._has_failed = False
