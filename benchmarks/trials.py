"""One measurement of one case.

Work is stored and the workers are up before it comes due. The clock runs from that instant until the database
shows every run finished. While jobs are still to be called the harness reads only shared memory.
"""

import math
import re
import secrets
import shlex
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks import databases, profiles
from benchmarks.books import BESIDE_WAITING, BOOKS, COUNT_WAITING, SCHEDULES, audit, watch
from benchmarks.brokers import Broker
from benchmarks.calls import Calls
from benchmarks.databases import Database
from benchmarks.environments import python_for
from benchmarks.order import EACH_SECOND, TASK_WORK, WAITING_FOR_EACH_DUE, WAITING_WORK, WORKFLOW_WORK, Order
from benchmarks.processes import Crew, Spoiled, cpu_seconds, resident_mib
from benchmarks.scenarios import ON_REDIS, Case, Figures
from benchmarks.task_trials import TaskTrial
from benchmarks.workflow_trials import WorkflowTrial

IDLE_SECONDS = 10
_REST_SECONDS = 0.4  # The least time between a worker's saying that it is up and the work's coming due.
_STORED_EACH_SECOND = {"among-stored": 10_000, "cron": 2500}  # First guesses; later rounds go by the last.
_WITHOUT_DJANGO = ("pgqueuer", "apscheduler", "celery", "dbos")
_OUR_STEP = [sys.executable, "-m", "benchmarks.contenders.chronis"]
_MANAGE = [sys.executable, "-m", "django"]


class Trials(ExitStack):
    """Keeps what rounds can share: migrated databases, the large one, the exported file, and each set-up's time."""

    def __init__(self, servers: dict[str, str], wrap: str, profile_folder: Path | None) -> None:
        super().__init__()
        self._servers, self._wrap, self._profile_folder = servers, wrap, profile_folder
        self.profiles: set[Path] = set()
        self._templates: dict[str, str] = {}
        self._folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="chronis-benchmark-")))
        self._leads: dict[Case, float] = {}
        self._stock: Database | None = None

    def measure(self, case: Case) -> Figures:
        if case.work in ("create", "create-many", "commit", "import"):
            return self._creation(case)
        if case.work in TASK_WORK:
            with self._stage(case) as (database, order, crew), ExitStack() as stack:
                broker = None
                if case.contender in ON_REDIS:
                    broker = stack.enter_context(closing(Broker(order)))
                    stack.enter_context(crew)  # Its processes must end before its keys are deleted.
                return TaskTrial(case, database, broker, order, crew, partial(self._wrapped, case)).measure()
        if case.work in WORKFLOW_WORK:
            with self._stage(case) as stage:
                return WorkflowTrial(case, *stage, partial(self._wrapped, case)).measure()
        for _ in range(4):
            if figures := self._race(case):
                return figures
        raise Spoiled("Four times the work came due before the workers were up. Try on a quieter machine.")

    def prepare(self, case: Case) -> None:
        """Do the heavy writing now, where it disturbs no measurement."""
        if case.contender not in (*_WITHOUT_DJANGO, *self._templates) and case.vendor == "postgres":
            database, _, crew = self.enter_context(self._stage(replace(case, work="drain")))
            crew.run([python_for(case.contender), "-m", "benchmarks.contenders.django_tasks", "migrate"])
            self._templates[case.contender] = database.value("SELECT current_database()")
            database.close()
        if case.work in ("stock", "among-stored") and self._stock is None:
            print("Filling the large database", file=sys.stderr)
            self._stock = self.enter_context(databases.fresh("postgres", self._servers["postgres"], self._folder))
            size = case.size if case.work == "stock" else 10 * case.size
            with self._stage(replace(case, work="stock", size=size)) as (database, _, crew):
                crew.run([*_OUR_STEP, "fill"])
                database.rows("VACUUM ANALYZE")
                database.rows("CHECKPOINT")

    @contextmanager
    def _stage(self, case: Case, lead: float = 0) -> Iterator[tuple[Database, Order, Crew]]:
        with ExitStack() as stack:
            folder = stack.enter_context(tempfile.TemporaryDirectory(dir=self._folder))
            if case.work in ("stock", "among-stored"):
                database = self._stock
            else:
                server = self._servers.get(case.vendor)
                template = self._templates.get(case.contender)
                database = stack.enter_context(databases.fresh(case.vendor, server, Path(folder), template))
            asked = (case.contender, case.work, case.size, case.threads, case.processes, case.pooled, case.notify)
            keys = self._servers["redis"], f"chronis-benchmark-{secrets.token_hex(4)}:"
            order = Order(folder, database.url, *asked, case.functions, *keys, lead)
            yield database, order, stack.enter_context(Crew(order))

    def _wrapped(self, case: Case, command: list[str], number: int = 0) -> list[str]:
        label = "-".join(re.findall(r"\w+", case.name)) + (f"-{number + 1}" if number else "")
        if self._profile_folder:
            self.profiles.add(stacks := self._profile_folder / f"{label}.txt")
            command = [*profiles.sampler(stacks), *command]
        return [*shlex.split(self._wrap.replace("{case}", label)), *command]

    def _start_workers(self, case: Case, database: Database, crew: Crew, *options: str) -> list[int]:
        command = [*_MANAGE, "run_scheduler", "--concurrency", str(case.threads), *options]
        database.rows("DELETE FROM django_chronis_worker")
        for number in range(case.processes):
            crew.start(self._wrapped(case, command, number))
        polling = "SELECT pid FROM django_chronis_worker WHERE polling_since IS NOT NULL"
        crew.wait_until(lambda: len(database.rows(polling)) == case.processes, "the workers were up", 60, 0.05)
        return [pid for (pid,) in database.rows(polling)]

    def _start(self, case: Case, database: Database, order: Order, crew: Crew) -> list[int]:
        """Store the work and start the contender. Returns our own workers' process ids."""
        if case.work in WAITING_WORK:
            crew.run([*_OUR_STEP, "hold"])
            workers = self._start_workers(case, database, crew)
            crew.wait_until(lambda: database.value(COUNT_WAITING), "a run was waiting", 60, 0.05)
            crew.run([*_OUR_STEP, "fill"])
            return workers
        if case.contender == "chronis":
            crew.run([*_OUR_STEP, "fill"])
            return self._start_workers(case, database, crew)
        crew.start([python_for(case.contender), "-m", f"benchmarks.contenders.{case.contender}"])
        crew.wait_until(lambda: order.told("ready") is not None, "it was up", 120, 0.05)
        return []

    def _race(self, case: Case) -> Figures | None:
        """None if setting up took so long that the work was due first. The next try then has more time."""
        books = BESIDE_WAITING if case.work in WAITING_WORK else BOOKS[case.contender]
        lead = self._leads.get(case, _first_lead(case))
        with self._stage(case, lead) as (database, order, crew):
            calls = Calls.create(Path(order.folder), case.size)
            workers = self._start(case, database, order, crew)
            database.analyze(books.table)
            due = order.told("due")
            spare = due - time.time()
            self._leads[case] = 1.25 * (lead - spare) + _REST_SECONDS * (2 if spare < _REST_SECONDS else 1)
            if spare < _REST_SECONDS and database is not self._stock:
                return None
            crew.output.write_bytes(b"")  # A profiler's greeting is no event.
            time.sleep(max(0, spare))
            if case.work == "flood":
                return _wait_behind_flood(order, crew, calls, due)
            ended, connections = watch(case, books, database, crew, calls, due)
            time.sleep(0.1)  # For a second call of the last jobs to show.
            if case.work in WAITING_WORK:
                _release_waiting(order, database, crew)
            if workers:
                crew.stop(workers)
            audit(case, books, database, crew, calls, due)
            if database is self._stock:
                database.rows("VACUUM")  # Or autovacuum would start during another contender's turn.
                database.rows("CHECKPOINT")
            if spare < _REST_SECONDS:
                return None  # The shared database had to be worked off all the same.
        if case.work == "steady":
            late = [1000 * (calls.times[number] - due - order.delay(number)) for number in range(case.size)]
            warm = {"ms p99 after the first second": _percentile(late[EACH_SECOND:] or late, 99)}
            return {f"ms p{rank}": _percentile(late, rank) for rank in (50, 99)} | warm
        if case.work == "async":
            return {"s": ended - due, "connections": connections}
        return {"runs/s": case.size / (ended - due)}

    def idle(self, cases: list[Case]) -> list[Figures]:
        """Side by side: idle workers do not compete, and each is charged only its own processor time."""
        with ExitStack() as stack:
            stages = [(case, *stack.enter_context(self._stage(case))) for case in cases]
            for case, database, _, crew in stages:
                if case.work != "stock":
                    crew.run([*_OUR_STEP, "fill"])
                    database.analyze(SCHEDULES)
            pids = [self._start_workers(case, db, crew, "--queue", "default")[0] for case, db, _, crew in stages]
            time.sleep(1)
            before, began = [cpu_seconds(pid) for pid in pids], time.monotonic()
            time.sleep(IDLE_SECONDS)
            figures = []
            for pid, used, (*_, crew) in zip(pids, before, stages, strict=True):
                crew.check_alive("the wait was over")
                share = (cpu_seconds(pid) - used) / (time.monotonic() - began)
                figures.append({"% CPU": 100 * share, "MiB": resident_mib(pid)})
            for pid, (*_, crew) in zip(pids, stages, strict=True):
                crew.stop([pid])
            return figures

    def _creation(self, case: Case) -> Figures:
        exported = self._folder / "exported.ndjson"
        if case.work == "import" and not exported.exists():
            with self._stage(replace(case, work="future")) as (_, _, crew):
                crew.run([*_OUR_STEP, "fill"])
                crew.run([*_MANAGE, "chronis", "export"])
                crew.output.rename(exported)
        with self._stage(case) as (database, order, crew):
            crew.run([*_OUR_STEP, "migrate"])
            crew.run(self._wrapped(case, [*_OUR_STEP, case.work]), stdin=exported if case.work == "import" else None)
            if (stored := database.value(f"SELECT count(*) FROM {SCHEDULES}")) != case.size:
                raise crew.spoiled(f"{stored} schedules were stored, not {case.size}.")
            notices = {"notices": order.told("notices")} if case.work == "commit" else {}
            return {"schedules/s": case.size / order.told("seconds"), **notices}


def _first_lead(case: Case) -> float:
    if case.contender == "pgqueuer":
        return 1 + case.size / 20_000
    return 2.5 + case.size / _STORED_EACH_SECOND.get(case.work, 5000)


def _wait_behind_flood(order: Order, crew: Crew, calls: Calls, due: float) -> Figures:
    """The last job is the other owner's. The flood is left undrained."""
    last = order.size - 1
    crew.wait_until(lambda: calls.times[last], "the other owner's job started", 60, 0.01)
    if doubled := sum(count > 1 for count in calls.counts):
        raise crew.spoiled(f"{doubled} jobs were doubled.")
    return {"s": calls.times[last] - due - order.delay(last)}


def _release_waiting(order: Order, database: Database, crew: Crew) -> None:
    """The job that holds the place must end for its worker to stop."""
    waiting, wanted = database.value(COUNT_WAITING), WAITING_FOR_EACH_DUE * order.size
    if waiting != wanted:
        raise crew.spoiled(f"{waiting} runs were waiting at the end, not {wanted}.")
    order.tell("released")


def _percentile(values: list[float], rank: int) -> float:
    return sorted(values)[math.ceil(len(values) * rank / 100) - 1]
