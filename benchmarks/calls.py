"""The job that every contender runs, and the record of its calls.

The record is a file mapped into memory. It costs a call well under a microsecond, works from any number of
processes, and lets the harness follow the work without asking the database.
"""

import mmap
import os
import time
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

    def all_made(self) -> bool:
        return self._memory.rfind(b"\0", 8 * self._size) < 0


@cache
def _calls() -> Calls:
    return Calls(Path(os.environ["BENCHMARK_FOLDER"]))


def job(number: int) -> None:
    calls = _calls()
    calls.counts[number] += 1
    calls.times[number] = time.time()
