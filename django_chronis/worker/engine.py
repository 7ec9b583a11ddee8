"""The parts of a worker, put together. Nothing here loops: a WorkerProcess or a caller's own thread turns it."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial, reduce
from operator import or_

from django_chronis.db.clock import Clock, ManualClock
from django_chronis.db.row_access import Rows
from django_chronis.execution.adapter_runner import AdapterRunner
from django_chronis.execution.attempt import Execution
from django_chronis.execution.completions import Completion, Completions
from django_chronis.execution.executor import Executor
from django_chronis.execution.invocation import resolved
from django_chronis.execution.job_context import WorkerLink
from django_chronis.execution.job_runner import JobRunner
from django_chronis.execution.runner import Runner, RunnerContext
from django_chronis.execution.stream_runner import StreamRunner
from django_chronis.models.capabilities import Capabilities
from django_chronis.runs.notifications import Notifier
from django_chronis.runs.outcome import NOT_BEGUN
from django_chronis.runs.unit_of_work import Report, Transactions
from django_chronis.schedules.coverage import Coverage
from django_chronis.worker.admission import Openings
from django_chronis.worker.callback_queue import CallbackQueue
from django_chronis.worker.config import WorkerConfig
from django_chronis.worker.database_mark import mark_or_refuse
from django_chronis.worker.dispatcher import Dispatcher, Poll
from django_chronis.worker.feeder import Feeder
from django_chronis.worker.finish import Completer
from django_chronis.worker.lease import Lease
from django_chronis.worker.pacing import Pacing
from django_chronis.worker.progress import ProgressWriter
from django_chronis.worker.reserve import Reserve


class Engine:
    def __init__(self, config: WorkerConfig, executor: Executor) -> None:
        self.config, self.store, self._executor = config, config.store, executor
        self.clock: Clock = ManualClock(config.pretend_now) if config.pretend_now else config.store.clock
        self.lease = Lease(config.store, config.settings)
        self.pacing, self.completions = Pacing(), Completions()
        self._callbacks = CallbackQueue(executor, config.settings.concurrency, self._tell)
        self._notifier = Notifier(config.callbacks, self._callbacks.submit, partial(executor.isolated, _listen))
        self.transactions = Transactions(Rows(config.store), self.clock, self._notifier.publish, wakes_workers=False)
        self.link = WorkerLink(config.store, executor)
        self.runners = self._make_runners()
        self.progress_writer = ProgressWriter(self.transactions, self.link, self.executions)
        openings = Openings(config.settings.queue_limits())
        self.completer = Completer(self.transactions, self.lease.id, self.completions, self.pacing, openings)
        # A worker's one row can vouch for one reserve, which is the jobs'.
        self.reserve: Reserve | None = None
        if config.runs_jobs:
            self.reserve = Reserve(config.store, self.lease, self.runners[0], self.completions, self.pacing.room_freed)
        feeders = [
            Feeder(runner, self.transactions, self.clock, openings, None if position else self.reserve)
            for position, runner in enumerate(self.runners)
        ]
        self._dispatcher = Dispatcher(
            self.transactions, self.lease, feeders, self.completions, self.pacing, openings, self._callbacks.holds_back
        )
        self._functions = config.registry.functions.by_name

    def join(self) -> None:
        """Before any work. Raises WrongEnvironment."""
        mark_or_refuse(self.store, self.config.settings.environment)
        self.lease.join(self.capabilities())

    def _make_runners(self) -> list[Runner]:
        config, settings = self.config, self.config.settings
        clock, is_held = self.clock, self.lease.is_held
        context = RunnerContext(self._executor, clock, self.completions, is_held, self.pacing.room_freed)
        jobs = []
        if config.runs_jobs:
            own = replace(context, room_freed=self._job_ended)
            jobs.append(JobRunner(own, config.registry, settings, config.queues, config.lock, self.link))
        adapters = [AdapterRunner(context, adapter, settings.concurrency) for adapter in config.adapters]
        return [*jobs, *adapters, *([StreamRunner(context, config.stream)] if config.stream else [])]

    def _job_ended(self) -> None:
        if self.reserve is not None:
            self.reserve.room_freed()

    def _tell(self, report: Report) -> None:
        self._notifier.tell(report)

    def capabilities(self) -> Capabilities:
        declared = Capabilities(declarations=self.config.declarations())
        return reduce(or_, (runner.capabilities for runner in self.runners), declared)

    def executions(self) -> list[Execution]:
        return [execution for runner in self.runners for execution in runner.executions()]

    def has_news(self) -> bool:
        """Whether an outcome is still to be stored, or told of."""
        return bool(self.completions or self._callbacks)

    def is_idle(self) -> bool:
        # In the order in which work passes through them.
        return not self.reserve and not self.executions() and not self.has_news()

    def poll(self, due_by: datetime | None = None, *, ahead: float = 0) -> Poll:
        """Take at most one batch for each runner, of what is due by then or by now, or failing that soon `ahead`."""
        if (functions := self.config.registry.functions.by_name) is not self._functions:
            if functions.keys() != self._functions.keys():
                self.lease.stop_polling()  # A function that is registered late was not being polled for.
            self._functions = functions
        coverage = self.lease.polled(self.store.now())
        if self.config.pretend_now:
            coverage = Coverage(self.config.pretend_now)
        due_by = due_by or self.clock.now()
        look_until = due_by + timedelta(seconds=self.config.settings.poll_interval)
        return self._dispatcher.poll(due_by, look_until, coverage, ahead)

    def release_unacknowledged_claims(self) -> None:
        """Give back runs that were claimed by a commit whose answer never arrived. Only the polling thread may."""
        reserved = self.reserve.executions() if self.reserve else []
        known = {execution.run.id for execution in (*reserved, *self.executions())} | self.completions.run_ids()
        claimed = self.store.runs.running().filter(worker=self.lease.id)
        self.completions.put(*(Completion(run, NOT_BEGUN, self.clock.now()) for run in claimed if run.id not in known))

    def close(self) -> None:
        for runner in self.runners:
            runner.close()
        self._callbacks.close()


def _listen(listener: Callable[..., object], *args: object) -> None:
    resolved(listener(*args))
