"""However a job or its process ends, that attempt gets an outcome, and no other does."""

import os
import signal
from datetime import UTC, datetime

import pytest
from django.db import transaction

from django_chronis import PollingScheduler, scheduler
from django_chronis.execution.child import handle as child_process
from tests.execution.places import PLACES, finished, run_in, start_worker, traceback
from tests.processes import is_alive, wait_until

pytestmark = pytest.mark.once


def pid():
    return os.getpid()


def test_a_child_that_exits_fails_only_the_job_that_it_was_running(site, journal):
    with transaction.atomic():
        now = scheduler.once(when=datetime.now(UTC)).config(timeout=60, if_missed="run_once")
        jobs = [now.run("exit_process" if number % 25 == 10 else "note") for number in range(100)]
    site.worker()
    ended = [finished(job) for job in jobs]
    assert [number for number, run in enumerate(ended) if run.status != "succeeded"] == [10, 35, 60, 85]
    assert ended[10].error.endswith("The job's process exited with status 7.")
    assert {run.attempt for run in ended} == {1}
    assert sorted(entry["run_id"] for entry in journal("call")) == sorted(run.run_id for run in ended)


def test_a_run_that_a_child_was_sent_but_never_began_goes_to_another(transactional_db, monkeypatch):
    with PollingScheduler(polling_interval_seconds=0.05) as own:
        first = finished(own.once(when=datetime.now(UTC)).config(isolate=True).run(pid)).result
        send = child_process.Pipe.send

        def send_then_kill(pipe, message):
            monkeypatch.undo()
            os.kill(first, signal.SIGSTOP)
            send(pipe, message)
            os.kill(first, signal.SIGKILL)

        monkeypatch.setattr(child_process.Pipe, "send", send_then_kill)
        run = finished(own.once(when=datetime.now(UTC)).config(isolate=True).run(pid))
    assert (run.status, run.attempt, is_alive(first)) == ("succeeded", 1, False)


@pytest.mark.parametrize(("bad_starts", "status"), [(2, "succeeded"), (3, "failed")])
def test_a_child_that_dies_while_starting_is_replaced_twice(transactional_db, monkeypatch, bad_starts, status):
    sites = [child_process._site()] + [{"module": "no.such.settings"}] * bad_starts
    monkeypatch.setattr(child_process, "_site", sites.pop)
    with PollingScheduler(polling_interval_seconds=0.05) as own:
        run = finished(own.once(when=datetime.now(UTC)).config(isolate=True).run(pid))
    assert (run.status, run.attempt) == (status, 1)
    assert status == "succeeded" or "3 in a row ended before the job was called" in run.error


def test_a_reply_that_names_another_attempt_is_not_believed(transactional_db, monkeypatch):
    monkeypatch.setattr(child_process, "attempt_label", lambda run: b"another 1\n")
    with PollingScheduler(polling_interval_seconds=0.05) as own:
        run = finished(own.once(when=datetime.now(UTC)).config(isolate=True).run(pid))
    assert (run.status, run.result) == ("failed", None)
    assert "answered for another attempt" in run.error


def test_a_child_killed_by_a_signal_with_no_name_fails_its_job(site, journal):
    site.worker()
    job = scheduler.once(when=datetime.now(UTC)).config(isolate=True).run("wait")
    number = getattr(signal, "SIGRTMIN", signal.SIGUSR1) + 1
    os.kill(wait_until(lambda: journal("start"))[0]["pid"], number)
    assert "The job's process was killed by" in finished(job).error


@pytest.mark.parametrize("place", [*PLACES, "in_task"])
def test_a_fork_ends_with_its_own_status_and_never_speaks_for_the_job(site, place):
    start_worker(site)
    assert [run_in(place, "fork", how).result for how in ("exit", "raise", "return")] == [3, 1, 0]
    assert run_in("child" if place == "child" else "thread", "greet", "Ada").result == "Hello, Ada."


def test_a_fork_of_an_adapter_ends_with_its_own_status(site, journal):
    adapter = {"BACKEND": "function", "FUNCTION": "tests.site.leaking.deliver", "NAMESPACES": ["leaky"]}
    start_worker(site, ADAPTERS={"leaky": adapter})
    finished(scheduler.once(datetime.now(UTC)).emit(title="x", namespace="leaky", payload={"call": "fork"}))
    assert [entry["result"] for entry in journal("event")] == [3]


@pytest.mark.parametrize("place", ["thread", "child", "in_task"])
def test_an_exception_that_cannot_be_formatted_or_pickled_fails_its_run_with_what_can_be_said(site, place):
    start_worker(site)
    said = {
        "bytes": "SyntaxError: bad",
        "unshowable": "Unshowable",
        "lock": "RuntimeError: <unlocked",
        "pickling": "ExitsWhenPickled",
        "unpickling": "ExitsWhenUnpickled",
    }
    for how, words in said.items():
        run = run_in(place, "raise_odd", how)
        assert (run.status, words in run.error, "in raise_odd" in traceback(run)) == ("failed", True, True), run
