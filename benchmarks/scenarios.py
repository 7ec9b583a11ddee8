"""What is measured, and the targets that it is held to."""

import operator
import os
from dataclasses import dataclass, replace

from benchmarks.environments import PEERS, SCHEDULER_PEERS, TASK_PEERS

Figures = dict[str, float]

DEFAULT_THREADS = 20
CONTENDERS = ("chronis", "floor", *PEERS)
IDLE_WORK = ("future", "stock", "unserved", "future-owners")
# The part of a burst that a slow peer is given, so that a round stays short. Rates are compared, not times.
SHARES = {"apscheduler": 0.3, "procrastinate": 0.15, "django-q2": 0.1, **dict.fromkeys(TASK_PEERS, 0.1)}
COMPARISONS = {"at least": operator.ge, "at most": operator.le, "under": operator.lt, "over": operator.gt}


@dataclass(frozen=True)
class Case:
    name: str
    contender: str = "chronis"
    work: str = "one-shots"
    size: int = 10_000
    threads: int = 100
    vendor: str = "postgres"
    processes: int = 1
    pooled: bool = False
    notify: bool = True

    def sized(self, burst: int, *, shares: bool) -> "Case":
        """Every size keeps its proportion to the burst, down to a hundred."""
        if self.work in ("flood", "lone"):  # These take the same time at any size of the burst.
            return self
        share = SHARES.get(self.contender, 1) if shares and self.work in ("one-shots", "drain") else 1
        size = self.size if self.size == 100 else self.size * burst * share / 10_000
        if self.work == "stock":  # The stock is shared with the case that brings a tenth of it due.
            return replace(self, size=10 * AMONG_STORED.sized(burst, shares=shares).size)
        return replace(self, size=max(100, round(size)))


@dataclass(frozen=True)
class Row:
    """A line of the report. With `over`, the target is for that case's median divided by this one's."""

    case: Case
    unit: str = "runs/s"
    target: tuple[str, float] | None = None
    over: Case | None = None
    under: Case | None = None  # The other way round: this median divided by that case's.


@dataclass(frozen=True)
class Scenario:
    title: str
    rows: list[Row]


ONE_SHOTS = Case("chronis, 100 threads")
AMONG_STORED = Case("chronis, among ten times as many stored", work="among-stored", size=100_000)
_STEADY = Case("chronis, steady", work="steady", size=500, threads=DEFAULT_THREADS)
_ASYNC = Case("chronis, async", work="async", size=2000, threads=2000)
_IDLE = [
    Case("idle, a few stored", work="future", size=100, threads=DEFAULT_THREADS),
    Case("idle, many stored", work="stock", size=1_000_000, threads=DEFAULT_THREADS),
    Case("idle, overdue in another queue", work="unserved", size=100_000, threads=DEFAULT_THREADS),
    Case("idle, an owner for each stored", work="future-owners", size=100_000, threads=DEFAULT_THREADS),
]
_FLOOD = Case("chronis, behind another owner's flood", work="flood", size=3001, threads=DEFAULT_THREADS)
_QUIET = Case("four callers committing, NOTIFY off", work="commit", size=2000, processes=4, notify=False)
_NOTIFYING = replace(_QUIET, name="four callers committing, NOTIFY on", notify=True)
_CORES = os.cpu_count() or 1
# Processes, and threads in each. django-tasks-db has no threads.
_DRAINING = {"django-tasks-db": (2 * _CORES, 1), "dj-queue": (_CORES, 8), "steady-queue": (_CORES, 8)}


def _burst(threads: int, over_pgqueuer: float) -> list[Row]:
    ours = Case(f"chronis, {threads} threads", threads=threads)
    rows = [Row(ours)]
    for peer, times in {"pgqueuer": over_pgqueuer, "apscheduler": 3.5, "procrastinate": 8}.items():
        rows.append(
            Row(Case(f"{peer}, {threads} threads", peer, threads=threads), target=("at least", times), over=ours)
        )
    pooled = Case(f"pgqueuer with a pool, {threads} threads", "pgqueuer", threads=threads, pooled=True)
    rows.insert(2, Row(pooled, target=("at least", over_pgqueuer), over=ours))
    rows.append(Row(Case("django-q2, a process a core", "django-q2"), target=("at least", 8), over=ours))
    return [*rows, Row(Case("raw SQL, no engine", "floor"), over=ours)]


def _beside_one_shots(least: float, *cases: Case) -> list[Row]:
    return [Row(ONE_SHOTS), *(Row(case, target=("at least", least), under=ONE_SHOTS) for case in cases)]


def _lateness() -> list[Row]:
    peers = [replace(_STEADY, name=f"{peer}, steady", contender=peer) for peer in SCHEDULER_PEERS]
    return [
        Row(_STEADY, "ms p99", ("at most", 35)),
        *(Row(peer, "ms p99", ("under", 1), over=_STEADY) for peer in peers),
        *(Row(case, unit) for unit in ("ms p50", "ms p99 after the first second") for case in (_STEADY, *peers)),
    ]


def _tasks() -> list[Row]:
    drain = Case("chronis, tasks drained", work="drain", threads=DEFAULT_THREADS)
    enqueue = Case("chronis, enqueue", work="enqueue", size=500)
    lone = Case("chronis, a lone task", work="lone", size=31, threads=DEFAULT_THREADS)
    rows = [Row(drain, "tasks/s")]
    for peer, (processes, threads) in _DRAINING.items():
        case = Case(f"{peer}, tasks drained", peer, "drain", threads=threads, processes=processes)
        rows.append(Row(case, "tasks/s", ("at least", 5), over=drain))
    rows.append(Row(enqueue, "enqueues/s"))
    for peer in TASK_PEERS:
        case = replace(enqueue, name=f"{peer}, enqueue", contender=peer)
        rows.append(Row(case, "enqueues/s", ("at least", 1), over=enqueue))
    rows.append(Row(lone, "ms p50", ("at most", 25)))
    for peer in TASK_PEERS:
        rows.append(Row(replace(lone, name=f"{peer}, a lone task", contender=peer), "ms p50", over=lone))
    return rows


def _fairness() -> list[Row]:
    limit = Case("chronis, ten times as many wait for a limit", work="beside-limit")
    lock = Case("chronis, ten times as many wait for a lock", work="beside-lock")
    return [
        *_beside_one_shots(0.8, Case("chronis, an owner for each job", work="owners")),
        *(Row(case, under=ONE_SHOTS) for case in (limit, lock)),
        Row(_FLOOD, "s", ("at most", 1)),
    ]


SCENARIOS = {
    "burst": Scenario("One-shots due together, one process", _burst(100, 1.25)),
    "burst-default": Scenario("The same with our default number of threads", _burst(DEFAULT_THREADS, 1)),
    "kinds": Scenario(
        "Other kinds of work due together",
        _beside_one_shots(
            0.6,
            Case("chronis, cron in 100 zones", work="cron"),
            Case("chronis, rules to NDJSON", work="rules"),
            Case("chronis, timeouts", work="timeouts"),
        ),
    ),
    "databases": Scenario(
        "One-shots on the other databases",
        _beside_one_shots(0.5, Case("chronis, SQLite", vendor="sqlite"), Case("chronis, MariaDB", vendor="mysql")),
    ),
    "processes": Scenario("Two processes", _beside_one_shots(1.3, Case("chronis, two processes", processes=2))),
    "lateness": Scenario("Lateness with 100 jobs due at each second, 20 threads", _lateness()),
    "million": Scenario("A burst among many stored schedules and old runs", _beside_one_shots(0.8, AMONG_STORED)),
    "fairness": Scenario("Many owners, runs that wait, and one owner's flood", _fairness()),
    "tasks": Scenario("One django.tasks program on each backend", _tasks()),
    "idle": Scenario(
        "An idle worker",
        [Row(case, unit, ("under", most)) for unit, most in (("% CPU", 1), ("MiB", 80)) for case in _IDLE],
    ),
    "async": Scenario(
        "Async jobs that each wait one second, concurrency 2,000",
        [Row(_ASYNC, "s", ("at most", 3)), Row(_ASYNC, "connections", ("under", 30))],
    ),
    "create": Scenario(
        "Creating schedules",
        [
            Row(Case("run(...) in one transaction", work="create", size=2000), "schedules/s", ("at least", 1000)),
            Row(Case("create_many([...])", work="create-many"), "schedules/s", ("at least", 10_000)),
            Row(Case("chronis import", work="import", size=20_000), "schedules/s", ("at least", 10_000)),
            Row(_QUIET, "schedules/s"),
            Row(_NOTIFYING, "schedules/s", under=_QUIET),
            Row(_NOTIFYING, "notices"),
        ],
    ),
}
