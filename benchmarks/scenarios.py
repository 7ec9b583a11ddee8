"""What is measured, and the targets that it is held to."""

import operator
import os
from dataclasses import dataclass, replace
from typing import Any

from benchmarks.environments import PEERS
from benchmarks.order import FUNCTIONS, SLEEPING_WORK

Figures = dict[str, float]

DEFAULT_THREADS = 20
CONTENDERS = ("chronis", *PEERS)
ON_REDIS = ("celery", "django-vtasks-redis")
COUNTED_WORK = ("wal", "snapshot", *SLEEPING_WORK)  # Bytes, pages and queries hardly vary, so one round is enough.
IDLE_WORK = ("future", "stock", "unserved", "future-owners")
# The part of a burst that a slow peer is given, so that a round stays short. Rates are compared, not times.
SHARES = {
    "apscheduler": 0.3,
    "celery": 0.2,
    "django-vtasks-redis": 0.3,
    **dict.fromkeys(("django-ox", "django-vtasks", "dj-queue"), 0.07),
}
_MOST_IN_A_WORKFLOW = {"steps": 10_000, "gather": 100_000}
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
    functions: int = 1

    def sized(self, burst: int, *, shares: bool) -> "Case":
        """Every size keeps its proportion to the burst, down to a hundred."""
        if self.work in ("flood", "lone"):  # These take the same time at any size of the burst.
            return self
        share = SHARES.get(self.contender, 1) if shares and self.work in ("one-shots", "drain") else 1
        size = self.size if self.size == 100 else self.size * burst * share / 10_000
        if self.work in ("steps", "gather"):
            size = min(size, _MOST_IN_A_WORKFLOW[self.work])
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
class Target:
    """Our median, by itself or divided by the best median among other cases."""

    work: str
    case: Case
    unit: str
    bound: tuple[str, float] | None
    over: tuple[Case, ...] = ()


@dataclass(frozen=True)
class Scenario:
    title: str
    rows: list[Row]
    targets: tuple[Target, ...] = ()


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


def _ours(name: str, work: str, **settings: Any) -> Case:
    return Case(f"chronis, {name}", work=work, threads=DEFAULT_THREADS, **settings)


def _peer(ours: Case, contender: str, set_up: str = "", **settings: Any) -> Case:
    name = ours.name.replace("chronis", f"{contender} {set_up}".strip())
    return replace(ours, name=name, contender=contender, **settings)


def _pgqueuer(ours: Case) -> tuple[Case, Case]:
    return _peer(ours, "pgqueuer"), _peer(ours, "pgqueuer", "with a pool", pooled=True)


_ONE = _ours("tasks of 1 function", "drain")
HEADLINE = _ours("tasks of 50 functions", "drain", functions=len(FUNCTIONS))
_MIX = _ours("the mix", "mix", functions=len(FUNCTIONS))
_DUE = _ours("one-shots of 1 function", "one-shots")
_DUE_MANY = _ours("one-shots of 50 functions", "one-shots", functions=len(FUNCTIONS))
_CRON = _ours("cron jobs of 1 function", "cron", size=4000)
_CRON_MANY = _ours("cron jobs of 50 functions", "cron", size=4000, functions=len(FUNCTIONS))
_ENQUEUE = _ours("enqueue one by one", "enqueue", size=500)
_ENQUEUE_MANY = _ours("enqueue_many", "enqueue-many")
_WAL = _ours("WAL", "wal", size=1500)
_LONE = _ours("a lone task", "lone", size=22)
_SNAPSHOT = _ours("idle after tasks", "snapshot", size=100_000, functions=len(FUNCTIONS))
_IN_DATABASE = tuple(_peer(_ENQUEUE, peer) for peer in ("django-ox", "django-vtasks", "django-tasks-db"))
# The scenario `peers` measures these beside their other set-ups.
_AT_THEIR_BEST = [
    _peer(HEADLINE, "celery", processes=_CORES),
    _peer(HEADLINE, "django-ox", processes=_CORES, threads=4),
    _peer(HEADLINE, "django-vtasks", processes=_CORES),
    _peer(HEADLINE, "django-vtasks-redis", processes=_CORES),
]
_TARGETS = (
    Target("Tasks drained", _ONE, "tasks/s", ("at least", 1.5), _pgqueuer(_ONE)),
    Target("Over 50 functions, from a cold start", HEADLINE, "tasks/s", ("at least", 1.25), _pgqueuer(HEADLINE)),
    Target("With 20 queues, 1,000 owners, and 1% sleeping 50 ms", _MIX, "tasks/s", ("at least", 1), _pgqueuer(_MIX)),
    Target("One-shots due together", _DUE, "runs/s", ("at least", 0.8), _pgqueuer(_DUE)),
    Target("One-shots over 50 functions", _DUE_MANY, "runs/s", ("at least", 0.8), (_DUE,)),
    Target("Cron jobs over 50 functions", _CRON_MANY, "runs/s", ("at least", 0.8), (_CRON,)),
    Target("`enqueue`, over the best database backend", _ENQUEUE, "enqueues/s", ("at least", 1.25), _IN_DATABASE),
    Target("`enqueue_many`", _ENQUEUE_MANY, "enqueues/s", ("at least", 15), (_ENQUEUE,)),
    Target("WAL to enqueue, claim and finish a task", _WAL, "bytes without the delete", ("at most", 1800)),
    Target("The same, and to prune it", _WAL, "bytes with the delete", None),
    Target("Lateness", _STEADY, "ms p99", ("at most", 38)),
    Target("A lone task's start", _LONE, "ms p50", ("at most", 7)),
)


def _targets() -> list[Row]:
    """Cases that are compared are neighbours, so that they meet the machine in the same mood."""
    rows = []
    for target in _TARGETS:
        rows += [Row(case, target.unit) for case in (target.case, *target.over)]
        if target.case == HEADLINE:
            rows += [Row(case, target.unit, over=HEADLINE) for case in _AT_THEIR_BEST]
    return [*dict.fromkeys(rows), *(Row(case, "µs of CPU") for case in (_ONE, HEADLINE, _MIX))]


def _peers() -> list[Row]:
    twice = 2 * _CORES
    others = [
        _peer(HEADLINE, "celery", "with a child a core", processes=_CORES, pooled=True),
        _peer(HEADLINE, "celery", "with two children a core", processes=twice, pooled=True),
        _peer(HEADLINE, "django-ox", "with 16 threads", processes=_CORES, threads=16),
        _peer(HEADLINE, "django-ox", "with two processes a core", processes=twice, threads=2),
        _peer(HEADLINE, "django-vtasks", "with two processes a core", processes=twice),
        _peer(HEADLINE, "django-vtasks-redis", "with 200 at once", processes=_CORES, threads=200),
        _peer(HEADLINE, "dj-queue", processes=_CORES, threads=8),
    ]
    drains = sorted([*_AT_THEIR_BEST, *others], key=lambda case: case.contender)
    enqueues = [*_IN_DATABASE, *(_peer(_ENQUEUE, peer) for peer in ("dj-queue", *ON_REDIS))]
    lone = [_peer(_LONE, peer) for peer in ("django-ox", "django-vtasks", "django-vtasks-redis", "dj-queue")]
    compared = (HEADLINE, "tasks/s", drains), (_ENQUEUE, "enqueues/s", enqueues), (_LONE, "ms p50", lone)
    return [
        row
        for ours, unit, peers in compared
        for row in (Row(ours, unit), *(Row(peer, unit, over=ours) for peer in peers))
    ]


def _burst(ours: Case) -> list[Row]:
    return [Row(ours), *(Row(peer, over=ours) for peer in (*_pgqueuer(ours), _peer(ours, "apscheduler")))]


def _beside_one_shots(least: float, *cases: Case) -> list[Row]:
    return [Row(ONE_SHOTS), *(Row(case, target=("at least", least), under=ONE_SHOTS) for case in cases)]


def _lateness() -> list[Row]:
    peers = [_peer(_STEADY, peer) for peer in ("pgqueuer", "apscheduler")]
    return [
        Row(_STEADY, "ms p99", ("at most", 38)),
        *(Row(peer, "ms p99", ("under", 1), over=_STEADY) for peer in peers),
        *(Row(case, unit) for unit in ("ms p50", "ms p99 after the first second") for case in (_STEADY, *peers)),
    ]


def _fairness() -> list[Row]:
    limit = Case("chronis, ten times as many wait for a limit", work="beside-limit")
    lock = Case("chronis, ten times as many wait for a lock", work="beside-lock")
    return [
        *_beside_one_shots(0.8, Case("chronis, an owner for each job", work="owners")),
        *(Row(case, under=ONE_SHOTS) for case in (limit, lock)),
        Row(_FLOOD, "s", ("at most", 1)),
    ]


def _workflows() -> Scenario:
    steps = _ours("steps of one workflow", "steps", size=1000, pooled=True)
    many = _ours("ten-step workflows", "workflows", size=200, pooled=True)
    reconnecting = replace(many, name=f"{many.name}, CONN_MAX_AGE = 0", pooled=False)
    gather, plain = _ours("a gather", "gather", size=50_000), _ours("as many plain tasks", "drain", size=50_000)
    sleepers = _ours("idle beside sleeping workflows", "sleepers", size=1_000_000)
    alone = _ours("idle with no workflow", "no-sleepers", size=100)
    dbos = _peer(many, "dbos", "from a queue", pooled=False), _peer(many, "dbos", "called from threads")
    targets = (
        Target("Steps of one workflow", steps, "steps/s", ("at least", 2), (_peer(steps, "dbos"),)),
        Target("Ten-step workflows", many, "workflows/s", ("at least", 2), dbos),
        Target("The same, with a new connection for each", reconnecting, "workflows/s", None, dbos),
        Target("A gather's children", gather, "tasks/s", ("at least", 0.7), (plain,)),
        Target("Its worker's memory", gather, "MB at the peak", ("under", 200)),
        Target("An idle worker beside sleeping workflows", sleepers, "queries/s", ("at most", 1.1), (alone,)),
        Target("Its processor time", sleepers, "% CPU", ("under", 1)),
    )
    rows = [Row(case, target.unit) for target in targets for case in (target.case, *target.over)]
    rows = [*dict.fromkeys(rows), Row(alone, "% CPU"), Row(gather, "tasks/s with storing them")]
    return Scenario("Workflows: one worker process with 20 threads", rows, targets)


SCENARIOS = {
    "targets": Scenario("The targets: one worker process with its default settings", _targets(), _TARGETS),
    "peers": Scenario("The other task queues, in several set-ups", _peers()),
    "workflows": _workflows(),
    "snapshot": Scenario(
        "Pages that an idle worker reads, polling once a second, while an old snapshot holds vacuum back",
        [Row(_SNAPSHOT, unit) for unit in ("pages/s under the snapshot", "pages/s once it has gone")],
    ),
    "burst": Scenario("One-shots due together, one process with 100 threads", _burst(ONE_SHOTS)),
    "burst-default": Scenario("The same with our default number of threads", _burst(_DUE)),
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
