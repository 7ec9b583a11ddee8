"""An engine that a test turns one transaction at a time, and whose runs end only when the test lets them."""

from contextlib import contextmanager

from django_chronis import scheduler
from django_chronis.execution.executor import InlineExecutor
from django_chronis.worker.engine import Engine
from django_chronis.worker.inline import store_outcomes


class _HeldPool:
    unfinished = 0

    def __init__(self, held, work):
        self._held, self._work = held, work

    def submit(self, items):
        self._held += [(self._work, item) for item in items]

    def close(self):
        self._held.clear()


class HeldExecutor(InlineExecutor):
    def __init__(self, threads, holding):
        self._threads, self._holding, self.held = threads, holding, []

    def capacity(self, concurrency):
        return self._threads

    def pool(self, name, size, work):
        return _HeldPool(self.held, work) if name in self._holding else super().pool(name, size, work)


class Stepper:
    def __init__(self, clock, threads, holding):
        self._clock, self._executor = clock, HeldExecutor(threads, holding)
        self.engine = Engine(scheduler.gateway.worker_config(scheduler.gateway.caller()), self._executor)

    def pass_time(self, **duration):
        """With the engine up, but taking nothing."""
        self._clock.jump(**duration)
        self.engine.lease.polled(self._clock.now)
        self.engine.lease.renew(self.engine.capabilities())

    def poll(self):
        """Returns the schedules whose runs it started."""
        before = len(self._executor.held)
        self.engine.poll()
        return [execution.definition for _, execution in self._executor.held[before:]]

    def fill(self):
        """Poll until nothing more can start."""
        before = len(self._executor.held)
        while self.engine.poll().worked:
            pass
        return [execution.definition for _, execution in self._executor.held[before:]]

    def finish(self, count=None):
        """Let the oldest runs, or all, call their functions and end."""
        self.call_all(count)
        store_outcomes(self.engine)

    def call_all(self, count=None):
        held = self._executor.held
        for work, execution in [held.pop(0) for _ in held[:count]]:
            work(execution)


@contextmanager
def stepping(clock, threads, holding=("job",)):
    stepper = Stepper(clock, threads, holding)
    stepper.engine.lease.join(stepper.engine.capabilities())
    try:
        yield stepper
    finally:
        stepper.engine.close()
