from datetime import timedelta

import pytest

from django_chronis import InvalidJobStateError, InvalidScheduleError, JobNotFoundError, operations, scheduler
from tests.history import at, fresh, history, runs
from tests.schedules.trail import actions, changes, everything, last_detail


def test_resume_does_not_fire_slots_that_passed(clock):
    job = scheduler.every(minutes=5).config(if_missed="run_all").run("note")
    assert [scheduler.pause_job(job.job_id), scheduler.pause_job(job.job_id)] == [True, False]
    clock.advance(minutes=17)
    assert (fresh(job).status, history(job)) == ("paused", [])
    assert [scheduler.resume_job(job.job_id), scheduler.resume_job(job.job_id)] == [True, False]
    clock.advance(minutes=3)
    assert history(job) == ["10:05 skipped x3", "10:20 succeeded"]
    assert actions(job) == ["create", "pause", "resume"]


def test_a_change_says_who_through_which_door_when_and_what(clock):
    job = scheduler.every(minutes=5).run("note")
    clock.advance(minutes=1)
    operations.pause(scheduler.gateway.caller(name="admin", actor="ada"), job.job_id, until=at("12:00"))
    told = [(each.action, each.door, each.actor, each.at) for each in changes(job)]
    assert told == [("create", "python", None, at("10:00")), ("pause", "admin", "ada", at("10:01"))]
    assert last_detail(job) == {"until": "2027-01-04T12:00:00+00:00"}
    assert fresh(job).updated_at == at("10:01")


def test_a_pause_with_an_end_in_the_schedules_zone_ends_by_itself(clock):
    job = scheduler.on(minute=0).config(timezone="Europe/Berlin").run("note")
    scheduler.pause_job(job.job_id, until="2027-01-04 13:30")
    assert fresh(job).paused_until == at("12:30")
    clock.advance(hours=3)
    assert history(job) == ["11:00 skipped x2", "13:00 succeeded"]
    assert (fresh(job).status, fresh(job).paused_until) == ("scheduled", None)


def test_pausing_again_without_an_end_removes_the_end(clock):
    job = scheduler.on(minute=0).run("note")
    scheduler.pause_job(job.job_id, until=at("10:30"))
    assert scheduler.pause_job(job.job_id) is True
    clock.advance(hours=2)
    assert (fresh(job).status, history(job)) == ("paused", [])


def test_a_pause_holds_a_retry_and_resume_lets_it_go_on(clock, journal):
    job = scheduler.once(at("10:01")).config(retry=1).run("fail", times=1)
    clock.advance(minutes=1)
    scheduler.pause_job(job.job_id)
    clock.advance(hours=1)
    assert len(journal("call")) == 1
    scheduler.resume_job(job.job_id)
    clock.advance()
    assert (fresh(job).status, len(journal("call"))) == ("completed", 2)


@pytest.mark.parametrize(("policy", "status"), [("skip", "missed"), ("run_once", "completed")])
def test_a_one_shot_whose_time_passed_in_a_pause_is_late(clock, policy, status):
    job = scheduler.once(at("10:05")).config(if_missed=policy).run("note")
    scheduler.pause_job(job.job_id)
    clock.advance(hours=1)
    scheduler.resume_job(job.job_id)
    clock.advance()
    assert fresh(job).status == status


@pytest.mark.parametrize(
    "how",
    [
        {"until": at("10:12")},
        {"until": "2027-01-04 10:12"},
        *({"duration": d} for d in ("12m", 720, timedelta(0, 720))),
    ],
)
def test_a_snoozed_interval_counts_on_from_the_new_time(clock, how):
    job = scheduler.every(minutes=5).run("note")
    assert scheduler.snooze_job(job.job_id, **how).next_run_time == at("10:12")
    clock.advance(minutes=17)
    assert history(job) == ["10:05 skipped x2", "10:12 succeeded", "10:17 succeeded"]
    assert actions(job) == ["create", "snooze"]


def test_a_snoozed_cron_goes_back_to_its_own_times(clock):
    job = scheduler.on(minute=0).run("note")
    scheduler.snooze_job(job.job_id, until=at("11:20"))
    scheduler.snooze_job(job.job_id, until=at("12:20"))
    clock.advance(hours=3)
    assert history(job) == ["11:00 skipped x2", "12:20 succeeded", "13:00 succeeded"]


def test_a_snoozed_random_schedule_fires_then_and_goes_on_the_next_day(clock):
    rule = scheduler.random_daytime("11:00-12:00", 2).emit()
    scheduler.snooze_job(rule.job_id, until=at("15:00"))
    clock.advance(hours=6)
    assert [(run.status, run.slots) for run in runs(rule)] == [("skipped", 2), ("emitted", 1)]
    assert at("01-05 11:00") <= fresh(rule).next_run_time < at("01-05 12:00")


@pytest.mark.filterwarnings("ignore:.* adds an earlier fire")
def test_a_job_that_is_due_later_is_left_alone_but_a_rule_is_set_like_an_alarm_clock(clock):
    job, rule = scheduler.on(hour=23).run("note"), scheduler.on(hour=23).emit()
    assert scheduler.snooze_job(job.job_id, duration="1h").next_run_time == at("23:00")
    assert scheduler.snooze_job(rule.job_id, duration="1h").next_run_time == at("11:00")
    clock.advance(hours=13)
    assert (history(job), actions(job)) == (["23:00 succeeded"], ["create"])
    assert history(rule) == ["11:00 emitted", "23:00 emitted"]


def test_a_shorter_snooze_gives_a_rule_its_slots_back(clock):
    rule = scheduler.on(minute=0).emit()
    scheduler.snooze_job(rule.job_id, until=at("14:30"))
    scheduler.snooze_job(rule.job_id, until=at("12:30"))
    clock.advance(hours=4)
    assert history(rule) == ["11:00 skipped x2", "12:30 emitted", "13:00 emitted", "14:00 emitted"]


@pytest.mark.filterwarnings("ignore:.* adds an earlier fire")
def test_a_snooze_that_is_taken_back_whole_leaves_no_trace_of_skipping(clock):
    rule = scheduler.on(minute=0).emit()
    scheduler.snooze_job(rule.job_id, until=at("14:30"))
    assert scheduler.snooze_job(rule.job_id, until=at("10:30")).last_run_status is None
    clock.advance(hours=1)
    assert history(rule) == ["10:30 emitted", "11:00 emitted"]
    assert scheduler.explain(rule.job_id, at("10:10")).code == "not_a_slot"


def test_snooze_arms_an_ended_one_shot_again(clock):
    job = scheduler.once(at("10:05")).run("note")
    clock.advance(minutes=10)
    assert scheduler.snooze_job(job.job_id, duration="10m").status == "scheduled"
    clock.advance(hours=1)
    assert (history(job), fresh(job).status) == (["10:05 succeeded", "10:20 succeeded"], "completed")


def test_snooze_delays_the_waiting_retry_of_a_one_shot(clock):
    job = scheduler.once(at("10:05")).config(retry=1).run("fail", times=1)
    clock.advance(minutes=5)
    scheduler.snooze_job(job.job_id, until=at("11:00"))
    clock.advance(hours=2)
    assert [(run.status, run.started_at) for run in runs(job)] == [("succeeded", at("11:00"))]


@pytest.mark.parametrize(
    ("operation", "how", "told"),
    [
        ("snooze_job", {"until": at("09:00")}, "2027-01-04T09:00:00Z"),
        ("snooze_job", {}, "until"),
        ("snooze_job", {"until": at("11:00"), "duration": "1h"}, "until"),
        ("snooze_job", {"duration": -5}, "-5"),
        ("snooze_job", {"duration": "10"}, "no unit"),
        ("snooze_job", {"duration": "2d"}, "end_at"),
        ("pause_job", {"until": at("09:00")}, "2027-01-04T09:00:00Z"),
        ("run_now", {"keep": "no"}, "True or False"),
    ],
)
def test_a_refused_change_stores_nothing(clock, operation, how, told):
    job = scheduler.every(minutes=5).config(end_at=at("20:00")).run("note")
    before = everything()
    with pytest.raises(InvalidScheduleError, match=told):
        getattr(scheduler, operation)(job.job_id, **how)
    assert everything() == before


def test_cancel_ends_unstarted_runs_and_keeps_the_history(clock):
    job = scheduler.every(minutes=5).run("note")
    clock.advance(minutes=6)
    scheduler.run_now(job.job_id)
    cancelled = scheduler.cancel_job(job.job_id)
    assert (cancelled.status, cancelled.next_run_time) == ("cancelled", None)
    assert scheduler.cancel_job(job.job_id) == cancelled
    clock.advance(hours=1)
    assert history(job) == ["10:05 succeeded", "10:06 cancelled"]
    assert actions(job) == ["create", "run_now", "cancel"]
    for refused in scheduler.pause_job, scheduler.resume_job, scheduler.run_now:
        with pytest.raises(InvalidJobStateError, match="is cancelled"):
            refused(job.job_id)
    with pytest.raises(InvalidJobStateError, match="is cancelled"):
        scheduler.snooze_job(job.job_id, duration="1h")


def test_delete_removes_the_schedule_and_its_history_and_nothing_else(clock):
    scheduler.on(hour=23).config(metadata={"a": 1}).run("note")
    before = everything()
    job = scheduler.every(minutes=5).config(retry=2, metadata={"a": 1}).run("fail")
    clock.advance(minutes=6)
    assert [scheduler.delete_job(job.job_id), scheduler.delete_job(job.job_id)] == [True, False]
    assert everything() == before


@pytest.mark.parametrize("job_id", ["nobody", "", "a\0b", "\ud800", "x" * 500, None, 7])
def test_an_unknown_id_is_not_found_whatever_it_holds(db, job_id):
    assert (scheduler.get_job(job_id), scheduler.delete_job(job_id)) == (None, False)
    for name in "pause_job resume_job cancel_job run_now retry_run update_job explain get_runs".split():  # noqa: SIM905
        with pytest.raises(JobNotFoundError):
            getattr(scheduler, name)(job_id)


def test_run_now_is_an_extra_run_that_moves_no_slot_and_ignores_a_pause(clock):
    job = scheduler.every(minutes=5).run("greet", "Ada")
    scheduler.pause_job(job.job_id)
    run = scheduler.run_now(job.job_id)
    assert (run.status, run.job_id, last_detail(job)) == ("pending", job.job_id, {"run": run.run_id})
    clock.advance()
    assert [(each.run_id, each.result) for each in runs(job)] == [(run.run_id, "Hello, Ada.")]
    assert (fresh(job).status, fresh(job).next_run_time) == ("paused", at("10:05"))


@pytest.mark.parametrize(("keep", "later"), [(False, []), (True, ["11:00 succeeded"])])
def test_run_now_on_an_armed_one_shot_is_that_one_run_unless_kept(clock, keep, later):
    job = scheduler.once(at("11:00")).run("note")
    scheduler.run_now(job.job_id, keep=keep)
    clock.advance(hours=2)
    assert (history(job), fresh(job).status) == (["10:00 succeeded", *later], "completed")


def test_run_now_does_not_count_towards_max_runs(clock):
    job = scheduler.every(minutes=5).config(max_runs=1).run("note")
    scheduler.run_now(job.job_id)
    clock.advance(hours=1)
    assert history(job) == ["10:00 succeeded", "10:05 succeeded"]


def test_retry_run_makes_a_new_run_for_the_same_slot(clock):
    job = scheduler.once(at("10:05")).run("fail")
    clock.advance(hours=1)
    scheduler.update_job(job.job_id, kwargs={"times": 0})
    again = scheduler.retry_run(runs(job)[0].run_id)
    clock.advance()
    assert (history(job), fresh(job).status) == (["10:05 failed", "10:05 succeeded"], "completed")
    with pytest.raises(InvalidJobStateError, match="succeeded"):
        scheduler.retry_run(again.run_id)


def test_pause_owner_holds_later_schedules_and_resume_owner_keeps_individual_pauses(clock):
    mine = scheduler.every(minutes=5).config(owner="Ab1")
    alone, other = mine.run("note"), mine.config(owner="ab1").run("note")
    scheduler.pause_job(alone.job_id)
    assert scheduler.pause_owner("Ab1") == 1
    later = mine.emit()
    clock.advance(minutes=6)
    assert scheduler.resume_owner("Ab1") == 2
    clock.advance(minutes=4)
    assert (history(alone), history(later)) == ([], ["10:05 skipped", "10:10 emitted"])
    assert history(other) == ["10:05 succeeded", "10:10 succeeded"]
