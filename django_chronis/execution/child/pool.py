"""Reusable child processes, for jobs that must be stoppable or kept apart from the worker."""

import os
import threading
import time
from collections.abc import Callable
from functools import partial

from django_chronis.db.clock import elapsed
from django_chronis.errors import ChildDied, DiedBeforeCall
from django_chronis.execution.attempt import Execution
from django_chronis.execution.child.handle import Child
from django_chronis.execution.invocation import Invocation
from django_chronis.execution.threads import ThreadPool
from django_chronis.runs.outcome import NOT_BEGUN, Outcome, failure

_OLDEST_SECONDS = 3600
_IDLEST_SECONDS = 300
_MOST_FAILED_STARTS = 3  # For one run. A site that cannot be loaded must show as a failure, not as an endless wait.
_GROWTH_SECONDS = 0.1
_QUICK_JOBS = 5  # For each child, in that time.


class Children:
    """`work` is called for each execution, in a thread that may then `perform` it."""

    def __init__(self, work: Callable[[Execution], object], most_runs: int, most_bytes: int | None) -> None:
        self._most_runs, self._most_bytes = most_runs, most_bytes
        self._cores = os.cpu_count() or 1
        self._threads = ThreadPool("child", self._cores, work)  # As many children as it has working threads.
        self._lock = threading.Lock()
        self._idle: list[Child] = []
        self._all: set[Child] = set()
        self._starting = self._performed = 0
        self._growing = self._closed = False
        self._deadline = float("inf")

    def submit(self, executions: list[Execution]) -> None:
        self._threads.submit(executions)
        with self._lock:
            if not self._growing and self._threads.unfinished > self._threads.size:
                threading.Thread(target=self._grow, name="chronis-children", daemon=True).start()
                self._growing = True

    def _grow(self) -> None:
        """Allow more children while jobs wait behind slow ones. Quick ones are done before a child could start."""
        threads = self._threads
        while True:
            performed, starting = self._performed, self._starting
            time.sleep(_GROWTH_SECONDS)
            with self._lock:
                if self._closed or threads.unfinished <= threads.size:
                    self._growing = False
                    return
            if not (starting or self._starting) and self._performed - performed < _QUICK_JOBS * threads.size:
                threads.resize(threads.size + self._cores)

    def perform(self, execution: Execution, call: Invocation, address: tuple[str, str]) -> Outcome:
        """A child that dies before it begins the job is replaced, and that costs the run nothing."""
        failed_starts = 0
        while True:
            child = self._take_idle()
            try:
                return self._perform_in(child or self._start(), execution, call, address)
            except DiedBeforeCall as death:
                if self._closed or execution.stopped_as is not None or elapsed() >= self._deadline:
                    return NOT_BEGUN
                failed_starts += child is None
                if failed_starts == _MOST_FAILED_STARTS:
                    advice = f"{failed_starts} in a row ended before the job was called. See the worker's stderr."
                    return failure(ChildDied(f"{death} {advice}"))
            except (ChildDied, OSError) as exception:
                return failure(exception.with_traceback(None))

    def _perform_in(self, child: Child, execution: Execution, call: Invocation, address: tuple[str, str]) -> Outcome:
        answered = False
        try:
            if not execution.arm(partial(_stop, child, execution)):
                return NOT_BEGUN
            outcome = child.perform(call, address)
            answered = True
            return outcome
        finally:
            execution.disarm()
            self._give_back(child, reusable=answered and execution.stopped_as is None)

    def live_until(self, deadline: float) -> None:
        """The children die at this time unless it is put off, even if the worker is frozen."""
        with self._lock:
            self._deadline = deadline
            for child in self._all:
                child.live_until(deadline)

    def retire_idle(self) -> None:
        with self._lock:
            stale = [child for child in self._idle if elapsed() - child.used_at > _IDLEST_SECONDS]
            self._idle = [child for child in self._idle if child not in stale]
        for child in stale:
            self._dispose(child)
        if not self._threads.unfinished:
            self._threads.resize(max(len(self._all), self._cores))

    def close(self) -> None:
        self._threads.close()
        with self._lock:
            self._closed = True
            idle, self._idle = self._idle, []
            every = list(self._all)
        for child in every:
            child.kill()
        for child in idle:
            self._dispose(child)

    def _take_idle(self) -> Child | None:
        with self._lock:
            return self._idle.pop() if self._idle else None

    def _start(self) -> Child:
        with self._lock:
            self._starting += 1
        try:
            child = Child()
            child.set_up()
            with self._lock:
                self._all.add(child)
                child.live_until(self._deadline)
            return child
        finally:
            with self._lock:
                self._starting -= 1

    def _give_back(self, child: Child, *, reusable: bool) -> None:
        child.used_at = elapsed()
        too_old = child.runs >= self._most_runs or child.used_at - child.started_at > _OLDEST_SECONDS
        too_old = too_old or (self._most_bytes is not None and child.resident_bytes > self._most_bytes)
        with self._lock:
            self._performed += 1
            if reusable and not (too_old or self._closed):
                self._idle.append(child)
                return
        self._dispose(child)

    def _dispose(self, child: Child) -> None:
        child.dispose()
        with self._lock:
            self._all.discard(child)


def _stop(child: Child, execution: Execution) -> None:
    if execution.grace:
        child.time_out(execution.grace)
    else:
        child.kill()
