"""What the console counts and states is so, however many records lie in the way."""

from datetime import timedelta

import pytest
from django.contrib.admin.utils import quote

from django_chronis import scheduler
from django_chronis.admin.schedules import overview
from django_chronis.models import Run
from django_chronis.worker.slow_runs import flag_slow_runs
from tests.admin.pages import ROOT, Page, opened, row, save, url
from tests.history import at, history, runs
from tests.worker.stepping import stepping

DASHBOARD = f"{ROOT}dashboard/"


def run_url(run_id, page):
    return f"{ROOT}run/{quote(run_id)}/{page}/"


def buttons(page):
    return [attrs["formaction"] for _, attrs in page.tags if "formaction" in attrs]


def links(page):
    return [attrs["href"] for tag, attrs in page.tags if tag == "a" and "href" in attrs]


def miss_once_and_often(clock, *, once, often):
    for _ in range(once):
        scheduler.cron("5 10 * * *").run("note")
    for _ in range(often):
        scheduler.every(minutes=10).run("note")
    for _ in range(20):
        clock.jump(minutes=25)
        clock.advance()


@pytest.mark.parametrize(("once", "count"), [(5, "7"), (19, "8+")])
def test_schedules_that_miss_often_do_not_hide_those_that_missed_once(clock, ada, once, count):
    miss_once_and_often(clock, once=once, often=2)
    page = Page(ada.get(DASHBOARD))
    assert f" {count} Missed in 24 hours" in page.text
    assert (f"{ROOT}run/?status=missed" in links(page)) == (count == "8+")


def test_jobs_that_the_reader_may_not_see_do_not_hide_a_missed_rule(clock, staff):
    rule = scheduler.cron("5 10 * * *").emit({})
    clock.jump(minutes=8)
    clock.advance()
    assert history(rule) == ["10:05 missed"]
    miss_once_and_often(clock, once=0, often=10)
    assert " 1 Missed in 24 hours" in Page(staff("view_rule").get(DASHBOARD)).text


def test_a_schedule_with_many_waiting_runs_does_not_hide_another_that_is_overdue(clock, ada):
    busy, other = (scheduler.every(days=1).config(overlap="allow").run("note") for _ in range(2))
    for job in [busy] * 12 + [other]:
        scheduler.run_now(job.job_id)
        clock.jump(seconds=1)
    clock.jump(minutes=5)
    assert " 2 Overdue" in Page(ada.get(DASHBOARD)).text


def test_cancelled_jobs_do_not_hide_a_one_shot_that_failed(clock, ada):
    scheduler.once("2027-01-04T10:30").run("fail")
    cancelled = [scheduler.every(hours=1).run("fail") for _ in range(10)]
    clock.advance(hours=1)
    for job in cancelled:
        scheduler.cancel_job(job.job_id)
    assert " 1 Failing" in Page(ada.get(DASHBOARD)).text


@pytest.fixture
def buried(clock):
    """A failed run and one that waits for its retry, each with over ten skipped records after it."""
    job = scheduler.every(seconds=5).config(retry=1, retry_delay=100, retry_jitter=False).run("fail")
    clock.advance(seconds=190)
    failed, waiting = (run for run in runs(job) if run.status != "skipped")
    assert (failed.status, waiting.status) == ("failed", "pending")
    assert [run.status for run in runs(job)[-11:]] == ["skipped"] * 11
    return job, failed.run_id, waiting.run_id


def test_a_failing_row_has_its_error_link_and_button_behind_skipped_records(buried, ada):
    page, failed = Page(ada.get(DASHBOARD)), buried[1]
    assert "RuntimeError: It broke. Run again" in page.text
    assert run_url(failed, "change") in links(page)
    assert buttons(page) == [run_url(failed, "again")]


def test_a_schedules_page_has_its_last_failure_and_its_unfinished_run_with_their_buttons(buried, staff):
    job, failed, waiting = buried
    page = Page(staff("operate_job").get(url(job)))
    assert "RuntimeError: It broke. Run again" in page.text
    assert {run_url(failed, "again"), run_url(waiting, "stop")} <= {*buttons(page)}


def test_unfinished_runs_that_do_not_fit_are_counted(clock, ada, monkeypatch):
    monkeypatch.setattr(overview, "_MOST_UNFINISHED", 3)
    job = scheduler.every(days=1).run("note")
    for _ in range(15):
        scheduler.run_now(job.job_id)
    assert "2 more runs are unfinished." in Page(ada.get(url(job))).text


def test_a_backfilled_slot_that_is_made_good_leaves_its_job_failing(clock, ada):
    job = scheduler.on(hour=11).run("fail")
    clock.advance(hours=2)
    scheduler.backfill(job.job_id, "2027-01-01", "2027-01-01")
    clock.advance()
    today, old = runs(job)
    assert buttons(Page(ada.get(DASHBOARD))) == [run_url(today.run_id, "again")]
    scheduler.update_job(job.job_id, kwargs={"times": 0})

    ada.post(run_url(old.run_id, "again"))
    clock.advance()
    assert history(job) == ["11:00 failed", "01-01 11:00 failed", "01-01 11:00 succeeded"]
    assert " 1 Failing" in Page(ada.get(DASHBOARD)).text

    ada.post(run_url(today.run_id, "again"))
    clock.advance()
    assert " 0 Failing" in Page(ada.get(DASHBOARD)).text


@pytest.mark.parametrize(
    ("every", "said"),
    [
        (24, "It has run for over 45 minutes. Stop"),
        (1, "It has run for over 45 minutes, and later slots are being skipped. Stop"),
    ],
)
def test_a_slow_run_is_said_to_cost_slots_only_if_it_does(clock, ada, every, said):
    job = scheduler.every(hours=every).config(name="Import", slow_after="45m").run("note")
    with stepping(clock, threads=2) as worker:
        engine = worker.engine
        for passed in timedelta(hours=every), timedelta(hours=1):
            worker.pass_time(seconds=passed.total_seconds())
            worker.fill()
        flag_slow_runs(engine.transactions, engine.lease.id, engine.executions(), clock.now)
        text = Page(ada.get(DASHBOARD)).text
    assert said in text
    assert ("being skipped" in text) == (every == 1)
    assert "Import is slow" in text
    assert not any(raw in text for raw in (job.job_id, "run_0", "slow_after"))


def test_the_charts_name_their_zone(clock, ada, settings):
    settings.TIME_ZONE = "Asia/Tokyo"
    scheduler.every(hours=1).run("note")
    text = Page(ada.get(DASHBOARD)).text
    assert (text.count("last 24 hours, in Asia/Tokyo"), text.count("Next 24 hours, in Asia/Tokyo")) == (2, 1)


def test_the_charts_keep_the_totals_of_an_erased_owner_as_the_question_said(clock, ada):
    scheduler.every(hours=1).config(owner="ann").run("note")
    scheduler.every(days=1).run("note")
    clock.advance(hours=2)
    assert "The charts keep their totals" in Page(ada.get(f"{ROOT}owner/ann/delete/")).text
    ada.post(f"{ROOT}owner/ann/delete/")
    assert (Run.objects.count(), "Succeeded 2 " in Page(ada.get(DASHBOARD)).text) == (0, True)


def test_ticking_start_it_again_previews_the_fires_to_come(clock, ada):
    job = scheduler.on(hour=3).run("note")
    scheduler.cancel_job(job.job_id)
    shown = ada.post(url(job, "preview"), opened(ada, job) | {"restart": "on"}).json()
    assert (shown["times"][0][:25], shown["error"]) == ("Tue 5 Jan 2027, 03:00 UTC", "")


def test_starting_a_one_shot_again_after_its_time_previews_that_it_fires_at_once(clock, ada):
    job = scheduler.once("2027-01-04T12:00").config(if_missed="run_once").run("note")
    scheduler.cancel_job(job.job_id)
    clock.advance(hours=5)
    shown = ada.post(url(job, "preview"), opened(ada, job) | {"restart": "on"}).json()
    assert shown["error"] == "That time has passed, so it will fire at once or be recorded as missed."
    save(ada, job, opened(ada, job), restart="on")
    clock.advance()
    assert history(job) == ["12:00 succeeded"]


def test_a_snoozed_one_shot_that_is_skipped_shows_no_next_fire(clock, ada):
    job = scheduler.once("2027-01-04T12:00").run("note")
    scheduler.snooze_job(job.job_id, until="2027-01-04 15:00")
    ada.post(url(job, "skip"), {"at": at("15:00").isoformat()})
    for address in url(job), f"{ROOT}job/":
        text = Page(ada.get(address)).text
        assert "\N{EN DASH} What was to come is skipped." in text
        assert "in 5 hours" not in text
    clock.advance(hours=6)
    assert (history(job), row(job).next_slot) == (["15:00 skipped"], None)
