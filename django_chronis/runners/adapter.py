"""Delivering events to one of the site's adapters."""

import json
import random
from dataclasses import replace
from datetime import datetime

from django_chronis.events.adapters import Adapter
from django_chronis.events.refusal import DeliveryRefused
from django_chronis.executors.calls import resolved
from django_chronis.executors.execution import Execution
from django_chronis.executors.outcome import EMITTED, NOT_BEGUN, Outcome, failure
from django_chronis.limits import Limit
from django_chronis.logs import logger
from django_chronis.models.capabilities import Capabilities
from django_chronis.models.lanes import Lane
from django_chronis.runners.rate import RateLimit
from django_chronis.runners.runner import Runner, RunnerContext
from django_chronis.runners.slowdown import Slowdown
from django_chronis.statuses import Cause, RunStatus
from django_chronis.timing import format_utc
from django_chronis.timing.backoff import redelivery_wait


class AdapterRunner(Runner):
    def __init__(self, context: RunnerContext, adapter: Adapter, concurrency: int) -> None:
        super().__init__(context, context.executor.capacity(concurrency))
        self._adapter = adapter
        self._capabilities = Capabilities(routes=(adapter.route,))
        self._rate = adapter.rate and RateLimit(adapter.rate)
        self._slowdown = Slowdown()
        threads = 1 if adapter.prints else concurrency  # Lines are printed in order.
        self._threads = context.executor.pool(f"adapter-{adapter.route.adapter}", threads, self._execute)

    @property
    def capabilities(self) -> Capabilities:
        return self._capabilities

    def room(self, now: datetime) -> int:
        room = super().room(now)
        if self._slowdown.until:
            room = 0 if self._slowdown.holds(now) or self._executions else 1
        return min(room, self._rate.room(now)) if self._rate else room

    def opens_at(self) -> datetime | None:
        by_rate = self._rate.opens_at() if self._rate else None
        by_receiver = self._slowdown.until if self._slowdown.holds(self._context.clock.estimate()) else None
        return max(filter(None, [by_rate, by_receiver]), default=None)

    def is_held_by_rate(self) -> bool:
        is_slowed = self._slowdown.holds(self._context.clock.estimate())
        return bool(self._rate and self._rate.opens_at()) and not is_slowed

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
            if refusal.overloaded:
                self._slow_down(refusal)
            wait = max(refusal.wait, redelivery_wait(execution.run.attempt, random.random()))
            return replace(failure(refusal), wait=wait, retry="never" if refusal.final else "by_policy")
        except BaseException as exception:
            return failure(exception)

    def _slow_down(self, refusal: DeliveryRefused) -> None:
        until = self._slowdown.refused(self._context.clock.estimate(), refusal.wait)
        name = self._adapter.route.adapter
        logger.warning("%s The adapter %r sends nothing until %s.", refusal, name, format_utc(until))

    def _deliver(self, event: str) -> Outcome:
        adapter = self._adapter
        if adapter.gate and not resolved(adapter.gate(json.loads(event))):
            reason = f"Refused by the gate of the adapter {adapter.route.adapter!r}."
            return Outcome(RunStatus.SKIPPED, cause=Cause.GATE, reason=reason)
        resolved(adapter.deliver(json.loads(event)))
        self._slowdown.delivered(self._context.clock.estimate())
        return EMITTED
