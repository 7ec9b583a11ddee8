"""What an attempt and its worker tell each other while it runs."""

import asyncio
import json
from collections import deque
from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import partial
from itertools import count
from types import MappingProxyType
from typing import Any, NamedTuple, Protocol
from weakref import WeakValueDictionary

from django_chronis.runs.outcome import Outcome
from django_chronis.storable import OUTPUT_BYTES, TITLE_LENGTH, storable

_HALF = OUTPUT_BYTES // 2 - 64
ProgressValues = tuple[float, float | None, str]


class RunLog:
    """Of a long log it keeps both ends. One thread may read it while others add."""

    def __init__(self) -> None:
        self._first: list[str] = []
        self._latest: deque[str] = deque()
        self._first_size = self._latest_size = 0
        self._is_cut = False

    def add(self, line: str) -> None:
        if self._first_size < _HALF:
            self._first.append(line)
            self._first_size += len(line) + 1
            return
        self._latest.append(line)
        self._latest_size += len(line) + 1
        while self._latest_size > _HALF and len(self._latest) > 1:
            self._latest_size -= len(self._latest.popleft()) + 1
            self._is_cut = True

    def text(self) -> str:
        return storable("\n".join([*self._first, *["[... cut ...]"] * self._is_cut, *self._latest.copy()]))


class Claim(NamedTuple):
    """What an attempt at a workflow needs to know of its run."""

    store: Any  # The Store, or in a child process its address.
    fence: dict[str, Any]  # The run's columns for as long as this attempt owns it.
    is_replay: bool
    is_cancelling: bool
    has_jitter: bool


class Workflow(Protocol):
    """One pass through a workflow's function."""

    def conclude(self, outcome: Outcome) -> Outcome: ...

    async def settle(self) -> None:
        """Wait for the steps that are under way side by side."""


class RunContext:
    """By itself it only keeps what it is told. A worker's passes that on to the database, and a child's to the worker.

    The defaults stand on the class, so that one costs a quick job next to nothing.
    """

    function = ""  # The name under which it is registered.
    queue = "default"
    args: Sequence[Any] = ()
    kwargs: Mapping[str, Any] = MappingProxyType({})
    is_last_attempt = True
    workflow: "Workflow | None" = None  # Once it has reached a step or a wait.
    main_task: "asyncio.Task[Any] | None" = None  # That of an async job's own function.
    log: RunLog | None = None
    progress: ProgressValues | None = None
    checkpoint_json: str | None = None
    last_success: datetime | None = None
    stop_requested = False
    watches_stopping = False  # The job has asked whether it is stopping,
    saw_stop_request = False  # and has been told of a request to stop.
    changes = 0
    follows_transactions = False
    _uncommitted: "WeakValueDictionary[int, partial[None]] | None" = None

    def add_log(self, line: str) -> None:
        if self.log is None:
            self.log = RunLog()
        self.log.add(line)
        self.changes += 1

    def set_progress(self, progress: ProgressValues) -> None:
        self.progress = progress
        self.changes += 1

    def progress_json(self) -> str | None:
        if self.progress is None:
            return None
        done, total, message = self.progress
        return json.dumps([done, total, storable(message[:TITLE_LENGTH])])

    def is_stopping(self) -> bool:
        self.watches_stopping = True
        self.saw_stop_request = self.stop_requested
        return self.saw_stop_request or self.is_shutting_down()

    def is_shutting_down(self) -> bool:
        return False

    def claim(self) -> Claim | None:
        """None unless a worker runs it."""
        return None

    def portable_claim(self) -> Claim | None:
        return (claim := self.claim()) and claim._replace(store=claim.store.address)

    def find_last_success(self) -> datetime | None:
        return self.last_success

    def save_checkpoint(self, text: str) -> None:
        """Inside a transaction it waits for the commit, so that it never stands for work that was rolled back."""
        from django.db import connections  # Late: importing the package must not load the ORM.

        candidates = connections.all(initialized_only=True) if self.follows_transactions else ()
        if (connection := next((each for each in candidates if each.in_atomic_block), None)) is None:
            self._uncommitted = None  # This may be an on_commit callback, which goes before an older checkpoint's.
            self.keep_checkpoint(text)
            return
        if self._uncommitted is None:
            self._uncommitted = WeakValueDictionary()
        number = next(_numbers)
        # Only Django holds it, so it is gone from here as soon as it is rolled back.
        committed = self._uncommitted[number] = partial(self._committed, number, text)
        self._latest_number = number
        connection.on_commit(committed)

    def latest_checkpoint(self) -> str | None:
        waiting = self._uncommitted
        if not waiting:
            return self.checkpoint_json
        return str((waiting.get(self._latest_number) or waiting[max(waiting)]).args[1])

    def keep_checkpoint(self, text: str) -> None:
        self.checkpoint_json = text
        self.changes += 1

    def _committed(self, number: int, text: str) -> None:
        waiting = self._uncommitted
        if waiting and waiting.pop(number, None) and not waiting:  # Only a transaction's last is worth a write.
            self.keep_checkpoint(text)


_numbers = count()
