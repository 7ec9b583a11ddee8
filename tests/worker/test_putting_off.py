import asyncio
import dataclasses
import logging
import pickle
from datetime import timedelta
from decimal import Decimal

import pytest
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext

from django_chronis import GiveUp, InvalidScheduleError, Progress, RetryLater, SchedulerError, current_run, scheduler
from django_chronis.models import Run
from django_chronis.runs import lifecycle as putting_off
from django_chronis.testing import running
from tests.history import at, runs


def once(function, **options):
    scheduler.register_job_function("subject", function, replace=True)
    return scheduler.once().config(**options).run("subject")


def put_off_first(after):
    def job():
        if current_run().checkpoint is None:
            current_run().save_checkpoint("asked")
            raise RetryLater(after=after)

    return job


@pytest.mark.parametrize(
    "after",
    [90, 90.0, "90", " 90.0 ", "Mon, 04 Jan 2027 10:01:30 GMT", "1m30s", timedelta(seconds=90), at("01-04 10:01:30")],
)
def test_a_run_that_is_put_off_waits_that_long_and_says_so(clock, after):
    job = once(put_off_first(after))
    clock.advance(seconds=89)
    (run,) = runs(job)
    assert (run.status, run.attempt, run.reason) == ("pending", 0, "The job put it off until 2027-01-04T10:01:30Z.")
    assert scheduler.explain(job.job_id).message.count("put it off until 2027-01-04T10:01:30Z") == 1
    clock.advance(seconds=1)
    assert [(each.run_id, each.status, each.attempt) for each in runs(job)] == [(run.run_id, "succeeded", 1)]


@pytest.mark.parametrize("after", [None, 0, -5, timedelta(days=-1), at("01-01 00:00")])
def test_no_wait_or_one_that_is_over_means_at_once(clock, after):
    job = once(put_off_first(after))
    clock.advance(seconds=0)
    assert runs(job)[0].status == "succeeded"


@pytest.mark.parametrize(
    "after", ["soon", float("nan"), float("inf"), 10**400, True, [1]], ids=lambda each: repr(each)[:9]
)
def test_a_wait_that_cannot_be_read_fails_the_attempt_and_names_the_value(clock, after):
    job = once(put_off_first(after))
    clock.advance(seconds=1)
    assert runs(job)[0].status == "failed"
    assert f"RetryLater cannot wait for {repr(after)[:6]}" in runs(job)[0].error


def test_a_run_that_is_put_off_again_and_again_shows_it_and_fails_at_the_limit(clock, monkeypatch):
    def never_ready():
        raise RetryLater(after=60)

    monkeypatch.setattr(putting_off, "MOST_TIMES", 5)
    job = once(never_ready, max_retries=3)
    clock.advance(minutes=2)
    assert runs(job)[0].reason.endswith("That has happened 3 times, of 5 allowed.")
    clock.advance(hours=1)
    run = runs(job)[0]
    assert (run.status, run.attempt, run.finished_at) == ("failed", 1, at("01-04 10:05:00"))
    assert run.error.endswith("The job raised RetryLater more than 5 times in one run.")


@pytest.mark.parametrize(
    ("raised", "expected"),
    [
        ([RetryLater(60)] * 2, ("pending", 0)),
        ([RetryLater(60), KeyError()], ("pending", 1)),
        ([GiveUp("No")], ("failed", 1)),
    ],
)
def test_what_the_tasks_of_a_task_group_raise_counts_as_the_jobs_own(clock, raised, expected):
    async def fetch(error):
        raise error

    async def job():
        async with asyncio.TaskGroup() as group:
            for error in raised:
                group.create_task(fetch(error))

    made = once(job, max_retries=1)
    clock.advance(seconds=1)
    assert (runs(made)[0].status, runs(made)[0].attempt) == expected


def test_a_run_that_was_put_off_is_not_missed_after_a_pause(clock):
    job = once(put_off_first(60))
    clock.advance(seconds=1)
    scheduler.pause_job(job.job_id)
    clock.advance(hours=1)
    scheduler.resume_job(job.job_id)
    clock.advance(seconds=1)
    assert runs(job)[0].status == "succeeded"


def test_the_last_success_passes_over_failures_and_outlives_pruning(clock):
    seen = []

    def job():
        seen.append(current_run().last_success)
        assert len(seen) <= 2

    scheduler.every(days=10).run(scheduler.function("subject")(job))
    clock.advance(days=150)
    assert seen[:4] == [None, at("01-14 10:00:00"), at("01-24 10:00:00"), at("01-24 10:00:00")]
    call_command("chronis", "prune")
    assert not Run.objects.filter(status="succeeded").exists()
    clock.advance(days=10)
    assert seen[-1] == at("01-24 10:00:00")


def test_a_slot_that_is_run_again_sees_the_success_before_it_and_not_a_later_one(clock):
    seen = []

    def second_fails():
        seen.append(current_run().last_success)
        assert len(seen) != 2

    job = scheduler.every(hours=1).run(scheduler.function("subject")(second_fails))
    clock.advance(hours=3)
    scheduler.retry_run(next(run for run in runs(job) if run.status == "failed").run_id)
    clock.advance(hours=1)
    assert seen[3:] == [at("01-04 11:00:00"), at("01-04 13:00:00")]


def test_reporting_costs_a_short_job_no_query(clock):
    def chatty():
        logging.getLogger("tests").warning("Hello.")
        current_run().progress(Decimal("1.5"), message="Half way")

    def queries(function):
        once(function)
        with CaptureQueriesContext(connection) as captured:
            clock.advance(seconds=1)
        return len([each for each in captured if Run._meta.db_table in each["sql"]])

    queries(chatty)
    assert queries(chatty) == queries(lambda: None)
    assert Run.objects.exclude(log=None).first().progress == Progress(1.5, None, "Half way")


def test_every_record_of_a_run_names_it_and_a_failures_has_the_exception(clock, caplog):
    def job():
        logging.getLogger("tests").warning("Plain.")
        logging.getLogger("tests").warning("With its own.", extra={"job_id": 7})
        raise KeyError("vendor")

    made = once(job, job_id="nightly")
    clock.advance(seconds=1)
    run_id, ours = runs(made)[0].run_id, caplog.records[-1]
    assert [(each.run_id, each.job_id, each.attempt) for each in caplog.records[-3:]] == [
        (run_id, job_id, 1) for job_id in ("nightly", 7, "nightly")
    ]
    assert (ours.msg, ours.exc_info[0]) == ("%s failed%s [%s, due %s]", KeyError)
    assert 'raise KeyError("vendor")' in caplog.text


def test_a_unit_test_can_call_a_job_directly():
    def job():
        run = current_run()
        run.progress(run.checkpoint + 1, 10)
        run.save_checkpoint(run.checkpoint + 1)
        if run.stopping:
            raise RetryLater
        return run.last_success, run.attempt

    with running(checkpoint=3, attempt=2, last_success="2027-01-03T02:00:00Z") as attempt:
        assert job() == (at("01-03 02:00:00"), 2)
        attempt.stopping = True
        with pytest.raises(RetryLater):
            job()
    assert (attempt.checkpoint, attempt.progress) == (5, Progress(5, 10))
    with pytest.raises(SchedulerError, match="outside a job"):
        current_run()


def test_a_run_is_still_plain_values_and_refuses_what_it_cannot_keep():
    with running(job_id="nightly"):
        run = current_run()
        assert list(dataclasses.asdict(run)) == ["run_id", "job_id", "scheduled_for", "attempt", "metadata", "owner"]
        assert pickle.loads(pickle.dumps(run)) == run
        with pytest.raises(InvalidScheduleError, match="The checkpoint is a set"):
            run.save_checkpoint({1})
        with pytest.raises(InvalidScheduleError, match=r"progress\(\) was given 'Loading'"):
            run.progress("Loading")
        assert run.checkpoint is None
