"""Stops attempts whose time is up. It never touches the database, so an outage cannot hold it up."""

import threading
from collections.abc import Callable
from dataclasses import replace

from django_chronis.db.clock import elapsed
from django_chronis.errors import JobTimeoutError, class_paths
from django_chronis.execution.attempt import Execution
from django_chronis.logs import logger
from django_chronis.runs.outcome import LEASE_LAPSED, failure
from django_chronis.statuses import RunStatus

_TICK_SECONDS = 0.05
_INSIST_SECONDS = 1
_STUCK_SECONDS = 2


class Watchdog:
    def __init__(self, executions: Callable[[], list[Execution]], lease_is_held: Callable[[], bool]) -> None:
        self._executions, self._lease_is_held = executions, lease_is_held
        self._alert = threading.Event()
        self._thread: threading.Thread | None = None
        self._insisted = 0.0
        self._closed = threading.Event()
        self.problem: str | None = None

    def watch(self, executions: list[Execution]) -> None:
        if any(execution.run.stoppable or execution.definition.timeout_seconds for execution in executions):
            self._alert.set()
            if self._thread is None:
                self._thread = threading.Thread(target=self._serve, name="chronis-watchdog", daemon=True)
                self._thread.start()

    def close(self) -> None:
        self._closed.set()
        self._alert.set()

    def _serve(self) -> None:
        while not self._closed.is_set():
            self._alert.clear()
            executions = self._executions()
            try:
                self._inspect(executions)
            except Exception:
                logger.exception("The watchdog met an unexpected error.")
            if executions:
                self._closed.wait(_TICK_SECONDS)
            elif not self._closed.is_set():
                self._alert.wait()

    def _inspect(self, executions: list[Execution]) -> None:
        if not self._lease_is_held():
            stop_for_lapsed_lease(executions)
        now, stuck = elapsed(), []
        if insist := now - self._insisted >= _INSIST_SECONDS:
            self._insisted = now
        for execution in executions:
            if execution.stopped_as is not None and execution.stopped_at is not None:
                if insist:
                    execution.stop(execution.stopped_as)
                if now - execution.stopped_at > _STUCK_SECONDS + (execution.grace if execution.run.stoppable else 0):
                    stuck.append(execution.definition.job_id)
            elif (deadline := execution.deadline) is not None and now >= deadline:
                error = JobTimeoutError(f"The job ran past its timeout of {execution.definition.timeout_seconds:g} s.")
                execution.stop(replace(failure(error, RunStatus.TIMED_OUT), raised=class_paths(error)))
        problem = f"Told to stop, but still running: {', '.join(sorted(stuck)[:10])}." if stuck else None
        if problem and problem != self.problem:
            logger.error("This worker is unhealthy. %s", problem)
        self.problem = problem


def stop_for_lapsed_lease(executions: list[Execution]) -> None:
    """Stop what can be stopped: another worker may be about to start it again."""
    for execution in executions:
        if execution.run.stoppable and (execution.stopped_as is None or execution.grace):
            execution.stop(LEASE_LAPSED)
