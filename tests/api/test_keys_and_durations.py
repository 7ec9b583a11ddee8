"""A row's key as an id or an owner, and a timedelta as a timing."""

import uuid
from datetime import timedelta

import pytest

from django_chronis import AgentTools, InvalidScheduleError, JobAlreadyExistsError, scheduler
from tests.history import at, history

HOURLY = scheduler.every(hours=1)


@pytest.mark.parametrize("key", [7, uuid.UUID(int=7)])
def test_every_method_takes_a_key_as_its_text(clock, key):
    text = str(key)
    job = HOURLY.config(job_id=key, owner=key).run("note")
    assert (job.job_id, job.owner) == (text, text)
    with pytest.raises(JobAlreadyExistsError):
        scheduler.create_many([HOURLY.config(job_id=key).prepare("note")])
    scheduler.create_interval_job("note", hours=1, job_id=key, owner=key, replace=True)
    clock.advance(hours=1)
    assert [each.job_id for each in scheduler.query_jobs({"owner": key, "job_id": key})] == [text]
    assert AgentTools(owner=key, functions=["note"]).call("list_schedules", {})["schedules"][0]["id"] == text
    assert (scheduler.pause_owner(key), scheduler.resume_owner(key)) == (1, 1)
    assert (scheduler.pause_job(key), scheduler.resume_job(key)) == (True, True)
    assert (scheduler.backfill(key, at("11:00"), at("11:00"), again=True), scheduler.cancel_backfill(key)) == (1, 1)
    answers = [
        scheduler.get_job(key),
        scheduler.get_runs(key)[0],
        scheduler.explain(key, at("11:00")).run,
        scheduler.update_job(key, priority=1, owner=key),
        scheduler.skip_job(key),
        scheduler.unskip_job(key),
        scheduler.snooze_job(key, duration="2h"),
        scheduler.run_now(key),
        scheduler.cancel_job(key),
    ]
    assert {each.job_id for each in answers} == {text}
    assert scheduler.delete_job(key)


@pytest.mark.parametrize("value", [True, 7.0, 10**5000], ids=["bool", "float", "huge"])
def test_what_is_no_key_is_refused_as_an_owner(db, value):
    with pytest.raises(InvalidScheduleError, match="owner is"):
        HOURLY.config(owner=value).run("note")


def test_a_declared_job_may_have_keys_and_a_timedelta(clock):
    @scheduler.every(timedelta(minutes=30)).config(job_id=7, owner=8)
    def sweep(): ...

    clock.advance(hours=1)
    assert (scheduler.get_job(7).owner, history(7)) == ("8", ["10:30 succeeded", "11:00 succeeded"])


def test_a_timedelta_is_an_interval(clock):
    job = scheduler.every(timedelta(minutes=90)).run("note")
    assert (job.trigger_args, job.next_run_time) == ({"seconds": 5400}, at("11:30"))
    assert scheduler.update_job(job.job_id, seconds=timedelta(hours=2)).next_run_time == at("12:00")
    assert scheduler.update_job(job.job_id, when=timedelta(minutes=1)).next_run_time == at("10:01")
    assert scheduler.every(timedelta(days=2), at="12:00").preview(2) == [at("12:00"), at("01-06 12:00")]


def test_a_one_shots_timedelta_counts_from_when_it_is_stored(clock):
    soon = scheduler.once(timedelta(minutes=10))
    clock.advance(hours=1)
    made = [
        soon.run("note"),
        soon.emit(),
        *scheduler.create_many([soon.prepare("note")] * 2),
        scheduler.create_date_job("note", timedelta(minutes=10)),
    ]
    assert {job.next_run_time for job in made} == {at("11:10")}
    assert scheduler.update_job(made[0].job_id, when=timedelta(hours=1)).next_run_time == at("12:00")
    clock.advance(minutes=5)
    assert scheduler.update_job(made[1].job_id, timezone="Asia/Seoul").next_run_time == at("11:10")


@pytest.mark.parametrize(
    ("builder", "told"),
    [
        (scheduler.once(timedelta.max), "100 years"),
        (scheduler.once(timedelta.min), "100 years"),
        (scheduler.every(timedelta.max), "100 years"),
        (scheduler.every(timedelta(0)), "second"),
        (scheduler.every(timedelta(hours=-1)), "-3600"),
        (scheduler.every(minutes=timedelta(hours=1)), "minutes"),
    ],
)
def test_a_timedelta_out_of_range_or_place_is_refused(db, builder, told):
    with pytest.raises(InvalidScheduleError, match=told):
        builder.run("note")
