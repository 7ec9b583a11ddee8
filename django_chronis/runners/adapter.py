"""Delivering events to one of the site's adapters."""

import json
from dataclasses import replace
from datetime import datetime

from django_chronis.events.adapters import Adapter
from django_chronis.events.refusal import DeliveryRefused
from django_chronis.executors.calls import resolved
from django_chronis.executors.execution import Execution
from django_chronis.executors.outcome import EMITTED, NOT_BEGUN, Outcome, failure
from django_chronis.limits import Limit
from django_chronis.models.capabilities import Capabilities
from django_chronis.models.lanes import Lane
from django_chronis.runners.rate import RateLimit
from django_chronis.runners.runner import Runner, RunnerContext
from django_chronis.statuses import Cause, RunStatus


class AdapterRunner(Runner):
    def __init__(self, context: RunnerContext, adapter: Adapter, concurrency: int) -> None:
        super().__init__(context, context.executor.capacity(concurrency))
        self._adapter = adapter
        self._capabilities = Capabilities(routes=(adapter.route,))
        self._rate = adapter.rate and RateLimit(adapter.rate)
        self._threads = context.executor.pool(f"adapter-{adapter.route.adapter}", concurrency, self._execute)

    @property
    def capabilities(self) -> Capabilities:
        return self._capabilities

    def room(self, now: datetime) -> int:
        return min(super().room(now), self._rate.room(now)) if self._rate else super().room(now)

    def opens_at(self) -> datetime | None:
        return self._rate.opens_at() if self._rate else None

    def shared_limit(self, lane: Lane) -> Limit | None:
        return self._adapter.shared_limit

    def close(self) -> None:
        self._threads.close()

    def _start(self, executions: list[Execution]) -> None:
        if self._rate:
            self._rate.count(len(executions), self._context.clock.estimate())
        self._threads.submit(executions)

    def _execute(self, execution: Execution) -> None:
        self._complete(execution, self._outcome(execution))

    def _outcome(self, execution: Execution) -> Outcome:
        if not self._context.lease_is_held():
            return NOT_BEGUN
        try:
            return self._context.executor.isolated(self._deliver, execution.run.event_json or "")
        except DeliveryRefused as refusal:
            return replace(failure(refusal), wait=refusal.wait, retry="never" if refusal.final else "by_policy")
        except BaseException as exception:
            return failure(exception)

    def _deliver(self, event: str) -> Outcome:
        adapter = self._adapter
        if adapter.gate and not resolved(adapter.gate(json.loads(event))):
            reason = f"Refused by the gate of the adapter {adapter.route.adapter!r}."
            return Outcome(RunStatus.SKIPPED, cause=Cause.GATE, reason=reason)
        resolved(adapter.deliver(json.loads(event)))
        return EMITTED
