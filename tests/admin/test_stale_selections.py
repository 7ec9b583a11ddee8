"""An action on rows that were changed or deleted after the list was loaded."""

import pytest

from django_chronis import scheduler
from tests.admin.pages import ROOT, Page, row, told
from tests.history import fresh, runs

SCHEDULED = f"{ROOT}job/?status=scheduled"


def selection(action, *jobs):
    return {"action": action, "_selected_action": [row(job).pk for job in jobs], "index": 0}


@pytest.mark.parametrize("action", ["cancel", "snooze", "run_now", "pause_owner", "delete_selected"])
def test_rows_that_have_left_the_list_are_counted(clock, ada, action):
    paused, deleted = (scheduler.every(hours=1).run("note") for _ in range(2))
    sent = selection(action, paused, deleted)
    scheduler.pause_job(paused.job_id)
    scheduler.delete_job(deleted.job_id)

    assert "2 selected rows were left alone" in told(ada.post(SCHEDULED, sent))
    assert fresh(paused).status == "paused"


def test_a_run_that_has_gone_is_counted(clock, ada):
    job = scheduler.every(hours=1).run("fail")
    clock.advance(hours=1)
    sent = {"action": "run_again", "_selected_action": runs(job)[0].run_id, "index": 0}
    scheduler.delete_job(job.job_id)

    assert "1 selected row was left alone" in told(ada.post(f"{ROOT}run/", sent))


def test_delete_says_already_deleted_only_of_what_is_gone(clock, ada):
    first, second = (scheduler.every(hours=1).run("note") for _ in range(2))
    answer = Page(ada.post(SCHEDULED, selection("delete_selected", first, second))).forms["chronis-confirm"]

    def press():
        return Page(ada.post(SCHEDULED, answer, follow=True)).text

    scheduler.pause_job(first.job_id)
    said = press()
    assert "Deleted 1 schedule." in said
    assert "1 selected row was left alone" in said
    assert "already deleted" not in press()

    scheduler.delete_job(first.job_id)
    said = press()
    assert "already deleted" in said
    assert "left alone" not in said
