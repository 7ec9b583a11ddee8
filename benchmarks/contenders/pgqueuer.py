"""pgqueuer: asyncpg on uvloop, batches of 100, no cap on tasks, and the sync job in `asyncio.to_thread`.

It is measured with one connection, as in its README, and with a pool, since either may be the faster.
"""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import asyncpg
import uvloop
from pgqueuer import AsyncpgDriver, AsyncpgPoolDriver, Job, PgQueuer, Queries

from benchmarks.calls import job
from benchmarks.order import Order


async def main(order: Order) -> None:
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(order.threads))
    connection = await asyncpg.connect(order.url)
    queries = Queries(AsyncpgDriver(connection))
    await queries.install()
    async with connection.transaction():
        now = await connection.fetchval("SELECT now()")
        delays = [due - now for due in order.choose_due_times()]
        payloads = [str(number).encode() for number in range(order.size)]
        await queries.enqueue(["job"] * order.size, payloads, [0] * order.size, delays)

    if order.pooled:
        queuer = PgQueuer(AsyncpgPoolDriver(await asyncpg.create_pool(order.url)))
    else:
        queuer = PgQueuer(AsyncpgDriver(connection))
    if order.work != "steady":
        # If it wakes a moment early it sleeps for another 0.1 s, which is lateness and no part of its rate.
        queuer.qm.min_dequeue_poll_interval = timedelta(seconds=0.01)

    @queuer.entrypoint("job")
    async def call(queued: Job) -> None:
        await asyncio.to_thread(job, int(queued.payload))

    order.tell("ready")
    await queuer.run(batch_size=100)


if __name__ == "__main__":
    uvloop.run(main(Order.received()))
