"""Sorting, searching and linking to a schedule."""

from urllib.parse import urljoin
from uuid import UUID

import pytest

from django_chronis import scheduler
from django_chronis.admin import schedule_url
from django_chronis.admin.schedules import sorts as sorting
from django_chronis.admin.schedules.schedule_admin import JobAdmin
from tests.admin import custom_site
from tests.admin.pages import ROOT, Page, names, row, url


def test_a_list_sorts_by_the_fire_that_it_shows_with_those_that_have_none_last(clock, ada):
    def hourly(name, minute):
        return scheduler.cron(f"{minute} * * * *").config(name=name).run("note").job_id

    scheduler.skip_job(hourly("skipped", 5))
    scheduler.pause_job(hourly("Paused", 6), until="2027-01-04T10:01:00Z")
    scheduler.cancel_job(hourly("cancelled", 7))
    hourly("Late", 50)
    hourly("early", 10)
    for hour in 12, 11, 13:
        scheduler.on(hour=hour).emit({}, title=str(hour))

    assert names(ada, "job", o="4") == ["early", "Late", "skipped", "cancelled", "Paused"]
    assert names(ada, "job", o="-4.1") == ["skipped", "Late", "early", "cancelled", "Paused"]
    assert names(ada, "job", o="4", status="scheduled", q="l") == ["early", "Late"]
    assert names(ada, "job", o="1") == ["cancelled", "early", "Late", "Paused", "skipped"]
    assert names(ada, "rule", o="4") == names(ada, "rule", o="-1")[::-1] == ["11", "12", "13"]


@pytest.mark.parametrize("armed", [7, 8])
@pytest.mark.parametrize("few", [3, 5000], ids=["by lane", "whole"])
def test_the_pages_of_a_sorted_list_have_each_row_once(clock, ada, monkeypatch, armed, few):
    monkeypatch.setattr(sorting, "BLOCK", 4)
    monkeypatch.setattr(sorting, "FEW", few)
    monkeypatch.setattr(JobAdmin, "list_per_page", 2)
    for number in range(armed):
        minute = 1 + number // 3  # Ties, across lanes and pages.
        scheduler.cron(f"{minute} * * * *").config(name=str(number), priority=number % 2).run("note")
    for name in "gfedcba":
        scheduler.pause_job(scheduler.every(hours=1).config(name=name).run("note").job_id)

    def listed(order):
        return "".join(name for page in range(1, (armed + 8) // 2 + 1) for name in names(ada, "job", o=order, p=page))

    assert listed("4") == "01234567"[:armed] + "abcdefg"
    assert listed("-4") == "01234567"[:armed][::-1] + "abcdefg"


@pytest.mark.parametrize("scope", ["", "all"])
def test_search_ignores_case_in_every_column(clock, ada, scope):
    scheduler.register_job_function("Send_Mail", lambda: None)
    scheduler.every(hours=1).config(name="Export", job_id="Daily-Report", owner="Team:Blue").run("Send_Mail")
    scheduler.every(hours=1).config(name="Other").run("note")

    for words in "daily", "REPORT", "team:blue", "send_mail", "eXPORT daily":
        assert names(ada, "job", q=words, scope=scope) == ["Export"]
    assert names(ada, "job", q="daily_report", scope=scope) == []


@pytest.mark.urls("tests.admin.custom_site")
def test_a_site_links_to_a_job_or_a_rule_by_its_id(clock, ada, django_assert_num_queries):
    job = scheduler.every(hours=1).config(job_id="order:7 & é?#+").run("note")
    rule = scheduler.every(hours=1).config(job_id=str(UUID(int=7))).emit({})

    with django_assert_num_queries(0):
        addresses = schedule_url(job.job_id), schedule_url(UUID(int=7), custom_site.site)
    assert [ada.get(each).url for each in addresses] == [url(job), f"/ops/django_chronis/rule/{row(rule).pk}/change/"]
    assert "No schedule has the id 'gone'." in Page(ada.get(schedule_url("gone"), follow=True)).text


@pytest.mark.parametrize("owner", [".", "..", "_2E", "../x", "%2e"])
def test_an_owner_of_any_name_can_be_opened_and_paused(clock, ada, owner):
    job = scheduler.every(hours=1).config(owner=owner).run("note")

    address = urljoin(ROOT, ada.get(f"{ROOT}owner/open/", {"name": owner}).url)  # As a browser reads it.
    response = ada.get(address)
    assert response.context["title"] == owner
    assert f'href="{address}"' in ada.get(url(job)).content.decode()
    ada.post(urljoin(address, next(attrs["formaction"] for _, attrs in Page(response).tags if "formaction" in attrs)))
    assert scheduler.get_job(job.job_id).status == "paused"
