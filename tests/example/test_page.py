"""The assistant's page: refusals, double clicks, and a login or a server that has gone."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.contrib.sessions.models import Session
from django.db import connection
from django.test import Client
from django.utils.html import strip_tags

from django_chronis import scheduler
from example_project import settings as example
from example_project.assistant.models import Notice
from tests.browser import chromium

CREATE = "/assistant/create/"
TEA = {"title": "Tea", "kind": "delay", "when": "5m", "page": "one"}


@pytest.fixture(autouse=True)
def _adapter(settings):
    settings.CHRONIS = example.CHRONIS


@pytest.mark.once
@pytest.mark.parametrize(
    ("kind", "when", "message"),
    [
        ("at", "2026-01-01 09:00", "2026-01-01 09:00 has passed: it is now 2027-01-04 10:00."),
        ("at", "2026-12-29 9:00", "2026-12-29 9:00 has passed: it is now 2027-01-04 10:00."),
        ("at", "9am", "Cannot read &#x27;9am&#x27; as a time. Use the form 2027-03-04T09:00"),
        ("at", "2027-02-30 9:00", "does not exist"),
        ("at", "9999-01-01 9:00", "is out of range. Use a year from 1970 to 9000."),
        ("delay", "1 year", "months and years vary in length. Use days such as 30d"),
        ("every", "1 year", "months and years vary in length. Use days such as 30d"),
        ("delay", "40000d", "is too long. Use at most 100 years."),
        ("every", "10", "it has no unit"),
        ("every", "0s", "“0s” will not do as a length of time."),
        ("delay", "0s", "“0s” will not do as a length of time."),
        ("every", "5s", "Make it at least 1 minute."),
        ("cron", "61 * * * *", "is not a valid minute"),
    ],
)
def test_a_refused_time_keeps_the_form_and_says_why(clock, admin_client, kind, when, message):
    page = admin_client.post(CREATE, TEA | {"kind": kind, "when": when}).text
    for text in message, 'value="Tea"', f'value="{kind}" selected', f'value="{when}"':
        assert text in page
    assert scheduler.query_jobs() == []


@pytest.mark.once
def test_upcoming_reminders_are_in_order_of_time(clock, admin_client):
    for when in "1m", "2h", "5m", "1h":
        admin_client.post(CREATE, TEA | {"title": when, "when": when})
    scheduler.pause_job(scheduler.query_jobs()[0].job_id)
    assert [each["title"] for each in admin_client.get("/assistant/").context["upcoming"]] == ["5m", "1h", "2h", "1m"]


def test_a_form_makes_one_reminder_even_if_sent_again_after_it_fired(clock, admin_client):
    def fresh_form():
        return TEA | {"page": admin_client.get("/assistant/").context["form"]["page"].value()}

    form = fresh_form()
    for minutes in 0, 5, 5:
        admin_client.post(CREATE, form)
        clock.advance(minutes=minutes)
    assert len(scheduler.query_jobs()) == 1
    admin_client.post(CREATE, fresh_form())
    assert len(scheduler.query_jobs()) == 2


def test_two_clicks_at_once_make_one_reminder(transactional_db, admin_client):
    together = Barrier(2)

    def click(_):
        client = Client()
        client.cookies["sessionid"] = admin_client.cookies["sessionid"].value
        together.wait(60)
        try:
            return client.post(CREATE, TEA).status_code
        finally:
            connection.close()

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(click, range(2))) == [302, 302]
    assert len(scheduler.query_jobs()) == 1


@pytest.mark.once
def test_a_button_that_is_sent_again_touches_no_later_delivery(clock, admin_client):
    admin_client.post(CREATE, TEA)
    clock.advance(minutes=5)
    notice = f"/assistant/notices/{Notice.objects.get().pk}"
    for _ in range(2):
        admin_client.post(f"{notice}/snooze/")
        clock.advance(minutes=5)
    for button in "snooze", "dismiss":
        admin_client.post(f"{notice}/{button}/")
    clock.advance(hours=1)
    assert [f"{each.scheduled_for:%H:%M}" for each in Notice.objects.filter(dismissed=False)] == ["10:15"]


def shown(client):
    return " ".join(strip_tags(client.get("/assistant/lists/").text).split())


def told(page):
    return [(message.tags, str(message)) for message in page.context["messages"]]


@pytest.mark.once
@pytest.mark.parametrize(
    ("kind", "when", "minutes", "times"),
    [
        ("every", "1d", 24 * 60, ["05 10:00", "05 10:10", "06 10:00"]),
        ("cron", "5,15 10 * * *", 5, ["04 10:05", "04 10:15", "04 10:15", "05 10:05"]),
    ],
)
def test_a_snooze_brings_the_notice_back_and_leaves_the_series_alone(clock, admin_client, kind, when, minutes, times):
    admin_client.post(CREATE, TEA | {"kind": kind, "when": when}, follow=True)
    clock.advance(minutes=minutes)
    [series] = scheduler.query_jobs()
    snooze = f"/assistant/notices/{Notice.objects.get().pk}/snooze/"
    for _ in range(2):
        assert told(admin_client.post(snooze, follow=True)) == [("success", "“Tea” is due in 10 minutes.")]
    assert scheduler.get_job(series.job_id) == series
    clock.advance(days=1)
    assert [f"{each.scheduled_for:%d %H:%M}" for each in Notice.objects.order_by("scheduled_for")] == times


@pytest.mark.once
@pytest.mark.parametrize("first", ["dismiss", "snooze"])
def test_a_snooze_of_a_notice_that_was_dealt_with_reports_no_success(clock, admin_client, first):
    admin_client.post(CREATE, TEA | {"kind": "every"})
    clock.advance(minutes=5)
    notice = f"/assistant/notices/{Notice.objects.get().pk}"
    admin_client.post(f"{notice}/{first}/", follow=True)
    clock.advance(minutes=10)
    page = admin_client.post(f"{notice}/snooze/", follow=True)
    assert told(page) == [("error", "That notice is no longer open, so nothing was snoozed.")]
    assert len(page.context["upcoming"]) == 1


def test_a_deleted_users_reminders_and_notices_go_too(clock, admin_client, client, django_user_model):
    client.force_login(ada := django_user_model.objects.create(username="ada"))
    for each, title in (client, "Hers"), (admin_client, "His"):
        each.post(CREATE, TEA | {"kind": "every", "title": title})
    clock.advance(minutes=5)
    django_user_model.objects.filter(pk=ada.pk).delete()
    clock.advance(minutes=5)
    assert [job.name for job in scheduler.query_jobs()] == ["His"]
    assert [each.title for each in Notice.objects.all()] == ["His", "His"]


def test_repeats_of_a_notice_take_one_row_and_hide_no_other(clock, admin_client, monkeypatch):
    admin_client.post(CREATE, TEA)
    admin_client.post(CREATE, TEA | {"title": "Blink", "kind": "every", "when": "1m"})
    clock.advance(hours=1)
    page = shown(admin_client)
    assert "BlinkDue Mon 4 Jan 2027, 11:00:00, the latest of 60 Snooze 10 min Done TeaDue Mon 4 Jan 2027, 10:05" in page
    assert "older" not in page
    monkeypatch.setattr("example_project.assistant.views.MOST_NOTICES", 1)
    assert "the latest of 60 Snooze 10 min Done And 1 older" in shown(admin_client)


@pytest.mark.once
@pytest.mark.parametrize(
    ("act", "words"),
    [
        (lambda job, clock: None, "Next: Tue 5 Jan 2027, 09:00:00"),
        (lambda job, clock: scheduler.pause_job(job), "Paused."),
        (lambda job, clock: scheduler.pause_job(job, until="2028-01-01"), "Paused. Next: Sat 1 Jan 2028, 09:00:00"),
        (
            lambda job, clock: scheduler.skip_job(job),
            "Skipped: Tue 5 Jan 2027, 09:00. Next: Wed 6 Jan 2027, 09:00:00",
        ),
        (
            lambda job, clock: scheduler.skip_job(job, at="2027-01-06T00:00", until="2027-01-08T12:00"),
            "Skipped: Wed 6 Jan 2027, 00:00 to Fri 8 Jan 2027, 12:00. Next: Tue 5 Jan 2027, 09:00:00",
        ),
        (
            lambda job, clock: [scheduler.skip_job(job, at=f"2027-03-{day}T09:00") for day in range(1, 22)],
            "Many of its times are skipped. Next: Tue 5 Jan 2027, 09:00:00",
        ),
        (lambda job, clock: clock.jump(days=1), "Overdue since Tue 5 Jan 2027, 09:00:00"),
    ],
)
def test_an_upcoming_reminder_has_its_year_and_says_what_holds_it_up(clock, admin_client, act, words):
    admin_client.post(CREATE, TEA | {"kind": "cron", "when": "0 9 * * *"})
    [job] = scheduler.query_jobs()
    act(job.job_id, clock)
    assert shown(admin_client).endswith(f"Tea {job.description}. {words} Cancel")


@pytest.mark.once
def test_a_post_after_the_login_ended_does_nothing_and_leads_back_to_the_page(clock, admin_client):
    admin_client.post(CREATE, TEA | {"kind": "every"})
    clock.advance(minutes=5)
    notice, before = Notice.objects.get(), scheduler.query_jobs()
    for path in "create", f"{notice.rule_id}/cancel", f"notices/{notice.pk}/snooze", f"notices/{notice.pk}/dismiss":
        Session.objects.all().delete()
        asked = admin_client.post(f"/assistant/{path}/", TEA, follow=True)
        assert "nothing was done" in asked.text
        back = admin_client.post(asked.redirect_chain[-1][0], {"username": "admin", "password": "password"})
        assert back.url == "/assistant/"
    assert (scheduler.query_jobs(), Notice.objects.get().dismissed) == (before, False)


@pytest.mark.once
def test_signing_in_needs_its_token_and_can_be_sent_twice(admin_user):
    client, address = Client(enforce_csrf_checks=True), "/assistant/sign-in/"
    token, login = str(client.get(address).context["csrf_token"]), {"username": "admin", "password": "password"}
    assert client.post(address, login).status_code == 403
    assert [client.post(address, login | {"csrfmiddlewaretoken": token}).url for _ in range(2)] == ["/assistant/"] * 2


@pytest.mark.once
@pytest.mark.services
def test_the_page_says_when_it_is_stale_and_recovers(live_server, admin_user):
    from playwright.sync_api import expect

    def sign_in(page):
        page.goto(live_server.url)
        page.get_by_label("Username").fill("admin")
        page.get_by_label("Password").fill("password")
        page.get_by_role("button", name="Sign in").click()

    with chromium() as browser:
        context = browser.new_context()
        sign_in(page := context.new_page())
        page.get_by_label("Reminder").fill("Tea")
        notice = page.locator("#stale p:visible")
        context.set_offline(True)
        expect(notice).to_contain_text("The server does not answer")
        context.set_offline(False)
        expect(notice).to_have_count(0)
        Session.objects.all().delete()
        expect(notice).to_contain_text("Your login has ended")
        sign_in(context.new_page())
        expect(notice).to_have_count(0)
        page.get_by_role("button", name="Remind me").click()
        expect(page.get_by_role("status")).to_contain_text("“Tea” is due in")
