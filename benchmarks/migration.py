"""Time `migrate` from the schema of release 0.2.0 to the newest, on a throw-away database with a long run log."""

import argparse
import signal
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from os import environ
from pathlib import Path
from typing import Any

import django
from django.core.management import call_command
from django.db import connection, transaction

from benchmarks import databases

_APP, _RELEASED = "django_chronis", "0009_submissions"
_SERVERS = {"postgres": "postgres://postgres@127.0.0.1/postgres", "mysql": "mysql://root@127.0.0.1/test"}
_OWNERS, _FUNCTIONS, _CHUNK = 1000, 50, 100_000
_BEGAN = datetime.now(UTC).replace(microsecond=0) - timedelta(days=20)
# For the connection that fills the tables, and not for the one that migrates them.
_HASTE = {
    "postgresql": ["SET session_replication_role = replica", "SET synchronous_commit = off"],
    "mysql": ["SET foreign_key_checks = 0, unique_checks = 0"],
    "sqlite": ["PRAGMA foreign_keys = off", "PRAGMA synchronous = off", "PRAGMA cache_size = -500000"],
}


def fill(apps: Any, runs: int, schedules: int) -> None:
    """Ended schedules with equal shares of runs that succeeded. Each has an owner, as is worst for an index on it."""
    schedule, run = apps.get_model(_APP, "Schedule"), apps.get_model(_APP, "Run")
    each = -(-runs // schedules)
    divided = "DIV" if connection.vendor == "mysql" else "/"

    def labels(number: str) -> dict[str, str]:
        return {
            "owner": _joined("shop:", f"({number}) %% {_OWNERS}"),
            "lane": _joined("5/default/job_", f"({number}) %% {_FUNCTIONS}"),
        }

    with connection.cursor() as cursor:
        for statement in _HASTE[connection.vendor]:
            cursor.execute(statement)
        cursor.execute("CREATE TEMPORARY TABLE numbers (i bigint PRIMARY KEY)")
        for first in range(0, _CHUNK, 500):
            cursor.execute(f"INSERT INTO numbers VALUES {', '.join(f'({first + i})' for i in range(500))}")
    one_shot = schedule(
        kind="job",
        name="job",
        args_json='[12345, "a short argument"]',
        trigger_type="date",
        trigger_args_json=f'{{"when": "{_BEGAN.isoformat()}"}}',
        trigger_spec=f'{{"at": "{_BEGAN:%Y-%m-%dT%H:%M:%SZ}"}}',
        timezone="UTC",
        status="completed",
        last_sequence=each,
        open_from=each,
    )
    function = _joined("job_", f"{{n}} %% {_FUNCTIONS}")
    times = dict.fromkeys(("armed_at", "ended_at", "created_at", "updated_at"), _instant())
    job_id = _joined("j_", f"{10**15} + {{n}}")
    _clone(one_shot, schedules, id="{n} + 1", job_id=job_id, function=function, **labels("{n}"), **times)
    times = dict.fromkeys(("scheduled_for", "created_at", "due_at", "started_at", "finished_at"), _instant())
    _clone(
        run(status="succeeded", attempt=1, worker="web-1:13187:56a6e7"),
        runs,
        id=_joined("run_01a2c4ac", f"{10**17} + {{n}}"),
        schedule_id=f"{{n}} {divided} {each} + 1",
        sequence=f"{{n}} %% {each} + 1",
        **labels(f"{{n}} {divided} {each}"),
        **times,
    )


def _joined(text: str, number: str) -> str:
    return f"CONCAT('{text}', {number})" if connection.vendor == "mysql" else f"'{text}' || ({number})"


def _instant() -> str:
    """Ten rows to a second."""
    began = f"'{_BEGAN:%Y-%m-%d %H:%M:%S}'"
    return {
        "postgresql": f"timestamptz {began} + {{n}} / 10 * interval '1 second'",
        "mysql": f"{began} + INTERVAL ({{n}} DIV 10) SECOND",
        "sqlite": f"datetime({began}, '+' || ({{n}} / 10) || ' seconds')",
    }[connection.vendor]


def _clone(row: Any, size: int, **columns: str) -> None:
    """Insert copies of a row, with the SQL in `columns`, where {n} counts from 0, in place of its own values."""
    fields, quote = row._meta.concrete_fields, connection.ops.quote_name
    kept = [field for field in fields if field.column not in columns and getattr(row, field.attname) is not None]
    names = ", ".join(map(quote, [*columns, *(field.column for field in kept)]))
    values = [field.get_db_prep_save(getattr(row, field.attname), connection) for field in kept]
    for first in range(0, size, _CHUNK):
        selected = ", ".join([*columns.values(), *["%s"] * len(kept)]).format(n=f"(i + {first})")
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute(
                f"INSERT INTO {row._meta.db_table} ({names}) SELECT {selected} FROM numbers WHERE i < %s ORDER BY i",
                [*values, size - first],
            )


def measure(database: databases.Database, runs: int, schedules: int) -> None:
    from django.db.migrations.executor import MigrationExecutor

    call_command("migrate", _APP, _RELEASED, verbosity=0)
    executor, began = MigrationExecutor(connection), time.monotonic()
    fill(executor.loader.project_state((_APP, _RELEASED)).apps, runs, schedules)
    connection.close()
    for table in f"{_APP}_schedule", f"{_APP}_run":
        database.analyze(table)
    if database.vendor == "postgres":  # As old rows are: vacuumed, and on the disk.
        database.rows("VACUUM")
        database.rows("CHECKPOINT")
    print(f"Filled in {time.monotonic() - began:.0f} s", file=sys.stderr)
    print("| Migration | Seconds |\n|---|--:|")
    total = 0.0
    for migration, _ in executor.migration_plan(executor.loader.graph.leaf_nodes(_APP)):
        began = time.monotonic()
        call_command("migrate", _APP, migration.name, verbosity=0)
        total += (seconds := time.monotonic() - began)
        print(f"| {migration.name} | {seconds:.1f} |", flush=True)
    print(f"| In all | {total:.1f} |")
    if (found := database.value(f"SELECT count(*) FROM {_APP}_run")) != runs:
        sys.exit(f"There are {found} runs after migrating, not {runs}.")


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.migration", description=__doc__)
    parser.add_argument("vendor", choices=[*_SERVERS, "sqlite"], help="mysql is also for MariaDB")
    parser.add_argument("--runs", type=int, default=10_000_000, metavar="N", help="default: %(default)s")
    parser.add_argument("--schedules", type=int, metavar="N", help="default: one for every 100 runs")
    parser.add_argument("--url", metavar="URL", help=f"default: {' or '.join(_SERVERS.values())}")
    options = parser.parse_args()
    schedules = max(1, options.runs // 100) if options.schedules is None else options.schedules
    server = options.url or _SERVERS.get(options.vendor)
    if not 1 <= schedules <= options.runs:
        parser.error("Give at least 1 for --runs, and from 1 to that many for --schedules.")
    if server and not (options.vendor in _SERVERS and databases.is_local(server)):
        parser.error("--url must be a URL on this machine, with no query. SQLite takes none.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the database is dropped then too.
    print(f"{options.runs:,} runs of {schedules:,} schedules on {databases.describe(options.vendor, server)}\n")
    with tempfile.TemporaryDirectory() as folder, databases.fresh(options.vendor, server, Path(folder)) as database:
        environ.update(DATABASE_URL=database.url, DJANGO_SETTINGS_MODULE="benchmarks.site.settings")
        django.setup()
        try:
            measure(database, options.runs, schedules)
        finally:
            connection.close()


if __name__ == "__main__":
    main()
