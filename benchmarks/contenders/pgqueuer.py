"""pgqueuer: asyncpg on uvloop, batches of 100, no cap on tasks, and the sync job in `asyncio.to_thread`."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import asyncpg
import uvloop
from pgqueuer import AsyncpgDriver, Job, PgQueuer, Queries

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

    queuer = PgQueuer(AsyncpgDriver(connection))

    @queuer.entrypoint("job")
    async def call(queued: Job) -> None:
        await asyncio.to_thread(job, int(queued.payload))

    order.tell("ready")
    await queuer.run(batch_size=100)


if __name__ == "__main__":
    uvloop.run(main(Order.received()))
