"""Holding a site's lock adapter's lock around each run."""

from django_chronis.conf import Settings
from django_chronis.executors.execution import Execution
from django_chronis.executors.outcome import Outcome
from django_chronis.locks import LockAdapter
from django_chronis.logs import logger
from django_chronis.statuses import Cause


class HeldLocks:
    def __init__(self, adapter: LockAdapter, settings: Settings) -> None:
        self._adapter, self._seconds = adapter, settings.lease
        self._holders: set[Execution] = set()
        reason = "Waiting for the lock adapter's lock."
        self._refusal = Outcome(None, cause=Cause.LOCK_ADAPTER, reason=reason, wait=min(settings.poll_interval, 1))

    def acquire(self, execution: Execution) -> Outcome | None:
        """An outcome means that the lock is taken, and the run must wait."""
        if not self._ask("acquire", execution, self._seconds):
            return self._refusal
        self._holders.add(execution)
        return None

    def extend_all(self) -> None:
        for execution in self._holders.copy():
            refused = self._ask("extend", execution, self._seconds) is False
            if refused and execution in self._holders:  # Else it was released while we asked.
                logger.warning("The lock on %s could not be extended.", execution.schedule.job_id)

    def release(self, execution: Execution) -> None:
        if execution in self._holders:
            self._holders.discard(execution)
            self._ask("release", execution)

    def _ask(self, method: str, execution: Execution, *args: float) -> object:
        try:
            return getattr(self._adapter, method)(execution.schedule.job_id, *args)
        except Exception as error:
            logger.error("The lock adapter could not %s %s: %r", method, execution.schedule.job_id, error)
            return None
