"""The checker can fail. Each test forces one race, with its safeguard in place and with it taken out."""

import signal
from importlib import import_module
from types import SimpleNamespace

import pytest
from django.utils import timezone

from django_chronis import scheduler
from django_chronis.models import Run
from tests.chaos import jobs
from tests.chaos.checker import check
from tests.chaos.settings import TASKS
from tests.history import statuses
from tests.processes import freeze, wait_until

pytestmark = pytest.mark.databases("postgresql")


def start_worker(site, sabotage="", **chronis):
    env = {"TEST_CHAOS": "1", "TEST_SABOTAGE": sabotage, "DJANGO_SETTINGS_MODULE": "tests.chaos.settings"}
    return site.worker(env=env, **chronis)


@pytest.fixture
def workflows(settings):
    settings.TASKS = TASKS
    return import_module("tests.chaos.workflows")


def run(builder, **arguments):
    scheduler.register_job_function("chaos", jobs.work)
    return builder.run("chaos", **arguments)


def now(**options):
    return scheduler.once(when=timezone.now()).config(if_missed="run_once", **options)


def faults_after_stopping(site, journal, *workflows):
    assert {worker.stop() for worker in site.processes} == {0}
    return check(SimpleNamespace(recurring=[], one_shots=[], tasks=[], workflows=workflows, pauses=[]), journal)


@pytest.mark.parametrize("sabotage", ["", "fence"])
def test_it_finds_a_late_result_that_was_taken_for_the_retrys(site, journal, sabotage):
    late = start_worker(site, sabotage, LEASE=3)
    job = run(now(retry=1, retry_delay=0), gated=True)
    wait_until(lambda: journal("start"))
    freeze(late)
    start_worker(site, LEASE=10)
    (retry,) = wait_until(lambda: journal("start", attempt=2))

    journal.open("attempt-1")
    late.send(signal.SIGCONT)
    wait_until(lambda: "is ignored" in late.stderr or statuses(job) == ["succeeded"])
    journal.open("attempt-2")
    wait_until(lambda: statuses(job) == ["succeeded"])

    fault = f"outcomes: {retry['run_id']} succeeded, but its attempt 2 did not"
    assert faults_after_stopping(site, journal) == ([fault] if sabotage else [])


@pytest.mark.parametrize(("sabotage", "starts"), [("pause_before_claiming", 1), ("lock", 2)])
def test_it_finds_a_run_that_two_workers_claimed(site, journal, sabotage, starts):
    workers = [start_worker(site, sabotage), start_worker(site, sabotage)]
    job = run(scheduler.every(hours=1), gated=True)
    run_id = scheduler.run_now(job.job_id).run_id
    wait_until(lambda: all(journal("read", pid=worker.pid) for worker in workers))

    journal.open("claim")
    wait_until(lambda: len(journal("start")) == starts)
    journal.open("attempt-1")
    wait_until(lambda: statuses(job) == ["succeeded"])
    scheduler.cancel_job(job.job_id)

    faults = [
        f"starts: attempt 1 of {run_id} started 2 times",
        f"overlaps: {run_id} and {run_id} of {job.job_id} ran together",
    ]
    assert faults_after_stopping(site, journal) == (faults if starts == 2 else [])


@pytest.mark.parametrize("sabotage", ["", "places"])
def test_it_finds_two_runs_that_held_one_lock(site, journal, sabotage):
    start_worker(site, sabotage)
    first = run(now(lock="account"), gated=True)
    wait_until(lambda: journal("start"))
    second = run(now(lock="account"), gated=True)
    wait_until(lambda: len(journal("start")) == 2 or Run.objects.filter(waits_for__isnull=False).exists())

    journal.open("attempt-1")
    wait_until(lambda: statuses(first) + statuses(second) == ["succeeded"] * 2)

    fault = "limits: 2 ran together under the lock account"
    assert faults_after_stopping(site, journal) == ([fault] if sabotage else [])


@pytest.mark.parametrize("sabotage", ["", "step_fence"])
def test_it_finds_an_atomic_step_that_committed_twice(site, journal, workflows, sabotage):
    late = start_worker(site, sabotage, LEASE=2)
    result = workflows.line.enqueue(gated=True)
    (call,) = wait_until(lambda: journal("step"))
    freeze(late)
    journal.open("attempt-2")
    start_worker(site, LEASE=10)
    result.join(60)

    journal.open("attempt-1")
    late.send(signal.SIGCONT)
    wait_until(lambda: "is ignored" in late.stderr)

    faults = [
        f"atomic_steps: the step line of {call['run_id']} has 2 rows",
        f"finished_steps: the step line of {call['run_id']} gave 2 values",
    ]
    assert faults_after_stopping(site, journal) == (faults if sabotage else [])


@pytest.mark.parametrize(
    ("sabotage", "fault"),
    [
        ("forget_steps", "finished_steps: the step stock of {} ran again"),
        ("reread_messages", "messages: wait 1 of {} received message 0"),
        ("wake_twice", "parents: {} went on 2 times"),
    ],
)
def test_it_finds_a_workflow_that_did_something_twice(site, journal, workflows, sabotage, fault):
    result = workflows.order.enqueue()
    for number in range(workflows.MESSAGES):
        scheduler.send(result.id, "note", number)
    start_worker(site, sabotage)
    wait_until(lambda: not Run.objects.filter(finished_at=None).exists())

    assert fault.format(journal("step")[0]["run_id"]) in faults_after_stopping(site, journal, result)
