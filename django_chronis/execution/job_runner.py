"""Running jobs, each in the place that suits it: a thread, the event loop or a child process."""

import json
from collections import defaultdict
from typing import Any

from asgiref.sync import async_to_sync, sync_to_async

from django_chronis import signals
from django_chronis.conf import Settings
from django_chronis.execution.attempt import Execution
from django_chronis.execution.child.pool import Children
from django_chronis.execution.current_run import CurrentRun, with_context
from django_chronis.execution.event_loop import EventLoop, own_thread, perform_cancellably
from django_chronis.execution.executor import Place
from django_chronis.execution.greenlets import async_refusal, threads_are_greenlets
from django_chronis.execution.handoff import hand_off
from django_chronis.execution.held_locks import HeldLocks
from django_chronis.execution.invocation import Invocation, load_middleware, perform
from django_chronis.execution.job_context import JobContext, WorkerLink
from django_chronis.execution.log_capture import install_log_capture
from django_chronis.execution.runner import Runner, RunnerContext
from django_chronis.execution.threads import perform_stoppably
from django_chronis.execution.watchdog import Watchdog
from django_chronis.limits import Limit
from django_chronis.locks import LockAdapter
from django_chronis.memory import parse_size
from django_chronis.models import Run, Schedule
from django_chronis.models.call import Definition, job_info
from django_chronis.models.capabilities import Capabilities
from django_chronis.models.lanes import Lane
from django_chronis.registry.addresses import address, is_async, task_address
from django_chronis.registry.functions import Registry
from django_chronis.registry.task_queues import is_task
from django_chronis.runs.outcome import LEASE_LAPSED, NOT_BEGUN, Outcome, failure
from django_chronis.statuses import RunStatus


class _Function:
    """A registered function, and what is worth working out only once about it."""

    def __init__(self, function: Any, *, runs_here: bool) -> None:
        """`runs_here` says of a django.tasks task that it is called, and not handed to its backend."""
        self.function = function
        self.task = TaskCalls(function) if runs_here else None
        self.is_handed_off = is_task(function) and not runs_here
        self.is_async = not self.is_handed_off and is_async(function.func if runs_here else function)
        self.address = task_address(function) if runs_here else None if self.is_handed_off else address(function)

    def place_for(self, job: Definition, run: Run) -> Place:
        """A run that was lost in a crash may have caused it, and in a child it can take no other run along."""
        if self.address and (job.isolate or run.crashes or (job.timeout_seconds and not self.is_async)):
            return Place.CHILD
        if self.is_async and threads_are_greenlets():
            return Place.CHILD if self.address else Place.THREAD  # To be refused there.
        return Place.EVENT_LOOP if self.is_async else Place.THREAD


class JobRunner(Runner):
    def __init__(
        self,
        context: RunnerContext,
        registry: Registry,
        settings: Settings,
        queues: tuple[str, ...],
        lock: LockAdapter | None,
        link: WorkerLink,
    ) -> None:
        super().__init__(context, context.executor.capacity(settings.concurrency))
        self._registry, self._queues, self._limits = registry, queues, settings.queue_limits()
        self._locks = None if lock is None else HeldLocks(lock, settings)
        self._link, self._middleware = link, load_middleware(settings.middleware)
        self._known: dict[tuple[str, bool], _Function] = {}
        self._served: tuple[object, Capabilities] = None, Capabilities()
        self._threads = context.executor.pool("job", settings.concurrency, self._execute)
        self._loop = EventLoop(self._aexecute)
        self._children = Children(self._execute, settings.child_max_runs, parse_size(settings.child_max_memory))
        self._watchdog = Watchdog(self.executions, context.lease_is_held)
        install_log_capture()

    @property
    def capabilities(self) -> Capabilities:
        if self._served[0] is not (functions := self._registry.functions.by_name):
            self._served = functions, Capabilities(tuple(functions), self._queues, runs_jobs=True)
        return self._served[1]

    @property
    def problem(self) -> str | None:
        return self._watchdog.problem

    def shared_limit(self, lane: Lane) -> Limit | None:
        return self._limits.get(lane.queue)

    def can_stop(self, definition: Definition, run: Run) -> bool:
        function = self._function(definition)
        return function.is_async or self._context.executor.place(function.place_for(definition, run)) is Place.CHILD

    def lease_renewed(self, until: float) -> None:
        self._children.live_until(until)

    def maintain(self) -> None:
        self._children.retire_idle()
        if self._locks:
            self._locks.extend_all()

    def close(self) -> None:
        self._threads.close()
        self._loop.close()
        self._children.close()
        self._watchdog.close()

    def _start(self, executions: list[Execution]) -> None:
        self._watchdog.watch(executions)
        by_place: dict[Place, list[Execution]] = defaultdict(list)
        for execution in executions:
            by_place[self._place(execution)].append(execution)
        for place, together in by_place.items():
            pool = self._threads if place is Place.THREAD else self._children if place is Place.CHILD else self._loop
            pool.submit(together)

    def _function(self, job: Definition) -> _Function:
        key = name, enqueued = job.function or "", job.is_enqueued
        function, known = self._registry.functions.by_name[name], self._known.get(key)
        if known is None or known.function is not function:
            runs_here = self._registry.called_task(name, enqueued=enqueued) is not None
            known = self._known[key] = _Function(function, runs_here=runs_here)
        return known

    def _place(self, execution: Execution) -> Place:
        job = execution.definition
        return self._context.executor.place(self._function(job).place_for(job, execution.run))

    def _execute(self, execution: Execution) -> None:
        self._complete(execution, self._outcome(execution))

    def _outcome(self, execution: Execution) -> Outcome:
        try:
            return self._context.executor.isolated(self._attempt, execution)
        except BaseException as exception:
            return failure(exception)
        finally:
            if self._locks:
                self._context.executor.isolated(self._locks.release, execution)

    def _attempt(self, execution: Execution) -> Outcome:
        job = execution.definition
        function = self._function(job)
        if isinstance(call := self._begin(execution, function), Outcome):
            return call
        if function.is_handed_off:
            return hand_off(call)
        if function.address and self._context.executor.place(function.place_for(job, execution.run)) is Place.CHILD:
            return self._in_child(execution, call, function.address)
        if function.is_async:
            if function.place_for(job, execution.run) is Place.THREAD:
                return failure(async_refusal())
            return async_to_sync(perform_cancellably)(execution, call)
        return perform_stoppably(execution, call) if job.timeout_seconds else perform(call)

    def _in_child(self, execution: Execution, call: Invocation, address: tuple[str, str]) -> Outcome:
        outcome = self._children.perform(execution, call, address)
        if outcome.status == RunStatus.FAILED and not self._context.lease_is_held():
            execution.stop(LEASE_LAPSED)  # A child that its guard killed was lost, and did not crash.
        return outcome

    async def _aexecute(self, execution: Execution) -> None:
        try:
            async with own_thread():
                function = self._function(execution.definition)
                may_block = self._locks or signals.run_started.has_listeners(Schedule)
                try:
                    if may_block or (function.task and function.task.may_block(execution)):
                        begun = await sync_to_async(self._begin)(execution, function)
                    else:
                        begun = self._begin(execution, function)
                    outcome = begun if isinstance(begun, Outcome) else await perform_cancellably(execution, begun)
                finally:
                    if self._locks:
                        await sync_to_async(self._locks.release)(execution)
        except BaseException as exception:
            outcome = failure(exception)
        self._complete(execution, outcome)

    def _begin(self, execution: Execution, function: _Function) -> Outcome | Invocation:
        """Everything between the claim and the call. An outcome means that the call must not be made."""
        if self._locks and (refusal := self._locks.acquire(execution)):
            return refusal
        expiry = execution.run.expires_at
        if not self._context.lease_is_held() or (expiry and expiry < self._context.clock.estimate()):
            return NOT_BEGUN
        if signals.run_started.receivers:
            job = execution.definition
            signals.run_started.send_robust(
                Schedule, run=execution.run.info(job.job_id), job=job_info(job, execution.run)
            )
        return self._call(execution, function)

    def _call(self, execution: Execution, function: _Function) -> Invocation:
        job, run = execution.definition, execution.run
        metadata = {} if job.metadata_json == "{}" else json.loads(job.metadata_json)
        args = [] if job.args_json == "[]" else json.loads(job.args_json)
        kwargs = {} if job.kwargs_json == "{}" else json.loads(job.kwargs_json)
        if job.argument_types_json and isinstance(job, Schedule):
            args, kwargs = job.arguments(strict=True)
        current = CurrentRun(run.id, job.job_id, run.scheduled_for, run.attempt, metadata, job.owner)
        context = execution.context = JobContext(self._link, job, run)
        context.args, context.kwargs = args, kwargs
        with_context(current, context)
        if function.task:
            args = function.task.begin(execution, args)
            return Invocation(function.task.function, args, kwargs, current, is_task=True, middleware=self._middleware)
        return Invocation(function.function, args, kwargs, current, middleware=self._middleware)


class TaskCalls:
    def __init__(self, task: Any) -> None:
        # Late: a site with no tasks need not have django.tasks.
        from django_chronis.runs import task_results
        from django_chronis.runs.task_state import task_function

        self._task, self.function, self._results = task, task_function(task), task_results

    def may_block(self, execution: Execution) -> bool:
        """Whether `begin` must be kept out of the event loop."""
        return self._results.starting_may_block(execution.definition, execution.run)

    def begin(self, execution: Execution, args: list[Any]) -> list[Any]:
        """Sends task_started, and returns the positional arguments for `function`."""
        self._results.send_started(self._task, execution.definition, execution.run)
        if self._task.takes_context:
            return [self._results.state_of_run(execution.definition, execution.run, self._task.backend), *args]
        return args
