"""Where jobs run: picks the executor, and holds the lock adapter's lock around the run."""

import json
from collections import defaultdict
from dataclasses import replace
from datetime import datetime
from typing import Any

from asgiref.sync import async_to_sync, sync_to_async

from django_chronis import signals
from django_chronis.conf import Settings
from django_chronis.engine.due_work import DueWork, Heads, job_wants
from django_chronis.engine.finish import WAITING_FOR_LOCK
from django_chronis.executors import capture
from django_chronis.executors.calls import Call, as_request, is_async, perform
from django_chronis.executors.children import Children
from django_chronis.executors.event_loop import EventLoop, own_thread, perform_cancellably
from django_chronis.executors.execution import Execution
from django_chronis.executors.handoff import hand_off
from django_chronis.executors.importable import address
from django_chronis.executors.outcome import NOT_BEGUN, Outcome, failure
from django_chronis.executors.savepoints import under_savepoints
from django_chronis.executors.threads import ThreadPool, perform_stoppably
from django_chronis.infos import CurrentRun
from django_chronis.locks import LockAdapter
from django_chronis.logs import logger
from django_chronis.models import Schedule
from django_chronis.models.capabilities import Capabilities
from django_chronis.registry.functions import Registry
from django_chronis.registry.task_queues import is_task
from django_chronis.runners.runner import Runner


class _Function:
    """A registered function, and what is worth working out only once about it."""

    def __init__(self, function: Any) -> None:
        self.function = function
        self.is_task = is_task(function)
        self.is_async = not self.is_task and is_async(function)
        self.address = None if self.is_task else address(function)


class JobRunner(Runner):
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
        self._threads = ThreadPool("job", settings.concurrency, self._execute)
        self._loop = EventLoop(self._aexecute)
        self._children = Children(self._execute)
        capture.install()

    def add_to(self, capabilities: Capabilities) -> Capabilities:
        return replace(
            capabilities, functions=tuple(self._registry.functions.by_name), queues=self._queues, runs_jobs=True
        )

    def wants(self, heads: Heads, due_by: datetime, look_until: datetime) -> list[DueWork]:
        return job_wants(heads, self._registry.functions.by_name, self._queues, due_by)

    def stoppable(self, schedule: Schedule) -> bool | None:
        served = schedule.function in self._registry.functions.by_name
        if schedule.is_rule or not served or (self._queues and schedule.queue not in self._queues):
            return None
        return self._function(schedule).is_async or self._in_child(schedule)

    def launch(self, executions: list[Execution]) -> None:
        if self.tower.inline:
            for execution in executions:
                self._execute(execution)
            return
        places: dict[Children | EventLoop | ThreadPool[Execution], list[Execution]] = defaultdict(list)
        for execution in executions:
            if self._in_child(execution.schedule):
                places[self._children].append(execution)
            else:
                places[self._loop if self._function(execution.schedule).is_async else self._threads].append(execution)
        for place, its_executions in places.items():
            place.submit(its_executions)

    def lease_renewed(self, until: float) -> None:
        self._children.live_until(until)

    def maintain(self) -> None:
        self._children.retire_idle()
        for execution in self.executions.copy() if self._lock else ():
            refused = execution.locked and self._ask_lock("extend", execution, self._settings.lease) is False
            if refused and execution.locked:  # Else it was released while we asked.
                logger.warning("The lock on %s could not be extended.", execution.schedule.job_id)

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

    def _execute(self, execution: Execution) -> None:
        self.tower.land(self, execution, self._outcome(execution))

    def _outcome(self, execution: Execution) -> Outcome:
        try:
            return (under_savepoints if self.tower.inline else as_request)(self._attempt, execution)
        except BaseException as exception:
            return failure(exception)
        finally:
            self._release(execution)

    def _attempt(self, execution: Execution) -> Outcome:
        if refusal := self._begin(execution):
            return refusal
        function, call = self._function(execution.schedule), self._call(execution)
        if function.is_task:
            return hand_off(call)
        if function.address and self._in_child(execution.schedule):
            return self._children.perform(execution, call, function.address)
        if function.is_async:
            return async_to_sync(perform_cancellably)(execution, call)
        return perform_stoppably(execution, call) if execution.schedule.timeout_seconds else perform(call)

    async def _aexecute(self, execution: Execution) -> None:
        try:
            async with own_thread():
                may_block = self._lock is not None or signals.run_started.has_listeners(Schedule)
                refusal = await sync_to_async(self._begin)(execution) if may_block else self._begin(execution)
                outcome = refusal or await perform_cancellably(execution, self._call(execution))
                if execution.locked:
                    await sync_to_async(self._release)(execution)
        except BaseException as exception:
            outcome = failure(exception)
        self.tower.land(self, execution, outcome)

    def _begin(self, execution: Execution) -> Outcome | None:
        """Everything between the claim and the call. An outcome means that the call must not be made."""
        if self._lock is not None:
            if not self._ask_lock("acquire", execution, self._settings.lease):
                return replace(NOT_BEGUN, reason=WAITING_FOR_LOCK, wait=min(self._settings.poll_interval, 1))
            execution.locked = True
        if not self.tower.may_start():
            return NOT_BEGUN
        if signals.run_started.receivers:
            job = execution.schedule
            signals.run_started.send_robust(Schedule, run=execution.run.info(job.job_id), job=job.info())
        return None

    def _call(self, execution: Execution) -> Call:
        job, run = execution.schedule, execution.run
        metadata = {} if job.metadata_json == "{}" else json.loads(job.metadata_json)
        args = [] if job.args_json == "[]" else json.loads(job.args_json)
        kwargs = {} if job.kwargs_json == "{}" else json.loads(job.kwargs_json)
        current = CurrentRun(run.id, job.job_id, run.scheduled_for, run.attempt, metadata, job.owner)
        return Call(self._function(job).function, args, kwargs, current)

    def _release(self, execution: Execution) -> None:
        if execution.locked:
            execution.locked = False
            self._ask_lock("release", execution)

    def _ask_lock(self, method: str, execution: Execution, *args: float) -> object:
        try:
            return getattr(self._lock, method)(execution.schedule.job_id, *args)
        except Exception as error:
            logger.error("The lock adapter could not %s %s: %r", method, execution.schedule.job_id, error)
            return None
