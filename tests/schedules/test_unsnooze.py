"""Showing, shortening and undoing a snooze."""

import warnings

import pytest
from asgiref.sync import async_to_sync

from django_chronis import AgentTools, InvalidJobStateError, SchedulerWarning, scheduler
from tests.cli.programs import InSite
from tests.history import at, fresh, history

HOURLY = pytest.mark.parametrize("timing", [scheduler.every(hours=1), scheduler.on(minute=0)], ids=["every", "cron"])


def snoozed(job, until):
    info = scheduler.snooze_job(job.job_id, until=at(until))
    assert info.snoozed_until == at(until)
    return info


def move_through_export(job):
    exported = InSite().run("export").stdout
    scheduler.delete_job(job.job_id)
    InSite()("import", stdin=exported.encode())


@HOURLY
@pytest.mark.parametrize("exported", [False, True])
def test_passed_slots_stay_skipped_and_the_rest_come_back(clock, timing, exported):
    job = timing.run("note")
    assert (job.snoozed_until, snoozed(job, "15:30").status) == (None, "scheduled")
    clock.advance(minutes=140)
    if exported:
        move_through_export(job)
    assert scheduler.explain(job.job_id).message.startswith("Snoozed until 2027-01-04 15:30:00+00:00.")
    assert async_to_sync(scheduler.aunsnooze_job)(job.job_id).snoozed_until is None
    clock.advance(hours=4)
    assert history(job) == ["11:00 skipped x2", *(f"{hour}:00 succeeded" for hour in range(13, 17))]
    assert "snooze, which was undone" in scheduler.explain(job.job_id, at("15:30")).message


@HOURLY
def test_undoing_an_added_fire_removes_only_that(clock, timing):
    rule = timing.emit({})
    with pytest.warns(SchedulerWarning, match="not due until 2027-01-04T11:00:00Z, so this adds an earlier fire"):
        snoozed(rule, "10:20")
    scheduler.unsnooze_job(rule.job_id)
    clock.advance(hours=2)
    assert history(rule) == ["11:00 emitted", "12:00 emitted"]


def test_slots_that_were_overdue_before_the_snooze_still_run(clock):
    job = scheduler.every(hours=1).config(if_missed="run_all").run("note")
    clock.jump(minutes=90)
    snoozed(job, "15:30")
    clock.jump(hours=1)
    scheduler.unsnooze_job(job.job_id)
    clock.advance(minutes=30)
    assert history(job) == ["11:00 succeeded", "12:00 skipped", "13:00 succeeded"]


def test_a_snooze_that_has_ended_is_not_shown_or_undone(clock):
    job = scheduler.every(hours=1).run("note")
    snoozed(job, "11:30")
    clock.advance(minutes=90)
    info = scheduler.unsnooze_job(job.job_id)
    assert (info.snoozed_until, info.next_run_time) == (None, at("12:30"))


def test_a_pause_outlasts_a_snooze_and_its_undoing(clock):
    rule = scheduler.every(hours=1).config(owner="u").emit({})
    scheduler.pause_job(rule.job_id)
    with pytest.warns(SchedulerWarning, match="stays paused"):
        snoozed(rule, "15:30")
    clock.advance(minutes=90)
    reply = AgentTools("u").call("snooze_schedule", {"id": rule.job_id, "undo": True})
    assert (reply["schedule"]["status"], "stays paused" in reply["note"]) == ("paused", True)
    clock.advance(hours=1)
    scheduler.resume_job(rule.job_id)
    clock.advance(minutes=30)
    assert history(rule) == ["11:00 skipped", "12:00 skipped", "13:00 emitted"]


def test_an_undo_that_would_break_the_owners_interval_is_refused(clock):
    rule = scheduler.on(minute=0).config(owner="u").emit({})
    snoozed(rule, "11:50")
    clock.advance(minutes=111)
    snoozed(rule, "14:00")
    reply = AgentTools("u", min_interval="30m").call("snooze_schedule", {"id": rule.job_id, "undo": True})
    assert (reply["error"]["code"], fresh(rule).snoozed_until) == ("quota_exceeded", at("14:00"))


@pytest.mark.parametrize(
    ("timing", "skipped"), [(scheduler.every(hours=1), True), (scheduler.once(at("11:00")), False)]
)
def test_a_jobs_snooze_can_be_shortened(clock, timing, skipped):
    job = timing.run("note")
    snoozed(job, "15:30"), snoozed(job, "18:00")
    clock.advance(minutes=70)
    snoozed(job, "11:30")
    clock.advance(minutes=30)
    assert history(job) == [*["11:00 skipped"] * skipped, "11:30 succeeded"]


def test_shortening_never_brings_a_job_before_its_own_time(clock):
    job = scheduler.every(hours=1).run("note")
    snoozed(job, "15:30")
    with pytest.warns(SchedulerWarning, match="snooze was undone"):
        info = scheduler.snooze_job(job.job_id, duration="10m")
    assert (info.next_run_time, info.snoozed_until) == (at("11:00"), None)


@pytest.mark.parametrize("exported", [False, True])
@pytest.mark.parametrize(("minutes", "fire"), [(30, "11:00"), (90, "11:30")])
@pytest.mark.filterwarnings("ignore:.* so it is due now")
def test_a_one_shot_gets_its_own_time_back_or_is_due_at_once(clock, minutes, fire, exported):
    job = scheduler.once(at("11:00")).config(if_missed="skip").run("note")
    snoozed(job, "13:00"), snoozed(job, "14:00")
    clock.advance(minutes=minutes)
    if exported:
        move_through_export(job)
    assert scheduler.unsnooze_job(job.job_id).snoozed_until is None
    clock.advance(hours=5)
    assert history(job) == [f"{fire} succeeded"]


def test_a_one_shot_that_had_run_ahead_of_its_time_does_not_run_again(clock):
    job = scheduler.once(at("11:00")).run("note")
    scheduler.run_now(job.job_id)
    clock.advance(minutes=1)
    snoozed(job, "13:00")
    with pytest.warns(SchedulerWarning, match="will not fire again"):
        assert scheduler.unsnooze_job(job.job_id).status == "completed"
    snoozed(job, "13:00")
    move_through_export(job)
    with pytest.raises(InvalidJobStateError, match="Give it a new time"):
        scheduler.unsnooze_job(job.job_id)


def test_a_snoozed_retry_goes_back_to_its_own_time(clock):
    job = scheduler.once(at("10:01")).config(max_retries=1, retry_delay_seconds=600).run("fail")
    clock.advance(minutes=2)
    snoozed(job, "15:00")
    assert scheduler.unsnooze_job(job.job_id).snoozed_until is None
    clock.advance(minutes=2)
    assert history(job) == ["10:01 pending"]
    clock.advance(minutes=30)
    assert history(job) == ["10:01 failed"]


def test_a_new_zone_keeps_the_snooze_and_undoing_it_gives_the_new_zones_slots(clock):
    job = scheduler.cron("0 12 * * *").run("note")
    snoozed(job, "01-06 08:00")
    clock.advance(hours=3)
    with warnings.catch_warnings(action="error"):
        assert scheduler.update_job(job.job_id, timezone="Europe/Berlin").snoozed_until == at("01-06 08:00")
    assert scheduler.unsnooze_job(job.job_id).next_run_time == at("01-05 11:00")
    assert history(job) == ["12:00 skipped"]


@pytest.mark.parametrize("changes", [{"cron": "5 * * * *"}, {"when": at("12:00")}, {"end_at": at("13:00")}])
def test_an_edit_that_drops_a_snooze_says_so(clock, changes):
    job = scheduler.on(minute=0).run("note")
    snoozed(job, "15:30")
    with pytest.warns(SchedulerWarning, match="snoozed until 2027-01-04T15:30:00Z. This change drops"):
        assert scheduler.update_job(job.job_id, **changes).snoozed_until is None


def test_a_next_time_given_to_a_one_shot_is_no_snooze(clock):
    job = scheduler.once(at("11:00")).run("note")
    assert scheduler.update_job(job.job_id, when=at("12:00")).snoozed_until is None
    assert scheduler.update_job(job.job_id, timezone="Asia/Seoul").snoozed_until is None


@pytest.mark.once
def test_the_command_and_http_show_and_undo_a_snooze(clock, admin_client):
    rule, chronis = scheduler.every(hours=1).emit({}), InSite()
    assert chronis("snooze", rule.job_id, "--for", "3h")["snoozed_until"] == "2027-01-04T13:00:00Z"
    assert chronis("unsnooze", rule.job_id)["next_fire_at"] == "2027-01-04T11:00:00Z"
    assert "not snoozed" in chronis.run("unsnooze", rule.job_id).stderr

    address = f"/chronis/schedules/{rule.job_id}"
    answer = admin_client.post(f"{address}/snooze/", {"for": "10m"}).json()
    assert (answer["snoozed_until"], "adds an earlier fire" in answer["note"]) == ("2027-01-04T10:10:00Z", True)
    assert admin_client.post(f"{address}/unsnooze/").json()["next_run_time"] == "2027-01-04T11:00:00Z"
    assert admin_client.post(f"{address}/unsnooze/").status_code == 409


def test_a_one_shot_that_was_only_moved_is_not_snoozed(clock):
    job = scheduler.once("2027-01-04T11:00:00Z").run("note")
    assert scheduler.update_job(job.job_id, next_run_time="2027-01-04T12:00:00Z").snoozed_until is None
    assert scheduler.snooze_job(job.job_id, until="2027-01-04T13:00:00Z").snoozed_until == at("13:00")
