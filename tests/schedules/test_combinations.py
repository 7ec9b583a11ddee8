"""Pauses, snoozes and outages, together with jitter, bounds, locks and queues."""

from datetime import timedelta

import pytest

from django_chronis import scheduler
from django_chronis.models import Schedule
from tests.history import at, fresh, history, runs
from tests.worker.stepping import stepping

MINUTELY = scheduler.on(minute="*").config(if_missed="run_all")


@pytest.fixture
def jitter(monkeypatch):
    """Call it with the minutes of jitter by slot."""

    def draw(**minutes):
        def jitter_of(schedule, trigger, slot):
            return timedelta(minutes=minutes.get(f"h{slot.hour}", 0))

        monkeypatch.setattr("django_chronis.schedules.transitions.jitter_of", jitter_of)

    return draw


@pytest.fixture
def busy(clock):
    """A worker whose two threads are free, but for one that holds the lock "a"."""
    with stepping(clock, threads=2) as worker:
        scheduler.once().config(lock="a").run("note")
        worker.fill()
        yield worker


def waiting(worker, builder):
    job = builder.config(lock="a").run("note")
    worker.fill()
    assert history(job) == ["10:00 pending"]
    return job


@pytest.mark.parametrize("paused_meanwhile", [False, True])
def test_a_one_shot_that_waits_for_a_lock_can_be_snoozed(clock, busy, paused_meanwhile):
    job = waiting(busy, scheduler.once())
    scheduler.snooze_job(job.job_id, until=at("12:00"))
    busy.finish()
    if paused_meanwhile:
        scheduler.pause_queue("default", until=at("10:30"))
    clock.advance(hours=3)
    assert (runs(job)[0].status, runs(job)[0].started_at) == ("succeeded", at("12:00"))


def test_moving_a_one_shot_that_waits_runs_it_once(clock, busy):
    job = waiting(busy, scheduler.once())
    scheduler.update_job(job.job_id, when=at("12:00"))
    busy.finish()
    clock.advance(hours=3)
    assert history(job) == ["10:00 cancelled", "12:00 succeeded"]


def test_a_short_pause_does_not_make_a_long_wait_for_a_lock_a_miss(clock, busy):
    job = waiting(busy, scheduler.once())
    busy.pass_time(minutes=10)
    scheduler.pause_job(job.job_id)
    scheduler.resume_job(job.job_id)
    assert history(job) == ["10:00 pending"]


def test_a_run_that_waits_through_a_pause_is_the_one_that_max_runs_allows(clock, busy):
    job = waiting(busy, scheduler.every(hours=1).config(start_at=clock.now, max_runs=1))
    scheduler.pause_job(job.job_id, until=at("10:10"))
    busy.finish()
    clock.advance(hours=3)
    assert history(job) == ["10:00 succeeded"]


@pytest.mark.parametrize(("until", "outcome"), [("11:11", "succeeded"), ("11:55", "skipped")])
def test_a_pause_skips_a_slot_only_if_its_jitter_made_it_due_inside(clock, jitter, until, outcome):
    jitter(h11=54)
    job = scheduler.on(hour=11).config(jitter=3600).run("note")
    clock.advance(minutes=70)
    scheduler.pause_job(job.job_id, until=at(until))
    clock.advance(hours=1)
    assert history(job) == [f"11:00 {outcome}"]


def test_a_pause_does_not_draw_the_jitter_again(clock):
    job = scheduler.once(at("11:00")).config(jitter=3600).run("note")
    drawn = Schedule.objects.get().due_at
    scheduler.pause_job(job.job_id)
    scheduler.resume_job(job.job_id)
    assert Schedule.objects.get().due_at == drawn


@pytest.mark.parametrize(
    ("last_jitter", "expected"),
    [(3, ["11:00 missed x3", "14:00 succeeded"]), (20, ["11:00 missed x2", "13:00 succeeded"])],
)
def test_after_an_outage_each_slot_is_judged_by_its_own_jitter(clock, jitter, last_jitter, expected):
    jitter(h11=27, h14=last_jitter)
    job = scheduler.on(minute=0).config(jitter=1800, if_missed="run_once").run("note")
    clock.jump(hours=4, minutes=10)
    clock.advance()
    assert history(job) == expected
    assert "was up until 2027-01-04T14:10:00Z" in runs(job)[0].reason


@pytest.mark.parametrize("then", ["edit", "second pause"])
def test_a_queues_pause_that_ended_unseen_is_blamed_only_for_its_own_slots(clock, then):
    job = MINUTELY.run("note")
    scheduler.pause_queue("default", until=at("10:02:30"))
    clock.jump(minutes=4, seconds=30)
    if then == "edit":
        scheduler.update_job(job.job_id, hours=1)
    else:
        scheduler.pause_queue("*")
        scheduler.resume_queue("*")
    clock.advance()
    assert history(job) == ["10:01 skipped x2", "10:03 succeeded", "10:04 succeeded"]


def test_a_job_that_is_moved_into_a_paused_queue_is_paused_from_then(clock):
    job = MINUTELY.run("note")
    scheduler.pause_queue("other")
    clock.jump(minutes=2, seconds=30)
    scheduler.update_job(job.job_id, queue="other")
    scheduler.resume_queue("other")
    clock.advance()
    assert history(job) == ["10:01 succeeded", "10:02 succeeded"]


def test_a_bound_that_ends_a_paused_job_records_the_slots_of_the_pause(clock):
    job = MINUTELY.run("note")
    clock.advance(seconds=90)
    scheduler.pause_job(job.job_id)
    clock.advance(minutes=3)
    scheduler.update_job(job.job_id, max_runs=1)
    assert (history(job), fresh(job).status) == (["10:01 succeeded", "10:02 skipped x3"], "completed")
