"""Where jobs run: picks the executor, and holds the lock adapter's lock around the run."""

import json
from collections import defaultdict
from dataclasses import replace
from datetime import datetime
from typing import Any

from asgiref.sync import async_to_sync, sync_to_async

from django_chronis import signals
from django_chronis.conf import Settings
from django_chronis.engine.finish import WAITING_FOR_LOCK
from django_chronis.engine.stations import Station
from django_chronis.engine.wants import Heads, Want, job_wants
from django_chronis.executors import capture
from django_chronis.executors.calls import Call, as_request, is_async, perform
from django_chronis.executors.children import Children
from django_chronis.executors.event_loop import EventLoop, own_thread, perform_cancellably
from django_chronis.executors.flight import Flight
from django_chronis.executors.handoff import hand_off
from django_chronis.executors.importable import address
from django_chronis.executors.outcome import NOT_BEGUN, Outcome, failure
from django_chronis.executors.savepoints import under_savepoints
from django_chronis.executors.threads import ThreadPool, perform_stoppably
from django_chronis.infos import CurrentRun
from django_chronis.locks import LockAdapter
from django_chronis.logs import logger
from django_chronis.models import Schedule
from django_chronis.models.offers import Offer
from django_chronis.registry import Registry
from django_chronis.task_queues import is_task


class _Function:
    """A registered function, and what is worth working out only once about it."""

    def __init__(self, function: Any) -> None:
        self.function = function
        self.is_task = is_task(function)
        self.is_async = not self.is_task and is_async(function)
        self.address = None if self.is_task else address(function)


class JobStation(Station):
    def __init__(
        self,
        registry: Registry,
        settings: Settings,
        queues: tuple[str, ...] = (),
        lock: LockAdapter | None = None,
    ) -> None:
        super().__init__(settings.concurrency)
        self._registry, self._settings, self._queues, self._lock = registry, settings, queues, lock
        self._known: dict[str, _Function] = {}
        self._threads = ThreadPool("job", settings.concurrency, self._fly)
        self._loop = EventLoop(self._afly)
        self._children = Children(self._fly)
        capture.install()

    def add_to(self, offer: Offer) -> Offer:
        return replace(offer, functions=tuple(self._registry.functions.by_name), queues=self._queues, runs_jobs=True)

    def wants(self, heads: Heads, due_by: datetime, look_until: datetime) -> list[Want]:
        return job_wants(heads, self._registry.functions.by_name, self._queues, due_by)

    def stoppable(self, schedule: Schedule) -> bool | None:
        served = schedule.function in self._registry.functions.by_name
        if schedule.is_rule or not served or (self._queues and schedule.queue not in self._queues):
            return None
        return self._function(schedule).is_async or self._in_child(schedule)

    def launch(self, flights: list[Flight]) -> None:
        if self.tower.inline:
            for flight in flights:
                self._fly(flight)
            return
        places: dict[Children | EventLoop | ThreadPool[Flight], list[Flight]] = defaultdict(list)
        for flight in flights:
            if self._in_child(flight.schedule):
                places[self._children].append(flight)
            else:
                places[self._loop if self._function(flight.schedule).is_async else self._threads].append(flight)
        for place, its_flights in places.items():
            place.submit(its_flights)

    def lease_renewed(self, until: float) -> None:
        self._children.live_until(until)

    def maintain(self) -> None:
        self._children.retire_idle()
        for flight in self.flights.copy() if self._lock else ():
            refused = flight.locked and self._ask_lock("extend", flight, self._settings.lease) is False
            if refused and flight.locked:  # Else it was released while we asked.
                logger.warning("The lock on %s could not be extended.", flight.schedule.job_id)

    def close(self) -> None:
        self._threads.close()
        self._loop.close()
        self._children.close()

    def _function(self, schedule: Schedule) -> _Function:
        name = schedule.function or ""
        function, known = self._registry.functions.by_name[name], self._known.get(name)
        if known is None or known.function is not function:
            known = self._known[name] = _Function(function)
        return known

    def _in_child(self, schedule: Schedule) -> bool:
        if self.tower.inline or not (schedule.isolate or schedule.timeout_seconds):
            return False
        function = self._function(schedule)
        return function.address is not None and (schedule.isolate or not function.is_async)

    def _fly(self, flight: Flight) -> None:
        self.tower.land(self, flight, self._outcome(flight))

    def _outcome(self, flight: Flight) -> Outcome:
        try:
            return (under_savepoints if self.tower.inline else as_request)(self._attempt, flight)
        except BaseException as exception:
            return failure(exception)
        finally:
            self._release(flight)

    def _attempt(self, flight: Flight) -> Outcome:
        if refusal := self._begin(flight):
            return refusal
        function, call = self._function(flight.schedule), self._call(flight)
        if function.is_task:
            return hand_off(call)
        if function.address and self._in_child(flight.schedule):
            return self._children.perform(flight, call, function.address)
        if function.is_async:
            return async_to_sync(perform_cancellably)(flight, call)
        return perform_stoppably(flight, call) if flight.schedule.timeout_seconds else perform(call)

    async def _afly(self, flight: Flight) -> None:
        try:
            async with own_thread():
                may_block = self._lock is not None or signals.run_started.has_listeners(Schedule)
                refusal = await sync_to_async(self._begin)(flight) if may_block else self._begin(flight)
                outcome = refusal or await perform_cancellably(flight, self._call(flight))
                if flight.locked:
                    await sync_to_async(self._release)(flight)
        except BaseException as exception:
            outcome = failure(exception)
        self.tower.land(self, flight, outcome)

    def _begin(self, flight: Flight) -> Outcome | None:
        """Everything between the claim and the call. An outcome means that the call must not be made."""
        if self._lock is not None:
            if not self._ask_lock("acquire", flight, self._settings.lease):
                return replace(NOT_BEGUN, reason=WAITING_FOR_LOCK, wait=min(self._settings.poll_interval, 1))
            flight.locked = True
        if not self.tower.may_start():
            return NOT_BEGUN
        if signals.run_started.receivers:
            job = flight.schedule
            signals.run_started.send_robust(Schedule, run=flight.run.info(job.job_id), job=job.info())
        return None

    def _call(self, flight: Flight) -> Call:
        job, run = flight.schedule, flight.run
        metadata = {} if job.metadata_json == "{}" else json.loads(job.metadata_json)
        args = [] if job.args_json == "[]" else json.loads(job.args_json)
        kwargs = {} if job.kwargs_json == "{}" else json.loads(job.kwargs_json)
        current = CurrentRun(run.id, job.job_id, run.scheduled_for, run.attempt, metadata, job.owner)
        return Call(self._function(job).function, args, kwargs, current)

    def _release(self, flight: Flight) -> None:
        if flight.locked:
            flight.locked = False
            self._ask_lock("release", flight)

    def _ask_lock(self, method: str, flight: Flight, *args: float) -> object:
        try:
            return getattr(self._lock, method)(flight.schedule.job_id, *args)
        except Exception as error:
            logger.error("The lock adapter could not %s %s: %r", method, flight.schedule.job_id, error)
            return None
