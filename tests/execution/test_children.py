import os
import signal
from datetime import UTC, datetime

import pytest
from django.contrib.auth.models import User

from django_chronis import PollingScheduler, current_run, scheduler
from tests.history import runs, statuses
from tests.processes import is_alive, wait_until


def isolated(on=scheduler, **options):
    return on.once(when=datetime.now(UTC)).config(isolate=True, **options)


def count_users():
    return [os.getpid(), User.objects.count()]


def describe_call(text):
    run = current_run()
    return [len(text), run.run_id, run.job_id, run.scheduled_for.timestamp(), run.attempt, run.metadata, run.owner]


def finished(job):
    return wait_until(lambda: [run for run in runs(job) if run.finished_at])[0]


@pytest.mark.once
def test_a_child_that_crashes_or_runs_out_of_memory_fails_that_attempt_only(site, journal):
    worker = site.worker()
    assert finished(isolated().run("misbehave", "crash")).error.endswith("The job's process was killed by SIGABRT.")
    assert finished(isolated(on_failure="failed").run("misbehave", "memory")).error == "MemoryError"
    assert wait_until(lambda: journal("on_failure"))[0]["error"] == "MemoryError"

    killed, bystander = isolated().run("wait"), isolated().run("await")
    wait_until(lambda: len(journal("start")) == 2)
    os.kill(journal("start", job_id=killed.job_id)[0]["pid"], signal.SIGKILL)  # As the kernel does, out of memory.
    assert finished(killed).error.endswith("killed by SIGKILL.")
    journal.open("go")
    assert (finished(bystander).status, worker.stop()) == ("succeeded", 0)


def test_a_child_sees_the_sites_database_and_is_reused_then_recycled(transactional_db, settings):
    settings.CHRONIS = {"CHILD_MAX_RUNS": 2}
    User.objects.create(username="operator")
    with PollingScheduler(polling_interval_seconds=0.05) as own:
        first, second, third = (finished(isolated(own).run(count_users)).result for _ in range(3))
    assert first == second
    assert len({os.getpid(), first[0], third[0]}) == 3
    assert (first[1], third[1]) == (1, 1)
    assert not is_alive(first[0])
    assert not is_alive(third[0])


@pytest.mark.once
def test_a_child_gets_large_arguments_whole_and_knows_its_run(transactional_db):
    with PollingScheduler(polling_interval_seconds=0.05) as own:
        job = isolated(own, metadata={"shop": 7}, owner="user:7").run(describe_call, "x" * 1_000_000)
        run = finished(job)
    assert run.result == [1_000_000, run.run_id, job.job_id, run.scheduled_for.timestamp(), 1, {"shop": 7}, "user:7"]


@pytest.mark.once
def test_a_signal_sent_to_every_process_lets_a_childs_job_end(site, journal):
    worker = site.worker()
    job = isolated().run("wait")
    (started,) = wait_until(lambda: journal("start"))
    os.killpg(started["pid"], signal.SIGTERM)
    worker.send(signal.SIGTERM)
    journal.open("go")
    assert (worker.wait(), statuses(job)) == (0, ["succeeded"])


@pytest.mark.once
def test_slow_jobs_get_more_children_than_there_are_cores(site, journal):
    count = os.cpu_count() + 3
    site.worker(CONCURRENCY=count)
    for _ in range(count):
        isolated().run("wait")
    wait_until(lambda: len({entry["pid"] for entry in journal("start")}) == count)
