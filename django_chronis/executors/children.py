"""Reusable child processes, for jobs that must be stoppable or kept apart from the worker."""

import os
import pickle
import signal
import socket
import struct
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import connections

from django_chronis.db.clock import elapsed
from django_chronis.errors import SchedulerError
from django_chronis.executors.calls import Call
from django_chronis.executors.execution import Execution
from django_chronis.executors.outcome import NOT_BEGUN, SUCCEEDED, Outcome, failure
from django_chronis.executors.pipe import Pipe
from django_chronis.executors.threads import ThreadPool
from django_chronis.infos import CurrentRun

_MOST_RUNS = 10_000
_OLDEST_SECONDS = 3600
_IDLEST_SECONDS = 300
_START_SECONDS = 120
_PATIENCE_SECONDS = 0.1
_FRESH_SECONDS = 0.01
_QUICK_JOBS = 5  # For each child, in that time.

_GUARD = Path(__file__).with_name("guard.py")
_BOOT = (  # Collecting while the site is imported frees nothing and slows the start.
    "import gc, sys; gc.disable(); sys.path[:] = sys.argv[2:]; "
    "from django_chronis.executors.child import serve; serve(int(sys.argv[1]))"
)


class ChildDied(SchedulerError):
    pass


class Child:
    """A process group: the Python process that runs jobs, whatever they start, and a guard."""

    def __init__(self) -> None:
        ours, theirs = socket.socketpair()
        with ours, theirs:
            command = [sys.executable, "-c", _BOOT, str(theirs.fileno()), *map(str, sys.path)]
            self._process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, pass_fds=[theirs.fileno()], process_group=0
            )
            self._pipe = Pipe(ours.dup())
        self._guard = subprocess.Popen(
            [sys.executable, "-I", "-S", _GUARD], stdin=subprocess.PIPE, bufsize=0, process_group=self._process.pid
        )
        self.born = self.used = elapsed()
        self.runs = 0

    def ask(self, message: object, patience: float = float("inf")) -> bytes:
        deadline = elapsed() + patience
        try:
            self._pipe.send(pickle.dumps(message))
            # A process that the job forked can keep the pipe open after the child is dead.
            return self._pipe.receive(lambda: self.is_alive() and elapsed() < deadline)
        except (EOFError, OSError):
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(1)
            self.dispose()
            code = self._process.returncode
            how = f"was killed by {signal.Signals(-code).name}" if code < 0 else f"exited with status {code}"
            raise ChildDied(f"The job's process {how}.") from None

    def live_until(self, deadline: float) -> None:
        """Tell the guard when, by `elapsed`, to kill the group unless it hears from us again."""
        with suppress(OSError, ValueError):  # It is dead, or has been disposed of.
            assert self._guard.stdin is not None
            self._guard.stdin.write(struct.pack("d", deadline))

    def is_alive(self) -> bool:
        return self._process.poll() is None

    def kill(self) -> None:
        # The guard is reaped last, so until then the group's id cannot have gone to another process.
        if self._guard.returncode is None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)

    def dispose(self) -> None:
        self.kill()
        self._process.wait()
        if self._guard.returncode is None:
            self._guard.communicate()
        self._pipe.close()


class Children:
    """`work` is called for each flight, in a thread that may then `perform` it."""

    def __init__(self, work: Callable[[Execution], object]) -> None:
        self._cores = os.cpu_count() or 1
        self._threads = ThreadPool("child", self._cores, work)  # As many children as it has working threads.
        self._lock = threading.Lock()
        self._idle: list[Child] = []
        self._all: set[Child] = set()
        self._starting = self._performed = 0
        self._governing = self._closed = False
        self._deadline = float("inf")

    def submit(self, executions: list[Execution]) -> None:
        self._threads.submit(executions)
        with self._lock:
            if not self._governing and self._threads.unfinished > self._threads.size:
                threading.Thread(target=self._govern, name="chronis-children", daemon=True).start()
                self._governing = True

    def _govern(self) -> None:
        """Allow more children while jobs wait behind slow ones. Quick ones are done before a child could start."""
        threads = self._threads
        while True:
            performed, starting = self._performed, self._starting
            time.sleep(_PATIENCE_SECONDS)
            with self._lock:
                if self._closed or threads.unfinished <= threads.size:
                    self._governing = False
                    return
            if not (starting or self._starting) and self._performed - performed < _QUICK_JOBS * threads.size:
                threads.resize(threads.size + self._cores)

    def perform(self, execution: Execution, call: Call, address: tuple[str, str]) -> Outcome:
        child = None
        try:
            child = self._take()
            if not execution.arm(child.kill):
                return NOT_BEGUN
            try:
                reply = child.ask((address, call.args, call.kwargs, _plain(call.run)))
            finally:
                execution.disarm()
            return _outcome(reply)
        except (ChildDied, OSError) as exception:
            return failure(exception.with_traceback(None))
        finally:
            if child is not None:
                self._give_back(child, spoiled=execution.stopped_as is not None)

    def live_until(self, deadline: float) -> None:
        """The children die at this time unless it is put off, even if the worker is frozen."""
        with self._lock:
            self._deadline = deadline
            for child in self._all:
                child.live_until(deadline)

    def retire_idle(self) -> None:
        with self._lock:
            stale = [child for child in self._idle if elapsed() - child.used > _IDLEST_SECONDS]
            self._idle = [child for child in self._idle if child not in stale]
        for child in stale:
            self._dispose(child)
        if not self._threads.unfinished:
            self._threads.resize(max(len(self._all), self._cores))

    def close(self) -> None:
        self._threads.close()
        with self._lock:
            self._closed = True
            idle, self._idle = self._idle, []
            every = list(self._all)
        for child in every:
            child.kill()
        for child in idle:
            self._dispose(child)

    def _take(self) -> Child:
        while True:
            child = self._next()
            if elapsed() - child.used < _FRESH_SECONDS or child.is_alive():  # It has only just answered.
                return child
            self._dispose(child)

    def _next(self) -> Child:
        with self._lock:
            if self._idle:
                return self._idle.pop()
            self._starting += 1
        try:
            child = Child()
            child.ask(_site(), _START_SECONDS)
            with self._lock:
                self._all.add(child)
                child.live_until(self._deadline)
            return child
        finally:
            with self._lock:
                self._starting -= 1

    def _give_back(self, child: Child, *, spoiled: bool) -> None:
        child.runs += 1
        child.used = elapsed()
        worn = child.runs >= _MOST_RUNS or child.used - child.born > _OLDEST_SECONDS
        with self._lock:
            self._performed += 1
            if reusable := not (spoiled or worn or self._closed):
                self._idle.append(child)  # If it has died, the next taker will see.
        if not reusable:
            self._dispose(child)

    def _dispose(self, child: Child) -> None:
        child.dispose()
        with self._lock:
            self._all.discard(child)


def _site() -> dict[str, Any]:
    """What a child needs to see the site as this process does. A test runner renames the databases."""
    names = {alias: each.get("NAME") for alias, each in connections.settings.items()}
    if module := settings.SETTINGS_MODULE or os.environ.get("DJANGO_SETTINGS_MODULE"):
        return {"module": module, "names": names}
    configured = settings._wrapped  # Through the proxy, an unset SECRET_KEY raises.
    return {"values": {name: getattr(configured, name) for name in dir(configured) if name.isupper()}}


def _plain(run: CurrentRun) -> tuple[Any, ...]:
    """Built-in types alone are pickled several times faster."""
    return run.run_id, run.job_id, run.scheduled_for.isoformat(), run.attempt, run.metadata, run.owner


def _outcome(reply: bytes) -> Outcome:
    if not reply:
        return SUCCEEDED
    pair: tuple[Outcome, bytes] = pickle.loads(reply)
    outcome, exception = pair
    if outcome.error is None:
        return outcome
    try:
        return replace(outcome, exception=pickle.loads(exception))
    except Exception:  # Many exception classes cannot be rebuilt from their arguments.
        return replace(outcome, exception=SchedulerError(outcome.error))
