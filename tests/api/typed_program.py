"""A program for type checkers, which is never run. They must reject each line marked as wrong, and no other."""

from datetime import date, timedelta
from typing import Any
from uuid import UUID

from django.tasks import task

from django_chronis import JobStatus, RunStatus, scheduler
from django_chronis.testing import simulate


@scheduler.function
def remind(order: UUID, day: date | None = None) -> None: ...


@scheduler.function("sweep")
async def sweep(limit: int) -> int:
    return limit


@task
def pack(order: int) -> None: ...


hourly, key = scheduler.every(timedelta(hours=1)), UUID(int=7)
built: dict[str, Any] = {"metadata.tenant": "acme"}

hourly.run(remind, key, day=date(2027, 3, 1))
hourly.run(sweep, 7)
hourly.run("sweep", limit=7)
hourly.run(pack, 7)
hourly.config(job_id=key, owner=7, retry=3, timeout="5m", if_missed="run_all", exclude=["weekends"], **built)
scheduler.create_many([scheduler.once(timedelta(minutes=5)).prepare(sweep, limit=7)])
scheduler.create_interval_job(sweep, minutes=5, args=[7], overlap="queue")
scheduler.update_job(key, hour=None, func=remind, kwargs={"order": key})
scheduler.query_jobs({"job_id": [key], "status": [JobStatus.PAUSED, "broken"], "metadata": {"tenant": "acme"}})
scheduler.query_jobs(built)
scheduler.get_runs(7, status=[RunStatus.FAILED, "lost"])
simulate("2027-01-04", travel=True, only=[sweep, "nightly"])

hourly.run(remind)  # wrong
hourly.run(remind, "7")  # wrong
hourly.run(remind, key, dya=None)  # wrong
hourly.run(sweep, 7, 8)  # wrong
hourly.run(7)  # wrong
hourly.prepare(sweep, "7")  # wrong
hourly.config(retires=3)  # wrong
hourly.config(retry="3")  # wrong
hourly.config(if_missed="all")  # wrong
hourly.config(overlap="wait")  # wrong
hourly.config(if_excluded="later")  # wrong
scheduler.create_interval_job(sweep, minute=5)  # wrong
scheduler.create_cron_job(sweep, hours=5)  # wrong
scheduler.create_date_job(sweep, "2027-03-01", isolate="yes")  # wrong
scheduler.update_job(key, priorty=1)  # wrong
scheduler.query_jobs({"staus": "paused"})  # wrong
scheduler.query_jobs({"status": "asleep"})  # wrong
scheduler.get_runs(key, status="faild")  # wrong
scheduler.get_runs(key, status=["paused"])  # wrong


async def twins() -> None:
    await hourly.arun(sweep, 7)
    await hourly.arun("sweep", 7)
    await scheduler.aupdate_job(key, priority=1)
    await scheduler.adelete_owner(7)
    await hourly.arun(sweep, "7")  # wrong
    await scheduler.aupdate_job(key, priorty=1)  # wrong
    await scheduler.aquery_jobs({"kind": "jobs"})  # wrong
