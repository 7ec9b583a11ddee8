"""PollingScheduler, and the site's own."""

import atexit
import logging
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Self, TypeVar, overload

from django_chronis.api.gateway import Gateway
from django_chronis.api.jobs import Jobs
from django_chronis.api.storage import DatabaseStorage
from django_chronis.api.sync import twin
from django_chronis.conf import unmet
from django_chronis.errors import InvalidScheduleError, SchedulerError, shown
from django_chronis.execution.current_run import active_run, in_child_process
from django_chronis.locks import LockAdapter, refuse_coroutines
from django_chronis.logs import log_to_stderr
from django_chronis.registry.functions import Callables, Registry

if TYPE_CHECKING:
    from django_chronis.operations import Caller

F = TypeVar("F")


class PollingScheduler(Jobs):
    """Stores schedules, and once started runs them. What is left out comes from the CHRONIS setting.

    `lock_ttl_seconds` is the lease. `max_queue_size` and `executor_interval_seconds` have no effect: a worker
    claims only what it expects to start within a tenth of a second.
    """

    def __init__(
        self,
        storage_adapter: DatabaseStorage | None = None,
        lock_adapter: LockAdapter | None = None,
        polling_interval_seconds: float | None = None,
        lock_ttl_seconds: float | None = None,
        max_workers: int | None = None,
        on_success: Callable[..., Any] | None = None,
        on_failure: Callable[..., Any] | None = None,
        *,
        max_queue_size: int | None = None,
        executor_interval_seconds: float | None = None,
        verbose: bool = False,
        logger: logging.Logger | None = None,
    ) -> None:
        if not isinstance(storage_adapter, DatabaseStorage | None):
            raise InvalidScheduleError(
                f"{shown(storage_adapter)} is not a storage. Schedules live in a database that Django supports: "
                "use DatabaseStorage or InMemoryStorage. Redis supplies locks (RedisLock), not storage."
            )
        if lock_adapter is not None and not isinstance(lock_adapter, LockAdapter):
            raise InvalidScheduleError(f"{shown(lock_adapter)} is not a lock: it needs acquire, extend and release.")
        refuse_coroutines(lock_adapter)
        for name, callback in ("on_success", on_success), ("on_failure", on_failure):
            if callback is not None and not callable(callback):
                raise InvalidScheduleError(f"{name} is {shown(callback)}. Make it a function.")
        overrides = {
            **_override("polling_interval_seconds", "POLL_INTERVAL", polling_interval_seconds),
            **_override("lock_ttl_seconds", "LEASE", lock_ttl_seconds),
            **_override("max_workers", "CONCURRENCY", max_workers),
        }
        storage, run_log = storage_adapter or DatabaseStorage(), logger or logging.getLogger("django_chronis")
        self.gateway = Gateway(storage, Registry(site=False), overrides, lock_adapter, on_success, on_failure, run_log)
        self._verbose = verbose
        self._starting = threading.Lock()

    def register_job_function(self, name: str, func: Any, *, replace: bool = False) -> None:
        """Let jobs call `func` under this name. It may be sync, async, or a Celery or django.tasks task.

        Raises InvalidScheduleError if another callable has the name, unless `replace` puts this one in its place.
        """
        self.gateway.registry.functions.add(name, func, replace=replace)

    @overload
    def function(self, name: str | None = None, /) -> Callable[[F], F]: ...
    @overload
    def function(self, name: F, /) -> F: ...
    def function(self, name: Any = None, /) -> Any:
        """A decorator that registers a function, as "module.name" or under the name given."""
        return _decorate(self.gateway.registry.functions, name)

    @overload
    def callback(self, name: str | None = None, /) -> Callable[[F], F]: ...
    @overload
    def callback(self, name: F, /) -> F: ...
    def callback(self, name: Any = None, /) -> Any:
        """A decorator that registers a function for `on_success` or `on_failure`."""
        return _decorate(self.gateway.registry.callbacks, name)

    def command(self, name: str, /) -> Callable[..., Any]:
        """Register a management command as the function "manage.py <name>", and return that function.

        A job's arguments go to `call_command`. Raises InvalidScheduleError if the site has no such command.
        """
        from django_chronis.execution.commands import command_function

        function = command_function(name)
        self.gateway.registry.functions.add(f"manage.py {name}", function)
        return function

    def start(self) -> None:
        """Run in background threads until `stop` or the program's end.

        Raises SchedulerError if it is running, if the tables are missing, or if the database is another environment's.
        """
        if in_child_process.is_set():
            return
        with self._starting:
            if self.is_running():
                raise SchedulerError("The scheduler is running already. Call stop() first.")
            if self._verbose:
                log_to_stderr()
            self.gateway.ask(self._start_worker)
            atexit.register(self.stop)

    def run_forever(self) -> None:
        """Start, and return after `stop`, SIGINT or SIGTERM."""
        if not self.is_running():
            self.start()
        if self.gateway.worker is not None:
            from django_chronis.worker.stop_signals import stopping_on_signals

            with stopping_on_signals(self.gateway.worker):
                self.gateway.worker.wait()

    def stop(self) -> dict[str, Any]:
        """Claim nothing more, and wait for the runs under way, for at most SHUTDOWN_TIMEOUT.

        Returns `was_running`, and the ids of those runs: `waited_for` if they ended in time, and else `unfinished`.
        """
        atexit.unregister(self.stop)
        if (worker := self.gateway.worker) is None or not worker.is_running:
            return {"was_running": False, "waited_for": [], "unfinished": []}
        under_way = worker.unfinished()
        worker.stop()
        # A job or callback that stops its own scheduler cannot wait for itself.
        if active_run.get() is None and not threading.current_thread().name.startswith("chronis-"):
            worker.wait()
        left = worker.unfinished()
        ended = [each.run.id for each in under_way if each not in left]
        return {"was_running": True, "waited_for": ended, "unfinished": [each.run.id for each in left]}

    def get_queue_status(self) -> dict[str, Any]:
        """How busy this scheduler's own worker is with jobs. It makes no query, and all is 0 unless it is running."""
        worker = self.gateway.worker
        reserved, running, threads = worker.job_counts() if worker and worker.is_running else (0, 0, 0)
        return {
            "pending_jobs": reserved,
            "running_jobs": running,
            "total_in_flight": reserved + running,
            "available_slots": max(threads - running, 0),
            "utilization": running / threads if threads else 0.0,
        }

    def is_running(self) -> bool:
        return self.gateway.worker is not None and self.gateway.worker.is_running

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    async def __aenter__(self) -> Self:
        await self.astart()
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.astop()

    astart = twin(start)
    astop = twin(stop)

    def _start_worker(self, caller: "Caller") -> None:
        from django_chronis.api.embedded_worker import start_worker
        from django_chronis.worker.process import WorkerProcess

        # Kept before it starts, since its first job may call stop().
        self.gateway.worker = WorkerProcess(self.gateway.worker_config(caller))
        start_worker(self.gateway.worker, caller.store)


def _override(argument: str, setting: str, value: object) -> dict[str, object]:
    if value is not None and (wanted := unmet(setting, value)):
        raise InvalidScheduleError(f"{argument} is {shown(value)}. Make it {wanted}.")
    return {} if value is None else {setting.lower(): value}


def _decorate(callables: Callables, name: Any) -> Any:
    named = issubclass(type(name), str)  # isinstance would resolve a Celery proxy.

    def register(function: F) -> F:
        if named:
            callables.add(name, function)
        else:
            callables.name_of(function, register=True)
        return function

    return register if name is None or named else register(name)


scheduler = PollingScheduler()
"""The site's scheduler: the one that `run_scheduler`, the admin and the agent tools use."""
scheduler.gateway.registry = Registry(site=True)
