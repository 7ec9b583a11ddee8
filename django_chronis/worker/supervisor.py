"""`run_scheduler --processes`: a process that only starts ordinary workers, and keeps that many alive.

Each worker has a socket to it. Orders go by that and not by signals, since a service manager may signal every process
at once, and a worker takes a second signal for the order to give its runs up.
"""

import os
import select
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from django_chronis.db.clock import elapsed
from django_chronis.errors import SchedulerError
from django_chronis.logs import logger
from django_chronis.memory import describe_size, resident_bytes
from django_chronis.timing.backoff import backoff
from django_chronis.worker.process import WorkerProcess

_VARIABLE = "CHRONIS_SUPERVISOR"
_READY, _BEAT = b"r", b"b"  # From a worker.
_STOP, _GIVE_UP, _RETIRE = b"s", b"g", b"t"  # To a worker.
_TICK_SECONDS = 0.1
_FIRST_WAIT, _LONGEST_WAIT = 0.5, 30
_SETTLED_SECONDS = 60  # A worker that has lived this long did not die of its start.


@dataclass(eq=False)
class _Worker:
    place: int
    process: "subprocess.Popen[bytes]"
    link: socket.socket
    started_at: float
    is_ready: bool = False
    has_beaten: bool = False
    is_outgrown: bool = False
    is_retiring: bool = False

    def tell(self, order: bytes) -> None:
        with suppress(OSError):
            self.link.send(order)


class Supervisor:
    """`beat` is called each time that every one of the `count` places has shown progress."""

    def __init__(self, count: int, most_bytes: int | None, beat: Callable[[], object]) -> None:
        self._count, self._most_bytes, self._beat = count, most_bytes, beat
        self._workers: list[_Worker] = []
        self._failures, self._start_at = [0] * count, [0.0] * count
        self._stops = 0
        self._has_served = False
        self._failure: str | None = None

    def run(self) -> None:
        """Until it is stopped. Raises SchedulerError if the workers cannot start at all."""
        if self._most_bytes and (size := resident_bytes(os.getpid())) > self._most_bytes:
            raise SchedulerError(
                f"Loading the site takes {describe_size(size)}, which is past --max-memory. Raise that."
            )
        for number in signal.SIGINT, signal.SIGTERM:
            signal.signal(number, lambda *_: self._stop())
        for number in signal.SIGHUP, signal.SIGQUIT, signal.SIGUSR1, signal.SIGUSR2:
            if signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, self._pass_on)
        while self._workers or not self._stops:
            self._fill_places()
            self._listen()
            self._reap()
            self._check_memory()
        if self._failure:
            raise SchedulerError(self._failure)

    def _stop(self) -> None:
        self._stops += 1
        for worker in self._workers:
            worker.tell(_STOP if self._stops == 1 else _GIVE_UP)
            if self._stops > 1 and not worker.is_ready:
                os.kill(worker.process.pid, signal.SIGKILL)

    def _pass_on(self, number: int, frame: object) -> None:
        for worker in self._workers:
            os.kill(worker.process.pid, number)

    def _fill_places(self) -> None:
        taken = {each.place for each in self._workers if not each.is_outgrown}
        for place in range(self._count):
            if place not in taken and not self._stops and elapsed() >= self._start_at[place]:
                self._start(place)

    def _start(self, place: int) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            variables = {**os.environ, _VARIABLE: f"{theirs.fileno()} {place}"}
            # In a group of its own, so that a terminal's Ctrl-C reaches it only through this process.
            process = subprocess.Popen(
                [sys.executable, *sys.orig_argv[1:]],
                env=variables,
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        self._workers.append(worker := _Worker(place, process, ours, elapsed()))
        if self._stops:  # The signal came while it was being started.
            worker.tell(_STOP)

    def _listen(self) -> None:
        by_link = {each.link: each for each in self._workers if each.link.fileno() >= 0}
        for link in select.select(list(by_link), [], [], _TICK_SECONDS)[0]:
            worker, news = by_link[link], b""
            with suppress(OSError):
                news = link.recv(1024)
            if not news:
                link.close()
            if _READY in news:
                self._note_ready(worker)
            worker.has_beaten |= _BEAT in news
        if len({each.place for each in self._workers if each.has_beaten and not each.is_retiring}) == self._count:
            self._beat()
            for worker in self._workers:
                worker.has_beaten = False

    def _note_ready(self, worker: _Worker) -> None:
        worker.is_ready = self._has_served = True
        for old in self._workers:
            if old.place == worker.place and old.is_outgrown and not old.is_retiring:
                old.is_retiring = True
                old.tell(_RETIRE)

    def _reap(self) -> None:
        """Every child that has ended. As PID 1, that includes the orphans of the whole container."""
        with suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                for worker in [each for each in self._workers if each.process.pid == ended[0]]:
                    self._workers.remove(worker)
                    worker.link.close()
                    worker.process.returncode = os.waitstatus_to_exitcode(ended[1])
                    self._note_exit(worker)

    def _note_exit(self, worker: _Worker) -> None:
        status = worker.process.returncode
        if self._stops:
            self._failure = self._failure or (f"A worker ended with status {status}." if status > 0 else None)
        elif status > 0 and not self._has_served:
            self._fail(f"A worker could not start, and ended with status {status}.")
        elif not worker.is_outgrown:
            wait = self._put_off_next(worker)
            logger.error(
                "The worker %d ended with status %d. Another starts in %g s.", worker.process.pid, status, wait
            )

    def _check_memory(self) -> None:
        for worker in self._workers if self._most_bytes else ():
            if (
                worker.is_ready
                and not worker.is_outgrown
                and (size := resident_bytes(worker.process.pid)) > (self._most_bytes or 0)
            ):
                worker.is_outgrown = True
                self._put_off_next(worker)
                logger.info(
                    "The worker %d has grown to %s, and is being replaced.", worker.process.pid, describe_size(size)
                )

    def _put_off_next(self, worker: _Worker) -> float:
        """The sooner that each in a place ends, the longer the next one waits."""
        place = worker.place
        self._failures[place] = 1 if elapsed() - worker.started_at > _SETTLED_SECONDS else self._failures[place] + 1
        wait = backoff(_FIRST_WAIT, self._failures[place], _LONGEST_WAIT)
        self._start_at[place] = (worker.started_at if worker.is_outgrown else elapsed()) + wait
        return wait

    def _fail(self, why: str) -> None:
        self._failure = self._failure or why
        if not self._stops:
            self._stop()


class Supervised:
    """A worker's end of the socket."""

    def __init__(self, descriptor: int, place: int) -> None:
        self._link, self.place = socket.socket(fileno=descriptor), place
        self._link.set_inheritable(False)
        os.register_at_fork(after_in_child=self._link.close)

    @classmethod
    def if_so(cls) -> "Supervised | None":
        given = os.environ.pop(_VARIABLE, None)
        return cls(*map(int, given.split())) if given else None

    def beat(self) -> None:
        self._send(_BEAT)

    def obey(self, worker: WorkerProcess) -> None:
        """Call it once the worker has started."""
        self._send(_READY)
        threading.Thread(target=self._serve, args=[worker], name="chronis-supervised", daemon=True).start()

    def _serve(self, worker: WorkerProcess) -> None:
        orders = {_STOP: worker.stop, _GIVE_UP: worker.give_up, _RETIRE: worker.retire}
        with suppress(OSError):
            while order := self._link.recv(1):
                orders[order]()
        worker.give_up()  # The supervisor was killed, and none may outlive it.

    def _send(self, news: bytes) -> None:
        with suppress(OSError):
            self._link.send(news, socket.MSG_DONTWAIT)
