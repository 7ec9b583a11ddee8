from datetime import UTC, datetime

import pytest

from django_chronis import scheduler
from tests.execution.places import ADAPTERS, PLACES, rows, run_in, start_worker, traceback
from tests.history import runs
from tests.processes import wait_until

WAYS = ["atomic", "autocommit", "begin", "closed", "driver", "nested"]


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize(("alias", "max_age"), [("default", "600"), ("other", "0")])
def test_a_job_that_leaves_a_transaction_open_fails_and_the_next_one_commits(site, place, alias, max_age):
    start_worker(site, {"TEST_CONN_MAX_AGE": max_age})
    for how in WAYS:
        run = run_in(place, "leave_transaction", how, alias)
        assert (how, run.status) == (how, "failed")
        assert f"left a transaction open on the database '{alias}'" in run.error
        assert run_in(place, "write_row", how, alias).status == "succeeded"
    assert rows() == WAYS


@pytest.mark.parametrize("place", PLACES)
def test_a_job_that_leaves_a_transaction_open_and_raises_keeps_its_own_error(site, journal, place):
    start_worker(site)
    run = run_in(place, "leave_transaction", "begin", "default", True, on_failure="failed")
    assert run.error.startswith("RuntimeError: It broke.\nThe function left a transaction open")
    assert "leave_transaction" in traceback(run)
    assert wait_until(lambda: journal("on_failure"))[0]["error"] == "RuntimeError"
    assert (run_in(place, "write_row", "kept").status, rows()) == ("succeeded", ["kept"])


def test_a_job_that_commits_by_hand_succeeds_and_the_next_has_autocommit_again(site):
    start_worker(site)
    ended = [run_in("thread", "commit_by_hand", "first"), run_in("thread", "write_row", "second")]
    assert ([run.status for run in ended], rows()) == (["succeeded"] * 2, ["first", "second"])


def test_an_event_whose_adapter_leaves_a_transaction_open_is_not_emitted(site):
    start_worker(site, ADAPTERS=ADAPTERS)
    rule = scheduler.once(datetime.now(UTC)).emit(title="x", namespace="leaky", payload={"call": "leave_transaction"})
    (run,) = wait_until(lambda: [run for run in runs(rule) if run.error or run.finished_at])
    assert run.status != "emitted"
    assert "left a transaction open" in run.error
    assert rows() == []


def test_what_a_callback_leaves_is_logged_and_does_not_reach_the_next(site, journal):
    worker = start_worker(site)
    for count in 1, 2:
        run_in("thread", "note", on_success="leaky_callback")
        wait_until(lambda count=count: worker.stderr.count("left a transaction open") == count, 30)
    assert [entry["found"] for entry in journal("callback")] == [["en-us", "UTC", None, None]] * 2
    assert rows() == []
