"""The recipe in docs/reminders.md, which is the example's appointments app."""

import re
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Event

import pytest
from django.contrib.auth.models import User
from django.core import serializers
from django.core.management import call_command
from django.db import connection, transaction
from django.utils import timezone

from django_chronis import scheduler
from django_chronis.runs.retention import prune
from django_chronis.testing import simulate
from example_project.appointments.models import Appointment
from tests.conftest import START
from tests.manual import blocks
from tests.processes import ROOT

HOUR = timedelta(hours=1)


@pytest.fixture
def clock(db):
    with simulate(START, travel=True, only=[]) as clock:
        yield clock


@pytest.fixture
def ada(db):
    return User.objects.create(username="ada", email="ada@example.com")


@pytest.fixture
def bob(db):
    return User.objects.create(username="bob", email="bob@example.com")


@pytest.fixture
def visit(clock, ada):
    return book(ada, clock.now + 3 * HOUR)


def book(customer, starts_at):
    return Appointment.objects.create(customer=customer, title="Check-up", starts_at=starts_at)


def reminder(appointment):
    return scheduler.get_job(appointment.reminder_id)


def prune_all(clock):
    list(prune(scheduler.gateway.caller().store, clock.now + timedelta(seconds=1)))
    assert scheduler.query_jobs() == []


@pytest.mark.once
def test_the_manual_shows_the_code_that_is_tested_here():
    shown = dict(text.split("\n", 1) for _, text in blocks("reminders.md"))
    names = [f"appointments/{name}.py" for name in ("models", "jobs", "admin")]
    assert shown == {f"# {name}": (ROOT / "example_project" / name).read_text() for name in names}


def test_a_reminder_follows_its_row_and_is_sent_once_for_each_time(clock, visit, mailoutbox):
    visit.starts_at += HOUR
    visit.save()
    clock.advance(hours=2, minutes=59)
    assert mailoutbox == []
    clock.advance(minutes=1)
    visit.save()
    clock.advance(minutes=1)
    visit.starts_at -= HOUR / 2
    visit.save()
    clock.advance(hours=5)
    assert [mail.body for mail in mailoutbox] == ["Check-up starts at 14:00 UTC.", "Check-up starts at 13:30 UTC."]


@pytest.mark.parametrize("pruned", [False, True])
@pytest.mark.parametrize("ending", ["cancelled", "sent"])
def test_a_save_does_not_bring_back_a_reminder_that_has_ended(clock, visit, bob, mailoutbox, ending, pruned):
    if ending == "cancelled":
        scheduler.cancel_job(visit.reminder_id)
    clock.advance(hours=2 if ending == "sent" else 1)
    if pruned:
        prune_all(clock)
    for field, value in ("title", "Filling"), ("customer", bob):
        setattr(visit, field, value)
        visit.save()
        clock.advance(minutes=1)
    clock.advance(hours=5)
    assert len(mailoutbox) == (ending == "sent")


def test_a_move_keeps_a_pause_and_sets_a_cancelled_reminder_again(visit):
    for act, status in (scheduler.pause_job, "paused"), (scheduler.cancel_job, "scheduled"):
        act(visit.reminder_id)
        visit.starts_at += HOUR
        visit.save()
        assert reminder(visit).status == status


@pytest.mark.parametrize("moved", [timedelta(0), HOUR])
def test_a_new_customer_takes_the_reminder_over(clock, visit, bob, mailoutbox, moved):
    visit.customer, visit.starts_at = bob, visit.starts_at + moved
    visit.save()
    assert [job.owner for job in scheduler.query_jobs()] == [f"user:{bob.pk}"]
    clock.advance(hours=5)
    assert [mail.to for mail in mailoutbox] == [["bob@example.com"]]


def test_loaddata_makes_no_reminder(visit, tmp_path):
    (tmp_path / "rows.json").write_text(serializers.serialize("json", [visit]))
    visit.delete()
    call_command("loaddata", tmp_path / "rows.json", verbosity=0)
    assert (Appointment.objects.count(), scheduler.query_jobs()) == (1, [])


def test_a_time_that_update_fields_leaves_out_moves_nothing(clock, visit):
    visit.starts_at += HOUR
    visit.save(update_fields=["title"])
    assert reminder(visit).next_run_time == clock.now + 2 * HOUR


def test_a_rollback_takes_the_reminders_changes_with_it(clock, visit, ada):
    before = scheduler.query_jobs()
    with transaction.atomic():
        book(ada, clock.now + 9 * HOUR)
        visit.delete()
        transaction.set_rollback(True)
    assert scheduler.query_jobs() == before


def test_a_near_appointment_is_reminded_of_at_once_and_a_past_one_never(clock, visit, ada, mailoutbox):
    book(ada, clock.now - HOUR)
    visit.starts_at = clock.now - HOUR
    visit.save()
    assert scheduler.query_jobs() == []
    book(ada, clock.now + HOUR / 2)
    clock.advance()
    assert [mail.body for mail in mailoutbox] == ["Check-up starts at 10:30 UTC."]


def test_after_an_outage_only_appointments_to_come_are_reminded_of(clock, visit, ada, mailoutbox):
    book(ada, clock.now + 2 * HOUR)
    clock.jump(hours=2, minutes=30)
    clock.advance()
    assert [mail.body for mail in mailoutbox] == ["Check-up starts at 13:00 UTC."]


def test_a_bulk_delete_and_a_cascade_delete_the_reminders(clock, visit, ada, bob):
    for customer in ada, bob:
        book(customer, clock.now + 2 * HOUR)
    Appointment.objects.filter(customer=ada).delete()
    assert [job.owner for job in scheduler.query_jobs()] == [f"user:{bob.pk}"]
    bob.delete()
    assert scheduler.query_jobs() == []


def test_of_two_saves_at_once_the_reminder_follows_the_second(transactional_db, ada):
    first = book(ada, timezone.now().replace(microsecond=0) + 5 * HOUR)
    second, writing = Appointment.objects.get(), Event()

    def note_a_write(execute, sql, *rest):
        if sql.startswith("UPDATE"):
            writing.set()
        return execute(sql, *rest)

    def save_the_old_time():
        try:
            with connection.execute_wrapper(note_a_write):
                second.save()
        finally:
            connection.close()

    with ThreadPoolExecutor() as pool, transaction.atomic():
        first.starts_at += HOUR
        first.save()
        saved = pool.submit(save_the_old_time)
        assert writing.wait(60)
    saved.result()
    assert Appointment.objects.get().starts_at == second.starts_at == reminder(first).next_run_time + HOUR


def test_the_admin_links_the_reminder_and_its_form_undoes_no_cancel(clock, ada, admin_client):
    visit = book(ada, clock.now + 3 * HOUR + timedelta(microseconds=5))
    address = f"/admin/appointments/appointment/{visit.pk}/change/"
    link = re.search(r'<a href="([^"]+)">Scheduled</a>', admin_client.get(address).text)[1]
    assert "remind_customer" in admin_client.get(link, follow=True).text
    scheduler.cancel_job(visit.reminder_id)
    form = {"customer": ada.pk, "title": "Filling", "starts_at_0": "2027-01-04", "starts_at_1": "13:00:00"}
    assert admin_client.post(address, form).status_code == 302
    assert ">Cancelled</a>" in admin_client.get(address).text
    assert admin_client.get("/admin/appointments/appointment/add/").status_code == 200


def test_a_reminder_to_a_customer_with_no_address_is_not_called_sent(clock, visit, bob, mailoutbox):
    User.objects.filter(pk=bob.pk).update(email="")
    silent = book(bob, visit.starts_at)
    clock.advance(hours=2)
    results = [scheduler.get_runs(each.reminder_id)[0].result for each in (visit, silent)]
    assert (results, len(mailoutbox)) == (["Sent.", "Not sent: the customer has no email address."], 1)


@pytest.mark.parametrize("zone", ["UTC", "America/New_York"])
def test_a_start_in_the_year_9999_is_refused_in_the_form(clock, ada, admin_client, settings, zone):
    settings.TIME_ZONE = zone
    form = {"customer": ada.pk, "title": "Filling", "starts_at_0": "9999-12-31", "starts_at_1": "23:00:00"}
    page = admin_client.post("/admin/appointments/appointment/add/", form)
    assert page.context["adminform"].form.errors == {"starts_at": ["Enter a time within the next 100 years."]}
