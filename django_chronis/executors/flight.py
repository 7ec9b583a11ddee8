import threading
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from django_chronis.executors.outcome import Outcome
from django_chronis.models.clock import elapsed

if TYPE_CHECKING:
    from django_chronis.models import Run, Schedule


class Flight:
    """One attempt, from its claim until its outcome is known."""

    __slots__ = ("_lock", "_stopper", "deadline", "locked", "run", "schedule", "stopped_at", "verdict")

    def __init__(self, schedule: "Schedule", run: "Run") -> None:
        self.schedule = schedule
        self.run = run
        self.deadline: float | None = None
        self.locked = False  # Whether it holds the lock adapter's lock.
        self.stopped_at: float | None = None
        self.verdict: Outcome | None = None
        self._stopper: Callable[[], object] | None = None
        self._lock = threading.Lock()

    def arm(self, stopper: Callable[[], object]) -> bool:
        """Start the timeout, and say how to stop the attempt. False if it was stopped before it began."""
        with self._lock:
            if self.verdict is not None:
                return False
            self._stopper = stopper
            if self.schedule.timeout_seconds:
                self.deadline = elapsed() + self.schedule.timeout_seconds
            return True

    def disarm(self) -> None:
        with self._lock:
            self._stopper = self.deadline = None

    def stop(self, verdict: Outcome) -> None:
        """The first verdict stands, whatever the function goes on to do. A repeat tries to stop it again."""
        with self._lock:
            if self.verdict is None:
                self.verdict, self.stopped_at = verdict, elapsed()
            if self._stopper is not None:
                self._stopper()

    def settled(self, outcome: Outcome) -> Outcome:
        if self.verdict is None:
            return outcome
        return replace(self.verdict, traceback=outcome.traceback, log=outcome.log)
