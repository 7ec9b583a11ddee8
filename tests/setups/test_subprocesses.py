import os
import signal
import subprocess
import sys

import pytest
from django.utils import timezone

from django_chronis import scheduler
from django_chronis.db.clock import elapsed
from django_chronis.models import Worker
from django_chronis.worker.descendants import VARIABLE, Descendants
from tests.history import statuses
from tests.processes import freeze, is_alive, wait_until

pytestmark = pytest.mark.once

WAYS = {"orphan", "system", "thread", "fork", "no variables", "session", "grandchild"}


@pytest.fixture
def worker(site, with_app, journal):
    """Call it with CHRONIS settings, for a worker that has the jobs which start processes."""
    from tests.site import spawning

    scheduler.function("spawn")(spawning.spawn)  # Again, since each test's registrations are forgotten.
    scheduler.function("aspawn")(spawning.aspawn)
    scheduler.function("spawn_every_way")(spawning.spawn_every_way)
    scheduler.callback("count_survivors")(spawning.count_survivors)
    yield lambda **chronis: site.worker(env=with_app(jobs="import tests.site.spawning"), **chronis)
    journal.open("go")


def alive(journal):
    return {each["how"] for each in journal("process") if is_alive(each["pid"])}


def busy_after_a_job_that_left_a_daemon(journal):
    daemon = scheduler.once().run("spawn", "daemon", wait=False)
    job = scheduler.once().config(lock="build", on_failure="count_survivors").run("spawn_every_way")
    wait_until(lambda: alive(journal) == WAYS | {"daemon"} and statuses(daemon) == ["succeeded"])
    return job


def test_the_processes_of_a_run_that_is_given_up_are_gone_before_that_is_recorded(worker, journal):
    process = worker(SHUTDOWN_TIMEOUT=0.2)
    job = busy_after_a_job_that_left_a_daemon(journal)
    process.send(signal.SIGTERM)
    wait_until(lambda: statuses(job) == ["lost"])
    assert alive(journal) == {"daemon"}
    assert (process.wait(), alive(journal), journal(how="next step")) == (0, {"daemon"}, [])
    assert [each["how"] for each in journal("survivors")] == [["daemon"]]


def test_they_end_when_their_worker_is_killed_and_another_workers_do_not(worker, journal):
    process = worker()
    busy_after_a_job_that_left_a_daemon(journal)
    other = worker()
    freeze(process)
    scheduler.once().run("spawn", "another worker's")
    wait_until(lambda: "another worker's" in alive(journal))
    process.send(signal.SIGKILL)
    wait_until(lambda: not alive(journal) & WAYS)
    assert ("another worker's" in alive(journal), other.popen.poll()) == (True, None)


def test_a_lapsed_lease_ends_the_processes_of_only_those_runs_that_could_be_overlapped(worker, journal):
    process = worker(LEASE=4)
    locked = scheduler.once().config(lock="build").run("spawn", "locked")
    scheduler.once().config(retry=1).run("spawn", "retried")
    plain = scheduler.once().run("spawn", "plain")
    wait_until(lambda: len(alive(journal)) == 3)
    freeze(process)
    wait_until(lambda: not Worker.objects.live(timezone.now()).exists())
    process.send(signal.SIGCONT)
    wait_until(lambda: statuses(locked) == ["lost"])
    assert alive(journal) == {"plain"}
    journal.open("go")
    wait_until(lambda: statuses(plain) == ["succeeded"])


def test_the_process_of_an_async_job_ends_with_its_timeout(worker, journal):
    worker()
    job = scheduler.once().config(timeout=3).run("aspawn", "async")
    wait_until(lambda: journal("process") and statuses(job) == ["timed_out"])
    wait_until(lambda: not alive(journal))


def test_a_clean_stop_leaves_what_a_finished_job_started(worker, journal):
    process = worker()
    job = scheduler.once().run("spawn", "daemon", wait=False)
    wait_until(lambda: alive(journal) and statuses(job) == ["succeeded"])
    assert (process.stop(), alive(journal)) == (0, {"daemon"})


@pytest.mark.parametrize("platform", ["linux", "darwin"] if sys.platform == "linux" else [sys.platform])
def test_processes_are_found_by_their_variable_with_proc_and_with_ps(monkeypatch, platform):
    token = f"test{os.getpid()}"
    found = Descendants(token, elapsed())
    found.attempts.add("run_1.1")
    marks = f"{token}:run_1.1", f"{token}:run_1.10", token, "other:run_1.1"
    processes = [subprocess.Popen(["/bin/sleep", "60"], env={VARIABLE: mark}) for mark in marks]
    try:
        with monkeypatch.context() as patch:
            patch.setattr(sys, "platform", platform)
            wait_until(lambda: found.find() == {processes[0].pid})
            assert not found.end()
        assert [each.poll() for each in processes] == [-signal.SIGTERM, None, None, None]
    finally:
        for process in processes:
            process.kill()
            process.wait()
