"""A whole program with no Django settings and no `__main__` guard. It needs only the installed package.

It is run as a script, also inside a site, and ends by printing "ok".
"""

import asyncio
import queue
import warnings
from datetime import UTC, datetime, timedelta

from django_chronis import InMemoryLock, InMemoryStorage, JobStatus, JobTimeoutError, PollingScheduler

heard = queue.Queue()
scheduler = PollingScheduler(
    storage_adapter=InMemoryStorage(),
    lock_adapter=InMemoryLock(),
    on_success=lambda job_id, job_info: heard.put((job_id, "any succeeded")),
    on_failure=lambda job_id, error, job_info: heard.put((job_id, f"any failed: {type(error).__name__}")),
)


def water(plant="fern", **extra):
    return f"watered the {plant}"


async def doze(**extra):
    await asyncio.sleep(600)


def spill(**extra):
    raise OSError("The can is empty.")


def cheer(job_id, job_info):
    heard.put((job_id, "own succeeded"))


def mop(job_id, error, job_info):
    heard.put((job_id, f"own failed: {error}"))


scheduler.register_job_function("water", water)

with warnings.catch_warnings(record=True):  # Of the past date, and of timeouts in __main__.
    idle = [
        scheduler.every(seconds=900).run("water"),
        scheduler.every(hours=2, minutes=15).config(retry=2, retry_delay=30, timeout=120).run("water"),
        scheduler.config(retry=1).every(minutes=45).run("water", plant="ivy"),
        scheduler.on(minute=20).config(if_missed="skip").run("water"),
        scheduler.on(hour=7, minute=15).config(timezone="Asia/Tokyo", if_missed="run_once").run("water"),
        scheduler.on(day_of_week="tue", hour=7).config(metadata={"room": "hall"}).run("water"),
        scheduler.on(day=15, hour=0, minute=0).run("water"),
        scheduler.on(month="mar", day=21).run("not registered here"),
        scheduler.once(when="2020-03-21T07:00:00").run("water"),
        scheduler.create_interval_job(func="water", seconds=600, max_retries=2),
        scheduler.create_cron_job(func="water", hour=7, minute=0, timezone="UTC"),
        scheduler.create_date_job(func="water", run_date="2999-03-21T07:00:00"),
    ]
assert scheduler.query_jobs(filters={"status": "scheduled"}) == idle
assert scheduler.query_jobs(filters={"metadata.room": "hall"}) == [idle[5]]
assert all(scheduler.delete_job(job.job_id) for job in idle)

later = scheduler.once(when=datetime.now() + timedelta(hours=3)).run("water", plant="cactus")
assert round((later.next_run_time - datetime.now(UTC)) / timedelta(minutes=15)) == 12, later
assert scheduler.pause_job(later.job_id)
assert scheduler.get_job(later.job_id).status == JobStatus.PAUSED
assert scheduler.resume_job(later.job_id)

now = scheduler.once(when=datetime.now())
now.config(job_id="good", on_success=cheer, on_failure=mop).run("water", plant="ivy")
now.config(job_id="bad", on_success=cheer, on_failure=mop, retry=1, retry_delay=0.01).run(spill)


async def from_a_loop():
    now.config(job_id="slow", timeout=0.05).run(doze)
    assert (await scheduler.aget_job("slow")).timeout_seconds == 0.05


asyncio.run(from_a_loop())

scheduler.start()
assert scheduler.is_running()
calls = [heard.get(timeout=60) for _ in range(5)]
assert sorted(calls, key=lambda call: call[0]) == [
    ("bad", "own failed: The can is empty."),
    ("bad", "any failed: OSError"),
    ("good", "own succeeded"),
    ("good", "any succeeded"),
    ("slow", f"any failed: {JobTimeoutError.__name__}"),
], calls
assert scheduler.get_runs("good")[0].result == "watered the ivy"
assert scheduler.get_runs("bad")[0].attempt == 2
print("ok")  # The scheduler is still running: the program must end all the same.
