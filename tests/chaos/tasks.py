"""Tasks for the chaos run."""

from tests.chaos import jobs
from tests.tasks.library import task


@task
def chaos(seconds=0, failures=0):
    return jobs.work(seconds, failures)


@task
async def chaos_async(seconds=0, failures=0):
    return await jobs.work_async(seconds, failures)
