"""A snooze is recorded when its slots have passed."""

import pytest

from django_chronis import SchedulerWarning, scheduler
from tests.history import at, history


@pytest.mark.parametrize(
    ("timing", "later"),
    [(scheduler.every(hours=1), ["11:20", "12:20"]), (scheduler.on(minute=0), ["11:00", "12:00", "13:00"])],
)
@pytest.mark.filterwarnings("ignore:.* adds an earlier fire")
def test_snoozing_further_and_further_and_then_back_leaves_each_slot_one_run(clock, timing, later):
    rule = timing.emit({})
    for hours in range(2, 15):
        scheduler.snooze_job(rule.job_id, duration=f"{hours}h")
    scheduler.snooze_job(rule.job_id, duration="20m")
    assert history(rule) == []
    clock.advance(hours=3)
    assert history(rule) == [f"{time} emitted" for time in ("10:20", *later)]


def test_a_shortened_snooze_keeps_the_slots_that_passed_in_it(clock):
    rule = scheduler.every(hours=1).emit({})
    scheduler.snooze_job(rule.job_id, until=at("20:30"))
    clock.advance(minutes=150)
    scheduler.snooze_job(rule.job_id, until=at("13:15"))
    clock.advance(hours=2)
    assert history(rule) == ["11:00 skipped x2", "13:00 skipped", "13:15 emitted", "14:15 emitted"]


@pytest.mark.filterwarnings("ignore:.* adds an earlier fire")
def test_a_snooze_to_an_earlier_time_that_is_put_off_again_skips_the_timings_own_slots(clock):
    rule = scheduler.every(hours=1).emit({})
    scheduler.snooze_job(rule.job_id, until=at("10:20"))
    scheduler.snooze_job(rule.job_id, until=at("11:30"))
    clock.advance(minutes=90)
    assert history(rule) == ["11:00 skipped", "11:30 emitted"]


def test_a_second_snooze_while_no_worker_has_seen_the_first_one_end_loses_no_slot(clock):
    job = scheduler.every(hours=1).config(if_missed="run_all").run("note")
    scheduler.snooze_job(job.job_id, until=at("11:30"))
    clock.jump(hours=2)
    scheduler.snooze_job(job.job_id, until=at("12:45"))
    clock.advance(hours=1)
    assert history(job) == ["11:00 skipped", "11:30 succeeded", "12:30 skipped", "12:45 succeeded"]


def test_explain_knows_a_snoozed_slot_before_it_is_recorded(clock):
    job = scheduler.every(hours=1).run("note")
    scheduler.snooze_job(job.job_id, until=at("13:30"))
    clock.advance(minutes=90)
    told = [scheduler.explain(job.job_id, at=at(time)) for time in ("11:00", "13:00", "13:30", "14:30", "14:00")]
    assert [each.code for each in told] == ["skipped", "skipped", "scheduled", "scheduled", "not_a_slot"]
    assert "was skipped. Snoozed until 2027-01-04T13:30:00Z" in told[0].message


def test_a_snooze_does_not_make_a_job_fire_sooner_than_a_skip_would(clock):
    job = scheduler.on(minute=0).run("note")
    scheduler.skip_job(job.job_id)
    assert scheduler.snooze_job(job.job_id, until=at("11:30")).next_run_time == at("12:00")
    assert scheduler.snooze_job(job.job_id, until=at("12:30")).next_run_time == at("12:30")
    with pytest.warns(SchedulerWarning, match="its snooze was undone"):
        assert scheduler.snooze_job(job.job_id, until=at("11:30")).next_run_time == at("12:00")


@pytest.mark.parametrize("until", ["10:30", "11:30"])
def test_a_rules_earlier_fire_is_measured_from_its_first_slot_that_is_not_skipped(clock, until):
    rule = scheduler.on(minute=0).emit({"text": "Stretch"})
    scheduler.skip_job(rule.job_id)
    with pytest.warns(SchedulerWarning, match="not due until 2027-01-04T12:00:00Z, so this adds an earlier fire"):
        scheduler.snooze_job(rule.job_id, until=at(until))
