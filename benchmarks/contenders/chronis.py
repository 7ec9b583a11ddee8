"""Our own steps other than running jobs, which is left to the real `run_scheduler`."""

import sys
import time
from datetime import UTC, datetime, timedelta

import django
from django.core.management import call_command, execute_from_command_line
from django.db import connection, transaction

from benchmarks.order import Order


def fill(order: Order) -> None:
    from benchmarks.site import fill

    call_command("migrate", verbosity=0)
    fill.fill(order)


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


def load(order: Order) -> None:
    connection.ensure_connection()
    began = time.perf_counter()
    try:
        execute_from_command_line(["manage.py", "chronis", "import"])
    finally:
        order.tell("seconds", time.perf_counter() - began)


if __name__ == "__main__":
    django.setup()
    {"fill": fill, "migrate": migrate, "create": create, "import": load}[sys.argv[1]](Order.received())
