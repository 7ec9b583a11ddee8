"""The processes of one measurement, and bounded waits on them."""

import os
import signal
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from benchmarks.environments import ROOT
from benchmarks.order import Order


class Spoiled(Exception):
    """The measurement does not count."""


class Crew:
    """Each process leads a group of its own, which is killed on leaving."""

    def __init__(self, order: Order) -> None:
        self._order = order
        self._folder = Path(order.folder)
        self._running: list[subprocess.Popen] = []
        self.output, self._log = self._folder / "stdout", self._folder / "stderr"

    def __enter__(self) -> "Crew":
        return self

    def __exit__(self, *details: object) -> None:
        for process in self._running:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait(30)
        self._running.clear()

    def start(self, command: Sequence[str], *, stdin: Path | None = None) -> subprocess.Popen:
        environment = os.environ | self._order.environment()
        with open(stdin or os.devnull, "rb") as given, self.output.open("ab") as output, self._log.open("ab") as log:
            process = subprocess.Popen(
                command, cwd=ROOT, env=environment, stdin=given, stdout=output, stderr=log, process_group=0
            )
        self._running.append(process)
        return process

    def run(self, command: Sequence[str], *, stdin: Path | None = None) -> None:
        process = self.start(command, stdin=stdin)
        try:
            process.wait(600)
        except subprocess.TimeoutExpired:
            raise self.spoiled(f"{' '.join(command)} did not end in 600 s.") from None
        self._running.remove(process)
        if process.returncode:
            raise self.spoiled(f"{' '.join(command)} exited with {process.returncode}.")

    def wait_until(self, condition: Callable[[], object], what: str, patience: float, every: float) -> float:
        """When the condition was asked and held, so that the time a query takes is charged to nobody."""
        deadline = time.time() + patience
        while True:
            asked = time.time()
            if condition():
                return asked
            self.check_alive(what)
            if asked > deadline:
                raise self.spoiled(f"{patience:.0f} s passed before {what}.")
            time.sleep(every)

    def check_alive(self, until: str) -> None:
        if any(process.poll() is not None for process in self._running):
            raise self.spoiled(f"A process ended before {until}.")

    def stop(self, workers: Sequence[int]) -> None:
        """Signal the workers alone, so that a profiler around one lives to write its file."""
        for pid in workers:
            os.kill(pid, signal.SIGTERM)
        for process in self._running:
            try:
                process.wait(60)
            except subprocess.TimeoutExpired:
                raise self.spoiled("A worker did not stop within 60 s of SIGTERM.") from None
        self._running.clear()

    def spoiled(self, why: str) -> Spoiled:
        return Spoiled("\n".join([why, *self._log.read_text(errors="replace").splitlines()[-15:]]))


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def resident_mib(pid: int) -> float:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20


def peak_resident_mib(pid: int) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024
