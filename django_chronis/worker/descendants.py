"""Finding and ending the processes that a worker's runs have started. As a script, it does so when the worker dies.

They are known by a variable that they inherit, which stays with one whose parent has gone or that has left its session.
It imports nothing of the package, to stay small.
"""

import os
import re
import select
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

VARIABLE = "DJANGO_CHRONIS_STARTED_BY"
"""A worker's random token, then a colon and the attempt's label if that is known."""

_MARK = re.compile(rf"{VARIABLE}=([\w:.]+)".encode())
_POLITE_SECONDS = 0.5
_LONGEST_SECONDS = 1


class Process(NamedTuple):
    pid: int
    parent: int
    started: float  # By `_elapsed`.
    mark: str


class Descendants:
    """Those of the `attempts`; and, since they may be theirs, those of no known attempt that began `since`."""

    def __init__(self, token: str, born: float) -> None:
        self._token, self._born = token, born
        self.attempts: set[str] = set()
        self.since = float("inf")
        self.worker: int | None = None  # While it lives, its children are known without the variable.
        self.forks: dict[int, float] = {}  # They show the worker's first environment. With when each was alive.

    def find(self, known: frozenset[int] = frozenset()) -> frozenset[int]:
        every = list(_from_proc(self._born) if sys.platform == "linux" else _from_ps(self._token))
        found = {each.pid for each in every if each.pid in known or self._is_wanted(each)}
        while children := {each.pid for each in every if each.parent in found} - found:
            found |= children
        return frozenset(found)

    def end(self) -> frozenset[int]:
        """Wait until they are gone. Returns those that could not be ended."""
        began, found, was_killed = _elapsed(), frozenset[int](), False
        while True:
            told, found = found, self.find(found)
            waited = _elapsed() - began
            if not found or (was_killed and waited > _LONGEST_SECONDS):
                return found
            # SIGTERM first, which programs such as `docker run` pass on to what they control.
            is_polite = waited < _POLITE_SECONDS
            for pid in sorted(found - told if is_polite else found):
                with suppress(ProcessLookupError, PermissionError):
                    os.kill(pid, signal.SIGTERM if is_polite else signal.SIGKILL)
            was_killed = not is_polite
            time.sleep(0.02)

    def _is_wanted(self, process: Process) -> bool:
        token, _, attempt = process.mark.partition(":")
        if token == self._token and attempt:
            return attempt in self.attempts
        is_fork = process.started - 1 <= self.forks.get(process.pid, float("-inf"))
        return process.started >= self.since and (token == self._token or process.parent == self.worker or is_fork)


def _elapsed() -> float:
    clock = getattr(time, "CLOCK_BOOTTIME", None)
    return time.monotonic() if clock is None else time.clock_gettime(clock)


def _from_proc(born: float) -> Iterator[Process]:
    """The living processes that are no older than the worker."""
    ticks = os.sysconf("SC_CLK_TCK")
    for pid in filter(str.isdigit, os.listdir("/proc")):
        try:
            with open(f"/proc/{pid}/stat", "rb") as file:
                fields = file.read().rpartition(b")")[2].split()
        except OSError:
            continue
        if not fields or fields[0] == b"Z" or (started := int(fields[19]) / ticks) < born - 1:
            continue
        variables = b""
        with suppress(OSError), open(f"/proc/{pid}/environ", "rb") as file:  # Another user's cannot be read.
            variables = file.read()
        yield Process(int(pid), int(fields[1]), started, _mark(variables))


def _from_ps(token: str) -> Iterator[Process]:
    import subprocess  # Late: the script does without it on Linux.

    command = ["/bin/ps", "axeww", "-o", "pid=,ppid=,stat=,etime=,command="]
    listing = subprocess.run(command, capture_output=True, env={VARIABLE: f"{token}:ps"}).stdout
    for pid, parent, state, age, rest in re.findall(rb"(?m)^ *(\d+) +(\d+) +(\S+) +([\d:-]+) (.*)", listing):
        parts = reversed(re.split(b"[-:]", age))
        seconds = sum(int(part) * unit for part, unit in zip(parts, (1, 60, 3600, 86400), strict=False))
        if not state.startswith(b"Z"):
            yield Process(int(pid), int(parent), _elapsed() - seconds, _mark(rest))


def _mark(variables: bytes) -> str:
    marks: list[bytes] = _MARK.findall(variables)
    return max(marks, key=len, default=b"").decode()


def _guard(token: str, worker: int, born: float) -> None:
    """Follow what the worker writes to standard input, until that closes or the worker is gone."""
    ours, unread = Descendants(token, born), b""
    while True:
        if not select.select([0], [], [], 1)[0]:
            if os.getppid() != worker:  # A fork made in C may be holding the pipe open.
                break
            continue
        if not (data := os.read(0, 65536)):
            break
        *lines, unread = (unread + data).split(b"\n")
        for line in lines:
            match line.decode().split():
                case ["began", attempt]:
                    ours.attempts.add(attempt)
                case ["ended", attempt]:
                    ours.attempts.discard(attempt)
                case ["forked", pid]:
                    ours.forks[int(pid)] = _elapsed()
                case ["since", moment]:
                    ours.since = float(moment)
                    ours.forks = {pid: at for pid, at in ours.forks.items() if at >= ours.since}
    ours.end()


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    _guard(sys.argv[1], int(sys.argv[2]), float(sys.argv[3]))
