"""The worker's handle on one child process."""

import os
import pickle
import signal
import socket
import struct
import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import connections

from django_chronis.db.clock import elapsed
from django_chronis.errors import ChildDied, DiedBeforeCall, SchedulerError
from django_chronis.execution.child.pipe import (
    NOTE,
    TIMEOUT_SIGNAL,
    Pipe,
    SharedCounter,
    SharedNumber,
    attempt_label,
    shared_file,
)
from django_chronis.execution.child.relay import known_of, pass_on
from django_chronis.execution.current_run import CurrentRun, context_of
from django_chronis.execution.invocation import Invocation
from django_chronis.execution.run_context import RunContext
from django_chronis.memory import resident_bytes
from django_chronis.runs.outcome import SUCCEEDED, Outcome

_START_SECONDS = 120
_GUARD = Path(__file__).with_name("guard.py")
_BOOT = (  # Collecting while the site is imported frees nothing and slows the start.
    "import gc, sys; gc.disable(); sys.path[:] = sys.argv[3:]; "
    "from django_chronis.execution.child.entry import serve; serve(int(sys.argv[1]), int(sys.argv[2]))"
)


class ChildTraceback(Exception):
    """The cause of an error from a child. It holds the traceback as text, since frames cannot leave their process."""


class Child:
    """A process group: the Python process that runs jobs, whatever they start, and a guard."""

    def __init__(self) -> None:
        ours, theirs = socket.socketpair()
        with ours, theirs, shared_file() as counter:
            self._counter = SharedCounter(counter.fileno())
            descriptors = [theirs.fileno(), counter.fileno()]
            command = [sys.executable, "-c", _BOOT, *map(str, descriptors), *map(str, sys.path)]
            self._process = subprocess.Popen(command, stdin=subprocess.DEVNULL, pass_fds=descriptors, process_group=0)
            self._pipe = Pipe(ours.dup())
        self._guard = subprocess.Popen(
            [sys.executable, "-I", "-S", _GUARD], stdin=subprocess.PIPE, bufsize=0, process_group=self._process.pid
        )
        self.started_at = self.used_at = elapsed()
        self.runs = 0
        self._last_resort: threading.Timer | None = None

    def set_up(self) -> None:
        """Wait until it has loaded the site. Raises DiedBeforeCall."""
        try:
            self._ask(_site(), RunContext(), _START_SECONDS)
        except ChildDied as death:
            raise DiedBeforeCall(*death.args) from None

    def perform(self, call: Invocation, address: tuple[str, str]) -> Outcome:
        """Raises ChildDied, which is a DiedBeforeCall only if the job is sure not to have begun."""
        self.runs += 1
        context = context_of(call.run)
        order = self.runs, address, call.args, call.kwargs, call.is_task, known_of(context), _plain(call.run)
        try:
            reply = self._ask(order, context)
        except ChildDied as death:
            if (
                self._counter.read(SharedNumber.BEGUN) != self.runs
            ):  # The process is gone, so this can no longer change.
                raise DiedBeforeCall(*death.args) from None
            raise
        label = attempt_label(call.run)
        if not reply.startswith(label):
            self.dispose()
            raise ChildDied("The job's process answered for another attempt, and was killed.")
        return _outcome(reply[len(label) :])

    def _ask(self, message: object, context: RunContext, seconds: float = float("inf")) -> bytes:
        deadline = elapsed() + seconds

        def worth_waiting() -> bool:
            self._signal_stopping(context)
            # A process that the job forked can keep the pipe open after the child is dead.
            return self._process.poll() is None and elapsed() < deadline

        try:
            self._pipe.send(pickle.dumps(message))
            while (reply := self._pipe.receive(worth_waiting)).startswith(NOTE):
                pass_on(reply, context, self._pipe)
                self._signal_stopping(context)
            return reply
        except (EOFError, OSError):
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(1)
            self.dispose()
            raise ChildDied(f"The job's process {_how_it_ended(self._process.returncode)}.") from None

    def _signal_stopping(self, context: RunContext) -> None:
        self._counter.write(SharedNumber.STOPPING, context.stop_requested + context.is_shutting_down())

    def live_until(self, deadline: float) -> None:
        """Tell the guard when, by `elapsed`, to kill the group unless it hears from us again."""
        with suppress(OSError, ValueError):  # It is dead, or has been disposed of.
            assert self._guard.stdin is not None
            self._guard.stdin.write(struct.pack("d", deadline))

    def time_out(self, grace: float) -> None:
        """Have JobTimeoutError raised in the job, and kill it after the grace. A repeat changes nothing."""
        if self._last_resort is None:
            self._last_resort = threading.Timer(grace, self.kill)
            self._last_resort.daemon = True
            self._last_resort.start()
            self._process.send_signal(TIMEOUT_SIGNAL)

    @property
    def resident_bytes(self) -> int:
        return resident_bytes(self._process.pid)

    def kill(self) -> None:
        # The guard is reaped last, so until then the group's id cannot have gone to another process.
        if self._guard.returncode is None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)

    def dispose(self) -> None:
        if self._last_resort:
            self._last_resort.cancel()
        self.kill()
        self._process.wait()
        if self._guard.returncode is None:
            self._guard.communicate()
        self._pipe.close()


def _how_it_ended(code: int) -> str:
    if code >= 0:
        return f"exited with status {code}"
    try:
        return f"was killed by {signal.Signals(-code).name}"
    except ValueError:  # Real-time signals have no names.
        return f"was killed by signal {-code}"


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
    error: BaseException = SchedulerError(outcome.error)
    with suppress(BaseException):  # Many exception classes cannot be rebuilt from their arguments.
        if isinstance(rebuilt := pickle.loads(exception), BaseException):
            error = rebuilt
    with suppress(Exception):  # A frozen dataclass refuses.
        error.__cause__ = ChildTraceback(f"\n{outcome.traceback or outcome.error}")
    return replace(outcome, exception=error)
