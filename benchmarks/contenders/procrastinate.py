"""procrastinate: a pool of 10 connections, and a poll every 0.05 s in place of 5, as no NOTIFY marks a due time."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby

from procrastinate import App, PsycopgConnector

from benchmarks.calls import job
from benchmarks.order import Order


async def main(order: Order) -> None:
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(order.threads))
    app = App(connector=PsycopgConnector(conninfo=order.url, min_size=10, max_size=10))
    task = app.task(name="job")(job)
    async with app.open_async():
        await app.schema_manager.apply_schema_async()
        for due, together in groupby(enumerate(order.choose_due_times()), key=lambda pair: pair[1]):
            await task.configure(schedule_at=due).batch_defer_async(*({"number": number} for number, _ in together))
        order.tell("ready")
        await app.run_worker_async(concurrency=order.threads, fetch_job_polling_interval=0.05)


if __name__ == "__main__":
    asyncio.run(main(Order.received()))
