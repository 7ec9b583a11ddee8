from datetime import UTC, datetime, timedelta

import pytest
from django.contrib.admin.models import LogEntry
from django.db import connection
from django.test.utils import CaptureQueriesContext

from django_chronis import scheduler
from django_chronis.admin.console import listing
from django_chronis.models import Change, Run, Schedule
from tests.admin.pages import ROOT, Page, act, row, told, url


def statuses(*jobs):
    return [scheduler.get_job(job.job_id).status for job in jobs]


def test_a_pause_with_an_end_and_a_note_answers_why_it_did_not_run(clock, ada):
    job = scheduler.cron("0 * * * *").config(timezone="Asia/Seoul").run("note")

    ada.post(url(job, "pause"), {"until": "2027-01-04 21:30", "note": "Moving the database"})
    assert row(job).paused_until == datetime(2027, 1, 4, 12, 30, tzinfo=UTC)
    clock.advance(hours=3)

    page = Page(ada.get(url(job), {"at": "2027-01-04 20:00"}))
    answer = scheduler.explain(job.job_id, "2027-01-04 20:00").message
    assert "Paused by ada (admin): Moving the database" in answer
    without_the_id = answer.replace(f" ({scheduler.get_runs(job.job_id)[1].run_id})", "")
    assert without_the_id in page.text
    assert "ada admin" in Page(ada.get(url(job, "history"))).text
    assert [run.status for run in scheduler.get_runs(job.job_id)] == ["succeeded", "skipped"]


def test_a_bad_time_is_shown_on_the_form_and_changes_nothing(clock, ada):
    job = scheduler.every(hours=1).run("note")
    for data, cause in ({"until": "2020-01-01 10:00"}, "in the past"), ({"until": "soon"}, "soon"), ({}, "Choose how"):
        assert cause in Page(ada.post(url(job, "snooze"), data)).text
    assert Change.objects.count() == 1


def test_bulk_actions_go_on_past_a_schedule_that_refuses(clock, ada):
    first, ended, last = (scheduler.every(hours=1).run("note") for _ in range(3))
    scheduler.cancel_job(ended.job_id)

    message = told(act(ada, "pause", first, ended, last))
    assert "Paused 2 schedules." in message
    assert "is cancelled, so it cannot be paused" in message
    assert statuses(first, last) == ["paused", "paused"]

    act(ada, "resume", first)
    act(ada, "cancel", last)
    assert statuses(first, last) == ["scheduled", "cancelled"]


def test_a_bulk_snooze_brings_nothing_forward_but_a_single_one_sets_a_rule(clock, ada):
    soon, nightly = scheduler.every(minutes=5).emit({}), scheduler.cron("0 3 * * *").emit({})

    asked = Page(act(ada, "snooze", soon, nightly)).forms["chronis-confirm"]
    assert row(soon).next_slot == soon.next_run_time
    assert "1 was left alone" in told(ada.post(f"{ROOT}rule/", asked | {"duration": "4h"}))
    assert (row(soon).next_slot, row(nightly).next_slot) == (clock.now + timedelta(hours=4), nightly.next_run_time)

    assert "would add an earlier fire" in Page(ada.post(url(nightly, "snooze"), {"duration": "15m"})).text
    assert row(nightly).next_slot == nightly.next_run_time
    ada.post(url(nightly, "snooze"), {"duration": "15m", "earlier": "on"})
    assert row(nightly).next_slot == clock.now + timedelta(minutes=15)


def test_a_selection_is_told_briefly_what_stays_paused_and_can_be_unsnoozed(clock, ada):
    jobs = [scheduler.every(minutes=5).run("note") for _ in range(8)]
    scheduler.pause_queue("default")
    said = told(act(ada, "snooze_hour", *jobs[:7]))
    assert (said.count("stays paused"), "2 more warnings" in said) == (5, True)
    assert "Undid the snoozes of 7 schedules. 1 was not snoozed." in told(act(ada, "unsnooze", *jobs))
    assert {row(job).next_slot for job in jobs} == {jobs[0].next_run_time}


def test_a_confirmed_action_reaches_only_the_schedules_that_its_page_named(clock, ada):
    named = scheduler.every(hours=1).run("note")
    asked = Page(act(ada, "delete_selected", named, select_across=1)).forms["chronis-confirm"]
    later = scheduler.every(hours=1).run("note")

    ada.post(f"{ROOT}job/", asked)

    assert list(Schedule.objects.values_list("job_id", flat=True)) == [later.job_id]


def test_an_action_on_too_many_rows_changes_none(clock, ada, monkeypatch):
    monkeypatch.setattr(listing, "COUNTED", 2)
    jobs = [scheduler.every(hours=1).run("note") for _ in range(3)]
    assert "at most 2 rows" in told(act(ada, "pause", jobs[0], select_across=1))
    assert set(statuses(*jobs)) == {"scheduled"}


def test_run_now_moves_no_slot(clock, ada, journal):
    job = scheduler.every(hours=1).run("note")
    ada.post(url(job, "run"))
    clock.advance()
    assert (len(journal()), row(job).next_slot) == (1, job.next_run_time)


def test_run_again_keeps_the_failure(clock, ada):
    job = scheduler.every(hours=1).run("fail")
    clock.advance(hours=1)
    scheduler.update_job(job.job_id, function="note")

    ada.post(f"{ROOT}run/{Run.objects.get().pk}/again/")
    clock.advance()

    assert [run.status for run in scheduler.get_runs(job.job_id)] == ["succeeded", "failed"]


def test_stop_is_offered_for_a_thread_as_a_request(clock, ada):
    scheduler.run_now(scheduler.every(hours=1).run("note").job_id)
    base = f"{ROOT}run/{Run.objects.get().pk}"

    def offered():
        return any(attrs.get("formaction", "").endswith("/stop/") for _, attrs in Page(ada.get(f"{base}/change/")).tags)

    Run.objects.update(status="running", started_at=clock.now, ready_at=None, attempt=1)
    assert offered()
    assert "Stop is only a request" in ada.get(f"{base}/change/").text

    Run.objects.update(stoppable=True)
    assert offered()
    assert "Stop is only a request" not in ada.get(f"{base}/change/").text
    ada.post(f"{base}/stop/")
    assert Run.objects.get().stop_requested


def test_deleting_reads_no_history_and_leaves_a_trace(clock, ada):
    job = scheduler.every(minutes=1).config(name="Doomed").run("note")
    clock.advance(minutes=3)
    address = url(job, "delete")

    with CaptureQueriesContext(connection) as queries:
        ada.get(address)
        ada.post(address)

    assert not [each for each in queries if each["sql"].startswith("SELECT") and "chronis_run" in each["sql"]]
    assert (Schedule.objects.count(), Run.objects.count(), LogEntry.objects.get().object_repr) == (0, 0, "Doomed")


def test_any_owner_can_be_opened_paused_and_resumed(clock, ada):
    owner = "team/a_b ?é"
    mine, paused = (scheduler.every(hours=1).config(owner=owner).run("note") for _ in range(2))
    other = scheduler.every(hours=1).config(owner="user:8").run("note")
    scheduler.pause_job(paused.job_id)

    page = Page(ada.get(f"{ROOT}owner/open/", {"name": f" {owner} "}, follow=True))
    ada.post(next(attrs["formaction"] for _, attrs in page.tags if "formaction" in attrs))
    assert statuses(mine, paused, other) == ["paused", "paused", "scheduled"]
    assert owner in Page(ada.get(f"{ROOT}owner/")).text

    ada.post(f"{ROOT}owner/", {"action": "resume_owner", "_selected_action": owner})
    assert statuses(mine, paused) == ["scheduled", "paused"]


@pytest.mark.parametrize(("action", "asked"), [("pause", {}), ("pause_until", {"duration": "1h", "note": "deploy"})])
def test_pausing_a_selection_leaves_existing_pauses_alone_and_counts_them(clock, ada, action, asked):
    held, timed, lapsed, free = (scheduler.every(days=1).run("note") for _ in range(4))
    ada.post(url(held, "pause"), {"note": "do not resume: double billing"})
    ada.post(url(timed, "pause"), {"duration": "4h"})
    ada.post(url(lapsed, "pause"), {"duration": "15m"})
    clock.jump(minutes=20)

    def pauses():
        return [(row(each).paused_at, row(each).paused_until, row(each).reason) for each in (held, timed)]

    before, said = pauses(), told(act(ada, action, held, timed, lapsed, free, **asked))
    assert "Paused 2 schedules. 2 were paused already, and keep their own ends and notes." in said
    assert pauses() == before
    assert row(lapsed).paused_until == row(free).paused_until == (clock.now + timedelta(hours=1) if asked else None)
