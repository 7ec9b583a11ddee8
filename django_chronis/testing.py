"""Test a site's schedules with the real engine, on a clock that the test turns."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import TYPE_CHECKING, Any

from django_chronis import signals
from django_chronis.api import polling
from django_chronis.api.types import Function, Id
from django_chronis.conf import site_zone
from django_chronis.db.clock import ManualClock
from django_chronis.errors import InvalidScheduleError, SchedulerError
from django_chronis.execution.current_run import CurrentRun, active_run, with_context
from django_chronis.execution.run_context import RunContext
from django_chronis.infos import Progress, RunInfo
from django_chronis.timing import parse_time
from django_chronis.values import id_text

if TYPE_CHECKING:
    from django_chronis.worker.engine import Engine

__all__ = ["Clock", "Running", "running", "simulate"]

_LONGEST_SLEEP = timedelta(days=365_000)  # The simulated worker sleeps until something is due, however far off.


class Clock:
    """`now` is an aware datetime, and `events` holds the events emitted so far, alerts among them, as dicts."""

    def __init__(self, engine: "Engine", time: ManualClock, travel: Callable[[timedelta], object] | None) -> None:
        self._engine, self._time, self._travel = engine, time, travel
        self.events: list[dict[str, Any]] = []
        self._alert_ids: set[str] = set()
        self._errors: list[BaseException] = []

    @property
    def now(self) -> datetime:
        return self._time.moment

    def advance(self, **duration: float) -> None:
        """Run all that falls due, the end instant included, each at its own time. Takes timedelta's keywords."""
        from django_chronis.runs.totals import merge_totals
        from django_chronis.worker.expiry import expire_waiting_runs
        from django_chronis.worker.inline import drain_with_alerts

        start, end, engine = self.now, self._after(duration), self._engine
        engine.config.sync_declarations()
        while (due := drain_with_alerts(engine)) is not None and due <= end and not self._errors:
            self._move_to(due)
        if self._errors:
            first, self._errors[:] = self._errors[0], []
            raise first
        self._move_to(end)
        while expire_waiting_runs(engine.transactions, end):
            pass
        engine.lease.polled(end)
        engine.lease.renew(engine.capabilities())
        engine.config.sync_declarations()
        merge_totals(engine.store, start)

    def jump(self, **duration: float) -> None:
        """Let time pass with no worker up: nothing runs."""
        end, lease = self._after(duration), self._engine.lease
        lease.stop_polling()
        lease.store_end_of_span()
        self._move_to(end)

    def _move_to(self, moment: datetime) -> None:
        if self._travel:
            self._travel(moment - self.now)
        self._time.moment = moment

    def _after(self, duration: dict[str, float]) -> datetime:
        if (step := timedelta(**duration)) < timedelta(0):
            raise InvalidScheduleError(f"The clock cannot go back ({duration}). Give a duration of 0 or more.")
        return self.now + step

    def _keep_event(self, run: RunInfo, **others: object) -> None:
        if run.event is None or run.event.get("alert_id") in self._alert_ids:  # Each channel emits the same alert.
            return
        self.events.append(run.event)
        if "alert_id" in run.event:
            self._alert_ids.add(run.event["alert_id"])


@contextmanager
def simulate(
    start: datetime | str,
    scheduler: polling.PollingScheduler | None = None,
    *,
    travel: bool = False,
    only: Iterable[Id | Function] | None = None,
    raise_errors: bool = False,
) -> Iterator[Clock]:
    """Drive the site's scheduler, or the one given, from `start`. Everything runs in the caller's thread.

    With `travel`, `timezone.now()` and `datetime.now()` follow the clock. `only` names the declared jobs that take
    part, by id or by function; by default all do. With `raise_errors`, `advance` raises the error of a run that fails.
    """
    scheduler = scheduler or polling.scheduler
    if scheduler.is_running():
        raise SchedulerError("The scheduler is running in real time. Call its stop() before simulate().")
    caller = scheduler.gateway.caller()
    from django_chronis.api.simulated_jobs import only_declared
    from django_chronis.api.worker_configs import with_stdout
    from django_chronis.worker.inline import inline_engine

    store, time = caller.store, ManualClock(parse_time(start, site_zone()))
    before = store.clock, scheduler.gateway.test_connection
    store.clock, scheduler.gateway.test_connection = time, None if store.private else store.connection
    try:
        with ExitStack() as stack:
            shift = stack.enter_context(_travelling(time.moment)) if travel else None
            if only is not None:
                stack.enter_context(only_declared(caller, only))
            settings = replace(caller.settings, poll_interval=_LONGEST_SLEEP.total_seconds())
            config = with_stdout(
                scheduler.gateway.worker_config(caller, retires=only is None), caller, lambda event: None
            )
            errors: list[BaseException] = []
            if raise_errors:
                keeping = partial(_keep_error, errors, config.callbacks.on_failure)
                config = replace(config, callbacks=replace(config.callbacks, on_failure=keeping))
            engine = stack.enter_context(inline_engine(replace(config, settings=settings)))
            clock = Clock(engine, time, shift)
            clock._errors = errors
            signals.event_emitted.connect(clock._keep_event)
            stack.callback(signals.event_emitted.disconnect, clock._keep_event)
            engine.config.sync_declarations()
            yield clock
    finally:
        store.clock, scheduler.gateway.test_connection = before


def _keep_error(
    errors: list[BaseException], then: Callable[..., Any] | None, job_id: str, error: Exception, job: object
) -> Any:
    error.add_note(f"A run of {job_id} failed, and simulate() has raise_errors=True.")
    errors.append(error)
    return then and then(job_id, error, job)


@contextmanager
def _travelling(start: datetime) -> Iterator[Callable[[timedelta], object]]:
    """Stop the process's own clock at `start`, and give the function that moves it on."""
    try:
        import time_machine
    except ModuleNotFoundError:
        raise SchedulerError("travel=True needs time-machine. Install 'django-chronis[travel]'.") from None
    # Given a datetime, it would also change the process's time zone. A float would lose microseconds.
    with time_machine.travel(0, tick=False) as traveller:
        traveller.shift(start - datetime.fromtimestamp(0, UTC))
        yield traveller.shift


class Running:
    """What `running` gives a test. Set `stopping` to ask the job to stop, and read what the job has reported."""

    def __init__(self, run: CurrentRun, context: RunContext) -> None:
        self.run, self._context = run, context

    @property
    def stopping(self) -> bool:
        return self._context.stop_requested

    @stopping.setter
    def stopping(self, value: bool) -> None:
        self._context.stop_requested = value

    @property
    def progress(self) -> Progress | None:
        return self._context.progress and Progress(*self._context.progress)

    @property
    def checkpoint(self) -> Any:
        return self.run.checkpoint


@contextmanager
def running(
    *,
    run_id: str = "run_test",
    job_id: Id = "test",
    scheduled_for: datetime | str | None = None,
    attempt: int = 1,
    metadata: dict[str, Any] | None = None,
    owner: Id | None = None,
    last_success: datetime | str | None = None,
    checkpoint: Any = None,
    stopping: bool = False,
    function: str = "test",
    queue: str = "default",
    args: Sequence[Any] = (),
    kwargs: dict[str, Any] | None = None,
    is_last_attempt: bool = True,
) -> Iterator[Running]:
    """Make `current_run()` give such a run, so that a test can call a job directly. It uses no database."""
    slot = parse_time(scheduled_for, site_zone()) if scheduled_for else datetime.now(UTC)
    context = RunContext()
    context.last_success = parse_time(last_success, site_zone()) if last_success else None
    context.stop_requested, context.is_last_attempt = stopping, is_last_attempt
    context.function, context.queue, context.args, context.kwargs = function, queue, args, kwargs or {}
    run = with_context(CurrentRun(run_id, id_text(job_id), slot, attempt, metadata or {}, id_text(owner)), context)
    run.save_checkpoint(checkpoint)
    token = active_run.set(run)
    try:
        yield Running(run, context)
    finally:
        active_run.reset(token)
