import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from benchmarks import admin_pages
from django_chronis import scheduler
from django_chronis.admin.console import filters, listing
from django_chronis.admin.schedules.schedule_admin import JobAdmin
from django_chronis.models import Run, Schedule
from tests.admin.pages import ROOT, Page, names, url


def test_a_row_has_its_timing_next_fire_status_and_latest_outcomes(clock, ada):
    job = scheduler.cron("0 * * * *").config(name="Export", timezone="Asia/Seoul").run("note")
    clock.advance(hours=11)
    scheduler.update_job(job.job_id, function="fail")
    clock.advance(hours=1, minutes=15)

    page = Page(ada.get(f"{ROOT}job/"))

    assert f"Export fail Scheduled {job.description} in 45 minutes Tue 5 Jan 2027, 08:00 KST" in page.text
    (strip,) = (attrs["aria-label"] for _, attrs in page.tags if attrs.get("class") == "chronis-strip")
    assert strip == "Succeeded, " * 9 + "Failed"


def test_filters_and_search_find_exactly_their_schedules(clock, ada):
    hourly = scheduler.every(hours=1)
    hourly.config(name="Number", metadata={"shop": 7}, owner="Ann").run("note")
    hourly.config(name="String", metadata={"shop": "7"}, owner="ann").run("fail")
    scheduler.pause_job(hourly.config(name="Paused export", metadata={"shop": 8}).run("note").job_id)
    hourly.emit({}, title="Bot", namespace="bot")
    hourly.emit({}, title="Mail", namespace="mail", target="crm")
    clock.advance(hours=1)

    assert names(ada, "job") == ["Paused export", "String", "Number"]
    assert names(ada, "job", status="paused") == names(ada, "job", q=" EXPORT paus ") == ["Paused export"]
    assert names(ada, "job", outcome="failed") == names(ada, "job", function="fail") == ["String"]
    assert names(ada, "job", owner=" Ann ", namespace="") == ["Number"]
    assert names(ada, "job", metadata_key="shop", metadata_value="7") == ["String", "Number"]
    assert names(ada, "job", metadata_key="shop") == names(ada, "job", declared="yes") == []
    assert names(ada, "rule", namespace="bot") == ["Bot"]
    assert names(ada, "rule", target="crm") == ["Mail"]


def test_runs_are_found_by_outcome_schedule_and_id(clock, ada):
    good, _ = scheduler.every(hours=1).run("note"), scheduler.every(hours=2).run("fail")
    clock.advance(hours=2)
    failed, succeeded = Run.objects.get(status="failed").pk, [run.run_id for run in scheduler.get_runs(good.job_id)]

    def found(**query):
        return [run.pk for run in ada.get(f"{ROOT}run/", query).context["cl"].result_list]

    assert found(status="failed") == found(q=failed) == [failed]
    assert found(schedule=good.job_id) == found(q=good.job_id) == succeeded
    assert found(schedule="unknown") == []


def test_a_search_that_reads_only_the_newest_says_so_and_offers_the_rest(clock, ada, monkeypatch):
    monkeypatch.setattr(filters, "SEARCHED", 2)
    for name in "Report old", "Report mid", "Report new":
        scheduler.every(hours=1).config(name=name, job_id=f"id-{name[-3:]}").run("note")

    assert names(ada, "job", q="report") == ["Report new", "Report mid"]
    assert "Older matches may be left out" in Page(ada.get(f"{ROOT}job/", {"q": "report"})).text
    assert names(ada, "job", q="id-old") == names(ada, "job", q="report old", scope="all") == ["Report old"]


def test_paging_reaches_every_row_though_the_count_stops_short(clock, ada, monkeypatch):
    monkeypatch.setattr(listing, "COUNTED", 4)
    monkeypatch.setattr(JobAdmin, "list_per_page", 2)
    for number in range(9):
        scheduler.every(hours=1).config(name=str(number)).run("note")

    assert "More than 4 jobs" in Page(ada.get(f"{ROOT}job/")).text
    seen, query = "", "?"
    while query:
        shown = ada.get(f"{ROOT}job/{query}").context["cl"]
        seen, query = seen + "".join(each.name for each in shown.result_list), shown.links["next"]
    assert seen == "876543210"


def test_odd_addresses_and_values_are_never_a_server_error(clock, ada):
    job = scheduler.every(hours=1).run("note")
    for odd in "\0", "9" * 30, "é'%_", "[" * 3000:
        for name in "q", "p", "o", "status", "owner", "function":
            assert ada.get(f"{ROOT}job/", {name: odd}).status_code == 200, (name, odd)
        assert names(ada, "job", metadata_key=odd, metadata_value=odd) == []
        assert ada.get(f"{ROOT}run/", {"q": odd, "schedule": odd}).status_code == 200
        assert ada.get(f"{ROOT}owner/open/", {"name": odd}).status_code == 302
        assert ada.get(url(job), {"at": odd}).context["why"]["error"]
        assert ada.get(url(job, "history"), {"before": odd}).status_code == 200
        assert ada.post(f"{ROOT}job/", {"action": "pause", "_selected_action": odd}).status_code == 400
        for model in "job", "run", "worker":
            assert ada.get(f"{ROOT}{model}/{odd}/change/").status_code == 404
    assert ada.get(f"{ROOT}job/", {"payload_json__contains": "x"}).status_code == 400


@pytest.mark.once
@pytest.mark.databases("sqlite", "postgresql")
def test_every_page_makes_as_many_queries_with_a_hundred_thousand_schedules_as_with_a_hundred(clock, ada):
    def queries():
        counts = {}
        for name, address in admin_pages.pages().items():
            with CaptureQueriesContext(connection) as captured:
                assert ada.get(address.replace("p=10", "p=2")).status_code == 200
            counts[name] = len(captured)
        return counts

    admin_pages.seed(clock)
    assert Schedule.objects.count() == 100
    few = queries()
    admin_pages.grow(100_000)
    assert Schedule.objects.count() >= 100_000
    assert queries() == few
