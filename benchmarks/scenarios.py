"""What is measured, and the targets that it is held to."""

import operator
from dataclasses import dataclass, replace

from benchmarks.environments import PEERS

DEFAULT_THREADS = 20
CONTENDERS = ("chronis", "floor", *PEERS)
IDLE_WORK = ("future", "stock", "unserved")
# The part of a burst that a slow peer is given, so that a round stays short. Rates are compared, not times.
SHARES = {"apscheduler": 0.3, "procrastinate": 0.15, "django-q2": 0.1}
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

    def sized(self, burst: int, *, shares: bool) -> "Case":
        """Every size keeps its proportion to the burst, down to a hundred."""
        share = SHARES.get(self.contender, 1) if shares and self.work == "one-shots" else 1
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
]


def _burst(threads: int) -> list[Row]:
    ours = Case(f"chronis, {threads} threads", threads=threads)
    rows = [Row(ours)]
    for peer, times in {"pgqueuer": 1, "apscheduler": 3.5, "procrastinate": 8}.items():
        rows.append(
            Row(Case(f"{peer}, {threads} threads", peer, threads=threads), target=("at least", times), over=ours)
        )
    pooled = Case(f"pgqueuer with a pool, {threads} threads", "pgqueuer", threads=threads, pooled=True)
    rows.insert(2, Row(pooled, target=("at least", 1), over=ours))
    rows.append(Row(Case("django-q2, a process a core", "django-q2"), target=("at least", 8), over=ours))
    return [*rows, Row(Case("raw SQL, no engine", "floor"), over=ours)]


def _beside_one_shots(least: float, *cases: Case) -> list[Row]:
    return [Row(ONE_SHOTS), *(Row(case, target=("at least", least), under=ONE_SHOTS) for case in cases)]


def _lateness() -> list[Row]:
    peers = [replace(_STEADY, name=f"{peer}, steady", contender=peer) for peer in PEERS]
    return [
        Row(_STEADY, "ms p99", ("at most", 100)),
        *(Row(peer, "ms p99", ("under", 1), over=_STEADY) for peer in peers),
        *(Row(case, "ms p50") for case in (_STEADY, *peers)),
    ]


SCENARIOS = {
    "burst": Scenario("One-shots due together, one process", _burst(100)),
    "burst-default": Scenario("The same with our default number of threads", _burst(DEFAULT_THREADS)),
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
            Row(Case("chronis import", work="import", size=20_000), "schedules/s", ("at least", 10_000)),
        ],
    ),
}
