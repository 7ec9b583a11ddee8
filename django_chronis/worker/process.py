"""A worker: the threads that poll, record, renew the lease and do the chores, and how they end."""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime

from django.db import Error

from django_chronis.db.clock import elapsed
from django_chronis.engine.dispatcher import Dispatcher, WorkerConfig
from django_chronis.engine.finish import Completion
from django_chronis.engine.recover import lost
from django_chronis.errors import SchedulerError
from django_chronis.logs import logger
from django_chronis.timing.backoff import backoff
from django_chronis.worker.lease import RENEW_AFTER
from django_chronis.worker.loop import Loop
from django_chronis.worker.maintenance import Maintenance

_LAST_WORDS_SECONDS = 2  # For storing what was given up, when the database may well be down.
_TICK_SECONDS = 0.01


class Worker:
    """With `once` it does what is due when it starts, and then ends by itself."""

    def __init__(self, plan: WorkerConfig, *, once: bool = False, until: Callable[[], bool] = lambda: False) -> None:
        self._plan, self._once, self._until = plan, once, until
        self.dispatcher = dispatcher = Dispatcher(plan, inline=False)
        self._chores = Maintenance(dispatcher)
        self._chores_due = dict.fromkeys(self._chores.all(), 0.0)
        if once:  # It prunes as it winds down, and two threads cannot share a pass.
            del self._chores_due[self._chores.prune]
        self._due_by: datetime | None = None
        self._unsure = False
        self._fruitless = 0
        self._stuck_since: float | None = None
        self._stops = 0
        self._pid = os.getpid()
        self._asked_to_stop = threading.Event()
        self._polling = threading.Lock()
        self._ended = threading.Event()
        self._error: BaseException | None = None

        def routine(name: str, step: Callable[[], float | None], wake: threading.Event | None = None) -> Loop:
            return Loop(name, plan.store, plan.settings.lease, step, self._doubt, wake)

        self._poller = routine("poll", self._poll, dispatcher.wake)
        self._recorder = routine("record", self._record, dispatcher.landed)
        self._keeper = routine("lease", self._renew)
        self._routines = [self._poller, self._recorder, self._keeper, routine("chores", self._do_chores)]
        # Lock adapters are user code, which must not be able to hold up the lease.
        self._routines.append(routine("upkeep", self._maintain))

    @property
    def is_running(self) -> bool:
        """Never in a forked process, which has this object and none of its threads."""
        return not self._ended.is_set() and os.getpid() == self._pid

    def start(self) -> None:
        """Raises if the database cannot be used. After that, trouble is logged and outlasted."""
        try:
            self._begin()
        except BaseException:
            self._ended.set()
            raise

    def _begin(self) -> None:
        dispatcher, store = self.dispatcher, self._plan.store
        dispatcher.lease.join()
        self._plan.sync_declarations()
        if self._once:
            self._chores.recover()
            while dispatcher.completions and dispatcher.record():
                pass
            self._due_by = self._plan.present or store.now()
        for routine in self._routines:
            routine.start()
        threading.Thread(target=self._oversee, name="chronis-worker", daemon=True).start()

    def stop(self, *, insist: bool = True) -> None:
        """Ask it to stop. Insisting, after it has been asked, gives up the unfinished runs at once."""
        self.dispatcher.claiming = False
        self._stops = self._stops + 1 if insist else max(self._stops, 1)
        self._asked_to_stop.set()

    def wait(self) -> None:
        """Raises SchedulerError if a worker that runs once could not do its work."""
        while not self._ended.wait(1):
            pass
        if self._error is not None:
            raise SchedulerError(f"The database could not be used: {' '.join(str(self._error).split())}")

    @contextmanager
    def stopping_on_signals(self) -> Iterator[None]:
        numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
        before = {number: signal.signal(number, lambda *_: self.stop()) for number in numbers}

        def restore() -> None:
            while before:
                signal.signal(*before.popitem())

        if hasattr(os, "register_at_fork"):  # Or a process that a job forks could not be terminated.
            os.register_at_fork(after_in_child=restore)
        try:
            yield
        finally:
            restore()

    def _doubt(self) -> None:
        self._unsure = True
        self.dispatcher.lease.doubt()
        if self._once:
            for routine in self._routines:
                if routine.failing_since and elapsed() - routine.failing_since > self._plan.settings.lease:
                    self._error = routine.error
                    self._asked_to_stop.set()

    def _poll(self) -> float | None:
        dispatcher, interval = self.dispatcher, self._plan.settings.poll_interval
        with self._polling:
            if self._unsure:
                self._unsure = False
                dispatcher.give_back_strays()
            if not dispatcher.claiming:
                return None
            was_idle = self._is_idle()  # Read first: a run that ends during the poll can release another.
            poll = dispatcher.poll(self._due_by)
        if self._until() or (self._once and was_idle and not (poll.worked or self._worth_waiting(poll.waiting))):
            self._asked_to_stop.set()
        if poll.worked:
            self._fruitless, self._stuck_since = 0, None
            return 0
        self._fruitless = self._fruitless + 1 if poll.waiting else 0
        if poll.waiting:
            interval = min(interval, backoff(_TICK_SECONDS / 2, self._fruitless))
        if self._once:
            return min(interval, 2 * _TICK_SECONDS)
        soon = (poll.next_at - self._plan.store.clock.estimate()).total_seconds() if poll.next_at else interval
        return max(min(soon, interval), 0)

    def _worth_waiting(self, waiting: bool) -> bool:
        """Due work that is only held by a rate will come. What others have locked is theirs, after a moment."""
        self._stuck_since = self._stuck_since or elapsed()
        rationed = any(runner.opens_at() for runner in self._plan.runners)
        return waiting and (rationed or elapsed() - self._stuck_since < 1)

    def _record(self) -> float | None:
        self.dispatcher.gather()
        if not self.dispatcher.record():
            return _TICK_SECONDS
        return 0 if self.dispatcher.completions else None

    def _renew(self) -> float:
        dispatcher, lease = self.dispatcher, self.dispatcher.lease
        stalled = next((each for each in self._routines if each.error and each is not self._keeper), None)
        lease.problem = dispatcher.watchdog.problem or (stalled and f"Failing: {stalled.error!r:.300}") or None
        if lapsed := not lease.is_held():
            dispatcher.watchdog.lapse()
        lease.renew()
        for runner in self._plan.runners:
            runner.lease_renewed(lease.safe_until)
        if lapsed:
            dispatcher.wake.set()
        return min(lease.seconds * RENEW_AFTER, 5)

    def _do_chores(self) -> float:
        chore = min(self._chores_due, key=self._chores_due.__getitem__)
        if (rest := self._chores_due[chore] - elapsed()) > 0:
            return rest
        self._chores_due[chore] = elapsed() + 1  # So that one which keeps failing lets the others by.
        self._chores_due[chore] = chore() + elapsed()
        return 0

    def _maintain(self) -> float:
        for runner in self._plan.runners:
            runner.maintain()
        return self._plan.settings.lease * RENEW_AFTER

    def _is_idle(self) -> bool:
        # In the order in which work passes through them.
        return not self.dispatcher.executions() and not self.dispatcher.completions and self.dispatcher.notifier.is_idle

    def _oversee(self) -> None:
        self._asked_to_stop.wait()
        try:
            self._wind_down()
        except Exception as error:
            logger.error("The worker did not stop cleanly: %r", error)
        finally:
            for routine in self._routines:
                routine.end()
            self.dispatcher.close()
            self._plan.store.disconnect()
            self._ended.set()

    def _wind_down(self) -> None:
        dispatcher, store = self.dispatcher, self._plan.store
        dispatcher.claiming = False
        deadline = elapsed() + (0 if self._error else self._plan.settings.shutdown_timeout)
        if executions := dispatcher.executions():
            logger.info("Stopping: waiting for %d unfinished. A second signal gives them up.", len(executions))
        while (self._polling.locked() or not self._is_idle()) and elapsed() < deadline and self._stops < 2:
            dispatcher.lease.polling_since = None
            self._ended.wait(_TICK_SECONDS)

        verdict = lost("The worker was shut down before the run ended.")
        for execution in dispatcher.executions():
            execution.stop(verdict)
            dispatcher.queue([Completion(execution.run, execution.stopped_as or verdict, store.clock.estimate())])
        deadline = elapsed() + _LAST_WORDS_SECONDS
        while (dispatcher.completions or not dispatcher.notifier.is_idle) and elapsed() < deadline:
            self._ended.wait(_TICK_SECONDS)

        if dispatcher.completions:
            logger.error("%d outcomes could not be stored, and will be recorded as lost.", len(dispatcher.completions))
        while self._once and not self._stops and not self._error and self._chores.prune_a_batch():
            pass
        # In a thread, since a database that does not answer must not hold up the exit.
        last = threading.Thread(target=self._sign_off, name="chronis-sign-off", daemon=True)
        last.start()
        last.join(_LAST_WORDS_SECONDS)

    def _sign_off(self) -> None:
        dispatcher = self.dispatcher
        for routine in self._routines:
            routine.end()
        for routine in self._routines:
            routine.join()  # A last renewal would bring the row back.
        try:
            if not dispatcher.completions:
                dispatcher.tallies.save()
                dispatcher.lease.leave(keep_row=dispatcher.capabilities().runs_jobs)
        except Error as error:
            logger.error("The worker could not sign off; its lease will run out instead: %s", error)
        finally:
            self._plan.store.disconnect()
