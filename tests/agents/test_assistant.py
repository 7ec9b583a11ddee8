"""The example's assistant app: from a tool call, through a worker and an adapter, to the user's page."""

import pytest
from django.test import Client

from django_chronis import scheduler
from django_chronis.testing import simulate
from example_project import settings as example
from example_project.assistant import reminders
from example_project.assistant.models import Notice
from tests.browser import chromium

pytestmark = pytest.mark.once


def test_a_reminder_reaches_only_its_user_once_and_can_be_snoozed_and_cancelled(db, settings, django_user_model):
    settings.CHRONIS = example.CHRONIS
    ada, bob = Client(), Client()
    ada.force_login(django_user_model.objects.create(username="ada"))
    bob.force_login(django_user_model.objects.create(username="bob"))
    with simulate("2027-01-04T10:00:00Z") as clock:
        assert (
            "has passed"
            in ada.post("/assistant/create/", {"title": "x", "kind": "at", "when": "2026-01-01"}, follow=True).text
        )
        ada.post("/assistant/create/", {"title": "<b>Tea</b>", "kind": "delay", "when": "5m"}, follow=True)
        clock.advance(minutes=5)
        [event] = clock.events
        reminders.deliver(event)
        page, rule = ada.get("/assistant/"), event["rule_id"]
        assert (len(page.context["notices"]), page.text.count("&lt;b&gt;Tea")) == (1, 1)

        notice = f"notices/{Notice.objects.get().pk}"
        for action in f"{notice}/snooze", f"{rule}/cancel", f"{notice}/dismiss":
            assert "Tea" not in bob.post(f"/assistant/{action}/", follow=True).text
        assert (scheduler.get_job(rule).status, Notice.objects.get().dismissed) == ("completed", False)

        page = ada.post(f"/assistant/{notice}/snooze/", follow=True)
        assert (len(page.context["notices"]), len(page.context["upcoming"])) == (0, 1)
        ada.post(f"/assistant/{page.context['upcoming'][0]['id']}/cancel/")
        clock.advance(hours=1)
        assert len(clock.events) == 1


@pytest.mark.services
def test_a_reminder_appears_in_the_browser_when_a_real_worker_delivers_it(site, live_server, admin_user, tmp_path):
    from playwright.sync_api import expect

    site.worker(**example.CHRONIS)
    with chromium() as browser:
        page = browser.new_page()
        page.goto(live_server.url)
        page.get_by_label("Username").fill("admin")
        page.get_by_label("Password").fill("password")
        page.get_by_role("button", name="Sign in").click()
        for title, kind, when in ("Stand-up", "cron", "30 8 * * mon-fri"), ("Take the tea out", "delay", "1s"):
            page.get_by_label("Reminder").fill(title)
            page.get_by_label("Kind of time").select_option(kind)
            page.get_by_label("When").fill(when)
            page.get_by_role("button", name="Remind me").click()
        expect(page.locator("#delivered")).to_contain_text("Take the tea out", timeout=60_000)
        page.screenshot(path=tmp_path / "assistant.png")
        page.get_by_role("button", name="Snooze").click()
        expect(page.get_by_role("status")).to_contain_text("due in 10 minutes")
        page.locator("#upcoming li", has_text="tea").get_by_role("button", name="Cancel").click()
        expect(page.get_by_role("status")).to_contain_text("is cancelled")
    assert [job.status for job in scheduler.query_jobs()] == ["scheduled", "completed", "cancelled"]
