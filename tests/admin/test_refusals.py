"""A refusal carries its field to every door, and a form says what saving it would do."""

import pickle

import pytest
from django.core.management import CommandError, call_command

from django_chronis import AgentTools, scheduler
from django_chronis.errors import SchedulerError
from django_chronis.models import Schedule
from tests.admin.pages import ROOT, Page, add, opened, row, told, url


@pytest.mark.once
@pytest.mark.parametrize(
    ("make", "field"),
    [
        (lambda: scheduler.on(minute=5, hour=25), "hour"),
        (lambda: scheduler.random_daytime("09:00-10:00", 0), "count"),
        (lambda: scheduler.every(hours=1).config(timeout="soon"), "timeout_seconds"),
        (lambda: scheduler.every(hours=1).config(metadata={"a": {1}}), "metadata"),
    ],
)
def test_an_error_has_its_field_even_after_pickling(clock, make, field):
    with pytest.raises(SchedulerError) as caught:
        make().run("note")
    assert pickle.loads(pickle.dumps(caught.value)).field == field


@pytest.mark.once
def test_a_tool_and_a_command_name_the_field_in_their_own_spelling(clock):
    reply = AgentTools("user:7").call("create_schedule", {"title": "a", "random_window": "9"})
    assert reply["error"]["field"] == "random_window"
    with pytest.raises(CommandError, match=r"^--grace: "):
        call_command("chronis", "create", "--title=a", "--every=1h", "--grace=soon", "--payload={}")


@pytest.mark.once
@pytest.mark.parametrize(
    ("typed", "box"),
    [
        ({"every": "0"}, "every"),
        ({"trigger_type": "date", "when": "soon"}, "when"),
        ({"trigger_type": "random_daytime", "window": "09:00-10:00", "count": "0"}, "count"),
        ({"metadata": "[1]"}, "metadata"),
        ({"function": "greet", "args": "[1, 2, 3, 4]"}, "args"),
    ],
)
def test_a_form_marks_the_box(clock, ada, typed, box):
    assert list(add(ada, "job", **{"function": "note", "every": "5m", **typed}).context["form"].errors) == [box]


@pytest.mark.once
def test_an_interval_of_nothing_is_refused_in_an_operators_words(clock, ada):
    errors = add(ada, "job", function="note", every="0").context["form"].errors
    assert errors == {"every": ["An interval of 0 seconds is too short. Use at least 1 second."]}


@pytest.mark.once
def test_the_small_forms_mark_the_box(clock, ada):
    job = scheduler.every(hours=1).config(end_at="2027-01-06").run("note")
    for page, typed, box in [
        ("snooze", {"duration": "1w"}, "duration"),
        ("skip", {"at": "2027-01-05", "until": "2027-01-01"}, "until"),
        ("backfill", {"start": "2027-01-01", "end": "soon"}, "end"),
    ]:
        assert list(ada.post(url(job, page), typed).context["form"].errors) == [box]


@pytest.mark.parametrize("typed", [{"end_at": "2020-01-01"}, {"max_runs": "1"}])
def test_an_edit_that_ends_the_schedule_is_asked_about_first(clock, ada, typed):
    job = scheduler.every(hours=1).run("note")
    clock.advance(hours=1)
    form, before = opened(ada, job) | typed, Schedule.objects.values().get()
    assert "ends the schedule" in Page(ada.post(url(job), form)).text
    assert Schedule.objects.values().get() == before
    ada.post(url(job), form | {"_end": ""})
    assert row(job).status == "completed"


def test_a_preview_allows_for_a_snooze_and_says_when_it_is_an_example(clock, ada):
    job = scheduler.cron("0 * * * *").run("note")
    scheduler.snooze_job(job.job_id, until="2027-01-05 10:30")
    shown = ada.post(url(job, "preview"), opened(ada, job) | {"max_runs": "9"}).json()
    assert shown["times"][0].startswith("Tue 5 Jan 2027, 10:30")
    assert "snoozed until" in shown["warning"]
    typed = {"trigger_type": "random_daytime", "window": "09:00-22:00"}
    assert "only an example" in ada.get(f"{ROOT}job/preview/", typed).json()["warning"]


@pytest.mark.once
def test_a_second_delete_says_that_it_is_already_deleted(clock, ada):
    address = url(scheduler.every(hours=1).run("note"), "delete")
    ada.post(address)
    assert "already deleted" in told(ada.post(address))


@pytest.mark.parametrize(("kind", "typed"), [("job", {"function": "note"}), ("rule", {"name": "Stand-up"})])
def test_adding_a_one_shot_whose_time_has_passed_asks_first(clock, ada, kind, typed):
    asked = Page(add(ada, kind, trigger_type="date", when="2026-01-04 12:00", **typed))
    assert "That time has passed" in asked.text
    assert not Schedule.objects.exists()

    ada.post(f"{ROOT}{kind}/add/", asked.forms[f"{kind}_form"] | {"_end": ""})
    assert Schedule.objects.count() == 1


@pytest.mark.once
def test_a_message_that_begins_with_an_id_spells_it_as_it_is(clock, ada):
    job = scheduler.cron("0 9 * * fri").config(job_id="weekly<b>", name="weekly<b>").run("note")

    def said(page, **sent):
        return Page(ada.post(url(job, page), sent, follow=True)).text

    assert "weekly<b> has no slot in that time" in said("skip", at="2027-01-05")
    scheduler.cancel_job(job.job_id)
    assert "weekly<b>: " in said("resume")
