"""Reserve: runs of quick jobs that are claimed before a thread is free for them, so that one transaction carries many.

A reserved run is stored as running, with a ticket. Before a worker starts any, it writes the highest of their tickets
in its own row. So after a crash, the runs with higher tickets are known never to have begun, and are given back.
"""

import threading
from collections import deque
from collections.abc import Callable

from django_chronis.db.clock import elapsed
from django_chronis.engine.lease import Lease
from django_chronis.executors.execution import Execution
from django_chronis.executors.outcome import NOT_BEGUN
from django_chronis.models.lanes import Lane
from django_chronis.runners.completions import Completion, Completions
from django_chronis.runners.runner import Runner
from django_chronis.store.store import Store

_WORK_SECONDS = 0.1  # It holds what the runner is expected to start in this time,
_MOST = 250  # and at most this many.
_LONGEST_WAIT = 0.3


class Reserve:
    """It holds nothing until it is opened. One thread adds, and another calls `start_some`."""

    def __init__(
        self, store: Store, lease: Lease, runner: Runner, completions: Completions, wants_more: Callable[[], object]
    ) -> None:
        self._wants_more, self._worth_a_write = wants_more, 1
        self._store, self._lease, self._runner, self._completions = store, lease, runner, completions
        # Far less than it takes for a lease that is held to run out, and for another worker to be given the runs.
        self._longest_wait = min(_LONGEST_WAIT, lease.seconds / 10)
        self._waiting: deque[tuple[float, Execution]] = deque()
        self._is_open = False
        self.wake = threading.Event()

    def __len__(self) -> int:
        return len(self._waiting)

    def open(self) -> None:
        self._is_open = True

    def close(self) -> None:
        """What it holds is given back."""
        self._is_open = False
        self.wake.set()

    def executions(self) -> list[Execution]:
        return [execution for _, execution in self._waiting.copy()]

    def size_for(self, lanes: set[Lane]) -> int:
        """How many runs of these lanes it may hold. None, unless all of them are quick and have no shared limit."""
        if not (self._is_open and lanes and self._lease.is_held()) or any(map(self._runner.shared_limit, lanes)):
            return 0
        slowest = max(self._runner.usual_seconds(lane.work) for lane in lanes)
        size = min(int(self._runner.capacity * _WORK_SECONDS / slowest), _MOST)
        return size if size >= self._runner.capacity or size == _MOST else 0

    def add(self, executions: list[Execution], claimed_at: float) -> None:
        """`claimed_at` is a reading of `elapsed` from before `size_for` was asked."""
        if executions:
            self._waiting.extend((claimed_at, each) for each in executions)
            self.wake.set()

    def room_freed(self) -> None:
        """While it holds runs the room is theirs. It waits for enough to be worth a write."""
        if not self._waiting:
            self._wants_more()
        elif self._room() >= min(self._worth_a_write, len(self._waiting)) and not self.wake.is_set():
            self.wake.set()

    def _room(self) -> int:
        return self._runner.room(self._store.clock.estimate())

    def start_some(self) -> float | None:
        """Returns the seconds until it must be called again, even if no thread comes free."""
        self._give_back_stale()
        count = min(len(self._waiting), self._room())
        if count > 0:
            executions = [self._waiting[index][1] for index in range(count)]
            try:
                self._store.mark_started(self._lease.id, executions[-1].run.ticket or 0)
            except Exception:
                self._give_back(len(self._waiting))
                raise
            # Asked after the write: a worker that was frozen before it may have lost the runs meanwhile.
            if self._may_start(self._waiting[0][0]):
                others = sum(not each.run.ticket for each in self._runner.executions())
                self._worth_a_write = (self._runner.capacity - others) // 2
                self._runner.submit(executions)
                self._remove(count)
                self._wants_more()
        return self._longest_wait / 10 if self._waiting else None

    def _may_start(self, claimed_at: float) -> bool:
        return self._is_open and self._lease.is_held() and elapsed() - claimed_at < self._longest_wait

    def _give_back_stale(self) -> None:
        if self._waiting and not self._may_start(self._waiting[0][0]):
            for function in {execution.schedule.function for execution in self.executions()}:
                self._runner.forget_speed(function or "")
            self._give_back(len(self._waiting))

    def _give_back(self, count: int) -> None:
        now = self._store.clock.estimate()
        executions = (self._waiting[index][1] for index in range(count))
        self._completions.put(*(Completion(each.run, NOT_BEGUN, now, each.schedule) for each in executions))
        self._remove(count)

    def _remove(self, count: int) -> None:
        """Only after they have been handed on, so that at no moment does the worker seem not to have them."""
        for _ in range(count):
            self._waiting.popleft()
