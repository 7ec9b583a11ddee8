import pytest

from django_chronis import scheduler
from django_chronis.admin.schedules import month
from django_chronis.timing import Interval
from tests.admin.pages import Page, url

pytestmark = pytest.mark.once


def days(client, job, asked=""):
    """What each day that has something says."""
    found = client.get(url(job), {"month": asked}).context["month"].days
    texts = {day.date.day: [day.excluded, *(entry.text for entry in day.entries)] for day in found}
    return {day: "; ".join(filter(None, each)) for day, each in texts.items() if any(each)}


def test_a_month_has_runs_fires_skips_and_excluded_days_in_the_schedules_zone(clock, ada):
    builder = scheduler.every(weeks=1, on="mon", at=["08:00", "20:00"])
    job = builder.config(timezone="Asia/Seoul", exclude=["holidays:US", "2027-01-30"]).run("note")
    clock.advance(days=1)
    scheduler.skip_job(job.job_id, at="2027-01-11 08:00")
    assert days(ada, job) == {
        1: "New Year's Day (US)",
        4: "Succeeded: 1",
        11: "Skipped: 08:00; 20:00",
        18: "Martin Luther King Jr. Day (US)",
        25: "08:00; 20:00",
        30: "2027-01-30 is excluded",
    }
    links = {
        attrs["rel"]: attrs["href"] for tag, attrs in Page(ada.get(url(job))).tags if tag == "a" and "rel" in attrs
    }
    assert links == {"prev": "?month=2026-12#month", "next": "?month=2027-02#month"}


def test_a_fire_every_second_is_counted_and_not_visited(clock, ada, monkeypatch):
    job = scheduler.every(seconds=1).config(timezone="Europe/Berlin").run("note")
    scheduler.skip_job(job.job_id, at="2027-03-02 09:00", until="2027-03-02 09:59")
    visited, next_after = [], Interval.next_after
    monkeypatch.setattr(Interval, "next_after", lambda *args: visited.append(args) or next_after(*args))
    march = days(ada, job, "2027-03")
    assert (march[1], march[2], march[28]) == ("86,400 fires", "82,800 fires; Skipped: 3,600", "82,800 fires")
    assert len(visited) < 100


@pytest.mark.parametrize("bound", [{"max_runs": 29}, {"end_at": "2027-02-02 12:00"}])
def test_a_later_month_ends_where_the_schedule_does(clock, ada, bound):
    job = scheduler.on(hour=12).config(**bound).run("note")
    scheduler.skip_job(job.job_id)
    assert days(ada, job, "2027-02") == {1: "12:00", 2: "12:00"}
    assert days(ada, job, "2027-03") == {}


def test_paused_slots_are_marked_and_a_cancelled_schedule_has_none(clock, ada):
    job = scheduler.on(day=[10, 20]).run("note")
    scheduler.pause_job(job.job_id, until="2027-01-15")
    assert days(ada, job) == {10: "Paused: 00:00", 20: "00:00"}
    scheduler.cancel_job(job.job_id)
    assert days(ada, job) == {}


def test_a_day_whose_runs_were_not_all_read_says_so(clock, ada, monkeypatch):
    monkeypatch.setattr(month, "RUNS_READ", 3)
    job = scheduler.every(hours=1).config(max_runs=5).run("note")
    clock.advance(hours=6)
    assert days(ada, job) == {4: "Succeeded: 3+"}
    assert "Only the latest" in Page(ada.get(url(job))).text


@pytest.mark.parametrize(
    ("asked", "title"), [("2027-13", "January 2027"), ("0000-01", "January 2022"), ("9999-12", "January 2032")]
)
def test_a_month_out_of_reach_gives_the_nearest(clock, ada, asked, title):
    assert f"{title} UTC" in Page(ada.get(url(scheduler.on(hour=9).run("note")), {"month": asked})).text
