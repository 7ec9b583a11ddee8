"""Time every page of the admin with a thousand schedules and runs, then with many. Prints Markdown.

Needs the `postgres` extra and a PostgreSQL superuser on this machine. The database is made and dropped.
"""

import argparse
import logging
import os
import random
import statistics
import sys
import time
from datetime import timedelta
from pathlib import Path

from benchmarks.databases import describe, fresh, is_local

START = "2027-01-04T10:00:00Z"
SMALL, SEEDS = 1000, 100
LIMIT_MS, LIMIT_RATIO = 300, 3
_FIRST_COPY = 1_000_000  # Ids of copies start here.
_SORTS = {
    "Jobs by next fire": "/admin/django_chronis/job/?o=4",
    "Jobs by next fire, latest first, page 10": "/admin/django_chronis/job/?o=-4&p=10",
    "Rules by next fire": "/admin/django_chronis/rule/?o=4",
    "Jobs, scheduled, by next fire": "/admin/django_chronis/job/?status=scheduled&o=4",
    "Jobs by name": "/admin/django_chronis/job/?o=1",
}


def seed(clock):
    """A hundred schedules with about a run each, made by the real engine. `grow` copies all but the rare ones."""
    from django_chronis import scheduler
    from django_chronis.models import Schedule

    for name in [*(f"work.{number}" for number in range(8)), "rare"]:
        scheduler.register_job_function(name, lambda: None)
    scheduler.register_job_function("fails", lambda: 1 / 0)
    scheduler.on(hour=3).config(job_id="rare-declared", name="Nightly needle")(lambda: None)
    scheduler.every(minutes=50).config(job_id="rare-busy", metadata={"team": "rare"}).run("rare")
    scheduler.every(hours=2).config(job_id="rare-overdue").run("rare")
    for number in range(SEEDS - 3):
        timing = [
            scheduler.cron(f"{number % 50 + 1} * * * *").config(timezone="Europe/Berlin"),
            scheduler.every(minutes=31 + number % 25),
            scheduler.once(clock.now + timedelta(minutes=number % 50 + 1)),
        ][number % 3].config(job_id=f"seed-{number}", name=f"Report {number}", metadata={"team": f"t{number % 10}"})
        if number % 10 < 3:
            timing.config(owner="user:0").emit({"text": "Hello"}, namespace=f"bot{number % 2}")
        else:
            # Enough of each sort to fill a page at the small size too, so that both sizes draw as many rows.
            timing.run("fails" if number % 20 == 3 else f"work.{number % 8}")
    clock.advance(hours=1)
    for number in 4, 7, 13, 16, 19:
        scheduler.pause_job(f"seed-{number}")
    scheduler.pause_owner("user:1")
    scheduler.update_job("rare-overdue", next_run_time=clock.now - timedelta(hours=1))
    Schedule.objects.filter(job_id="seed-6").update(status="broken", reason="Damaged.", due_at=None)


def grow(size):
    """Copy the seeds in SQL until there are `size` schedules, and at least as many runs. PostgreSQL or SQLite."""
    from django.db import connection

    from django_chronis.models import Change, Run, Schedule, Tag

    seeds = Schedule.objects.filter(job_id__startswith="seed-", pk__lt=_FIRST_COPY)
    keys, total = list(seeds.values_list("pk", flat=True)), Schedule.objects.count()
    low, among = min(keys), ", ".join(map(str, keys))
    first, last = (total - SEEDS) // len(keys), -((SEEDS - size) // len(keys)) - 1

    def copy(model, where, numbers, **changed):
        columns = [field.column for field in model._meta.concrete_fields if field.column != "id" or "id" in changed]
        names, table = ", ".join(f'"{column}"' for column in columns), model._meta.db_table
        values = ", ".join(changed.get(column, f'"{column}"') for column in columns)
        with connection.cursor() as cursor:
            cursor.execute(
                f"WITH RECURSIVE numbers(n) AS (SELECT {numbers[0]} UNION ALL SELECT n + 1 FROM numbers "
                f"WHERE n < {numbers[1]}), seeds AS MATERIALIZED (SELECT * FROM {table} WHERE {where}) "
                f"INSERT INTO {table} ({names}) SELECT {values} FROM numbers CROSS JOIN seeds"
            )

    def moved(column):
        return f"{column} - {low} + {_FIRST_COPY} + n * {SEEDS}"

    copies, theirs = (first, last), f"schedule_id IN ({among})"
    owner = "substr(owner, 1, 5) || (n / 10)"
    ended = "finished_at - n * interval '1 second'" if connection.vendor == "postgresql" else "finished_at"
    copy(Schedule, f"id IN ({among})", copies, id=moved("id"), job_id="job_id || '-' || n", owner=owner)
    run_id = "'run_' || (1000000 + n) || substr(id, 5)"
    copy(Run, theirs, copies, id=run_id, schedule_id=moved("schedule_id"), finished_at=ended)
    for model in Tag, Change:
        copy(model, theirs, copies, schedule_id=moved("schedule_id"))
    # One schedule gets a long history: a twentieth as many runs as there are schedules.
    busy = Schedule.objects.get(job_id="rare-busy")
    history = (busy.last_sequence + 1, busy.last_sequence + size // 20)
    copy(Run, f"schedule_id = {busy.pk} AND sequence = 1", history, id="'run_0_' || (1000000 + n)", sequence="n")
    Schedule.objects.filter(pk=busy.pk).update(last_sequence=history[1])
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE")


def add_totals(now):
    """A day of totals for fifty functions, each with a thousand runs an hour whose times are spread widely."""
    from django_chronis.models import Run, Tally
    from django_chronis.runs.totals import totals_of

    chance = random.Random(0)

    def run(number):
        began = now - timedelta(seconds=chance.lognormvariate(0, 1))
        due = began - timedelta(seconds=chance.lognormvariate(-3, 1))
        times = {"created_at": due, "scheduled_for": due, "started_at": began, "finished_at": now}
        status = "failed" if chance.random() < 0.02 else "succeeded"
        return Run(lane=f"5/default/task.{number % 50}", status=status, attempt=1, **times)

    hourly, recent = totals_of(map(run, range(50_000))), totals_of(map(run, range(50_000 // 12)))
    for back in range(24):
        hour = now.replace(minute=0) - timedelta(hours=back)
        for minute, totals in [(None, hourly)] if back > 1 else [(each, recent) for each in range(0, 60, 5)]:
            Tally.objects.bulk_create(Tally(**each | {"hour": hour, "minute": minute}) for each in totals)


def pages():
    """Addresses by name."""
    from django_chronis.models import Run, Schedule, Worker

    busy = Schedule.objects.get(job_id="rare-busy").pk
    run = Run.objects.filter(schedule__job_id="seed-3").values_list("pk", flat=True)[0]
    paths = {
        "Dashboard": "dashboard/",
        "Jobs": "job/",
        "Jobs, page 10": "job/?p=10",
        "Jobs, paused": "job/?status=paused",
        "Jobs, completed": "job/?status=completed",
        "Jobs, last run failed": "job/?outcome=failed",
        "Jobs, last run lost (none)": "job/?outcome=lost",
        "Jobs of a common function": "job/?function=work.1",
        "Jobs of a rare function": "job/?function=rare",
        "Jobs, declared": "job/?declared=yes",
        "Jobs by common metadata": "job/?metadata_key=team&metadata_value=t5",
        "Jobs by rare metadata": "job/?metadata_key=team&metadata_value=rare",
        "Search, a common word": "job/?q=report",
        "Search, a rare word": "job/?q=needle",
        "Rules": "rule/",
        "Rules of an owner": "rule/?owner=user:0",
        "Rules of a namespace": "rule/?namespace=bot1",
        "A job with a long history": f"job/{busy}/change/",
        "Why did it not run?": f"job/{busy}/change/?at=2027-01-04T10:07",
        "Its changes": f"job/{busy}/history/",
        "Its runs": "run/?schedule=rare-busy",
        "Add a job": "job/add/",
        "Delete a job": f"job/{busy}/delete/",
        "Runs": "run/",
        "Runs, failed": "run/?status=failed",
        "A run": f"run/{run}/change/",
        "Functions, last hour": "function/",
        "Functions, last day": "function/?over=day",
        "Failures": "failure/",
        "Run a group again, counted": "failure/retry/?function=fails&error=ZeroDivisionError",
        "Queues": "queue/",
        "Workers": "worker/",
        "A worker": f"worker/{Worker.objects.values_list('pk', flat=True)[0]}/change/",
        "Paused owners": "owner/",
        "An owner": "owner/user:0/change/",
    }
    return {name: f"/admin/django_chronis/{path}" for name, path in paths.items()}


def measure(client, rounds, *, explain):
    """For each page, its median milliseconds and its number of queries."""
    from django.db import connection
    from django.test.utils import CaptureQueriesContext

    figures = {}
    for name, url in (pages() | _SORTS).items():
        with CaptureQueriesContext(connection) as captured:
            if (status := client.get(url).status_code) != 200:
                sys.exit(f"{url} answered {status}.")
        queries, times = captured.captured_queries, []
        for _ in range(rounds):
            began = time.perf_counter()
            client.get(url)
            times.append(1000 * (time.perf_counter() - began))
        figures[name] = (statistics.median(times), len(queries))
        for query in queries:
            if explain and float(query["time"]) > 0.01:
                with connection.cursor() as cursor:
                    cursor.execute(f"EXPLAIN ANALYZE {query['sql']}")
                    print(name, *(line[:200] for (line,) in cursor.fetchall()), sep="\n  ", file=sys.stderr)
    return figures


def compare(options):
    import django
    from django.conf import settings

    settings.INSTALLED_APPS = [app for app in settings.INSTALLED_APPS if not app.startswith("example_project")]
    settings.ROOT_URLCONF, settings.CHRONIS = __name__, {}
    django.setup()

    from django.contrib import admin
    from django.contrib.auth.models import User
    from django.core.management import call_command
    from django.db import connection
    from django.test import Client
    from django.urls import path

    from django_chronis.models import Run, Schedule
    from django_chronis.testing import simulate

    globals()["urlpatterns"] = [path("admin/", admin.site.urls)]
    logging.disable(logging.ERROR)  # Some of the jobs fail on purpose.
    call_command("migrate", verbosity=0)
    client = Client(SERVER_NAME="localhost")
    client.force_login(User.objects.create_superuser("benchmark"))
    with simulate(START) as clock, connection.cursor() as cursor:
        seed(clock)
        cursor.execute("SET session_replication_role = replica")  # The copies' foreign keys need no checking.
        add_totals(clock.now)
        grow(SMALL)
        small = measure(client, options.rounds, explain=False)
        grow(options.size)
        cursor.execute("VACUUM")  # As autovacuum would have, in the time that a table takes to grow so.
        large = measure(client, options.rounds, explain=options.explain)
        counts = f"{Schedule.objects.count():,} schedules and {Run.objects.count():,} runs"
    connection.close()

    print(f"{counts}. Django {django.__version__}, PostgreSQL {describe('postgres', options.postgres)}.")
    print(f"Median of {options.rounds} requests, rendering included.\n")
    print(f"| Page | {SMALL:,} (ms) | {options.size:,} (ms) | Ratio | Queries |\n|---|--:|--:|--:|--:|")
    for name, (after, queries) in large.items():
        before, queries_before = small[name]
        missed = " **missed**" if after > LIMIT_MS or after > LIMIT_RATIO * before else ""
        counted = queries if queries == queries_before else f"{queries_before}, then {queries}"
        print(f"| {name} | {before:.0f} | {after:.0f} | {after / before:.1f}{missed} | {counted} |")
    print(f"\nThe target is under {LIMIT_MS} ms, and at most {LIMIT_RATIO} times the time with {SMALL:,}.")


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.admin_pages", description=__doc__)
    parser.add_argument("--size", type=int, default=1_000_000, metavar="N", help="schedules, and runs (1000000)")
    parser.add_argument("--rounds", type=int, default=5, metavar="N", help="requests for each page (5)")
    parser.add_argument("--postgres", default="postgres://postgres@127.0.0.1/postgres", metavar="URL")
    parser.add_argument("--explain", action="store_true", help="print the plans of queries over 10 ms to stderr")
    options = parser.parse_args()
    if options.size < 2 * SMALL or options.rounds < 1:
        parser.error(f"Give a --size of at least {2 * SMALL}, and at least one round.")
    if not is_local(options.postgres):
        parser.error("--postgres must name a server on this machine.")
    with fresh("postgres", options.postgres, Path()) as database:
        os.environ.update(DJANGO_SETTINGS_MODULE="example_project.settings", DATABASE_URL=database.url, DEBUG="0")
        compare(options)


if __name__ == "__main__":
    main()
