"""Holding a site's lock adapter's lock around each run."""

import inspect

from django_chronis.conf import Settings
from django_chronis.execution.attempt import Execution
from django_chronis.locks import LockAdapter, for_one_holder
from django_chronis.logs import logger
from django_chronis.runs.outcome import Outcome
from django_chronis.statuses import Cause


class HeldLocks:
    def __init__(self, adapter: LockAdapter, settings: Settings) -> None:
        self._adapter, self._seconds = adapter, settings.lease
        self._holders: dict[Execution, LockAdapter] = {}
        # By key. An adapter cannot tell this worker's runs apart, so only one of them at a time may ask for a key.
        self._askers: dict[str, Execution] = {}
        reason = "Waiting for the lock adapter's lock."
        self._refusal = Outcome(None, cause=Cause.LOCK_ADAPTER, reason=reason, wait=min(settings.poll_interval, 1))

    def acquire(self, execution: Execution) -> Outcome | None:
        """An outcome means that the lock is taken, and the run must wait. Either way, call `release` afterwards."""
        if self._askers.setdefault(execution.definition.job_id, execution) is not execution:
            return self._refusal
        lock = for_one_holder(self._adapter)
        if not _ask(lock, "acquire", execution, self._seconds):
            return self._refusal
        self._holders[execution] = lock
        return None

    def extend_all(self) -> None:
        for execution, lock in self._holders.copy().items():
            refused = _ask(lock, "extend", execution, self._seconds) is False
            if refused and execution in self._holders:  # Else it was released while we asked.
                logger.warning("The lock on %s could not be extended.", execution.definition.job_id)

    def release(self, execution: Execution) -> None:
        if (lock := self._holders.pop(execution, None)) is not None:
            _ask(lock, "release", execution)
        if self._askers.get(execution.definition.job_id) is execution:
            del self._askers[execution.definition.job_id]


def _ask(lock: LockAdapter, method: str, execution: Execution, *args: float) -> object:
    try:
        answer = getattr(lock, method)(execution.definition.job_id, *args)
        if inspect.isawaitable(answer):  # It would count as true.
            raise TypeError("It returned an awaitable. Give the lock a client that is not asyncio's.")
        return answer
    except Exception as error:
        logger.error("The lock adapter could not %s %s: %r", method, execution.definition.job_id, error)
        return None
