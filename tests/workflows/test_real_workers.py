"""Workflows in worker processes, which are killed and frozen."""

import signal

import pytest
from django.contrib.auth.models import Group

from django_chronis import InMemoryStorage, PollingScheduler, scheduler
from django_chronis.models import Run
from django_chronis.workflows import sleep
from tests.processes import freeze, wait_until
from tests.workflows.settings import ENV


def test_it_survives_a_deploy_in_a_thread_the_event_loop_and_a_child(flows, site, done):
    first = site.worker(env=ENV)
    results = [
        task.using(isolate=isolate).enqueue() for task in (flows.afulfil, flows.fulfil) for isolate in (False, True)
    ]
    wait_until(lambda: Run.objects.filter(cause="wait").count() == 4)
    assert first.stop() == 0
    for result in results:
        scheduler.send(result.id, "approval", {"by": "ana"})
    site.worker(env=ENV)
    for result in results:
        assert result.join(60).return_value == ["charge", result.return_value[1], {"by": "ana"}, ["a", "b", "c"]]
    assert done().count("charge") == 4


@pytest.mark.databases("postgresql", "mysql")
def test_an_atomic_step_of_a_worker_that_has_lost_its_run_rolls_back(flows, site, journal, done):
    result, frozen = flows.held_up.enqueue(), site.worker(env=ENV, LEASE=1)
    wait_until(lambda: "stock" in done())
    freeze(frozen)
    site.worker(env=ENV, LEASE=1)
    assert result.join(60).return_value == ["before", "stock 2"]
    journal.open("go")
    frozen.send(signal.SIGCONT)
    wait_until(lambda: "no longer owns the run" in frozen.stderr)
    assert (list(Group.objects.values_list("name", flat=True)), done()) == (["stock 2"], ["before", "stock", "stock"])


def test_a_job_that_is_a_workflow_goes_on_after_its_worker_is_killed(flows, site, done):
    job = scheduler.once().config(on_lost="fail").run(flows.held_up)
    worker = site.worker(env=ENV, LEASE=1)
    wait_until(lambda: "stock" in done())
    worker.send(signal.SIGKILL)
    site.worker(env=ENV, LEASE=1)
    wait_until(lambda: scheduler.get_job(job.job_id).status == "completed")
    assert (Group.objects.get().name, done()) == ("stock 2", ["before", "stock", "stock"])


def test_children_that_end_together_on_two_workers_wake_their_parent_once(flows, site, journal, done):
    for _ in range(2):
        site.worker(env=ENV, CONCURRENCY=4)
    result = flows.fan_out.enqueue(8, "go")
    wait_until(lambda: len(done()) == 8)
    journal.open("go")
    assert (result.join(60).return_value, done().count("after")) == (8, 1)


def on_a_private_store():
    from tests.workflows.flows import do

    return [do("a"), sleep(0.05), do("b")]


@pytest.mark.once
def test_it_works_in_a_child_of_a_scheduler_with_a_store_of_its_own(flows, transactional_db, done, settings):
    settings.SETTINGS_MODULE = ENV["DJANGO_SETTINGS_MODULE"]
    with PollingScheduler(InMemoryStorage()) as own:
        job = own.once().config(isolate=True).run(on_a_private_store)
        (run,) = wait_until(lambda: [each for each in own.get_runs(job.job_id) if each.finished_at])
    assert (run.error, run.result, done()) == (None, ["a", None, "b"], ["a", "b"])
