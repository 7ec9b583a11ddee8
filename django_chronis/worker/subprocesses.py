"""Ending the subprocesses of the runs that a worker gives up, so that they never run beside the next attempt's."""

import os
import secrets
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import wraps
from typing import Any

from django_chronis.db.clock import elapsed
from django_chronis.errors import WorkerLost
from django_chronis.execution.attempt import Execution
from django_chronis.execution.current_run import CurrentRun, active_run
from django_chronis.logs import logger
from django_chronis.runs.outcome import LEASE_LAPSED
from django_chronis.worker import descendants
from django_chronis.worker.descendants import VARIABLE, Descendants
from django_chronis.worker.engine import Engine

_TICK_SECONDS = 0.05
_REPORT_SECONDS = 1
_ENV_POSITION = 10  # Among the arguments of Popen.


class Subprocesses:
    """It does nothing except while `watching`, which changes the whole process and so is for `run_scheduler` alone."""

    def __init__(self, engine: Engine) -> None:
        self._engine, self._pid = engine, os.getpid()
        self._token, self._born = secrets.token_hex(16), elapsed()
        self._guard: subprocess.Popen[bytes] | None = None
        self._own_process = False
        self._starters: dict[str, Execution] = {}  # The attempts that have started one, by label.
        self._given_up: set[str] = set()
        self._ending, self._starting, self._wake = threading.Lock(), threading.Condition(), threading.Event()
        self._being_started = 0

    @property
    def is_ending(self) -> bool:
        """No outcome may be stored meanwhile, since that frees its run's lock and its retry."""
        return self._ending.locked()

    @contextmanager
    def watching(self, *, own_process: bool) -> Iterator[None]:
        """In a process that has other things to do, a subprocess of no known run is left alone."""
        command = [sys.executable, "-I", "-S", descendants.__file__, self._token, str(self._pid), str(self._born)]
        variables = {**os.environ, VARIABLE: f"{self._token}:guard"}
        guard = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, bufsize=0, env=variables, process_group=0
        )
        assert guard.stdin is not None
        os.set_blocking(guard.stdin.fileno(), False)
        self._guard, self._own_process = guard, own_process
        if own_process:
            os.environ[VARIABLE] = self._token  # For `os.system`, and for the threads that a job starts.
            os.register_at_fork(after_in_child=self._forked)
            self._tell("since", self._oldest_start([]))
        plain: Callable[..., None] = subprocess.Popen.__init__

        @wraps(plain)
        def marked(popen: Any, *args: Any, **kwargs: Any) -> None:
            if (run := active_run.get()) is None or len(args) > _ENV_POSITION:
                return plain(popen, *args, **kwargs)
            with self._start_for(run) as mark:
                given = kwargs.pop("env", None)
                plain(popen, *args, **kwargs, env={**(os.environ if given is None else given), VARIABLE: mark})

        subprocess.Popen.__init__ = marked  # type: ignore[method-assign, assignment]
        threading.Thread(target=self._serve, name="chronis-subprocesses", daemon=True).start()
        try:
            yield
        finally:
            if not self._engine.executions():  # Else a thread runs on, and the guard ends what it starts.
                subprocess.Popen.__init__ = plain  # type: ignore[method-assign]
                self._look(lapsed=False)
                self._guard = None
                guard.kill()
                guard.communicate()

    @contextmanager
    def giving_up(self, executions: Sequence[Execution], *, strays: bool = True) -> Iterator[None]:
        """Stop the attempts inside this. Their processes are then ended, and only then can their outcomes be stored.

        The `strays` are the processes of no known run that began while these were under way.
        """
        if self._guard is None or not executions:
            yield
            return
        with self._ending:
            theirs = self._of(executions)
            if strays and self._own_process:
                theirs.since, theirs.worker = self._oldest_start(executions), self._pid
            yield
            with self._starting:
                self._given_up |= theirs.attempts
                self._starting.wait_for(lambda: not self._being_started, _TICK_SECONDS * 5)
            if left := theirs.end():
                logger.error("Runs were given up, but their processes %s could not be ended.", sorted(left))

    @contextmanager
    def _start_for(self, run: CurrentRun) -> Iterator[str]:
        label = f"{run.run_id}.{run.attempt}"
        if os.getpid() != self._pid:  # A fork may have inherited the lock as held.
            yield f"{self._token}:{label}"
            return
        with self._starting:
            if label in self._given_up:
                raise WorkerLost("The worker has given this run up, so the run may start no more processes.")
            self._being_started += 1
        try:
            for execution in self._engine.executions():
                if _label(execution) == label and label not in self._starters:
                    self._tell("began", label)
                    self._starters[label] = execution
                    self._wake.set()
            yield f"{self._token}:{label}"
        finally:
            with self._starting:
                self._being_started -= 1
                self._starting.notify_all()

    def _serve(self) -> None:
        lease, reported_at = self._engine.lease, elapsed()
        while self._guard is not None:
            safe_until = lease.safe_until  # After a freeze, the lease may be renewed before this thread wakes.
            self._wake.wait(_TICK_SECONDS if self._starters else _REPORT_SECONDS)
            self._wake.clear()
            try:
                self._look(lapsed=not lease.is_held() or self._born < safe_until < elapsed())
            except Exception:
                logger.exception("The runs' subprocesses could not be looked at.")
            if self._own_process and elapsed() - reported_at >= _REPORT_SECONDS:
                reported_at = elapsed()
                self._tell("since", self._oldest_start(self._engine.executions()))

    def _look(self, *, lapsed: bool) -> None:
        starters = self._starters.copy()
        under_way = set(self._engine.executions())
        over = [each for each in starters.values() if each not in under_way]
        lost = [each for each in under_way.intersection(starters.values()) if lapsed and _may_be_overlapped(each)]
        lost = [each for each in lost if self._of([each]).find()]
        # What a run leaves behind when it ends by itself, it meant to leave.
        with self.giving_up([*lost, *(each for each in over if each.stopped_as)], strays=False):
            for execution in lost:
                execution.stop(LEASE_LAPSED)
        for label in map(_label, over):
            self._starters.pop(label, None)
            self._given_up.discard(label)
            self._tell("ended", label)

    def _of(self, executions: Sequence[Execution]) -> Descendants:
        theirs = Descendants(self._token, self._born)
        theirs.attempts.update(map(_label, executions))
        return theirs

    def _oldest_start(self, executions: Sequence[Execution]) -> float:
        """By `elapsed`, and a little early, since a process's start is known only roughly."""
        now = self._engine.clock.estimate() if executions else None
        ages = [(now - each.run.started_at).total_seconds() for each in executions if now and each.run.started_at]
        return elapsed() - max(ages, default=0) - _TICK_SECONDS

    def _forked(self) -> None:
        if self._guard is not None and self._guard.stdin is not None:
            self._tell("forked", os.getpid())
            self._guard.stdin.close()  # Or the guard would not see the worker die.

    def _tell(self, what: str, value: object) -> None:
        if (guard := self._guard) and guard.stdin:
            with suppress(OSError, ValueError):  # Somebody has killed the guard.
                os.write(guard.stdin.fileno(), f"{what} {value}\n".encode())


def _label(execution: Execution) -> str:
    return f"{execution.run.id}.{execution.run.attempt}"


def _may_be_overlapped(execution: Execution) -> bool:
    """Whether another worker may start the run again, or take its lock. If not, its work is better finished."""
    job = execution.definition
    return bool(job.lock or job.on_lost == "retry" or execution.run.attempt <= job.max_retries)
