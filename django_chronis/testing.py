"""Test a site's schedules with the real engine, on a clock that the test turns."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any

from django.conf import settings

from django_chronis import signals
from django_chronis.api import polling
from django_chronis.errors import InvalidScheduleError, SchedulerError
from django_chronis.infos import RunInfo
from django_chronis.timing import parse_time, parse_zone

if TYPE_CHECKING:
    from django_chronis.engine.dispatcher import Dispatcher

__all__ = ["Clock", "simulate"]


class Clock:
    """`now` is an aware datetime, and `events` holds the events emitted so far, as dicts."""

    def __init__(self, dispatcher: "Dispatcher") -> None:
        self._dispatcher = dispatcher
        self._away = False
        self.events: list[dict[str, Any]] = []

    @property
    def now(self) -> datetime:
        return self._dispatcher.store.now()

    def advance(self, **duration: float) -> None:
        """Run all that falls due, the end instant included, each at its own time. Takes timedelta's keywords."""
        from django_chronis.worker.inline import drain

        end, dispatcher = self._after(duration), self._dispatcher
        dispatcher.lease.polled(self.now, after_break=self._away)
        self._away = False
        dispatcher.plan.sync_declarations()
        while (due := drain(dispatcher)) is not None and due <= end:
            dispatcher.store.clock.manual = due
        dispatcher.store.clock.manual = end
        dispatcher.lease.polled(end)
        dispatcher.lease.renew()
        dispatcher.plan.sync_declarations()
        dispatcher.tallies.save()

    def jump(self, **duration: float) -> None:
        """Let time pass with no worker up: nothing runs."""
        self._dispatcher.store.clock.manual = self._after(duration)
        self._away = True

    def _after(self, duration: dict[str, float]) -> datetime:
        if (step := timedelta(**duration)) < timedelta(0):
            raise InvalidScheduleError(f"The clock cannot go back ({duration}). Give a duration of 0 or more.")
        return self.now + step

    def _note(self, run: RunInfo, **others: object) -> None:
        if run.event is not None:
            self.events.append(run.event)


@contextmanager
def simulate(start: datetime | str, scheduler: polling.PollingScheduler | None = None) -> Iterator[Clock]:
    """Drive the site's scheduler, or the one given, from `start`. Everything runs in the caller's thread."""
    scheduler = scheduler or polling.scheduler
    if scheduler.is_running():
        raise SchedulerError("The scheduler is running in real time. Call its stop() before simulate().")
    caller = scheduler._caller()

    from django_chronis.api.workers import stream_runner, worker_config
    from django_chronis.worker.inline import inline_engine

    time, before = caller.store.clock, caller.store.clock.manual
    time.manual = parse_time(start, parse_zone(settings.TIME_ZONE or "UTC"))
    lent, scheduler._test_connection = (
        scheduler._test_connection,
        None if caller.store.private else caller.store.connection,
    )
    try:
        plan = worker_config(scheduler, caller, unrouted=stream_runner(caller, lambda event: None))
        with inline_engine(plan) as dispatcher:
            clock = Clock(dispatcher)
            signals.event_emitted.connect(clock._note)
            try:
                plan.sync_declarations()
                yield clock
            finally:
                signals.event_emitted.disconnect(clock._note)
    finally:
        time.manual, scheduler._test_connection = before, lent
