"""One measurement of workflows.

As with tasks, the work is stored and then the worker is started. The clock runs from the first step until the
database shows every workflow finished. For a gather it runs from the first child's call until the parent has
finished, and a second clock runs from the parent's first start, and so has the storing of the children in it.
"""

import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from benchmarks.books import TASK_BOOKS, WORKFLOW_BOOKS, audit_calls
from benchmarks.calls import Calls
from benchmarks.databases import Database
from benchmarks.environments import python_for
from benchmarks.order import SLEEPING_WORK, Order
from benchmarks.processes import Crew, cpu_seconds, peak_resident_mib
from benchmarks.scenarios import Case, Figures

_IDLE_SECONDS = 10
_RUNS = TASK_BOOKS["chronis"].table
_SLEEPING = f"SELECT count(*) FROM {_RUNS} WHERE status = 'pending' AND cause = 'wait'"


@dataclass
class WorkflowTrial:
    case: Case
    database: Database
    order: Order
    crew: Crew
    wrapped: Callable[[list[str]], list[str]]

    def __post_init__(self) -> None:
        self._books, self._is_ours = WORKFLOW_BOOKS[self.case.contender], self.case.contender == "chronis"

    def measure(self) -> Figures:
        if self.case.work in SLEEPING_WORK:
            return self._idle()
        return self._gather() if self.case.work == "gather" else self._steps()

    def _steps(self) -> Figures:
        workflows = self.order.workflows()
        steps = sum(count for _, count in workflows)
        calls, ended = self._drain(steps)
        self._stop_and_audit(calls, len(workflows), steps)
        return {"steps/s" if self.case.work == "steps" else "workflows/s": self.case.size / (ended - min(calls.times))}

    def _gather(self) -> Figures:
        calls, ended = self._drain(self.case.size)
        peak = peak_resident_mib(self._our_worker())
        self._stop_and_audit(calls, self.case.size + 1, 1)
        return {
            "tasks/s": self.case.size / (ended - min(calls.times)),
            "tasks/s with storing them": self.case.size / (ended - self.order.told("began")),
            "MB at the peak": peak * 2**20 / 1e6,
        }

    def _idle(self) -> Figures:
        """The sleepers are copies of one that a worker has put to sleep."""
        if self.case.work == "sleepers":
            self.crew.run(self._step("fill"))
            self._start()
            self.crew.wait_until(lambda: self.database.value(_SLEEPING), "a workflow slept", 60, 0.05)
            self.crew.stop([self._our_worker()])
            self.crew.run(self._step("multiply"))
            self.database.rows("VACUUM ANALYZE")
        self._start()
        worker, queries = self._our_worker(), Path(self.order.folder, "queries")
        time.sleep(2)
        used, made, began = cpu_seconds(worker), queries.stat().st_size, time.monotonic()
        time.sleep(_IDLE_SECONDS)
        self.crew.check_alive("the wait was over")
        used, made, took = cpu_seconds(worker) - used, queries.stat().st_size - made, time.monotonic() - began
        self.crew.stop([worker])
        wanted = self.case.size if self.case.work == "sleepers" else 0
        if (sleeping := self.database.value(_SLEEPING)) != wanted or not made:
            raise self.crew.spoiled(f"{sleeping} of {wanted} workflows slept, and {made} queries were counted.")
        return {"queries/s": made / took, "% CPU": 100 * used / took}

    def _drain(self, count: int) -> tuple[Calls, float]:
        """The calls, and when the database showed everything finished."""
        calls, wait_until = Calls.create(Path(self.order.folder), count), self.crew.wait_until
        self.crew.run(self._step("fill"))
        self.database.analyze(self._books.table)
        self._start()
        wait_until(calls.all_made, "every call was made", 60 + count / 100, 0.005)
        return calls, wait_until(lambda: not self.database.value(self._books.unfinished), "all had finished", 60, 0.005)

    def _stop_and_audit(self, calls: Calls, runs: int, steps: int) -> None:
        if self._is_ours:
            self.crew.stop([self._our_worker()])
        audit_calls(self.crew, calls)
        if (found := self.database.rows(self._books.records)[0]) != (runs, steps):
            raise self.crew.spoiled(f"The database has {found[0]} successes and {found[1]} steps, not {runs, steps}.")

    def _step(self, name: str) -> list[str]:
        program = "chronis_workflows" if self._is_ours else self.case.contender
        return [python_for(self.case.contender), "-m", f"benchmarks.contenders.{program}", name]

    def _start(self) -> None:
        ours = [sys.executable, "-m", "django", "run_scheduler", "--concurrency", str(self.case.threads)]
        self.crew.start(self.wrapped(ours) if self._is_ours else self._step("work"))

    def _our_worker(self) -> int:
        polling = "SELECT pid FROM django_chronis_worker WHERE polling_since IS NOT NULL AND ended_at IS NULL"
        self.crew.wait_until(lambda: self.database.rows(polling), "the worker was up", 60, 0.05)
        return self.database.value(polling)
