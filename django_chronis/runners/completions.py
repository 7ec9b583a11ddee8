"""Outcomes on their way from the runners to the database."""

import threading
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from django_chronis.executors.outcome import Outcome
from django_chronis.models import Run, Schedule


@dataclass(slots=True)
class Completion:
    """An outcome, with the run, and perhaps its schedule, as they were when the attempt claimed it."""

    run: Run
    outcome: Outcome
    at: datetime
    schedule: Schedule | None = None


class Completions:
    """Any thread may put. One thread peeks at the oldest, and removes them only once they are stored."""

    def __init__(self) -> None:
        self._queue: deque[Completion] = deque()
        self.arrived = threading.Event()

    def __len__(self) -> int:
        return len(self._queue)

    def put(self, *completions: Completion) -> None:
        self._queue.extend(completions)
        if completions and not self.arrived.is_set():
            self.arrived.set()

    def peek(self, most: int) -> list[Completion]:
        return [self._queue[index] for index in range(min(len(self._queue), most))]

    def remove(self, count: int, *, put_back: Iterable[Completion]) -> None:
        self._queue.extend(put_back)
        for _ in range(count):
            self._queue.popleft()

    def run_ids(self) -> set[str]:
        return {completion.run.id for completion in self._queue.copy()}
