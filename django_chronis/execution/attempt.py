"""One attempt while it is in a worker's hands."""

import threading
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from django_chronis.db.clock import elapsed
from django_chronis.execution.run_context import RunContext
from django_chronis.runs.outcome import STOPPED, Outcome
from django_chronis.statuses import RunStatus

if TYPE_CHECKING:
    from django_chronis.models import Run
    from django_chronis.models.call import Definition


_KILL_AFTER = 2.0


class Execution:
    """One attempt, from its claim until its outcome is known, with the means to stop it."""

    __slots__ = ("_lock", "_stopper", "context", "deadline", "definition", "grace", "run", "stopped_as", "stopped_at")

    def __init__(self, definition: "Definition", run: "Run") -> None:
        self.definition = definition
        self.run = run
        self.context: RunContext | None = None  # A job's, once it is about to be called.
        self.deadline: float | None = None
        self.grace = 0.0  # The seconds that it has to clean up, if only its timeout has stopped it.
        self.stopped_at: float | None = None
        self.stopped_as: Outcome | None = None
        self._stopper: Callable[[], object] | None = None
        self._lock = threading.Lock()

    def arm(self, stopper: Callable[[], object]) -> bool:
        """Start the timeout, and say how to stop the attempt. False if it was stopped before it began."""
        with self._lock:
            if self.stopped_as is not None:
                return False
            self._stopper = stopper
            if self.definition.timeout_seconds:
                self.deadline = elapsed() + self.definition.timeout_seconds
            return True

    def disarm(self) -> None:
        with self._lock:
            self._stopper = self.deadline = None

    def stop(self, outcome: Outcome) -> None:
        """The first outcome given stands, whatever the function goes on to do. A repeat tries to stop it again."""
        with self._lock:
            if self.stopped_as is None:
                self.stopped_as, self.stopped_at = outcome, elapsed()
                self.grace = _KILL_AFTER if self.definition.kill_after is None else self.definition.kill_after
            if outcome.status != RunStatus.TIMED_OUT:
                self.grace = 0
            if self._stopper is not None:
                self._stopper()

    def final_outcome(self, returned: Outcome) -> Outcome:
        """What the function returned or raised, unless it was stopped first; with what it reported on the way."""
        outcome, context = returned, self.context
        if self.stopped_as is not None:
            outcome = replace(self.stopped_as, traceback=returned.traceback)
        elif context and context.saw_stop_request and returned.status == RunStatus.SUCCEEDED:
            outcome = STOPPED  # It may well have returned with its work undone.
        if context is None or not context.changes:
            return outcome
        log = context.log.text() if context.log else None
        return replace(outcome, log=log, progress_json=context.progress_json(), checkpoint_json=context.checkpoint_json)
