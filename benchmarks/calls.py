"""The job that every contender runs, and the record of its calls.

The record is a file mapped into memory. It costs a call well under a microsecond, works from any number of
processes, and lets the harness follow the work without asking the database.
"""

import mmap
import os
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path


class Calls:
    """For each job, by its number: how often it was called, and when."""

    def __init__(self, folder: Path) -> None:
        with (folder / "calls").open("r+b") as file:
            self._memory = mmap.mmap(file.fileno(), 0)
        self._size = len(self._memory) // 9
        view = memoryview(self._memory)
        self.times, self.counts = view[: 8 * self._size].cast("d"), view[8 * self._size :]

    @classmethod
    def create(cls, folder: Path, size: int) -> "Calls":
        (folder / "calls").write_bytes(bytes(9 * size))
        return cls(folder)

    def any_made(self) -> bool:
        return self._memory.find(b"\1", 8 * self._size) >= 0

    def all_made(self) -> bool:
        return self._memory.rfind(b"\0", 8 * self._size) < 0


@cache
def _calls() -> Calls:
    return Calls(Path(os.environ["BENCHMARK_FOLDER"]))


def job(number: int) -> None:
    calls = _calls()
    calls.counts[number] += 1
    calls.times[number] = time.time()


def named_job(name: str, module: str) -> Callable[..., None]:
    """One of a site's many functions, as if it had been defined in that module."""

    def function(number: int, sleep: float = 0) -> None:
        job(number)
        if sleep:
            time.sleep(sleep)

    function.__name__ = function.__qualname__ = name
    function.__module__ = module
    return function
