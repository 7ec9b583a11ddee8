"""Reserve: runs of quick jobs that are claimed before a thread is free for them, so that one transaction carries many.

A reserved run is stored as running. If a crash would cost it something, it has a ticket. Before a worker starts such
runs, it writes the highest of their tickets in its own row. So after a crash, the runs with higher tickets are known
never to have begun, and are given back. Any other reserved run has NO_TICKET, and after a crash simply runs again.
"""

import itertools
import threading
from collections import deque
from collections.abc import Callable

from django_chronis.db.clock import elapsed
from django_chronis.db.store import Store
from django_chronis.execution.attempt import Execution
from django_chronis.execution.completions import Completion, Completions
from django_chronis.execution.runner import Runner
from django_chronis.runs.outcome import NOT_BEGUN
from django_chronis.runs.reservations import LONGEST_WAIT
from django_chronis.worker.lease import Lease

_WORK_SECONDS = 0.1  # It holds what the runner is expected to start in this time,
_MOST = 250  # and at most this many.
NO_TICKET = 0


class Reserve:
    """It holds nothing until it is opened. One thread adds, and another calls `start_some`."""

    def __init__(
        self, store: Store, lease: Lease, runner: Runner, completions: Completions, wants_more: Callable[[], object]
    ) -> None:
        self._wants_more, self._worth_a_write = wants_more, 1
        self._store, self._lease, self._runner, self._completions = store, lease, runner, completions
        # Far less than it takes for a lease that is held to run out, and for another worker to be given the runs.
        self._longest_wait = min(LONGEST_WAIT, lease.seconds / 10)
        self._waiting: deque[tuple[float, Execution]] = deque()
        self._tickets = itertools.count(1)
        self._given_back: set[str] = set()  # The runs with tickets whose giving back may not be stored yet.
        self._starting, self._has_tickets = threading.Lock(), False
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

    def size(self) -> int:
        """How many runs it may hold."""
        usual, capacity = self._runner.usual_seconds, self._runner.capacity
        if not (self._is_open and usual and self._lease.is_held()):
            return 0
        size = min(int(capacity * _WORK_SECONDS / usual), _MOST)
        return size if size >= capacity or size == _MOST else 0

    def give_tickets(self, executions: list[Execution]) -> None:
        """In the transaction that claims them."""
        for each in executions:
            is_safe = each.definition.on_lost == "retry" and not (each.run.crashes or each.run.expires_at)
            each.run.ticket = NO_TICKET if is_safe else next(self._tickets)

    def add(self, executions: list[Execution], claimed_at: float) -> None:
        """`claimed_at` is a reading of `elapsed` from before `size` was asked."""
        if executions:
            with self._starting:
                self._has_tickets = any(each.run.ticket for each in executions) or (self._has_tickets and bool(self))
                self._waiting.extend([(claimed_at, each) for each in executions])
            self.wake.set()

    def room_freed(self) -> None:
        """In the thread of a job that has ended. While it holds runs the room is theirs, once it is worth a write."""
        if not (waiting := len(self._waiting)):
            self._wants_more()
        elif self._room() >= min(self._worth_a_write, waiting) and not (self.wake.is_set() or self._start_unmarked()):
            self.wake.set()

    def _start_unmarked(self) -> bool:
        """Runs with no ticket need no write, and so need not wait for the thread that has a connection."""
        if self._has_tickets or not self._starting.acquire(blocking=False):
            return False
        try:
            self._start_some()
        finally:
            self._starting.release()
        return True

    def _room(self) -> int:
        return self._runner.free_places()

    def start_some(self) -> float | None:
        """Returns the seconds until it must be called again, even if no thread comes free."""
        with self._starting:
            self._start_some()
        return self._longest_wait / 10 if self._waiting else None

    def _start_some(self) -> None:
        self._give_back_stale()
        count = min(len(self._waiting), self._room())
        executions = [self._waiting[index][1] for index in range(count)]
        # Asked after the write: a worker that was frozen before it may have lost the runs meanwhile.
        if executions and self._mark_started(executions) and self._may_start(self._waiting[0][0]):
            others = sum([each.run.ticket is None for each in self._runner.executions()])
            self._worth_a_write = (self._runner.capacity - others) // 2
            self._runner.submit(executions)
            self._remove(count)
            if len(self._waiting) <= self.size() // 2:
                self._wants_more()

    def _mark_started(self, executions: list[Execution]) -> bool:
        """False while the mark would also cover a run that was given back, and is still stored as running."""
        if not (highest := max(each.run.ticket or NO_TICKET for each in executions)):
            return True
        self._given_back &= self._completions.run_ids() if self._given_back else set()
        if self._given_back:
            return False
        try:
            self._store.mark_started(self._lease.id, highest)
        except Exception:
            self._give_back(len(self._waiting))
            raise
        return True

    def _may_start(self, claimed_at: float) -> bool:
        return self._is_open and self._lease.is_held() and elapsed() - claimed_at < self._longest_wait

    def _give_back_stale(self) -> None:
        if self._waiting and not self._may_start(self._waiting[0][0]):
            self._runner.usual_seconds = max(self._runner.usual_seconds or 0, LONGEST_WAIT)
            self._give_back(len(self._waiting))

    def _give_back(self, count: int) -> None:
        now = self._store.clock.estimate()
        executions = [self._waiting[index][1] for index in range(count)]
        self._given_back.update(each.run.id for each in executions if each.run.ticket)
        self._completions.put(*(Completion(each.run, NOT_BEGUN, now, each.definition) for each in executions))
        self._remove(count)

    def _remove(self, count: int) -> None:
        """Only after they have been handed on, so that at no moment does the worker seem not to have them."""
        for _ in range(count):
            self._waiting.popleft()
