"""Where events are delivered: to an adapter of the site, or to a consumer that asked for them."""

import json
from collections import deque
from dataclasses import replace
from datetime import datetime, timedelta

from django_chronis.engine.due_work import DueWork, Heads, rule_wants
from django_chronis.events.adapters import Adapter
from django_chronis.events.refusal import DeliveryRefused
from django_chronis.events.stdout import Sink
from django_chronis.executors.calls import as_request, resolved
from django_chronis.executors.execution import Execution
from django_chronis.executors.outcome import EMITTED, NOT_BEGUN, Outcome, failure
from django_chronis.executors.threads import ThreadPool
from django_chronis.logs import logger
from django_chronis.models import Schedule
from django_chronis.models.capabilities import Capabilities, Route
from django_chronis.runners.runner import Runner
from django_chronis.statuses import RunStatus

_SINK_BATCH = 200


class _EventRunner(Runner):
    def __init__(self, route: Route, capacity: int) -> None:
        super().__init__(capacity)
        self.route = route

    def add_to(self, capabilities: Capabilities) -> Capabilities:
        return replace(capabilities, routes=(*capabilities.routes, self.route))

    def wants(self, heads: Heads, due_by: datetime, look_until: datetime) -> list[DueWork]:
        return rule_wants(self.tower.store, heads, self.route, due_by, look_until)

    def stoppable(self, schedule: Schedule) -> bool | None:
        return False if schedule.is_rule and self.route.matches(schedule) else None


class AdapterRunner(_EventRunner):
    def __init__(self, adapter: Adapter, concurrency: int) -> None:
        super().__init__(adapter.route, concurrency)
        self._adapter = adapter
        self._threads = ThreadPool(f"adapter-{adapter.route.adapter}", concurrency, self._execute)
        self._forgotten_at: deque[datetime] = deque()  # For each recent event, when the rate stops counting it.

    def room(self, now: datetime) -> int:
        if self._adapter.rate is None:
            return super().room(now)
        while self._forgotten_at and self._forgotten_at[0] <= now:
            self._forgotten_at.popleft()
        return min(super().room(now), self._adapter.rate.events - len(self._forgotten_at))

    def opens_at(self) -> datetime | None:
        rate = self._adapter.rate
        return self._forgotten_at[0] if rate and len(self._forgotten_at) >= rate.events else None

    def launch(self, executions: list[Execution]) -> None:
        if rate := self._adapter.rate:
            self._forgotten_at += [self.tower.store.clock.estimate() + timedelta(seconds=rate.seconds)] * len(
                executions
            )
        if self.tower.inline:
            for execution in executions:
                self.tower.land(self, execution, self._deliver(execution))
        else:
            self._threads.submit(executions)

    def close(self) -> None:
        self._threads.close()

    def _execute(self, execution: Execution) -> None:
        self.tower.land(self, execution, as_request(self._deliver, execution))

    def _deliver(self, execution: Execution) -> Outcome:
        if not self.tower.may_start():
            return NOT_BEGUN
        adapter, text = self._adapter, execution.run.event_json or ""
        try:
            if adapter.gate and not resolved(adapter.gate(json.loads(text))):
                return Outcome(RunStatus.SKIPPED, reason=f"Refused by the gate of the adapter {self.route.adapter!r}.")
            resolved(adapter.deliver(json.loads(text)))
        except DeliveryRefused as refusal:
            return replace(failure(refusal), wait=refusal.wait, retry="never" if refusal.final else "by_policy")
        except BaseException as exception:
            return failure(exception)
        return EMITTED


class StreamRunner(_EventRunner):
    """Hands events over in order, at most `limit` in all. Once the sink fails it takes no more."""

    keeps_backlog = False  # An event that is made early would be stale for whoever asks next.

    def __init__(self, route: Route, sink: Sink, limit: int | None = None) -> None:
        super().__init__(route, _SINK_BATCH)
        self._sink, self._left = sink, limit
        self._thread = ThreadPool("events", 1, self._execute)
        self.error: Exception | None = None

    @property
    def is_spent(self) -> bool:
        return self.error is not None or self._left == 0

    def add_to(self, capabilities: Capabilities) -> Capabilities:
        return capabilities if self.error else super().add_to(capabilities)

    def wants(self, heads: Heads, due_by: datetime, look_until: datetime) -> list[DueWork]:
        return [] if self.is_spent else super().wants(heads, due_by, look_until)

    def room(self, now: datetime) -> int:
        room = self.capacity - len(self.executions)
        return room if self._left is None else min(room, self._left)

    def launch(self, executions: list[Execution]) -> None:
        if self._left is not None:
            self._left -= len(executions)
        if self.tower.inline:
            self._execute(executions)
        else:
            self._thread.submit([executions])

    def close(self) -> None:
        self._thread.close()

    def _execute(self, executions: list[Execution]) -> None:
        for execution in executions:
            self.tower.land(self, execution, self._write(execution))

    def _write(self, execution: Execution) -> Outcome:
        if self.error or not self.tower.may_start():
            return NOT_BEGUN
        try:
            self._sink(execution.run.event_json or "")
        except Exception as error:
            self.error = error
            logger.error("Events can no longer be written (%s). They will wait for another consumer.", error)
            return NOT_BEGUN
        return EMITTED
