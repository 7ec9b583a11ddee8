"""Reading from a contender's database when its work is over, and whether each job ran exactly once."""

import json
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from benchmarks.calls import Calls
from benchmarks.databases import Database
from benchmarks.processes import Crew
from benchmarks.scenarios import Case

SCHEDULES, _RUNS = "django_chronis_schedule", "django_chronis_run"
COUNT_WAITING = f"SELECT count(*) FROM {_RUNS} WHERE status = 'pending'"


@dataclass(frozen=True)
class Books:
    """Where a contender's database holds its work, and how it shows what became of it."""

    table: str
    unfinished: str
    records: str | None  # How many runs it has recorded, and how many jobs among them succeeded.


_OURS = Books(
    SCHEDULES,
    f"SELECT count(*) FROM {_RUNS} WHERE status IN ('pending', 'running')",
    "SELECT count(*), count(DISTINCT CASE WHEN status IN ('succeeded', 'emitted') AND attempt < 2 THEN schedule_id END)"
    f" FROM {_RUNS} WHERE scheduled_for >= '{{since}}'",
)
BOOKS = {
    "chronis": _OURS,
    "pgqueuer": Books(
        "pgqueuer",
        "SELECT count(*) FROM pgqueuer",
        "SELECT count(*) FILTER (WHERE status = 'picked'), count(DISTINCT job_id) FILTER (WHERE status = 'successful')"
        " FROM pgqueuer_log",
    ),
    # It keeps no record of runs: a job is deleted once it has been given to a thread.
    "apscheduler": Books("apscheduler_jobs", "SELECT count(*) FROM apscheduler_jobs", None),
}
TASK_BOOKS = {
    "chronis": Books(
        _RUNS,
        _OURS.unfinished,
        f"SELECT count(*), count(*) FILTER (WHERE status = 'succeeded' AND attempt < 2) FROM {_RUNS}",
    ),
    "pgqueuer": BOOKS["pgqueuer"],
    # It deletes a task that has succeeded.
    "django-vtasks": Books("db_queuedtask", "SELECT count(*) FROM db_queuedtask", None),
    "dj-queue": Books(
        "dj_queue_jobs",
        "SELECT count(*) FROM dj_queue_jobs WHERE finished_at IS NULL",
        "SELECT count(*), count(finished_at) FROM dj_queue_jobs",
    ),
    **{
        peer: Books(
            table,
            f"SELECT count(*) FROM {table} WHERE status IN ('READY', 'RUNNING')",
            f"SELECT count(*), count(*) FILTER (WHERE status = 'SUCCESSFUL') FROM {table}",
        )
        for peer, table in [
            ("django-ox", "django_ox_oxtask"),
            ("django-tasks-db", "django_tasks_database_dbtaskresult"),
        ]
    },
}
# Here the records are how many runs have succeeded, and how many steps are stored.
WORKFLOW_BOOKS = {
    "chronis": Books(
        _RUNS,
        _OURS.unfinished,
        f"SELECT count(*), (SELECT count(*) FROM django_chronis_step) FROM {_RUNS} "
        "WHERE status = 'succeeded' AND attempt < 2",
    ),
    "dbos": Books(
        "dbos.workflow_status",
        "SELECT count(*) FROM dbos.workflow_status WHERE status IN ('ENQUEUED', 'PENDING')",
        "SELECT count(*), (SELECT count(*) FROM dbos.operation_outputs) FROM dbos.workflow_status "
        "WHERE status = 'SUCCESS'",
    ),
}
# The runs that wait for a limit are older than the burst, and never finish.
BESIDE_WAITING = replace(_OURS, unfinished=_OURS.unfinished + " AND scheduled_for >= '{since}'")


def watch(case: Case, books: Books, database: Database, crew: Crew, calls: Calls, due: float) -> tuple[float, int]:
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
        return database.value(books.unfinished.format(since=_since(due))) == 0

    with crew.output.open("rb") as events:
        crew.wait_until(all_called, "every job was called", 60 + case.size / 100, 0.01)
    return crew.wait_until(all_finished, "the database showed every run finished", 60, 0.01), connections


def audit(case: Case, books: Books, database: Database, crew: Crew, calls: Calls, due: float) -> None:
    if case.work == "rules":
        for line in crew.output.read_text().splitlines():
            if line.startswith("{"):  # A profiler may write here too.
                event = json.loads(line)
                calls.counts[event["payload"]["number"]] += event["type"] == "scheduler.fire"
    audit_calls(crew, calls)
    audit_records(case, books.records and books.records.format(since=_since(due)), database, crew)


def audit_calls(crew: Crew, calls: Calls) -> None:
    counts = calls.counts.tolist()
    if counts.count(1) != len(counts):
        raise crew.spoiled(f"{counts.count(0)} jobs were lost and {sum(count > 1 for count in counts)} doubled.")


def audit_records(case: Case, records: str | None, database: Database, crew: Crew) -> None:
    if records:
        runs, succeeded = database.rows(records)[0]
        if not runs == succeeded == case.size:
            raise crew.spoiled(f"The database has {runs} runs and {succeeded} successes for {case.size} jobs.")


def _since(due: float) -> str:
    return datetime.fromtimestamp(due - 1, UTC).strftime("%Y-%m-%d %H:%M:%S")
