import asyncio
import time

from benchmarks.calls import job, named_job
from benchmarks.order import FUNCTIONS, Order
from django_chronis import scheduler

scheduler.register_job_function("job", job)
for _name in FUNCTIONS:
    scheduler.register_job_function(_name, named_job(_name, __name__))


@scheduler.function("wait")
async def wait(number: int) -> None:
    await asyncio.sleep(1)
    job(number)


@scheduler.function("nap")
def nap(number: int) -> None:
    job(number)
    time.sleep(0.2)


@scheduler.function("hold")
def hold() -> None:
    """Keeps its place under a limit, or its lock, until the measurement is over."""
    order = Order.received()
    while order.told("released") is None:
        time.sleep(0.1)


@scheduler.function("nothing")
def nothing() -> None:
    """For measurements that read only the run log."""
