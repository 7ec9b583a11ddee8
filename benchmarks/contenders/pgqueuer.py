"""pgqueuer: asyncpg on uvloop, batches of 100, no cap on tasks, and the sync job in `asyncio.to_thread`.

It is measured with one connection, as in its README, and with a pool, since either may be the faster. Each function
is an entrypoint. It has neither queues nor owners, so of the mix it gets the functions and the sleeps.
"""

import asyncio
import json
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import asyncpg
import uvloop
from pgqueuer import AsyncpgDriver, AsyncpgPoolDriver, Job, PgQueuer, Queries

from benchmarks.calls import named_job
from benchmarks.order import FUNCTIONS, TASK_WORK, Order


async def fill(order: Order) -> None:
    connection = await asyncpg.connect(order.url)
    queries, calls = Queries(AsyncpgDriver(connection)), order.calls()
    await queries.install()
    async with connection.transaction():
        now = await connection.fetchval("SELECT now()")
        delays = None if order.work in TASK_WORK else [due - now for due in order.choose_due_times()]
        payloads = [json.dumps(call.args).encode() for call in calls]
        await queries.enqueue([call.function for call in calls], payloads, [0] * order.size, delays)
    await connection.close()


async def work(order: Order) -> None:
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(order.threads))
    if order.pooled:
        queuer = PgQueuer(AsyncpgPoolDriver(await asyncpg.create_pool(order.url)))
    else:
        queuer = PgQueuer(AsyncpgDriver(await asyncpg.connect(order.url)))
    if order.work != "steady":
        # If it wakes a moment early it sleeps for another 0.1 s, which is lateness and no part of its rate.
        queuer.qm.min_dequeue_poll_interval = timedelta(seconds=0.01)
    functions = {name: named_job(name, __name__) for name in FUNCTIONS[: order.functions]}

    async def call(queued: Job) -> None:
        await asyncio.to_thread(functions[queued.entrypoint], *json.loads(queued.payload))

    for name in functions:
        queuer.entrypoint(name)(call)
    order.tell("ready")
    await queuer.run(batch_size=100)


async def main(order: Order, steps: list[str]) -> None:
    for step in steps:
        await {"fill": fill, "work": work}[step](order)


if __name__ == "__main__":
    uvloop.run(main(Order.received(), sys.argv[1:] or ["fill", "work"]))
