"""Tasks that one process enqueues and `run_scheduler` finds and runs."""

import os
import signal
from importlib import import_module

import pytest

from django_chronis import JobTimeoutError, scheduler
from django_chronis.errors import WorkerLost
from tests.processes import wait_until

ENV = {"DJANGO_SETTINGS_MODULE": "tests.tasks.settings"}


def finished(result):
    wait_until(lambda: result.refresh() or result.is_finished)
    return result


@pytest.mark.parametrize("listening", ["", "yes"])
def test_a_context_and_the_signals_work_in_a_thread_the_loop_and_a_child(mill, site, journal, listening):
    tasks = mill.describe, mill.adescribe, mill.describe.using(isolate=True), mill.adescribe.using(isolate=True)
    cases = [
        (task.using(priority=9, retry=1, retry_delay=0).enqueue(tries), tries) for task in tasks for tries in (1, 2)
    ]
    worker = site.worker(env={**ENV, "TEST_SIGNALS": listening})
    for result, tries in cases:
        *told, pid = finished(result).return_value
        assert told == [result.id, "RUNNING", tries, [tries], 9, ["builtins.KeyError"] * (tries - 1)]
        assert (pid == worker.pid) != bool(result.task.isolate)
    assert worker.stop() == 0
    for result, tries in cases if listening else ():
        sent = [(each["what"], each["attempts"], each["pid"]) for each in journal(id=result.id)]
        assert sent == [*(("started", n + 1, worker.pid) for n in range(tries)), ("finished", tries, worker.pid)]


def test_errors_keep_their_class_from_a_child(mill, site):
    expected = [
        (mill.fail.using(isolate=True).enqueue("unpicklable"), mill.Unpicklable),
        (mill.fail.using(isolate=True).enqueue("syntax"), SyntaxError),
        (mill.odd.using(isolate=True).enqueue("set"), TypeError),
        (mill.hang.using(timeout=0.2).enqueue(), JobTimeoutError),
    ]
    site.worker(env=ENV)
    for result, kind in expected:
        assert [each.exception_class for each in finished(result).errors] == [kind]


def test_an_attempt_that_died_with_its_worker_is_counted(mill, site, journal):
    result = mill.hang.using(retry=1, retry_delay=0).enqueue()
    first = site.worker(env=ENV, LEASE=2)
    wait_until(lambda: journal("hang"))
    result.refresh()
    assert (result.status, result.attempts) == ("RUNNING", 1)
    os.kill(first.pid, signal.SIGKILL)
    site.worker(env=ENV, LEASE=2)
    assert (finished(result).status, len(set(result.worker_ids))) == ("SUCCESSFUL", 2)
    assert [each.exception_class for each in result.errors] == [WorkerLost]


def test_a_worker_runs_only_the_tasks_that_it_finds_and_explain_says_how_to_add_one(mill, site):
    waiting = import_module("tests.tasks.mill.unlisted").unlisted.enqueue()
    listed = import_module("tests.tasks.mill.listed").listed.enqueue()
    foreign = mill.foreign.using(backend="default").enqueue()
    site.worker(env=ENV)
    assert (finished(listed).return_value, finished(foreign).return_value) == ("listed", "called")
    waiting.refresh()
    assert waiting.status == "READY"
    assert "list its module in TASKS['default']['OPTIONS']['MODULES']" in scheduler.explain(waiting.id).message


def test_the_site_passes_its_system_checks(site):
    process = site.start("check", env=ENV)
    assert process.wait() == 0, process.stderr
