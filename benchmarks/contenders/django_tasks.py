"""The caller's side of the django.tasks program. Running the tasks is left to each backend's own command."""

import json
import random
import sys
import time
from pathlib import Path

import django
from django.core.management import call_command
from django.db import connection, transaction

from benchmarks.order import Order

GAP_SECONDS = (0.05, 0.25)


def migrate(order: Order) -> None:
    call_command("migrate", verbosity=0)


def drain(order: Order) -> None:
    """One transaction, so that the idle workers see all of the tasks at the same instant."""
    from benchmarks.task_site.tasks import record

    with transaction.atomic(), connection.cursor() as cursor:
        # The first hook, since the workers drain while a backend's own hooks are still sending wake-ups.
        transaction.on_commit(lambda: order.tell("due", time.time()))
        for number in range(order.size):
            record.enqueue(number)
        # Only the tables with rows: statistics that call a table empty would have it scanned as it fills.
        cursor.execute("SELECT relname FROM pg_stat_xact_user_tables WHERE n_tup_ins > 0")
        cursor.execute(f"ANALYZE {', '.join(table for (table,) in cursor.fetchall())}")
    time.sleep(600)  # The work of leaving would compete with the workers.


def enqueue(order: Order) -> None:
    from benchmarks.task_site.tasks import record

    with transaction.atomic():  # Connects, and imports what the first call would.
        record.enqueue(0)
        transaction.set_rollback(True)
    began = time.perf_counter()
    for number in range(order.size):
        record.enqueue(number)
    order.tell("seconds", time.perf_counter() - began)


def lone(order: Order) -> None:
    """The gaps are random, so that the enqueues do not fall into step with a poll."""
    from benchmarks.task_site.tasks import record

    commits = []
    for number in range(order.size):
        with transaction.atomic():
            # The first hook, so that a backend's own wake-up is inside the timed span.
            transaction.on_commit(lambda: commits.append(time.time()))
            record.enqueue(number)
        time.sleep(random.uniform(*GAP_SECONDS))
    Path(order.folder, "commits").write_text(json.dumps(commits))


if __name__ == "__main__":
    django.setup()
    {"migrate": migrate, "drain": drain, "enqueue": enqueue, "lone": lone}[sys.argv[1]](Order.received())
