"""Celery on Redis, with hiredis, no stored results, no events and none of its hooks for Django.

It acknowledges late, so that a task outlives its worker's death as on the other contenders. It is measured with
a `solo` worker for each core, and with its usual pool of forked children, since either may be the faster.
"""

import sys
import time

from celery import Celery

from benchmarks.calls import named_job
from benchmarks.order import FUNCTIONS, Order


def main(order: Order, step: str) -> None:
    app = Celery(broker=order.redis_url, fixups=[])
    app.conf.update(
        broker_transport_options={"global_keyprefix": order.redis_prefix},
        task_acks_late=True,
        task_ignore_result=True,
        worker_enable_remote_control=False,
        worker_prefetch_multiplier=100,
    )
    tasks = {name: app.task(named_job(name, __name__), name=name, lazy=False) for name in FUNCTIONS}
    if step == "work":
        pool = ["--concurrency", str(order.processes)] if order.pooled else ["--pool", "solo", "--concurrency", "1"]
        app.worker_main(["worker", *pool, "--without-gossip", "--without-mingle", "--without-heartbeat"])
        return
    first, *rest = order.calls()
    tasks[first.function].delay(*first.args)
    began = time.perf_counter()
    for call in rest:
        tasks[call.function].delay(*call.args)
    order.tell("rate", len(rest) / (time.perf_counter() - began))


if __name__ == "__main__":
    main(Order.received(), sys.argv[1])
