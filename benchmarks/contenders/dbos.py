"""DBOS: sync workflows and steps, with a connection for each thread and no tracing.

Its workflows are taken from a queue that it polls every 10 ms, or with `pooled` are called from a pool of threads,
since either may be the faster.
"""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

from dbos import DBOS

from benchmarks.calls import job
from benchmarks.order import Order

_QUEUE = "workflows"
_job_as_step = DBOS.step()(job)


@DBOS.workflow()
def steps(first: int, count: int) -> None:
    for number in range(first, first + count):
        _job_as_step(number)


def _launch(order: Order, queues: list[str]) -> None:
    quiet = {"log_level": "WARNING", "enable_otlp": False}
    database = {"system_database_url": order.url, "sys_db_pool_size": order.threads + 5}
    DBOS(config={"name": "benchmark", "application_version": "1", **database, **quiet})
    DBOS.listen_queues(queues)
    DBOS.launch()


def fill(order: Order) -> None:
    _launch(order, [])
    if not order.pooled:
        queue = DBOS.register_queue(_QUEUE, worker_concurrency=order.threads, polling_interval_sec=0.01)
        for each in order.workflows():
            queue.enqueue(steps, *each)
    DBOS.destroy()


def work(order: Order) -> None:
    _launch(order, [] if order.pooled else [_QUEUE])
    if order.pooled:
        with ThreadPoolExecutor(order.threads) as pool:
            list(pool.map(lambda each: steps(*each), order.workflows()))
    threading.Event().wait()


if __name__ == "__main__":
    {"fill": fill, "work": work}[sys.argv[1]](Order.received())
