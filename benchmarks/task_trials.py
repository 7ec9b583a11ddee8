"""One measurement of a task queue.

Every drain is from a cold start: the tasks are stored, and then the workers are started. The clock runs from the
first call until the store shows every task finished, so it leaves out a process's imports and nothing that follows.
"""

import json
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from benchmarks.books import TASK_BOOKS, audit_calls, audit_records
from benchmarks.brokers import Broker
from benchmarks.calls import Calls
from benchmarks.databases import Database
from benchmarks.environments import python_for
from benchmarks.order import Order
from benchmarks.processes import Crew, cpu_seconds
from benchmarks.scenarios import Case, Figures

_IDLE_SECONDS = 10
_STATISTICS_SECONDS = 11  # An idle connection reports what it has read within ten seconds.
_PAGES = (
    "SELECT sum(heap_blks_hit + heap_blks_read + coalesce(idx_blks_hit + idx_blks_read, 0)) FROM pg_statio_user_tables"
)


@dataclass
class TaskTrial:
    case: Case
    database: Database
    broker: Broker | None
    order: Order
    crew: Crew
    wrapped: Callable[[list[str]], list[str]]

    def __post_init__(self) -> None:
        self._calls = Calls.create(Path(self.order.folder), self.case.size)
        self._python, self._is_ours = python_for(self.case.contender), self.case.contender == "chronis"

    def measure(self) -> Figures:
        match self.case.work:
            case "enqueue" | "enqueue-many":
                return self._enqueue()
            case "lone":
                return self._lone()
            case "wal":
                return self._wal()
            case "snapshot":
                return self._snapshot()
            case _:
                return self._drain()

    def _enqueue(self) -> Figures:
        step = self._step(self.case.work)
        self.crew.run(self.wrapped(step) if self._is_ours else step)
        if (stored := self._unfinished()) != self.case.size:
            raise self.crew.spoiled(f"{stored} tasks were stored, not {self.case.size}.")
        return {"enqueues/s": self.order.told("rate")}

    def _drain(self) -> Figures:
        self.crew.run(self._step("fill"))
        self._analyze()
        self._start()
        self.crew.wait_until(self._calls.any_made, "a task was called", 60, 0.005)
        workers = self._our_workers()
        used, done = sum(map(cpu_seconds, workers)), sum(self._calls.counts)
        ended = self._wait()
        used = sum(map(cpu_seconds, workers)) - used
        self._stop()
        figures = {"tasks/s": self.case.size / (ended - min(self._calls.times))}
        return figures | ({"µs of CPU": 1e6 * used / max(1, self.case.size - done)} if workers else {})

    def _lone(self) -> Figures:
        self._start()
        self.crew.run(self._step("lone"))
        self._wait()
        self._stop()
        commits = json.loads(Path(self.order.folder, "commits").read_text())
        waits = [1000 * (start - commit) for start, commit in zip(self._calls.times, commits, strict=True)]
        return {"ms p50": median(waits[1:])}

    def _wal(self) -> Figures:
        """Each enqueue has its own commit. The log is the whole server's, so nothing else may write meanwhile."""

        def position() -> float:
            return float(self.database.value("SELECT pg_current_wal_insert_lsn() - '0/0'")) / self.case.size

        began = position()
        self.crew.run(self._step("enqueue"))
        enqueue = position() - began
        self._analyze()
        began = position()
        self._start()
        self._wait()
        self._stop()
        life = enqueue + position() - began
        time.sleep(1)
        began = position()
        self.crew.run([self._python, "-m", "django", "chronis", "prune", "--older-than", "1s"])
        delete = position() - began
        if left := self.database.value(f"SELECT count(*) FROM {TASK_BOOKS['chronis'].table}"):
            raise self.crew.spoiled(f"Pruning left {left} runs.")
        return {"bytes to enqueue": enqueue, "bytes without the delete": life, "bytes with the delete": life + delete}

    def _snapshot(self) -> Figures:
        """An idle worker polls once a second. Its lease and its maintenance are counted with the poll."""
        # Vacuum reads pages too, so it runs only when it is told to.
        for table in self._tables():
            self.database.rows(f"ALTER TABLE {table} SET (autovacuum_enabled = false)")
        with closing(Database("postgres", self.database.url)) as old:
            old.rows("BEGIN ISOLATION LEVEL REPEATABLE READ")
            old.rows("SELECT 1")
            self.crew.run(self._step("fill"))
            self._analyze()
            self._start()
            self._wait()
            held = self._idle_pages()
            old.rows("ROLLBACK")
        figures = {"pages/s under the snapshot": held, "pages/s once it has gone": self._idle_pages()}
        self._stop()
        return figures

    def _idle_pages(self) -> float:
        self.database.rows(f"VACUUM ANALYZE {', '.join(self._tables())}")
        time.sleep(_STATISTICS_SECONDS)
        self.database.value(_PAGES)  # This connection reports its own reads when a statement ends.
        before = self.database.value(_PAGES)
        time.sleep(_IDLE_SECONDS)
        self.crew.check_alive("the wait was over")
        return float(self.database.value(_PAGES) - before) / _IDLE_SECONDS

    def _step(self, name: str) -> list[str]:
        program = self.case.contender if self.case.contender in ("celery", "pgqueuer") else "django_tasks"
        return [self._python, "-m", f"benchmarks.contenders.{program}", name]

    def _start(self) -> None:
        case, manage = self.case, [self._python, "-m", "django"]
        threads = ["--concurrency", str(case.threads)]
        match case.contender:
            case "chronis":
                command = self.wrapped([*manage, "run_scheduler", *threads])
            case "django-ox":
                command = [*manage, "ox_worker", *threads, "--interval", "0.05", "--verbosity", "0"]
            case "django-vtasks" | "django-vtasks-redis":
                command = [*manage, "runworker", *threads]
            case "dj-queue":
                command = [*manage, "dj_queue"]
            case _:
                command = self._step("work")
        forks_itself = case.contender == "dj-queue" or (case.contender == "celery" and case.pooled)
        for _ in range(1 if forks_itself else case.processes):
            self.crew.start(command)

    def _our_workers(self) -> list[int]:
        return [pid for (pid,) in self.database.rows("SELECT pid FROM django_chronis_worker")] if self._is_ours else []

    def _unfinished(self) -> int:
        if self.broker:
            return self.broker.unfinished()
        return self.database.value(TASK_BOOKS[self.case.contender].unfinished)

    def _wait(self) -> float:
        """When the store showed every task finished."""
        self.crew.wait_until(self._calls.all_made, "every task was called", 60 + self.case.size / 100, 0.005)
        return self.crew.wait_until(lambda: not self._unfinished(), "every task was finished", 60, 0.005)

    def _stop(self) -> None:
        """And check that each task ran once. A peer is killed later, and need not be stopped."""
        time.sleep(0.1)  # For a second call of the last tasks to show.
        if self._is_ours:
            self.crew.stop(self._our_workers())
        audit_calls(self.crew, self._calls)
        if not self.broker:
            audit_records(self.case, TASK_BOOKS[self.case.contender].records, self.database, self.crew)

    def _tables(self) -> list[str]:
        return [name for (name,) in self.database.rows("SELECT relname FROM pg_stat_user_tables")]

    def _analyze(self) -> None:
        """Only the tables with rows: statistics that call a table empty would have it scanned as it fills."""
        for table in self._tables():
            if self.database.rows(f"SELECT 1 FROM {table} LIMIT 1"):
                self.database.analyze(table)
