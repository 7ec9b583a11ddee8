from datetime import UTC, datetime, timedelta

import pytest

from django_chronis import scheduler
from django_chronis.models import Change, Schedule
from tests.admin.pages import ROOT, Page, add, opened, row, save, told, url


@pytest.mark.parametrize(
    ("typed", "description"),
    [
        ({"every": " 1h30m "}, "Every 1 hour 30 minutes"),
        ({"trigger_type": "cron", "cron": "0 3 * * *", "every": "left over"}, "At 03:00 every day (Asia/Seoul)"),
        ({"trigger_type": "date", "when": "2027-03-01 09:00"}, "Once, at 2027-03-01 09:00 (Asia/Seoul)"),
        ({"trigger_type": "random_daytime", "window": "09:00-22:30", "count": "2-3"}, "2 to 3 times a day"),
    ],
)
def test_a_job_of_each_timing_is_added_and_runs(clock, ada, journal, typed, description):
    add(ada, "job", function="greet", kwargs='{"name": "Mina"}', timezone="asia/seoul", **typed)

    (job,) = scheduler.query_jobs()
    assert job.description.startswith(description)
    clock.advance(seconds=(job.next_run_time - clock.now).total_seconds())
    assert [entry["name"] for entry in journal()] == ["Mina"]


def test_a_rule_is_added_and_emits_its_payload(clock, ada):
    add(ada, "rule", name="Stand-up", every="1h", payload='{"text": "Hi"}', namespace="bot", owner="user:7")
    clock.advance(hours=1)
    assert [(each["payload"], each["owner"]) for each in clock.events] == [({"text": "Hi"}, "user:7")]


@pytest.mark.once
@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ({"function": "os.system"}, "Select a valid choice"),
        ({"function": "greet", "kwargs": '{"nmae": "Mina"}'}, "do not fit greet(name: str"),
        ({"kwargs": "{'a': 1}"}, "This is not JSON"),
        ({"kwargs": "[" * 100_000}, "This is not JSON"),
        ({"kwargs": "[1]"}, "a JSON object"),
        ({"metadata": '{"a": NaN}'}, "nan"),
        ({"every": "5"}, "has no unit"),
        ({"every": "0"}, "at least 1 second"),
        ({"every": ""}, "required"),
        ({"trigger_type": "cron", "cron": "61 * * * *"}, "61"),
        ({"trigger_type": "weekly"}, "Select a valid choice"),
        ({"timezone": "Europe/Berlim"}, "Did you mean 'Europe/Berlin'?"),
        ({"end_at": "2020-01-01 00:00"}, "never fire"),
        ({"name": "a\0b"}, "Null characters"),
        ({"max_runs": "9" * 30}, "whole number"),
    ],
)
def test_bad_input_is_refused_with_its_cause(clock, ada, typed, cause):
    assert cause in Page(add(ada, "job", **{"function": "note", "every": "5m", **typed})).text
    assert not Schedule.objects.exists()


def test_saving_a_form_opened_earlier_undoes_nothing(clock, ada):
    job = scheduler.every(minutes=5).config(name="Old", retry=1).run("note", 1, a=1)
    form = opened(ada, job)
    clock.advance(minutes=12)
    scheduler.update_job(job.job_id, kwargs={"a": 2}, minutes=7, retry=4, isolate=True)
    scheduler.pause_job(job.job_id)
    before = scheduler.get_job(job.job_id)

    # By way of a refusal, after which the form must still remember what it first showed.
    form = Page(ada.post(url(job), form | {"name": "New", "metadata": "{"})).forms["job_form"]
    save(ada, job, form, metadata="")

    assert vars(scheduler.get_job(job.job_id)) == vars(before) | {"name": "New"}


@pytest.mark.parametrize(
    "make",
    [
        lambda: scheduler.every(seconds=90.5).config(start_at="2027-01-04T10:00:30.5", jitter=1.5).run("note", [1.0]),
        lambda: scheduler.on(day=13, day_of_week=4).config(name=" two\nlines ", timeout=2, isolate=True).run("note"),
        lambda: scheduler.once("2027-10-31T02:30+01:00").config(timezone="Europe/Berlin").emit({"a": "é\n"}),
        lambda: scheduler.random_daytime("22:00-02:00", 2).config(max_runs=3).emit({"big": "x" * 900_000}),
    ],
    ids=["interval", "on", "repeated hour", "huge payload"],
)
def test_saving_an_untouched_form_changes_nothing(clock, ada, make):
    job = make()
    before = Schedule.objects.values().get()
    save(ada, job, opened(ada, job))
    after = Schedule.objects.values().get()
    assert {name for name in before if before[name] != after[name]} <= {"stamp"}  # Taking the lock draws that.
    assert Change.objects.count() == 1


def test_timing_can_change_kind_and_an_option_can_be_cleared(clock, ada):
    job = scheduler.every(minutes=5).config(timeout=30, max_runs=9).run("note")
    save(ada, job, opened(ada, job), trigger_type="cron", cron="0 12 * * *", timeout_seconds="", max_runs="")
    saved = row(job)
    assert (saved.next_slot, saved.timeout_seconds, saved.max_runs) == (clock.now + timedelta(hours=2), None, None)


def test_a_new_zone_keeps_the_wall_time_that_the_form_shows(clock, ada):
    rule = scheduler.once(datetime(2027, 3, 1, 9, tzinfo=UTC)).emit({})
    save(ada, rule, opened(ada, rule), timezone="Asia/Seoul")
    assert row(rule).next_slot == datetime(2027, 3, 1, 0, tzinfo=UTC)


def test_a_declared_job_says_where_its_timing_is_and_keeps_it(clock, ada):
    scheduler.on(hour=3).config(job_id="nightly")(lambda: None)
    clock.advance()
    job = scheduler.get_job("nightly")

    page = Page(ada.get(url(job)))
    assert "test_forms" in row(job).declared_in
    assert f"declared in {row(job).declared_in}" in page.text
    assert not {"cron", "timezone", "function"} & page.forms["job_form"].keys()

    save(ada, job, page.forms["job_form"], trigger_type="interval", every="1m", function="note", max_retries="2")
    assert vars(scheduler.get_job("nightly")) == vars(job) | {"max_retries": 2}


def test_a_cancelled_schedule_starts_again_only_when_asked(clock, ada):
    job = scheduler.cron("0 3 * * *").run("note")
    scheduler.cancel_job(job.job_id)
    save(ada, job, opened(ada, job), name="Renamed")
    assert row(job).status == "cancelled"
    save(ada, job, opened(ada, job), restart="on")
    assert (row(job).status, row(job).next_slot) == ("scheduled", job.next_run_time)


def test_a_one_shot_whose_run_was_stopped_stays_cancelled_with_a_new_time_until_it_is_started(clock, ada):
    job = scheduler.once("2027-01-04T12:00").run("note")
    ada.post(f"{ROOT}run/{scheduler.run_now(job.job_id).run_id}/stop/")
    save(ada, job, opened(ada, job), when="2027-01-06 04:00")
    assert (row(job).status, row(job).next_slot) == ("cancelled", None)
    save(ada, job, opened(ada, job), restart="on")
    assert (row(job).status, row(job).next_slot) == ("scheduled", datetime(2027, 1, 6, 4, tzinfo=UTC))


@pytest.mark.parametrize("is_stale", [False, True])
@pytest.mark.parametrize(
    ("timing", "typed"),
    [
        (scheduler.cron("0 3 * * *"), {"cron": "0 4 * * *"}),
        (scheduler.every(hours=1), {"trigger_type": "cron", "cron": "0 4 * * *"}),
        (scheduler.once("2027-01-04T12:00"), {"when": "2027-01-06 04:00"}),
    ],
)
def test_a_new_timing_leaves_a_cancelled_schedule_cancelled_until_it_is_started(clock, ada, timing, typed, is_stale):
    job = timing.run("note")
    before = opened(ada, job)
    scheduler.cancel_job(job.job_id)
    form = (before if is_stale else opened(ada, job)) | typed
    previewed = ada.post(url(job, "preview"), form).json()
    assert ("stays so" in previewed["warning"], previewed.get("times")) == (True, None)
    previewed = ada.post(url(job, "preview"), form | {"restart": "on"}).json()
    assert (previewed["warning"], "04:00" in previewed["times"][0]) == ("Saving starts it again.", True)

    assert "It is cancelled, and stays so" in told(ada.post(url(job), form))
    clock.advance(days=1)
    assert (row(job).status, row(job).next_slot, scheduler.get_runs(job.job_id)) == ("cancelled", None, [])
    save(ada, job, opened(ada, job), restart="on")
    assert (row(job).status, row(job).next_slot) == ("scheduled", datetime(2027, 1, 6, 4, tzinfo=UTC))


@pytest.mark.parametrize(
    ("damage", "typed"),
    [
        ({"timezone": "Mars/Olympus"}, {"timezone": "UTC"}),
        ({"kwargs_json": "{oops"}, {"kwargs": ""}),
        ({"trigger_type": "lunar"}, {"trigger_type": "interval", "every": "1h"}),
        ({"trigger_spec": "{"}, {"cron": "0 * * * *"}),
    ],
)
def test_a_broken_schedule_is_mended_in_its_form(clock, ada, damage, typed):
    job = scheduler.cron("0 * * * *").run("note")
    Schedule.objects.update(**damage)
    clock.advance(hours=1)
    assert row(job).status == "broken"
    save(ada, job, opened(ada, job), **typed)
    assert row(job).status == "scheduled"


@pytest.mark.once
def test_the_preview_gives_five_fires_or_the_cause_and_stores_nothing(clock, ada):
    typed = {"trigger_type": "cron", "cron": "30 8 * * mon-fri", "timezone": "Europe/Berlin"}

    times = ada.get(f"{ROOT}job/preview/", typed).json()["times"]
    assert [each.partition(" (")[0] for each in times[3:]] == [
        "Fri 8 Jan 2027, 08:30 CET",
        "Mon 11 Jan 2027, 08:30 CET",
    ]
    assert "61" in ada.get(f"{ROOT}job/preview/", typed | {"cron": "61 * * * *"}).json()["error"]
    assert "Mon 11 Jan 2027, 08:30 CET" in Page(add(ada, "job", function="note", _preview="1", **typed)).text
    assert not Schedule.objects.exists()
