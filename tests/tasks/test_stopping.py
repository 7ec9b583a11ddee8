"""Stopping a task from code, and its timeout."""

import asyncio

import pytest

from django_chronis import scheduler
from tests.history import at, history
from tests.processes import is_alive, wait_until
from tests.worker.stepping import stepping

ENV = {"DJANGO_SETTINGS_MODULE": "tests.tasks.settings"}


@pytest.mark.parametrize("job_id", [None, "named"])
def test_stop_job_cancels_what_waits(mill, clock, job_id):
    result = mill.echo.using(job_id=job_id, run_after=at("11:00")).enqueue()
    assert scheduler.stop_job(result.id).status == "cancelled"
    clock.advance(hours=2)
    assert (result.join().status, result.attempts, scheduler.stop_job(result.id).status) == ("FAILED", 0, "cancelled")


def test_a_job_that_repeats_keeps_its_later_slots(clock):
    job = scheduler.every(hours=1).run("note")
    scheduler.run_now(job.job_id)
    scheduler.stop_job(job.job_id)
    clock.advance(hours=1)
    assert history(job) == ["10:00 cancelled", "11:00 succeeded"]


@pytest.mark.parametrize("job_id", [None, "named"])
@pytest.mark.parametrize(("name", "job", "status"), [("echo", "completed", "SUCCESSFUL"), ("fail", "failed", "FAILED")])
def test_a_task_that_is_cancelled_while_it_runs_agrees_with_its_result(mill, clock, job_id, name, job, status):
    result = getattr(mill, name).using(job_id=job_id, retry=3).enqueue()
    with stepping(clock, threads=1) as worker:
        worker.fill()
        scheduler.cancel_job(result.id)
        worker.finish()
    clock.advance(hours=1)
    assert (scheduler.get_job(result.id).status, result.join().status, result.attempts) == (job, status, 1)


def test_stop_job_stops_what_runs(mill, site, journal):
    site.worker(env=ENV)
    results = [mill.convert.using(isolate=True, retry=3, job_id=job_id).enqueue() for job_id in (None, "build")]
    wait_until(lambda: len(journal("start")) == 2)
    for result in results:
        scheduler.stop_job(result.id)
    assert [asyncio.run(each.ajoin(60)).status for each in results] == ["FAILED"] * 2
    assert [scheduler.get_job(each.id).status for each in results] == ["cancelled"] * 2


def test_at_its_timeout_a_child_may_clean_up_and_is_killed_if_it_lingers(mill, site, journal):
    site.worker(env=ENV)
    tidy = mill.convert.using(timeout=0.5, kill_after=60).enqueue()
    stubborn = mill.convert.using(timeout=0.5, kill_after=1).enqueue(stubborn=True)
    awaiting = mill.aconvert.using(timeout=0.5, isolate=True, kill_after=60).enqueue()
    results = [each.join(50) for each in (tidy, stubborn, awaiting)]
    assert [[entry["what"] for entry in journal(run_id=each.id)] for each in results] == [
        ["start", "caught", "finally"],
        ["start", "caught"],
        ["finally"],
    ]
    assert [scheduler.get_runs(each.id)[0].status for each in results] == ["timed_out"] * 3
    assert not any(is_alive(each["pid"]) for each in journal())


def test_retry_on_knows_a_childs_exception_that_cannot_be_rebuilt(mill, site):
    site.worker(env=ENV)
    task = mill.refuse.using(isolate=True, retry=1, retry_delay=0, retry_on=mill.Unpicklable)
    assert [task.enqueue(kind).join(60).attempts for kind in ("odd", "value")] == [2, 1]
