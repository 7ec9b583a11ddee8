import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.signals import connection_created
from django.tasks import task

from benchmarks.calls import job, named_job
from benchmarks.order import SLEEPING_WORK, Order
from django_chronis.workflows import gather, sleep, step

_order = Order.received()
_job_as_step = step(job)
child = task(named_job("child", __name__))


@task
def steps(first: int, count: int) -> None:
    for number in range(first, first + count):
        _job_as_step(number)


@task
def parent(count: int) -> int:
    if _order.told("began") is None:
        _order.tell("began", time.time())
    return len(gather(child.prepare(number) for number in range(count)))


@task
def sleeper() -> None:
    sleep("7d")


def _count_query(execute: Callable[..., Any], *query: Any) -> Any:
    """A byte for each, so that the harness reads the count as the file's size."""
    with Path(_order.folder, "queries").open("ab") as file:
        file.write(b".")
    return execute(*query)


def _count_queries(connection: BaseDatabaseWrapper, **signal: Any) -> None:
    if _count_query not in connection.execute_wrappers:
        connection.execute_wrappers.insert(0, _count_query)


if _order.work in SLEEPING_WORK:
    connection_created.connect(_count_queries)
