"""One measurement of a django.tasks backend. Its workers are up and idle before anything is enqueued."""

import json
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from benchmarks.books import BOOKS, audit, watch
from benchmarks.calls import Calls
from benchmarks.databases import Database
from benchmarks.environments import python_for
from benchmarks.order import Order
from benchmarks.processes import Crew
from benchmarks.scenarios import Case, Figures

_SETTLE_SECONDS = 0.5  # Between a worker's showing in the database and its first poll.
_WORKER_TABLES = {"dj-queue": "dj_queue_processes", "steady-queue": "steady_queue_process"}


def measure_tasks(
    case: Case, database: Database, order: Order, crew: Crew, start_ours: Callable[[], list[int]]
) -> Figures:
    books, step = BOOKS[case.contender], [python_for(case.contender), "-m", "benchmarks.contenders.django_tasks"]
    calls = Calls.create(Path(order.folder), case.size)
    crew.run([*step, "migrate"])
    if case.work == "enqueue":
        crew.run([*step, "enqueue"])
        if (stored := database.value(f"SELECT count(*) FROM {books.table}")) != case.size:
            raise crew.spoiled(f"{stored} tasks were stored, not {case.size}.")
        return {"enqueues/s": case.size / order.told("seconds")}

    workers = start_ours() if case.contender == "chronis" else _start_peer(case, database, crew)
    time.sleep(_SETTLE_SECONDS)
    began = time.time()
    if case.work == "drain":
        caller = crew.start([*step, "drain"])
        crew.wait_until(lambda: order.told("due"), "the tasks were enqueued", 60 + case.size / 50, 0.01)
        ended, _ = watch(case, books, database, crew, calls, began)
        crew.dismiss(caller)
    else:
        crew.run([*step, "lone"])
        watch(case, books, database, crew, calls, began)
    time.sleep(0.1)  # For a second call of the last tasks to show.
    if workers:
        crew.stop(workers)
    audit(case, books, database, crew, calls, began)
    if case.work == "drain":
        return {"tasks/s": case.size / (ended - order.told("due"))}
    commits = json.loads(Path(order.folder, "commits").read_text())
    return {"ms p50": median(1000 * (start - commit) for start, commit in zip(calls.times, commits, strict=True))}


def _start_peer(case: Case, database: Database, crew: Crew) -> list[int]:
    """Returns no process ids, since a peer is killed and need not be stopped."""
    manage, tuned = [python_for(case.contender), "-m", "django"], case.work == "drain"
    if case.contender == "django-tasks-db":
        for _ in range(case.processes):
            crew.start([*manage, "db_worker", "--no-startup-delay", *["--interval", "0.05"] * tuned])
        # It has no table of workers, but each says when it starts.
        crew.wait_until(lambda: crew.count_said("Starting worker") == case.processes, "the workers were up", 60, 0.05)
    else:
        crew.start([*manage, case.contender.replace("-", "_")])
        count = f"SELECT count(*) FROM {_WORKER_TABLES[case.contender]} WHERE lower(kind) = 'worker'"
        crew.wait_until(lambda: database.value(count) == case.processes, "the workers were up", 60, 0.05)
    return []
