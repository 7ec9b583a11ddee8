"""Handing events, in order, to a consumer that asked for them."""

from datetime import datetime

from django_chronis.events.stream import EventStream
from django_chronis.execution.attempt import Execution
from django_chronis.execution.runner import Runner, RunnerContext
from django_chronis.models.capabilities import Capabilities
from django_chronis.runs.outcome import EMITTED, NOT_BEGUN

_BATCH = 200


class StreamRunner(Runner):
    stores_pending = False  # An event that is made early would be stale for whoever asks next.
    takes_turns = False

    def __init__(self, context: RunnerContext, stream: EventStream) -> None:
        super().__init__(context, _BATCH)
        self._stream = stream
        self._thread = context.executor.pool("events", 1, self._execute)

    @property
    def capabilities(self) -> Capabilities:
        return Capabilities(routes=() if self._stream.is_spent else (self._stream.route,))

    def room(self, now: datetime) -> int:
        left = self._stream.left
        return super().room(now) if left is None else min(super().room(now), left)

    def close(self) -> None:
        self._thread.close()

    def _start(self, executions: list[Execution]) -> None:
        self._stream.reserve(len(executions))
        self._thread.submit([executions])

    def _execute(self, executions: list[Execution]) -> None:
        for execution in executions:
            written = self._context.lease_is_held() and self._stream.write(execution.run.event_json or "")
            self._complete(execution, EMITTED if written else NOT_BEGUN)
