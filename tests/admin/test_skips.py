import pytest

from django_chronis import Skip, scheduler
from tests.admin.pages import ROOT, Page, told, url
from tests.history import at, fresh, history

pytestmark = pytest.mark.once

DAILY = scheduler.on(hour=12)


def buttons(client, job, page):
    """What each button that posts to that page would send."""
    tags = Page(client.get(url(job))).tags
    return [{attrs["name"]: attrs["value"]} for _, attrs in tags if attrs.get("formaction") == url(job, page)]


@pytest.mark.parametrize(
    "builder", [DAILY, scheduler.every(seconds=1), scheduler.every(seconds=1.5)], ids=["daily", "second", "fraction"]
)
def test_the_button_beside_a_fire_skips_that_fire_and_undo_brings_it_back(clock, ada, builder):
    rule = builder.config(timezone="Asia/Seoul").emit({})
    fires = buttons(ada, rule, "skip")
    assert len(fires) == 5
    assert "Skipped. The next fire is on" in told(ada.post(url(rule, "skip"), fires[1]))
    assert buttons(ada, rule, "skip")[:4] == [fires[0], *fires[2:]]

    (undo,) = buttons(ada, rule, "unskip")
    ada.post(url(rule, "unskip"), undo)
    assert buttons(ada, rule, "skip") == fires
    trail = Page(ada.get(url(rule, "history"))).text
    assert "Skip undone At:" in trail
    assert "Skipped At:" in trail


@pytest.mark.parametrize(
    ("typed", "shown", "skipped"),
    [
        ({"at": "2027-01-05"}, "Tue 5 Jan 2027 Skipped by ada", ["01-05 00:00", "01-05 12:00"]),
        (
            {"at": "2027-01-05", "until": "2027-01-06"},
            "Tue 5 Jan 2027 through Wed 6 Jan 2027",
            ["01-05 00:00", "01-05 12:00", "01-06 00:00", "01-06 12:00"],
        ),
        ({"at": "2027-01-05", "at_time": "10:00"}, "Tue 5 Jan 2027, 10:00 KST through", ["01-05 12:00"]),
        ({"at": "2027-01-05", "until_time": "09:00"}, "through Tue 5 Jan 2027, 09:00:59 KST", ["01-05 00:00"]),
    ],
)
def test_a_day_or_a_span_is_skipped_in_the_schedules_zone(clock, ada, typed, shown, skipped):
    job = scheduler.on(hour=[9, 21]).config(timezone="Asia/Seoul").run("note")
    assert shown in Page(ada.post(url(job, "skip"), typed, follow=True)).text
    clock.advance(days=3)
    assert [line.removesuffix(" skipped") for line in history(job) if "succeeded" not in line] == skipped


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ({}, "required"),
        ({"at": "2027-01-03"}, "in the past"),
        ({"at": "2027-01-08", "until": "2027-01-06"}, "Make it later"),
        ({"at": "2027-01-05T11:00:00+00:00"}, "is not a slot"),
        ({"at": "9999-12-31"}, "9999"),
    ],
)
def test_a_skip_that_cannot_be_meant_is_refused_on_its_form(clock, ada, typed, cause):
    job = DAILY.run("note")
    assert cause in str(ada.post(url(job, "skip"), typed).context["form"].errors)
    assert fresh(job).skips == []


def test_undo_takes_back_one_skip_or_says_that_it_takes_more(clock, ada):
    job = DAILY.run("note")
    scheduler.skip_job(job.job_id, at="2027-01-05 12:00")
    scheduler.skip_job(job.job_id, at="2027-01-05")
    assert "Undo, with 1 other" in Page(ada.get(url(job))).text
    ada.post(url(job, "unskip"))
    ada.post(url(job, "unskip"), buttons(ada, job, "unskip")[0])
    assert fresh(job).skips == [Skip(at("01-05 12:00"), at("01-05 12:00"))]
    assert "with 1 other" not in Page(ada.get(url(job))).text


def test_a_viewer_sees_the_fires_and_the_skips_but_no_buttons(clock, staff):
    job, viewer = DAILY.run("note"), staff("view_job")
    scheduler.skip_job(job.job_id)
    page = Page(viewer.get(url(job)))
    assert "Mon 4 Jan 2027, 12:00 UTC Skipped through python." in page.text
    assert not [attrs for _, attrs in page.tags if "skip/" in (attrs.get("formaction") or attrs.get("href") or "")]


def test_the_fires_of_a_paused_schedule_begin_when_the_pause_ends(clock, ada):
    job = DAILY.run("note")
    scheduler.pause_job(job.job_id)
    assert buttons(ada, job, "skip") == []
    scheduler.pause_job(job.job_id, until="2027-01-06 12:00")
    assert buttons(ada, job, "skip")[0] == {"at": "2027-01-07T12:00:00+00:00"}
    clock.advance(days=3, hours=2)
    assert history(job) == ["12:00 skipped x3", "01-07 12:00 succeeded"]


def test_the_list_and_the_timeline_leave_skipped_slots_out(clock, ada):
    job = scheduler.on(hour=[11, 13, 15, 17]).config(name="Skipping").run("note")
    scheduler.on(hour=12).config(name="Plain").run("note")
    for time in "11:00", "15:00":
        scheduler.skip_job(job.job_id, at=at(time))
    assert "in 3 hours Mon 4 Jan 2027, 13:00" in Page(ada.get(f"{ROOT}job/")).text
    timeline = ada.get(f"{ROOT}dashboard/").context["upcoming"]
    assert [[box.title for box in row["boxes"]] for row in timeline] == [["12:00"], ["13:00", "17:00"]]
