"""A form that is sent twice, or after the login has ended."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.contrib.auth.models import User
from django.db import connections
from django.test import Client

from django_chronis import scheduler
from django_chronis.models import Change, Run, Schedule, Submission
from django_chronis.testing import simulate
from tests.admin.pages import ROOT, Page, row, told, url
from tests.conftest import START
from tests.history import runs


def adding_posts(client, clock):
    """Each post that adds something, as its page would send it, with the schedules and runs that it adds."""
    job, other = (scheduler.every(hours=1).run("fail") for _ in range(2))
    clock.advance(hours=2, minutes=1)

    def form(address, name, **query):
        return Page(client.get(address, query)).forms[name]

    def selection(model, action, *keys):
        return form(f"{ROOT}{model}/", "changelist-form") | {"action": action, "_selected_action": keys, "index": 0}

    span = {"start": "2027-01-04 11:00", "end": "2027-01-04 12:00"}
    yield url(job, "backfill"), form(url(job, "backfill"), "chronis-confirm", **span), (0, 2)
    for kind, typed in ("job", {"function": "note"}), ("rule", {"name": "Stand-up", "job_id": "stand-up"}):
        yield f"{ROOT}{kind}/add/", form(f"{ROOT}{kind}/add/", f"{kind}_form") | typed | {"every": "1h"}, (1, 0)
    yield url(job, "run"), form(url(job), "chronis-post"), (0, 1)
    yield f"{ROOT}job/", selection("job", "run_now", row(job).pk, row(other).pk), (0, 2)
    first, second = Run.objects.filter(schedule=row(other), status="failed").values_list("pk", flat=True)
    yield f"{ROOT}run/{first}/again/", form(url(other), "chronis-post"), (0, 1)
    yield f"{ROOT}run/", selection("run", "run_again", second), (0, 1)


def test_two_requests_at_once_add_once_and_both_say_so(transactional_db, ada):
    together = threading.Barrier(2, timeout=60)

    def post(address, data):
        client = Client()
        client.cookies["sessionid"] = ada.cookies["sessionid"].value
        together.wait()
        try:
            response = client.post(address, data)
            return response.url, told(response)
        finally:
            connections.close_all()

    with simulate(START) as clock, ThreadPoolExecutor(2) as pool:
        for address, data, added in adding_posts(ada, clock):
            schedules, run_count = Schedule.objects.count(), Run.objects.count()
            (to, said), (also_to, also_said) = pool.map(post, [address] * 2, [data] * 2)
            assert (Schedule.objects.count() - schedules, Run.objects.count() - run_count) == added, address
            assert to == also_to
            twice = "That was sent twice, and done once. "  # In a selection, each may have been first for some rows.
            assert said.startswith(twice) or also_said.startswith(twice)
            assert said.removeprefix(twice) == also_said.removeprefix(twice)


def test_a_page_that_is_loaded_again_acts_again(clock, ada):
    job = scheduler.every(hours=1).run("note")
    for _ in range(2):
        form = Page(ada.get(url(job))).forms["chronis-post"]
        ada.post(url(job, "run"), form)
        clock.advance(seconds=1)
        ada.post(url(job, "run"), form)
    assert len(runs(job)) == 2

    for _ in range(2):
        ada.post(url(job, "run"), {"csrfmiddlewaretoken": ada.cookies["csrftoken"].value})
    assert len(runs(job)) == 4


def test_a_refused_form_can_be_sent_again_and_old_ones_are_forgotten(clock, ada):
    def form(job_id):
        typed = {"function": "note", "every": "30d", "job_id": job_id}
        return Page(ada.get(f"{ROOT}job/add/")).forms["job_form"] | typed

    scheduler.every(hours=1).config(job_id="taken").run("note")
    refused = form("taken")
    assert "exists" in Page(ada.post(f"{ROOT}job/add/", refused)).text
    assert not Submission.objects.exists()
    scheduler.delete_job("taken")
    assert "Saved" in told(ada.post(f"{ROOT}job/add/", refused))

    clock.jump(hours=25)
    ada.post(f"{ROOT}job/add/", form("free"))
    assert list(Submission.objects.values_list("answer_json", flat=True)) == ['"free"']


def test_a_run_that_was_run_again_links_to_the_new_one_in_place_of_its_button(clock, ada):
    job = scheduler.every(hours=1).run("fail")
    clock.advance(hours=1)
    (old,) = runs(job)
    new = scheduler.retry_run(old.run_id)

    for address in url(job), f"{ROOT}run/{old.run_id}/change/", f"{ROOT}run/", f"{ROOT}dashboard/":
        html = ada.get(address).content.decode()
        assert f'{new.run_id[4:]}/change/">See the new run' in html
        assert "/again/" not in html
    assert "That run has been run again already." in told(ada.post(f"{ROOT}run/{old.run_id}/again/"))
    assert len(runs(job)) == 2


def test_a_missed_slot_that_a_backfill_has_made_good_links_to_that_run_and_does_not_run_twice(clock, ada, journal):
    job = scheduler.every(hours=1).run("note")
    clock.jump(hours=1, minutes=30)
    clock.advance()
    (missed,) = runs(job)
    scheduler.backfill(job.job_id, missed.scheduled_for, missed.scheduled_for)
    scheduler.cancel_backfill(job.job_id)
    assert f"{missed.run_id[4:]}/again/" in ada.get(url(job)).content.decode()
    scheduler.backfill(job.job_id, missed.scheduled_for, missed.scheduled_for)
    clock.advance()
    (good,) = (run for run in runs(job) if run.status == "succeeded")

    for address in url(job), f"{ROOT}run/{missed.run_id}/change/", f"{ROOT}run/":
        html = ada.get(address).content.decode()
        assert f'{good.run_id[4:]}/change/">See the new run' in html
        assert "/again/" not in html
    assert "That run has been run again already." in told(ada.post(f"{ROOT}run/{missed.run_id}/again/"))
    ada.post(f"{ROOT}run/", {"action": "run_again", "_selected_action": [missed.run_id], "index": 0})
    clock.advance()
    assert len(journal()) == 1


@pytest.mark.parametrize("names_its_page", [True, False])
def test_signing_in_after_an_action_leads_to_its_page_with_nothing_done(clock, names_its_page):
    User.objects.create_superuser("ada", password="secret")
    job = scheduler.every(hours=1).run("fail")
    clock.advance(hours=1)
    run = f"{ROOT}run/{runs(job)[0].run_id.replace('_', '_5F')}"
    pages = {
        **{url(job, name): url(job) for name in ("cancel-backfill", "unskip", "change")},
        **{f"{run}/{name}/": f"{run}/change/" for name in ("again", "stop")},
        **{f"{ROOT}owner/ann/{name}/": f"{ROOT}owner/ann/change/" for name in ("pause", "resume")},
        f"{ROOT}queue/resume/?name=default": f"{ROOT}queue/",
        f"{ROOT}job/?status=paused": f"{ROOT}job/?status=paused",
        url(job, "run"): url(job) if names_its_page else url(job, "run"),  # The latter asks first.
    }
    changes = Change.objects.count()

    for address, page in pages.items():
        client, headers = Client(), {"Referer": f"http://testserver{page}"} if names_its_page else {}
        login = client.post(address, headers=headers).url
        assert "nothing was done" in Page(client.get(login)).text
        back = client.post(login, {"username": "ada", "password": "secret"}, follow=True)
        assert (back.status_code, back.redirect_chain[-1][0]) == (200, page)
    assert Change.objects.count() == changes
