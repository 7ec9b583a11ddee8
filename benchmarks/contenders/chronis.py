"""Our own steps other than running jobs, which is left to the real `run_scheduler`."""

import multiprocessing
import sys
import time
from datetime import UTC, datetime, timedelta
from multiprocessing.synchronize import Barrier

import django
import psycopg
from django.core.management import call_command, execute_from_command_line
from django.db import connection, transaction

from benchmarks.order import Order


def fill(order: Order) -> None:
    if not connection.introspection.table_names():  # On PostgreSQL it is a copy of a migrated database.
        migrate(order)
    if order.work in ("one-shots", "steady", "cron", "flood", "owners", "timeouts", "async"):
        from benchmarks.site.due import store
    else:
        from benchmarks.site.fill import fill as store
    store(order)


def migrate(order: Order) -> None:
    call_command("migrate", verbosity=0)


def create(order: Order) -> None:
    from django_chronis import scheduler

    later = datetime.now(UTC) + timedelta(days=7)
    connection.ensure_connection()
    began = time.perf_counter()
    with transaction.atomic():
        for number in range(order.size):
            scheduler.once(when=later + timedelta(seconds=number)).run("job", number)
    order.tell("seconds", time.perf_counter() - began)


def create_many(order: Order) -> None:
    from django_chronis import scheduler

    later = datetime.now(UTC) + timedelta(days=7)
    connection.ensure_connection()
    began = time.perf_counter()
    scheduler.create_many(
        [scheduler.once(when=later + timedelta(seconds=number)).prepare("job", number) for number in range(order.size)]
    )
    order.tell("seconds", time.perf_counter() - began)


def commit(order: Order) -> None:
    """Callers store due one-shots while this process listens. A worker would also compete with them for the cores."""
    forking = multiprocessing.get_context("fork")
    start, end = forking.Barrier(order.processes + 1), forking.Barrier(order.processes + 1)
    connection.close()
    for first in range(order.processes):
        numbers = range(first, order.size, order.processes)
        forking.Process(target=_commit_each, args=(numbers, start, end), daemon=True).start()
    with psycopg.connect(order.url, autocommit=True) as listener:
        listener.execute("LISTEN django_chronis")
        start.wait(60)
        began, notices = time.perf_counter(), 0
        while end.n_waiting < order.processes and not end.broken:
            notices += len(list(listener.notifies(timeout=0.01)))
        order.tell("seconds", time.perf_counter() - began)
        end.wait(60)
    if bool(notices) != order.notify:
        sys.exit(f"{notices} notices came with NOTIFY set to {order.notify}.")
    order.tell("notices", notices)


def _commit_each(numbers: range, start: Barrier, end: Barrier) -> None:
    from django_chronis import scheduler

    try:
        scheduler.get_job("none")  # Connects, and imports what the first call would.
        start.wait(60)
        for number in numbers:
            scheduler.once().run("job", number)
    except BaseException:
        end.abort()
        raise
    end.wait(600)


def hold(order: Order) -> None:
    """Two jobs for one place, so that a worker runs one and makes the other wait."""
    from django_chronis import scheduler

    call_command("migrate", verbosity=0)
    lock = {"lock": "account"} if order.work == "beside-lock" else {}
    for _ in range(2):
        scheduler.once().config(queue="vendor", **lock).run("hold")


def load(order: Order) -> None:
    connection.ensure_connection()
    began = time.perf_counter()
    try:
        execute_from_command_line(["manage.py", "chronis", "import"])
    finally:
        order.tell("seconds", time.perf_counter() - began)


if __name__ == "__main__":
    django.setup()
    steps = {"fill": fill, "migrate": migrate, "hold": hold}
    timed = {"create": create, "create-many": create_many, "commit": commit, "import": load}
    (steps | timed)[sys.argv[1]](Order.received())
