"""Outcomes on their way from the runners to the database."""

import threading
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from django_chronis.models import Run
from django_chronis.models.call import Definition
from django_chronis.runs.outcome import Outcome


@dataclass(slots=True)
class Completion:
    """An outcome, with the run, and perhaps its definition, as they were when the attempt claimed it."""

    run: Run
    outcome: Outcome
    at: datetime
    definition: Definition | None = None

    @property
    def weight(self) -> int:
        """About how many bytes it holds."""
        outcome, given = self.outcome, self.definition
        texts = outcome.result_json, outcome.traceback, outcome.log, outcome.checkpoint_json, self.run.event_json
        return sum(map(len, filter(None, texts))) + (len(given.args_json) + len(given.kwargs_json) if given else 0)


class Completions:
    """Any thread may put. One thread peeks at the oldest, and removes them only once they are stored."""

    def __init__(self) -> None:
        self._queue: deque[tuple[Completion, int]] = deque()
        self._counting = threading.Lock()
        self.weight = 0
        self.arrived = threading.Event()

    def __len__(self) -> int:
        return len(self._queue)

    def put(self, *completions: Completion) -> None:
        self._add(completions)
        if completions and not self.arrived.is_set():
            self.arrived.set()

    def peek(self, most: int, most_bytes: int) -> list[Completion]:
        """At least one, if there is one."""
        found: list[Completion] = []
        for index in range(min(len(self._queue), most)):
            completion, weight = self._queue[index]
            if (most_bytes := most_bytes - weight) < 0 and found:
                break
            found.append(completion)
        return found

    def remove(self, count: int, *, put_back: Iterable[Completion]) -> None:
        self._add(put_back)
        with self._counting:
            self.weight -= sum([self._queue.popleft()[1] for _ in range(count)])

    def run_ids(self) -> set[str]:
        return {completion.run.id for completion, _ in self._queue.copy()}

    def _add(self, completions: Iterable[Completion]) -> None:
        for completion in completions:
            weight = completion.weight
            with self._counting:
                self.weight += weight
                self._queue.append((completion, weight))
