import asyncio
import inspect
from concurrent.futures import ThreadPoolExecutor

import pytest
from asgiref.sync import async_to_sync
from django.db import connection, transaction

from django_chronis import JobNotFoundError, PollingScheduler, scheduler
from tests.schedules.trail import everything

HOURLY = scheduler.every(hours=1)


def seen_by_another_connection():
    def look():
        try:
            return [job.job_id for job in scheduler.query_jobs()]
        finally:
            connection.close()

    with ThreadPoolExecutor(1) as pool:
        return pool.submit(look).result()


def test_a_schedule_commits_with_the_callers_transaction(transactional_db):
    with transaction.atomic():
        job = HOURLY.run("note")
        assert seen_by_another_connection() == []
    assert seen_by_another_connection() == [job.job_id]


def test_creates_and_changes_roll_back_with_the_callers_transaction(db):
    kept = HOURLY.run("note")
    before = everything()

    async def twins():
        rule = await HOURLY.aemit({"a": 1})
        assert await scheduler.apause_job(kept.job_id)
        assert await scheduler.aget_job(rule.job_id) == rule

    with transaction.atomic():
        HOURLY.config(metadata={"a": 1}).run("note")
        async_to_sync(twins)()
        scheduler.run_now(kept.job_id)
        scheduler.delete_job(kept.job_id)
        transaction.set_rollback(True)
    assert everything() == before


def test_plain_methods_work_inside_a_running_event_loop(transactional_db):
    async def main():
        job = HOURLY.run("note")
        assert scheduler.pause_job(job.job_id)
        with pytest.raises(JobNotFoundError):
            scheduler.resume_job("nobody")
        return job.job_id

    assert scheduler.get_job(asyncio.run(main())).status == "paused"


def test_every_method_that_uses_the_database_has_a_twin():
    names = "get_job query_jobs get_runs explain update_job pause_job resume_job snooze_job run_now retry_run"
    names += " cancel_job delete_job pause_owner resume_owner create_interval_job create_cron_job create_date_job"
    for holder, methods in (PollingScheduler, names), (type(HOURLY), "run emit preview"):
        for name in methods.split():
            twin = getattr(holder, f"a{name}")
            assert inspect.iscoroutinefunction(twin)
            assert twin.__wrapped__ is getattr(holder, name)
