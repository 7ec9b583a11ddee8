import pytest
from django.contrib.admin.models import LogEntry

from django_chronis import scheduler
from django_chronis.models import Owner, Schedule
from tests.admin.pages import ROOT, Page, told, url

pytestmark = [pytest.mark.once, pytest.mark.both_djangos]

PAGE, ERASE = f"{ROOT}owner/ada7/change/", f"{ROOT}owner/ada7/delete/"


@pytest.fixture
def owned(clock):
    hourly = scheduler.every(hours=1)
    hourly.config(owner="other").emit({})
    made = hourly.config(owner="ada7").run("note"), hourly.config(owner="ada7", name="Private").emit({})
    clock.advance(hours=1)
    return made


def test_erasing_shows_what_goes_and_leaves_no_log_entry(owned, ada):
    ada.post(url(owned[0], "delete"))
    assert LogEntry.objects.exists()
    asked = Page(ada.get(ERASE))
    assert "Jobs 0 Rules 1 Runs 1 Changes 1" in asked.text
    assert "Private" in asked.text
    assert "Erased the owner and 1 schedule." in told(ada.post(ERASE, asked.forms["chronis-confirm"]))
    assert [each.owner for each in Schedule.objects.all()] == ["other"]
    assert not LogEntry.objects.exists()
    assert not Owner.objects.filter(name="ada7").exists()


def test_a_confirmation_that_is_sent_again_erases_nothing_newer(owned, ada):
    form = Page(ada.get(ERASE)).forms["chronis-confirm"]
    ada.post(ERASE, form, follow=True)
    assert "done once. Erased the owner and 2 schedules." in told(ada.post(ERASE, form))
    newer = scheduler.every(hours=1).config(owner="ada7").emit({})
    assert ada.post(ERASE, form).url == PAGE
    assert scheduler.get_job(newer.job_id)


def test_after_the_login_has_ended_nothing_is_erased(owned, client):
    assert client.post(ERASE).url == f"/admin/login/?next={ERASE}"
    assert Schedule.objects.count() == 3


def test_rights_over_jobs_alone_neither_erase_an_owner_nor_show_their_rules(owned, staff):
    client = staff("view_job", "delete_job")
    text = Page(client.get(PAGE)).text
    assert ("Erase" in text, "Private" in text, client.post(ERASE).status_code) == (False, False, 403)
