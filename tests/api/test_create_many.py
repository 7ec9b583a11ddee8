from dataclasses import replace
from datetime import timedelta

import pytest
from asgiref.sync import async_to_sync

from django_chronis import (
    FunctionNotRegisteredError,
    InvalidScheduleError,
    JobAlreadyExistsError,
    SchedulerError,
    SchedulerWarning,
    scheduler,
)
from django_chronis.models import Change, Schedule
from django_chronis.schedules import bulk_creation as creating_many
from tests.history import runs


def double(number=0):
    return 2 * number


@pytest.fixture(autouse=True)
def _small_batches(monkeypatch, _registry):
    monkeypatch.setattr(creating_many, "_BATCH", 2)
    scheduler.function(double)


def test_each_item_is_stored_as_run_would_store_it(clock):
    builders = [
        scheduler.once(),
        scheduler.once().config(name="Like the first", owner="bob", metadata={"shift": 2}),
        scheduler.once(clock.now + timedelta(hours=1)),
        scheduler.once("2027-02-01T09:00").config(timezone="Europe/Berlin", name="Later", lock="oven"),
        scheduler.once("2027-07-01T09:00").config(timezone="Europe/Berlin"),
        scheduler.every(hours=2).config(retry=3, owner="ada", metadata={"team": 7}),
        scheduler.every(hours=3).config(retry=3),
        scheduler.on(hour=9).config(exclude=["2027-01-05"]),
    ]
    many = scheduler.create_many(each.prepare(double, number) for number, each in enumerate(builders))
    assert [scheduler.get_job(each.job_id) for each in many] == many
    assert scheduler.query_jobs({"metadata.team": 7}) == [many[5]]
    assert Change.objects.filter(action="create").count() == len(builders)
    for number, (builder, job) in enumerate(zip(builders, many, strict=True)):
        assert replace(builder.run(double, number), job_id=job.job_id) == job
    clock.advance(hours=1)
    assert [each.result for job in many[:3] for each in runs(job)] == [0, 2, 4]


def test_like_items_draw_their_own_jitter_and_random_times(clock):
    jittered = scheduler.create_many([scheduler.every(hours=1).config(jitter=600).prepare(double)] * 3)
    random = scheduler.create_many([scheduler.random_daytime("09:00-22:00").prepare(double)] * 3)
    for jobs, column in (jittered, "due_at"), (random, "trigger_spec"):
        rows = Schedule.objects.filter(job_id__in=[each.job_id for each in jobs])
        assert len(set(rows.values_list(column))) == 3


@pytest.mark.parametrize(
    ("wrong", "error"),
    [
        (lambda soon: soon.prepare(double, {1}), InvalidScheduleError),
        (lambda soon: soon.config(retry=-1).prepare(double), InvalidScheduleError),
        (lambda soon: scheduler.once("teatime").prepare(double), InvalidScheduleError),
        (lambda soon: soon, InvalidScheduleError),
        (lambda soon: soon.prepare(print), FunctionNotRegisteredError),
        (lambda soon: soon.config(job_id="job-0").prepare(double), JobAlreadyExistsError),
        (lambda soon: soon.config(job_id="job-2").prepare(double), JobAlreadyExistsError),
    ],
)
def test_a_refusal_names_the_item_and_stores_nothing(clock, wrong, error):
    soon = scheduler.once()
    items = [soon.config(job_id=f"job-{number}").prepare(double) for number in range(3)]
    with pytest.raises(error, match=r"^Item 3\b"):
        scheduler.create_many([*items, wrong(soon)])
    assert scheduler.query_jobs() == []


def test_an_item_may_replace_a_schedule(clock):
    hourly = scheduler.every(hours=1).config(job_id="same")
    jobs = scheduler.create_many([hourly.prepare(double, 1), hourly.config(replace=True).prepare(double, 2)])
    assert [each.args for each in (*jobs, scheduler.get_job("same"))] == [[1], [2], [2]]


def test_items_of_a_paused_owner_or_queue_are_held(clock):
    scheduler.pause_owner("ada")
    scheduler.pause_queue("slow")
    options = {"owner": "ada"}, {"queue": "slow"}, {"owner": "bob"}
    jobs = async_to_sync(scheduler.acreate_many)([scheduler.once().config(**each).prepare(double) for each in options])
    clock.advance(seconds=1)
    assert [scheduler.get_job(each.job_id).status for each in jobs] == ["paused", "paused", "completed"]


def test_an_item_that_will_be_missed_is_warned_of(clock):
    with pytest.warns(SchedulerWarning, match="recorded as missed"):
        scheduler.create_many([scheduler.once("2020-01-01T00:00Z").config(if_missed="skip").prepare(double)])


def test_no_items_store_nothing(clock):
    assert scheduler.create_many([]) == []


@pytest.mark.once
@pytest.mark.parametrize("replace", [None, True])
@pytest.mark.parametrize(
    ("wrong", "field"),
    [
        (lambda soon: soon.prepare(double, {1}), "args"),
        (lambda soon: soon.prepare(double, number={1}), "kwargs"),
        (lambda soon: soon.prepare(print), "function"),
        (lambda soon: soon.config(retry=-1).prepare(double), "max_retries"),
        (lambda soon: soon.config(metadata={"a": {1}}).prepare(double), "metadata"),
        (lambda soon: soon.config(owner=1.5).prepare(double), "owner"),
        (lambda soon: soon.config(job_id="").prepare(double), "job_id"),
        (lambda soon: soon.config(timezone="Europe/Berlim").prepare(double), "timezone"),
        (lambda soon: scheduler.once("teatime").prepare(double), "when"),
    ],
)
def test_a_refusal_keeps_its_field(clock, wrong, field, replace):
    soon = scheduler.once().config(job_id="second", replace=replace)
    with pytest.raises(SchedulerError, match=r"^Item 1: ") as caught:
        scheduler.create_many([scheduler.once().prepare(double), wrong(soon)])
    assert caught.value.field == field


@pytest.mark.once
@pytest.mark.parametrize("replace", [None, False])
def test_an_id_in_use_is_the_refused_field(clock, replace):
    with pytest.raises(JobAlreadyExistsError) as caught:
        scheduler.create_many([scheduler.once().config(job_id="same", replace=replace).prepare(double)] * 2)
    assert caught.value.field == "job_id"
