"""Storing our workflows. Running them is left to the real `run_scheduler`."""

import sys

import django

from benchmarks.order import SLEEPING_WORK, Order


def fill(order: Order) -> None:
    from benchmarks.workflow_site import tasks
    from django_chronis.tasks import enqueue_many

    if order.work in SLEEPING_WORK:
        tasks.sleeper.enqueue()
    elif order.work == "gather":
        tasks.parent.enqueue(order.size)
    else:
        enqueue_many([tasks.steps.prepare(*each) for each in order.workflows()])


def multiply(order: Order) -> None:
    from benchmarks.site.fill import clone_sleeper

    clone_sleeper(order.size - 1)


if __name__ == "__main__":
    django.setup()
    {"fill": fill, "multiply": multiply}[sys.argv[1]](Order.received())
