"""The history blames each slot on what really kept it from running, and the engine overrules no operator."""

from collections import Counter

import pytest
from django.db import transaction
from django.db.models import Sum

from django_chronis import operations, scheduler, signals
from django_chronis.admin.dashboard import attention
from django_chronis.models import Run, Schedule, Tally
from tests.history import at, fresh, history, runs, statuses
from tests.worker.stepping import stepping

HOLDS = {
    "pause": (lambda job: scheduler.pause_job(job.job_id), lambda job: scheduler.resume_job(job.job_id)),
    "timed pause": (lambda job: scheduler.pause_job(job.job_id, until=at("10:07:30")), lambda job: None),
    "owner's pause": (lambda job: scheduler.pause_owner("ada"), lambda job: scheduler.resume_owner("ada")),
}


def each_minute(policy="skip"):
    return scheduler.on(minute="*").config(if_missed=policy, owner="ada").run("note")


def stop(run):
    operations.stop_run(scheduler.gateway.caller(), run.run_id)


@pytest.mark.parametrize("hold", HOLDS)
@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        ("skip", ["10:01 missed x5", "10:06 skipped x2", "10:08 missed", "10:09 succeeded"]),
        ("run_once", ["10:01 missed x5", "10:06 skipped x2", "10:08 missed", "10:09 succeeded"]),
        (
            "run_all",
            [*(f"10:0{n} succeeded" for n in range(1, 6)), "10:06 skipped x2", "10:08 succeeded", "10:09 succeeded"],
        ),
    ],
)
def test_only_the_slots_inside_a_pause_are_blamed_on_it(clock, hold, policy, expected):
    job, (begin, end) = each_minute(policy), HOLDS[hold]
    clock.jump(minutes=5, seconds=30)
    begin(job)
    clock.jump(minutes=2)
    end(job)
    clock.jump(minutes=2)
    clock.advance()
    assert history(job) == expected
    for run in runs(job):
        assert (run.reason or "").startswith({"missed": "No worker", "skipped": "Paused"}.get(run.status, ""))
    assert fresh(job).next_run_time == at("10:10")


def test_a_rule_that_was_overdue_before_its_pause_says_so_once(clock):
    rule = scheduler.on(minute="*").emit({})
    clock.jump(minutes=5, seconds=30)
    scheduler.pause_job(rule.job_id)
    clock.jump(minutes=2)
    scheduler.resume_job(rule.job_id)
    clock.advance(seconds=30)
    assert history(rule) == ["10:01 missed x5", "10:06 skipped x2", "10:08 emitted"]
    assert [event["type"] for event in clock.events] == ["scheduler.missed", "scheduler.fire"]


@pytest.mark.parametrize("back_after", [1, 10])
def test_the_slots_before_a_snooze_follow_if_missed(clock, back_after):
    job = scheduler.every(minutes=10).config(if_missed="run_all").run("note")
    clock.jump(minutes=25)
    assert scheduler.snooze_job(job.job_id, until=at("10:33")).next_run_time == at("10:33")
    clock.jump(minutes=back_after)
    clock.advance()
    assert history(job)[:2] == ["10:10 succeeded", "10:20 succeeded"]
    clock.advance(minutes=20 - back_after)
    assert history(job)[2:] == ["10:30 skipped", "10:33 succeeded", "10:43 succeeded"]


@pytest.mark.parametrize(
    ("policy", "expected"),
    [("skip", ["10:01 missed x4", "10:05 cancelled"]), ("run_all", ["10:01 cancelled x5"])],
)
def test_a_cancel_takes_the_blame_only_for_what_would_have_run(clock, policy, expected):
    job = each_minute(policy)
    clock.jump(minutes=5, seconds=30)
    scheduler.cancel_job(job.job_id)
    assert history(job) == expected


def test_cancelling_a_paused_job_blames_the_pause_for_its_slots(clock):
    job = each_minute()
    scheduler.pause_job(job.job_id)
    clock.advance(minutes=3)
    scheduler.cancel_job(job.job_id)
    assert history(job) == ["10:01 skipped x3"]


def test_a_change_of_timing_lets_run_all_catch_up_on_the_old_one(clock):
    job = each_minute("run_all")
    clock.jump(minutes=2, seconds=30)
    scheduler.update_job(job.job_id, hours=1)
    clock.advance()
    assert history(job) == ["10:01 succeeded", "10:02 succeeded"]


@pytest.mark.parametrize("skipped_by", ["pause", "snooze", "outage"])
@pytest.mark.filterwarnings("ignore:.* drops that snooze")
def test_a_job_is_failing_until_a_run_of_it_does_otherwise(clock, skipped_by):
    job = scheduler.every(hours=1).run("fail")
    clock.advance(hours=1)
    if skipped_by == "outage":
        clock.jump(minutes=90)
        clock.advance()
    else:
        getattr(scheduler, f"{skipped_by}_job")(job.job_id, until=at("14:00"))
        clock.advance(minutes=90)
        scheduler.update_job(job.job_id, hours=2)
    assert statuses(job) == ["failed", "missed" if skipped_by == "outage" else "skipped"]
    assert fresh(job).last_run_status == "failed"
    assert len(attention.gather(scheduler.gateway.caller().store, ["job"], clock.now).failing) == 1


def test_an_overlapped_slot_does_not_hide_that_a_job_is_failing(clock):
    job = scheduler.every(seconds=10).run("fail")
    clock.advance(seconds=10)
    with stepping(clock, threads=2) as worker:
        for _ in range(2):
            worker.pass_time(seconds=10)
            worker.poll()
        assert (statuses(job), fresh(job).last_run_status) == (["failed", "running", "skipped"], "failed")


def test_a_one_shot_whose_waiting_run_is_stopped_is_cancelled_and_can_run_again(clock):
    job = scheduler.once(when=at("11:00")).config(job_id="once", replace=True).run("note")
    stop(scheduler.run_now(job.job_id))
    assert fresh(job).status == "cancelled"

    assert scheduler.once(when=at("11:00")).config(job_id="once", replace=True).run("note").status == "cancelled"
    scheduler.retry_run(runs(job)[0].run_id)
    clock.advance()
    assert (statuses(job), fresh(job).status) == (["cancelled", "succeeded"], "completed")


def test_a_run_that_was_asked_to_stop_is_not_tried_again_when_it_fails_by_itself(clock):
    @scheduler.function
    async def fails():
        raise RuntimeError

    job = scheduler.once(when=clock.now).config(retry=3, retry_delay=0).run(fails)
    with stepping(clock, threads=1) as worker:
        worker.poll()
        stop(runs(job)[0])
        worker.finish()
    clock.advance(minutes=1)
    (run,) = runs(job)
    assert (run.status, run.attempt, run.reason) == ("failed", 1, "It was asked to stop, so it is not tried again.")


def test_an_automatic_pause_leaves_an_operators_alone(clock):
    job = scheduler.every(hours=1).config(pause_after_failures=1).run("fail")
    operations.pause(scheduler.gateway.caller(), job.job_id, until=at("12:30"), remark="incident 42")
    scheduler.run_now(job.job_id)
    clock.advance(minutes=1)
    assert (fresh(job).reason, fresh(job).paused_until) == ("Paused through python: incident 42", at("12:30"))
    clock.advance(minutes=150)
    assert fresh(job).status == "scheduled"


def test_the_totals_equal_the_run_log_whoever_wrote_it(clock):
    paused, cancelled = each_minute(), each_minute()
    clock.advance(minutes=2)
    scheduler.pause_job(paused.job_id)
    clock.jump(minutes=5)
    scheduler.resume_job(paused.job_id)
    scheduler.cancel_job(cancelled.job_id)
    totals = dict(Tally.objects.values_list("status").annotate(Sum("runs")))
    assert totals == Counter(Run.objects.values_list("status", flat=True))
    assert totals.keys() == {"succeeded", "skipped", "missed", "cancelled"}


@pytest.mark.parametrize("commits", [True, False])
def test_slots_that_a_resume_records_are_told_of_once_that_commits(clock, django_capture_on_commit_callbacks, commits):
    heard = []

    def hear(run, **others):
        heard.append(run.status)

    job = scheduler.every(minutes=1).run("note")
    scheduler.pause_job(job.job_id)
    clock.jump(minutes=5)
    signals.run_skipped.connect(hear)
    with django_capture_on_commit_callbacks(execute=True), transaction.atomic():
        scheduler.resume_job(job.job_id)
        assert heard == []
        transaction.set_rollback(not commits)
    assert heard == (["skipped"] if commits else [])
    assert Schedule.objects.get().is_paused is not commits
