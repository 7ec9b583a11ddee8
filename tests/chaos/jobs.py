"""Jobs for the chaos run. Each writes down its own start and end, and returns which attempt it was."""

import asyncio
import time

from django_chronis import current_run, scheduler
from tests.site import journal


@scheduler.function("chaos")
def work(seconds=0, failures=0, gated=False):
    journal.write("start")
    time.sleep(seconds)
    if gated:
        journal.wait_at(f"attempt-{current_run().attempt}")
    return end(failures)


@scheduler.function("chaos-async")
async def work_async(seconds=0, failures=0):
    journal.write("start")
    await asyncio.sleep(seconds)
    return end(failures)


def end(failures=0):
    attempt = current_run().attempt
    journal.write("end", failed=attempt <= failures)
    if attempt <= failures:
        raise RuntimeError("Failing on purpose.")
    return attempt
