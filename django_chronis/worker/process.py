"""A running worker: the threads that turn its engine, and how they start and end."""

import os
import threading
from collections.abc import Callable
from datetime import datetime
from enum import IntEnum
from functools import partial

from django.db import Error

from django_chronis.db.clock import elapsed
from django_chronis.db.wake_ups import Listener
from django_chronis.errors import SchedulerError
from django_chronis.execution.attempt import Execution
from django_chronis.execution.completions import Completion
from django_chronis.execution.executor import ThreadedExecutor
from django_chronis.logs import logger
from django_chronis.schedules.zone_rules import correct_stored_slots
from django_chronis.worker.config import WorkerConfig
from django_chronis.worker.engine import Engine
from django_chronis.worker.heartbeat import Heartbeat
from django_chronis.worker.inline import store_outcomes
from django_chronis.worker.lease import RENEW_AFTER
from django_chronis.worker.loop import Loop
from django_chronis.worker.maintenance import Maintenance, Pruner
from django_chronis.worker.poller import Poller
from django_chronis.worker.recovery import lost_by
from django_chronis.worker.startup import check_migrated
from django_chronis.worker.subprocesses import Subprocesses

GIVE_UP_SECONDS = 5  # From giving the runs up until `wait` returns, at most.
_LAST_WRITE_SECONDS = 2  # For storing what was given up, and again for leaving: the database may well be down.
_LONG_STEP_SECONDS = 600  # For the steps that may read a whole table.
_TICK_SECONDS = 0.01


class Stage(IntEnum):
    """A worker only ever moves to a later one."""

    RUNNING = 0
    DONE = 1  # It has no more to do.
    RETIRING = 2  # It claims nothing more, and waits for its runs however long they take.
    STOPPING = 3  # It waits for them only until SHUTDOWN_TIMEOUT.
    GIVING_UP = 4


class WorkerProcess:
    """With `once` it does what is due when it starts, and then ends by itself."""

    def __init__(self, config: WorkerConfig, *, once: bool = False) -> None:
        self._once, self._store, self._settings = once, config.store, config.settings
        self._engine = Engine(config, ThreadedExecutor())
        self.subprocesses = Subprocesses(self._engine)
        self._pruner = Pruner(config.store, config.settings.keep_days)
        self.id, self._pid = self._engine.lease.id, os.getpid()
        self._loops: list[Loop] = []
        self._stage = Stage.RUNNING
        self._wait_until = float("inf")
        self._failure: str | None = None
        self._given_up: list[Execution] = []
        self._leaving = threading.Event()
        self._ended = threading.Event()

    @property
    def is_running(self) -> bool:
        """Never in a forked process, which has this object and none of its threads."""
        return not self._ended.is_set() and os.getpid() == self._pid

    def start(self, joined: Callable[[], object] = lambda: None) -> None:
        """Raises if the database cannot be used, and else calls `joined`. Later trouble is logged and outlasted."""
        engine = self._engine
        try:
            check_migrated(self._store)
            engine.join()
            joined()
            engine.config.sync_declarations()
            if self._once:
                correct_stored_slots(engine.transactions)
                Maintenance(engine).recover()
                store_outcomes(engine)
            due_by = engine.clock.now() if self._once else None
            poller = Poller(engine, due_by, partial(self._finish, due_by), self._stop_refused)
        except BaseException:
            self._ended.set()
            raise
        self._loops = self._make_loops(poller, Maintenance(engine, due_by))
        for loop in self._loops:
            loop.start()
        threading.Thread(target=self._supervise, args=[poller], name="chronis-worker", daemon=True).start()

    def unfinished(self) -> list[Execution]:
        """The attempts under way, and those that it gave up on stopping."""
        return list(dict.fromkeys([*self._given_up, *self._engine.executions()]))

    def job_counts(self) -> tuple[int, int, int]:
        """How many jobs it has reserved, how many it is running, and how many it may run at once."""
        jobs = self._engine.runners[0]
        return len(self._engine.reserve or ()), len(jobs.executions()), jobs.capacity

    def poll_now(self) -> None:
        self._engine.pacing.poll_now.set()

    def stop(self) -> None:
        """Claim nothing more, and let the runs under way end, for at most SHUTDOWN_TIMEOUT."""
        self._move_to(Stage.STOPPING, within=self._settings.shutdown_timeout + GIVE_UP_SECONDS)

    def retire(self) -> None:
        """Claim nothing more, and end when the runs under way have."""
        self._move_to(Stage.RETIRING)

    def give_up(self) -> None:
        """Stop, and record the runs under way as lost."""
        self._move_to(Stage.GIVING_UP, within=GIVE_UP_SECONDS)

    def wait(self) -> None:
        """Raises SchedulerError if it ended because it could not do its work."""
        # With a limit, since the shutdown itself can be stuck, as on a log that nobody reads.
        while not self._ended.wait(1) and elapsed() < self._wait_until:
            pass
        if self._failure is not None:
            raise SchedulerError(self._failure)

    def _move_to(self, stage: Stage, within: float = float("inf")) -> None:
        self._stage, self._wait_until = max(self._stage, stage), min(self._wait_until, elapsed() + within)
        self._engine.link.is_shutting_down = self._stage >= Stage.STOPPING
        self._leaving.set()

    def _stop_refused(self, why: str) -> None:
        """Its runs may end: it may be a rightful worker from before the setting was deployed."""
        self._failure = why
        self.stop()
        logger.error("%s", why)

    def _finish(self, due_by: datetime | None) -> None:
        """There is no more to do, unless what was done has raised an alert."""
        if alerts := self._engine.config.alerts:
            if alerts.check(self._engine.transactions, due_by, gathers=False).worked:
                return
            alerts.beat()
        self._move_to(Stage.DONE)

    def _make_loops(self, poller: Poller, maintenance: Maintenance) -> list[Loop]:
        engine, store, lease = self._engine, self._store, self._engine.lease
        vital = [
            Loop("poll", store, lease, poller.step, engine.pacing.poll_now),
            Loop("complete", store, lease, self._complete, engine.completions.arrived),
        ]
        if engine.reserve is not None:
            engine.reserve.open()
            vital.append(Loop("start", store, lease, engine.reserve.start_some, engine.reserve.wake))
        # Lock adapters are user code, so they get a thread in which they can hold up nothing else.
        others = [Loop("maintenance", store, lease, maintenance.step), Loop("runners", store, lease, self._maintain)]
        engine.link.has_writer = True
        others.append(Loop("progress", store, lease, engine.progress_writer.step, engine.link.checkpoint_saved))
        if not self._once:  # That one prunes as it leaves.
            others.append(Loop("prune", store, lease, self._pruner.step, step_limit=_LONG_STEP_SECONDS))
            others.append(Loop("zones", store, lease, self._correct_zones, step_limit=_LONG_STEP_SECONDS))
        heartbeat = Loop("lease", store, lease, Heartbeat(engine, vital, others).step)
        if self._once or not (self._settings.notify and store.dialect.notifies):
            return [*vital, heartbeat, *others]
        return [*vital, heartbeat, *others, Loop("listen", store, lease, Listener(store, self.poll_now).step)]

    def _complete(self) -> float | None:
        completer = self._engine.completer
        if self._stage is Stage.RUNNING:
            completer.gather()
        if self.subprocesses.is_ending or not completer.store_batch():
            return _TICK_SECONDS
        return 0 if self._engine.completions else None

    def _correct_zones(self) -> None:
        """Once, since a process keeps the rules that it started with."""
        correct_stored_slots(self._engine.transactions)
        self._store.disconnect()
        self.poll_now()

    def _maintain(self) -> float:
        for runner in self._engine.runners:
            runner.maintain()
        return self._settings.lease * RENEW_AFTER

    def _supervise(self, poller: Poller) -> None:
        try:
            while not self._leaving.wait(min(self._settings.lease / 10, 2)):
                self._check_loops()
            poller.stop()
            if self._engine.reserve is not None:
                self._engine.reserve.close()
            self._shut_down(poller)
        except Exception as error:
            logger.error("The worker did not stop cleanly: %r", error)
        finally:
            try:
                for loop in self._loops:
                    loop.end()
                self._engine.close()
                self._store.disconnect()
            finally:
                self._ended.set()

    def _check_loops(self) -> None:
        """It neither logs nor queries, so nothing that stalls the loops can stall it too."""
        for loop in self._loops:
            loop.interrupt_if_stuck()
            if loop.has_died:
                self._fail(f"The worker's {loop.name} thread has died.")
            elif self._once and loop.error and loop.stalled_for() > self._settings.lease:
                self._fail(f"The database could not be used: {' '.join(str(loop.error).split())}")

    def _fail(self, why: str) -> None:
        self._failure = why
        self.give_up()

    def _shut_down(self, poller: Poller) -> None:
        engine = self._engine
        if executions := engine.executions():
            logger.info("Stopping: waiting for %d unfinished. A second signal gives them up.", len(executions))

        def may_go_on() -> bool:
            engine.lease.stop_polling()
            self._check_loops()
            return self._stage is Stage.GIVING_UP or (not poller.is_polling and engine.is_idle())

        self._wait_for(lambda: self._stage is not Stage.RETIRING or may_go_on(), float("inf"))
        self._wait_for(may_go_on, self._settings.shutdown_timeout)
        served = engine.capabilities()
        self._given_up = engine.executions()
        with self.subprocesses.giving_up(self._given_up):
            for execution in self._given_up:
                outcome = lost_by(
                    served, execution.definition, "The worker was shut down before the run ended.", crashed=False
                )
                execution.stop(outcome)
                at = engine.clock.estimate()
                engine.completions.put(Completion(execution.run, execution.final_outcome(outcome), at))
        self._wait_for(lambda: not (engine.reserve or engine.has_news()), _LAST_WRITE_SECONDS)
        if engine.completions:
            logger.error("%d outcomes could not be stored, and will be recorded as lost.", len(engine.completions))
        while self._once and self._stage is Stage.DONE and self._pruner.prune_a_batch():
            pass
        if self._stage is Stage.DONE and engine.config.alerts:
            engine.config.alerts.close()
        # In a thread, since a database that does not answer must not hold up the exit.
        last = threading.Thread(target=self._leave, name="chronis-leave", daemon=True)
        last.start()
        last.join(_LAST_WRITE_SECONDS)

    def _wait_for(self, condition: Callable[[], bool], seconds: float) -> None:
        deadline = elapsed() + seconds
        while not condition() and elapsed() < deadline:
            self._ended.wait(_TICK_SECONDS)

    def _leave(self) -> None:
        for loop in self._loops:
            loop.end()
        for loop in self._loops:
            loop.join()  # A last renewal would bring the row back.
        try:
            self._store.adopt_thread(idle_limit=_LAST_WRITE_SECONDS)
            if not self._engine.completions:
                self._engine.lease.leave(keep_row=self._engine.config.runs_jobs)
        except Error as error:
            logger.error("The worker could not sign off; its lease will run out instead: %s", error)
        finally:
            self._store.disconnect()
