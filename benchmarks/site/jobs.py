import asyncio

from benchmarks.calls import job
from django_chronis import scheduler

scheduler.register_job_function("job", job)


@scheduler.function("wait")
async def wait(number: int) -> None:
    await asyncio.sleep(1)
    job(number)


@scheduler.function("nothing")
def nothing() -> None:
    """For measurements that read only the run log."""
