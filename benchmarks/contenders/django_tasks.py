"""The caller's side of the django.tasks program. Running the tasks is left to each backend's own command."""

import json
import random
import sys
import time
from pathlib import Path
from typing import Any

import django
from django.core.management import call_command
from django.db import transaction

from benchmarks.calls import Calls
from benchmarks.order import Order

GAP_SECONDS = (0.05, 0.25)


def migrate(order: Order) -> None:
    call_command("migrate", verbosity=0)


def _tasks(order: Order) -> list[tuple[Any, tuple[float, ...]]]:
    """Each task with its arguments."""
    from benchmarks.task_site.tasks import TASKS

    if order.work != "mix":
        return [(TASKS[call.function], call.args) for call in order.calls()]
    return [(TASKS[call.function].using(queue_name=call.queue, owner=call.owner), call.args) for call in order.calls()]


def _enqueue_together(tasks: list[tuple[Any, tuple[float, ...]]]) -> None:
    from django_chronis.tasks import enqueue_many

    enqueue_many([task.prepare(*args) for task, args in tasks])


def fill(order: Order) -> None:
    if order.contender == "chronis":
        _enqueue_together(_tasks(order))
        return
    with transaction.atomic():
        for task, args in _tasks(order):
            task.enqueue(*args)


def enqueue(order: Order) -> None:
    """Each in its own commit. The clock starts after the first, which connects and imports."""
    (first, its_args), *rest = _tasks(order)
    first.enqueue(*its_args)
    began = time.perf_counter()
    for task, args in rest:
        task.enqueue(*args)
    order.tell("rate", len(rest) / (time.perf_counter() - began))


def enqueue_many(order: Order) -> None:
    """Preparing the items is on the clock."""
    tasks = _tasks(order)
    with transaction.atomic():  # Connects, and imports what the first call would.
        _enqueue_together(tasks[:1])
        transaction.set_rollback(True)
    began = time.perf_counter()
    _enqueue_together(tasks)
    order.tell("rate", len(tasks) / (time.perf_counter() - began))


def lone(order: Order) -> None:
    """The first task shows that a worker is up. The gaps are random, so as not to fall into step with a poll."""
    calls, commits = Calls(Path(order.folder)), []
    for task, args in _tasks(order):
        with transaction.atomic():
            # The first hook, so that a backend's own wake-up is inside the timed span.
            transaction.on_commit(lambda: commits.append(time.time()))
            task.enqueue(*args)
        while not calls.counts[0] and time.time() < commits[0] + 60:
            time.sleep(0.05)
        time.sleep(random.uniform(*GAP_SECONDS))
    Path(order.folder, "commits").write_text(json.dumps(commits))


if __name__ == "__main__":
    django.setup()
    steps = {"migrate": migrate, "fill": fill, "enqueue": enqueue, "enqueue-many": enqueue_many, "lone": lone}
    steps[sys.argv[1]](Order.received())
