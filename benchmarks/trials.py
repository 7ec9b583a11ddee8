"""One measurement of one case.

Work is stored and the workers are up before it comes due. The clock runs from that instant until the database
shows every run finished. While jobs are still to be called the harness reads only shared memory.
"""

import json
import math
import shlex
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from benchmarks import databases
from benchmarks.calls import Calls
from benchmarks.databases import Database
from benchmarks.environments import PEERS, python_for
from benchmarks.order import Order
from benchmarks.processes import Crew, Spoiled, cpu_seconds, resident_mib
from benchmarks.scenarios import Case

Figures = dict[str, float]

IDLE_SECONDS = 10
_REST_SECONDS = 0.4  # The least time between a worker's saying that it is up and the work's coming due.
_STORED_EACH_SECOND = {"among-stored": 10_000, "cron": 3000}  # First guesses; later rounds go by the last.
_SCHEDULES, _RUNS = "django_chronis_schedule", "django_chronis_run"
_OUR_STEP = [sys.executable, "-m", "benchmarks.contenders.chronis"]
_MANAGE = [sys.executable, "-m", "django"]


@dataclass(frozen=True)
class Books:
    """Where a contender's database holds its work, and how it shows what became of it."""

    table: str
    unfinished: str
    records: str | None  # How many runs it has recorded, and how many jobs among them succeeded.


_OURS = Books(
    _SCHEDULES,
    f"SELECT count(*) FROM {_RUNS} WHERE status IN ('pending', 'running')",
    "SELECT count(*), count(DISTINCT CASE WHEN status IN ('succeeded', 'emitted') AND attempt < 2 THEN schedule_id END)"
    f" FROM {_RUNS} WHERE scheduled_for >= '{{since}}'",
)
_BOOKS = {
    "chronis": _OURS,
    "floor": _OURS,
    "pgqueuer": Books(
        "pgqueuer",
        "SELECT count(*) FROM pgqueuer",
        "SELECT count(*) FILTER (WHERE status = 'picked'), count(DISTINCT job_id) FILTER (WHERE status = 'successful')"
        " FROM pgqueuer_log",
    ),
    # It keeps no record of runs: a job is deleted once it has been given to a thread.
    "apscheduler": Books("apscheduler_jobs", "SELECT count(*) FROM apscheduler_jobs", None),
    "procrastinate": Books(
        "procrastinate_jobs",
        "SELECT count(*) FROM procrastinate_jobs WHERE status IN ('todo', 'doing')",
        "SELECT sum(attempts), count(*) FILTER (WHERE status = 'succeeded') FROM procrastinate_jobs",
    ),
    "django-q2": Books(
        "django_q_schedule",
        "SELECT count(*) FROM django_q_ormq",
        "SELECT count(*), count(*) FILTER (WHERE success) FROM django_q_task",
    ),
}


class Trials(ExitStack):
    """Keeps what rounds can share: the large database, the exported file, and how long each set-up takes."""

    def __init__(self, servers: dict[str, str], wrap: str) -> None:
        super().__init__()
        self._servers, self._wrap = servers, wrap
        self._folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="chronis-benchmark-")))
        self._leads: dict[Case, float] = {}
        self._stock: Database | None = None

    def measure(self, case: Case) -> Figures:
        if case.work in ("create", "import"):
            return self._creation(case)
        for _ in range(4):
            if figures := self._race(case):
                return figures
        raise Spoiled("Four times the work came due before the workers were up. Try on a quieter machine.")

    def prepare(self, case: Case) -> None:
        """Do the heavy writing now, where it disturbs no measurement."""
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
                database = stack.enter_context(databases.fresh(case.vendor, server, Path(folder)))
            order = Order(folder, database.url, case.work, case.size, case.threads, case.pooled, lead)
            yield database, order, stack.enter_context(Crew(order))

    def _wrapped(self, case: Case, command: list[str], number: int = 0) -> list[str]:
        label = f"{case.work}-{case.vendor}-{case.threads}-{number + 1}of{case.processes}"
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
        if case.contender not in PEERS:
            crew.run([*_OUR_STEP, "fill"])
        if case.contender == "chronis":
            return self._start_workers(case, database, crew)
        crew.start([python_for(case.contender), "-m", f"benchmarks.contenders.{case.contender.replace('-', '_')}"])
        crew.wait_until(lambda: order.told("ready") is not None, "it was up", 120, 0.05)
        return []

    def _race(self, case: Case) -> Figures | None:
        """None if setting up took so long that the work was due first. The next try then has more time."""
        books = _BOOKS[case.contender]
        lead = self._leads.get(case, 2 + case.size / _STORED_EACH_SECOND.get(case.work, 6000))
        with self._stage(case, lead) as (database, order, crew):
            calls = Calls.create(Path(order.folder), case.size)
            workers = self._start(case, database, order, crew)
            database.analyze(books.table)
            due = order.told("due")
            spare = due - time.time()
            self._leads[case] = 1.25 * (lead - spare) + 2 * _REST_SECONDS
            if spare < _REST_SECONDS and database is not self._stock:
                return None
            crew.output.write_bytes(b"")  # A profiler's greeting is no event.
            time.sleep(max(0, spare))
            ended, connections = _watch(case, books, database, crew, calls)
            time.sleep(0.1)  # For a second call of the last jobs to show.
            if workers:
                crew.stop(workers)
            _audit(case, books, database, crew, calls, due)
            if database is self._stock:
                database.rows("VACUUM")  # Or autovacuum would start during another contender's turn.
                database.rows("CHECKPOINT")
            if spare < _REST_SECONDS:
                return None  # The shared database had to be worked off all the same.
        if case.work == "steady":
            late = sorted(1000 * (calls.times[number] - due - order.delay(number)) for number in range(case.size))
            return {f"ms p{rank}": late[math.ceil(case.size * rank / 100) - 1] for rank in (50, 99)}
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
                    database.analyze(_SCHEDULES)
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
            if (stored := database.value(f"SELECT count(*) FROM {_SCHEDULES}")) != case.size:
                raise crew.spoiled(f"{stored} schedules were stored, not {case.size}.")
            return {"schedules/s": case.size / order.told("seconds")}


def _watch(case: Case, books: Books, database: Database, crew: Crew, calls: Calls) -> tuple[float, int]:
    """When the database showed every run finished and, for async jobs, the most connections seen until then."""
    connections = lines = 0
    others = "SELECT count(*) - 1 FROM pg_stat_activity WHERE datname = current_database() AND usename IS NOT NULL"

    def count_connections() -> None:
        nonlocal connections
        if case.work == "async":
            connections = max(connections, database.value(others))

    def all_called() -> bool:
        nonlocal lines
        count_connections()
        if case.work != "rules":
            return calls.all_made()
        lines += events.read().count(b"\n")
        return lines >= case.size

    def all_finished() -> bool:
        count_connections()
        return database.value(books.unfinished) == 0

    with crew.output.open("rb") as events:
        crew.wait_until(all_called, "every job was called", 60 + case.size / 100, 0.01)
    return crew.wait_until(all_finished, "the database showed every run finished", 60, 0.01), connections


def _audit(case: Case, books: Books, database: Database, crew: Crew, calls: Calls, due: float) -> None:
    if case.work == "rules":
        for line in crew.output.read_text().splitlines():
            if line.startswith("{"):  # A profiler may write here too.
                event = json.loads(line)
                calls.counts[event["payload"]["number"]] += event["type"] == "scheduler.fire"
    counts = calls.counts.tolist()
    if counts.count(1) != case.size:
        raise crew.spoiled(f"{counts.count(0)} jobs were lost and {sum(count > 1 for count in counts)} doubled.")
    if books.records:
        since = datetime.fromtimestamp(due - 1, UTC).strftime("%Y-%m-%d %H:%M:%S")
        runs, succeeded = database.rows(books.records.format(since=since))[0]
        if not runs == succeeded == case.size:
            raise crew.spoiled(f"The database has {runs} runs and {succeeded} successes for {case.size} jobs.")
