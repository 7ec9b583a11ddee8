import pytest

from django_chronis import scheduler
from tests.admin.pages import Page, told, url
from tests.history import history, runs, statuses

SPAN = {"start": "2027-01-01", "end": "2027-01-03"}


def test_the_page_shows_the_slots_and_stores_them_only_when_told_to(clock, ada):
    job = scheduler.on(hour=2).config(timezone="Europe/Berlin").run("note")
    page = Page(ada.get(url(job, "backfill"), SPAN))
    assert "3 slots will run Fri 1 Jan 2027, 02:00 CET Sat 2 Jan 2027, 02:00 CET Sun 3 Jan 2027" in page.text
    assert runs(job) == []
    assert told(ada.post(url(job, "backfill"), page.forms["chronis-confirm"])) == "Added 3 runs. They go oldest first."
    assert "3 runs of a backfill have not started. The next is for Fri 1 Jan" in Page(ada.get(url(job))).text
    assert ada.get(url(job, "cancel-backfill")).url == url(job)
    assert told(ada.post(url(job, "cancel-backfill"))) == "Cancelled 3 runs of the backfill."
    assert statuses(job) == ["cancelled"] * 3


def test_a_refusal_is_shown_on_the_form(clock, ada):
    job = scheduler.every(seconds=1).run("note")
    assert "more than 10,000 slots" in Page(ada.get(url(job, "backfill"), SPAN)).text


@pytest.mark.parametrize("page", ["backfill", "cancel-backfill"])
def test_it_takes_the_permission_to_operate(clock, staff, page):
    job = scheduler.on(hour=2).run("note")
    assert staff("change_job", "operate_rule").post(url(job, page), SPAN).status_code == 403
    assert staff("operate_job").post(url(job, page), SPAN).status_code == 302


def test_a_record_of_four_slots_offers_all_four(clock, ada):
    clock.jump(microseconds=250)
    job = scheduler.every(hours=1).config(timezone="Asia/Tokyo").run("note")
    clock.jump(hours=4, minutes=30)
    clock.advance()
    page = Page(ada.get(url(job)))
    assert "Run all 4 again… Run the first again" in page.text
    [link] = [attrs["href"] for _, attrs in page.tags if "backfill/?" in attrs.get("href", "")]
    ada.post(link, Page(ada.get(link)).forms["chronis-confirm"])
    clock.advance()
    assert history(job) == ["11:00 missed x4", *(f"{hour}:00 succeeded" for hour in (11, 12, 13, 14))]
