"""The console speaks in its own labels and the schedule's zone, and keeps the reader's place."""

from datetime import date, timedelta
from zoneinfo import ZoneInfo

import pytest
from django.test import Client

from django_chronis import scheduler
from django_chronis.admin.console.wording import Wording
from django_chronis.errors import SchedulerError
from tests.admin.pages import ROOT, Page, add, opened, row, save, told, url
from tests.history import history, runs
from tests.worker.stepping import stepping

pytestmark = pytest.mark.once

IN_TOKYO = scheduler.config(name="Report", timezone="Asia/Tokyo")
LIST = f"{ROOT}job/?status=scheduled&o=-1"


def link(page, part):
    return next(attrs["href"] for _, attrs in page.tags if part in attrs.get("href", ""))


def go_back(response):
    return response.context["back"]


def test_a_taken_id_is_refused_with_advice_that_fits_the_way_in(clock, ada):
    taken = scheduler.every(hours=1).config(job_id="end_at")
    taken.run("note")
    errors = add(ada, "job", function="note", every="1h", job_id="end_at").context["form"].errors
    assert errors["job_id"] == ["A schedule with the id 'end_at' exists. Choose another id, or edit that schedule."]
    with pytest.raises(SchedulerError, match="pass replace=True"):
        taken.run("note")


def test_a_bound_is_refused_by_its_label_and_in_the_zone_of_the_form(clock, ada):
    typed = {"every": "1d", "timezone": "Asia/Tokyo", "end_at": "2027-01-05 08:00"}
    said = (
        "It would never fire: its next slot, Tue 5 Jan 2027, 19:00 JST, is after “Not after”, "
        "Tue 5 Jan 2027, 08:00 JST. Make “Not after” later."
    )
    assert add(ada, "job", function="note", **typed).context["form"].errors == {"end_at": [said]}
    assert ada.post(f"{ROOT}job/preview/", typed | {"trigger_type": "interval"}).json()["error"] == f"Not after: {said}"


def test_a_small_form_is_refused_in_the_schedules_zone(clock, ada):
    job = IN_TOKYO.every(hours=1).config(end_at="2027-01-06 08:00").run("note")
    assert "after “Not after”, Wed 6 Jan 2027, 08:00 JST" in Page(ada.post(url(job, "snooze"), {"duration": "1w"})).text


def test_warnings_and_refusals_name_the_schedule_and_not_its_id(clock, ada):
    job = IN_TOKYO.every(hours=1).run("note")
    scheduler.pause_job(job.job_id, until="2027-01-06 08:00")
    said = told(ada.post(url(job, "snooze"), {"duration": "4h"}))
    assert "Report: It stays paused: nothing fires until Wed 6 Jan 2027, 08:00 JST." in said
    shown = Page(ada.get(url(job, "backfill"), {"start": "2027-01-01", "end": "2027-01-01"}))
    assert "Report is paused, so the backfill waits" in shown.text
    scheduler.cancel_job(job.job_id)
    assert told(ada.post(url(job, "resume"))).startswith("Report: It is cancelled, so it cannot be resumed.")


def test_a_run_is_refused_without_its_id(clock, ada):
    job = IN_TOKYO.every(hours=1).run("fail")
    clock.advance(hours=1)
    again = f"{ROOT}run/{runs(job)[0].run_id}/again/"
    ada.post(again, follow=True)
    assert told(ada.post(again)) == (
        "That run has been run again already. "
        "To repeat a slot that has succeeded, backfill it with “Also run the slots that succeeded”."
    )
    assert "run_0" not in Page(ada.get(url(job))).text


def test_a_warning_on_saving_points_to_the_page_and_not_to_a_method(clock, ada):
    job = IN_TOKYO.every(hours=1).config(if_missed="run_all").run("note")
    said = told(ada.post(url(job), opened(ada, job) | {"start_at": "2027-01-01 00:30"}))
    assert "“Not before” is Fri 1 Jan 2027, 00:30 JST, which is past, but “If missed”: “" in said
    assert "To run the earlier ones, use “Backfill…”." in said


def test_an_id_that_is_a_common_word_and_a_signature_are_left_as_they_are():
    wording = Wording(ZoneInfo("UTC"), {"a": "Report"})
    assert wording("a is not a slot of a.") == "Report is not a slot of Report."
    assert wording("They do not fit send(end_at, queue='x').") == "They do not fit send(end_at, queue='x')."


@pytest.mark.parametrize("days", [1, 40])
def test_a_change_names_the_box_that_changed(clock, ada, days):
    excluded = [date(2027, 3, 1) + timedelta(days=2 * step) for step in range(days)]
    job = IN_TOKYO.on(hour=9).config(exclude=excluded).run("note")
    save(ada, job, opened(ada, job), if_excluded="after")
    text = Page(ada.get(url(job, "history"))).text
    assert "JST Edited If excluded: Leave the fire out → Move it to the next day or hour left ada" in text


def test_a_change_shows_options_times_and_the_part_of_a_long_value_that_differs(clock, ada):
    job = IN_TOKYO.on(hour=9).run("note", "x" * 100 + " before")
    scheduler.update_job(job.job_id, args=["x" * 100 + " after"], timeout="5m", end_at="2027-02-01 08:00")
    scheduler.pause_queue("default")
    text = Page(ada.get(url(job, "history"))).text
    assert f'Arguments: …{"x" * 14} before"] → …{"x" * 14} after"]' in text
    assert "Not after: \N{EN DASH} → Mon 1 Feb 2027, 08:00 JST" in text
    assert "Timeout: \N{EN DASH} → 5 minutes" in text
    assert "Paused with its queue" in text


def test_a_question_about_a_selection_goes_back_to_the_list_as_it_was(clock, ada):
    job = IN_TOKYO.on(hour=9).run("note")
    asked = ada.post(LIST, {"action": "delete_selected", "_selected_action": row(job).pk, "index": 0})
    assert go_back(asked) == LIST
    assert ada.post(LIST, Page(asked).forms["chronis-confirm"]).url == LIST


def test_a_delete_from_a_schedules_page_leads_to_the_list_as_it_was(clock, ada):
    job = IN_TOKYO.on(hour=9).run("note")
    page = link(Page(ada.get(LIST)), url(job))
    delete = link(Page(ada.get(page)), url(job, "delete"))
    assert go_back(ada.get(delete)) == page
    assert ada.post(delete).url == LIST


def test_a_form_that_is_lost_to_an_expired_login_says_so(clock, ada):
    job, client = IN_TOKYO.on(hour=9).run("note"), Client()
    assert "what you entered is lost" in Page(client.post(url(job), opened(ada, job), follow=True)).text


@pytest.mark.parametrize(
    ("page", "labels"), [("queue", {"Waiting", "Running", "Limits"}), ("worker", {"Last poll", "Concurrency"})]
)
def test_cells_carry_the_labels_that_a_phone_shows(clock, ada, page, labels):
    IN_TOKYO.on(hour=9).run("note")
    with stepping(clock, threads=1):
        assert labels <= {attrs.get("data-label") for _, attrs in Page(ada.get(f"{ROOT}{page}/")).tags}


def test_each_pause_is_shown_above_the_buttons_with_who_made_it(clock, ada):
    job = IN_TOKYO.on(hour=9).config(owner="ann").run("note")
    ada.post(url(job, "pause"), {"duration": "1d", "note": "Vendor is down"})
    ada.post(f"{ROOT}owner/ann/pause/")
    ada.post(f"{ROOT}queue/pause/?name=default", {"note": "Upgrade"})
    assert (
        "Paused by ada (admin): Vendor is down. It resumes Tue 5 Jan 2027, 19:00 JST. Its owner was paused by ada. "
        "Its queue is paused. Paused by ada (admin): Upgrade. Run now"
    ) in Page(ada.get(url(job))).text


@pytest.mark.parametrize(("count", "rows"), [(0, "4"), (6, "8"), (50, "20")])
def test_the_arguments_box_grows_with_what_it_holds(clock, ada, count, rows):
    page = Page(ada.get(url(IN_TOKYO.on(hour=9).run("note", *range(count)))))
    assert [attrs["rows"] for tag, attrs in page.tags if tag == "textarea" and attrs["name"] == "args"] == [rows]


def test_a_backfill_whose_dates_were_edited_shows_their_slots_before_it_runs_them(clock, ada):
    job = scheduler.on(hour=2).run("note")
    address = url(job, "backfill")
    shown = Page(ada.post(address, {"start": "2027-01-01", "end": "2027-01-03", "_show": ""}, follow=True))
    assert "3 slots will run" in shown.text

    again = Page(ada.post(address, shown.forms["chronis-confirm"] | {"start": "2027-01-03"}))
    assert "nothing has run yet. These are its slots. 1 slot will run" in again.text
    assert history(job) == []

    ada.post(address, again.forms["chronis-confirm"])
    assert history(job) == ["01-03 02:00 pending"]


@pytest.mark.parametrize(
    ("codenames", "answers"),
    [
        (["view_rule"], [403, 403, 403]),
        (["view_job"], [200, 403, 403]),
        (["operate_job"], [200, 200, 403]),
        (["operate_job", "operate_rule"], [200, 200, 200]),
    ],
)
def test_queues_take_the_permissions_that_the_manual_lists(staff, codenames, answers):
    client, pages = staff(*codenames), ["", "pause/?name=default", "pause/?name=*"]
    assert [client.get(f"{ROOT}queue/{page}").status_code for page in pages] == answers
