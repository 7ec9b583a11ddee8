"""Delivering events to one of the site's adapters, within its rate, and more slowly while it refuses them."""

import json
import random
import threading
from collections import deque
from dataclasses import replace
from datetime import datetime, timedelta

from django_chronis.events.adapters import Adapter
from django_chronis.events.refusal import DeliveryRefused
from django_chronis.execution.attempt import Execution
from django_chronis.execution.invocation import resolved
from django_chronis.execution.runner import Runner, RunnerContext
from django_chronis.limits import Limit, Rate
from django_chronis.logs import logger
from django_chronis.models.capabilities import Capabilities
from django_chronis.models.lanes import Lane
from django_chronis.runs.outcome import EMITTED, NOT_BEGUN, Outcome, failure
from django_chronis.runs.retry import DELIVERY_WINDOW
from django_chronis.statuses import Cause, RunStatus
from django_chronis.timing import format_utc
from django_chronis.timing.backoff import backoff, redelivery_wait

_LONGEST_UNASKED = 60.0  # Short, or one event that always gets a 503 would hold all the others for an hour.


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


class RateLimit:
    """At most so many starts in any window of the rate's length."""

    def __init__(self, rate: Rate) -> None:
        self._rate = rate
        self._expiries: deque[datetime] = deque()  # For each recent start, when it stops counting.

    def room(self, now: datetime) -> int:
        while self._expiries and self._expiries[0] <= now:
            self._expiries.popleft()
        return self._rate.starts - len(self._expiries)

    def opens_at(self) -> datetime | None:
        return self._expiries[0] if len(self._expiries) >= self._rate.starts else None

    def count(self, starts: int, now: datetime) -> None:
        self._expiries += [now + timedelta(seconds=self._rate.seconds)] * starts


class Slowdown:
    """No delivery starts before `until`. Then they go one at a time, until the receiver takes one."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._refusals = 0  # In a row. Those of deliveries that were under way together count once.
        self.until: datetime | None = None

    def holds(self, now: datetime) -> bool:
        until = self.until
        return until is not None and now < until

    def refused(self, now: datetime, asked_seconds: float) -> datetime:
        """Returns the new `until`."""
        with self._lock:
            self._refusals += not self.holds(now)
            seconds = max(backoff(1, self._refusals, _LONGEST_UNASKED), asked_seconds)
            until = now + timedelta(seconds=min(seconds, DELIVERY_WINDOW.total_seconds()))
            self.until = max(until, self.until or until)
            return self.until

    def delivered(self, now: datetime) -> None:
        with self._lock:
            if not self.holds(now):  # Else it was sent before the refusal, and proves nothing.
                self._refusals, self.until = 0, None
