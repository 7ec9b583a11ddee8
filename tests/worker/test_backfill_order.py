"""A backfill's runs take their turn behind the live ones, and cost the same however many wait."""

from datetime import timedelta

import pytest
from django.utils import timezone

from django_chronis import operations, scheduler
from django_chronis.models import Run
from tests.history import at, history, statuses
from tests.processes import wait_until
from tests.worker.stepping import stepping


def backfilling(start="09:50", end="09:59", **options):
    job = scheduler.every(minutes=1).config(**options).run("note")
    scheduler.backfill(job.job_id, at(start), at(end))
    return job


def started(journal):
    return [entry["slot"][11:16] for entry in journal()]


@pytest.mark.parametrize("overlap", ["skip", "queue"])
def test_every_live_slot_that_comes_during_a_backfill_run_goes_next(clock, journal, overlap):
    job = backfilling(overlap=overlap)
    with stepping(clock, threads=4) as worker:
        assert len(worker.fill()) == 1
        for _ in range(5):
            worker.pass_time(minutes=1)
            assert worker.fill() == []
        worker.finish()
    clock.advance()
    assert started(journal) == ["09:50", *(f"10:0{n}" for n in range(1, 6)), *(f"09:5{n}" for n in range(1, 10))]
    assert set(statuses(job)) == {"succeeded"}


def turn(worker, *, steps, steps_a_run):
    """Steps of ten seconds, for a job that takes so many of them."""
    age = 0
    for _ in range(steps):
        worker.pass_time(seconds=10)
        if (age := age + 1) >= steps_a_run:
            worker.finish()
        if worker.fill():
            age = 0


def test_a_live_run_that_a_backfill_delayed_does_not_cost_the_next_slot_its_run(clock):
    job = backfilling("09:57")
    with stepping(clock, threads=4) as worker:
        worker.fill()
        turn(worker, steps=120, steps_a_run=5)
    assert statuses(job) == ["succeeded"] * 22 + ["running"]


def test_a_job_that_is_slower_than_its_timing_still_gets_through_its_backfill(clock):
    job = backfilling("09:57")
    with stepping(clock, threads=4) as worker:
        worker.fill()
        turn(worker, steps=120, steps_a_run=9)
    assert history(job)[:3] == ["09:57 succeeded", "09:58 succeeded", "09:59 succeeded"]
    assert "skipped" in statuses(job)


def test_under_allow_four_run_at_once_and_a_live_slot_starts_beside_them(clock):
    backfilling(overlap="allow")
    with stepping(clock, threads=20) as worker:
        assert len(worker.fill()) == 4
        worker.pass_time(minutes=1)
        assert len(worker.fill()) == 1
        worker.finish()
        assert len(worker.fill()) == 4


def test_catching_up_goes_ahead_of_a_backfill(clock, journal):
    backfilling("09:55", if_missed="run_all")
    clock.jump(minutes=8)
    clock.advance()
    assert [slot for slot in started(journal) if slot != "09:55"] == [
        *(f"10:0{n}" for n in range(1, 9)),
        *(f"09:5{n}" for n in range(6, 10)),
    ]


@pytest.mark.parametrize("overlap", ["skip", "queue", "allow"])
def test_a_long_backfill_reads_little_and_leaves_the_scheduler_healthy(clock, runs_read, overlap):
    backfilling("00:00", overlap=overlap)
    with stepping(clock, threads=8) as worker:
        for _ in range(10):
            worker.fill()
            worker.pass_time(minutes=1)
            worker.fill()
            worker.finish()
            worker.fill()
            worker.finish()
            assert operations.health(scheduler.gateway.caller().store).healthy
    assert max(runs_read) <= 8
    assert Run.objects.filter(manual=False, status="succeeded").count() == 10


def test_cancelling_leaves_the_running_run_and_the_live_ones(clock):
    job = backfilling("09:57")
    with stepping(clock, threads=4) as worker:
        worker.fill()
        worker.pass_time(minutes=1)
        worker.fill()
        assert scheduler.cancel_backfill(job.job_id) == 2
        worker.finish()
    clock.advance()
    assert history(job) == ["09:57 succeeded", "09:58 cancelled", "09:59 cancelled", "10:01 succeeded"]


def test_a_real_worker_runs_a_backfill_in_order_and_skips_no_live_slot(site, journal):
    job = scheduler.every(seconds=1).config(if_missed="run_all").run("wait")
    hour_ago = timezone.now() - timedelta(hours=1)
    scheduler.pause_job(job.job_id)
    site.worker()
    with pytest.warns(match="is paused"):
        assert scheduler.backfill(job.job_id, hour_ago, hour_ago + timedelta(seconds=20, microseconds=-1)) == 20
    scheduler.resume_job(job.job_id)
    wait_until(lambda: Run.objects.filter(cause="backfill").count() >= 3)
    journal.open("go")
    wait_until(lambda: Run.objects.filter(manual=True, status="succeeded").count() == 20)
    assert not Run.objects.filter(cause="overlap").exists()
    order = list(Run.objects.filter(status="succeeded").order_by("started_at").values_list("manual", "scheduled_for"))
    assert [backfilled for backfilled, _ in order[:4]] == [True, False, False, False]
    assert (slots := [slot for backfilled, slot in order if backfilled]) == sorted(slots)
