"""`--processes` and the limits on memory, with real processes."""

import os
import signal
import subprocess

import pytest
from django.db import transaction

from django_chronis.models import Worker
from tests.processes import is_alive, wait_until
from tests.tasks.conftest import mill  # noqa: F401

pytestmark = [pytest.mark.once, pytest.mark.usefixtures("mill")]
ENV = {"DJANGO_SETTINGS_MODULE": "tests.tasks.settings"}


@pytest.fixture
def tasks(request):
    return request.getfixturevalue("mill")


def supervise(site, *arguments, **options):
    return site.start("run_scheduler", "--skip-checks", *arguments, env=ENV, **options)


def workers(count):
    return wait_until(
        lambda: len(pids := list(Worker.objects.order_by("started_at").values_list("pid", flat=True))) >= count and pids
    )


def test_a_worker_that_dies_is_replaced_and_none_outlives_a_killed_supervisor(site, tasks):
    supervisor = supervise(site, "--processes", "2")
    os.kill(workers(2)[0], signal.SIGKILL)
    pids = workers(3)
    assert tasks.echo.enqueue(7).join(60).return_value == 7
    assert "ended with status -9. Another starts in 0.5 s." in supervisor.stderr
    supervisor.send(signal.SIGKILL)
    wait_until(lambda: not any(map(is_alive, pids)))


def test_one_signal_to_every_process_lets_runs_end(site, tasks, journal):
    supervisor, result = supervise(site, "--processes", "2"), tasks.wait.enqueue()
    pids = workers(2)
    wait_until(lambda: journal("start"))
    for pid in supervisor.pid, *pids:
        os.kill(pid, signal.SIGTERM)
    wait_until(lambda: "Stopping: waiting for 1" in supervisor.stderr)
    journal.open("go")
    assert (supervisor.wait(), result.join(0).status, result.attempts) == (0, "SUCCESSFUL", 1)


def test_a_second_signal_gives_runs_up(site, tasks, journal):
    supervisor, result = supervise(site, "--processes", "1"), tasks.wait.enqueue()
    wait_until(lambda: journal("start"))
    supervisor.send(signal.SIGTERM)
    wait_until(lambda: "Stopping: waiting for 1" in supervisor.stderr)
    assert supervisor.stop() == 0
    result.refresh()
    assert (result.status, result.attempts) == ("READY", 1)


def test_the_heartbeat_file_stops_while_any_worker_is_frozen(site, tmp_path):
    beat = tmp_path / "beat"
    supervise(site, "--processes", "2", "--heartbeat-file", str(beat), LEASE=1)
    frozen, other = workers(2)
    wait_until(beat.exists)

    def two_renewals():
        for _ in range(2):
            before = Worker.objects.get(pid=other).lease_until
            wait_until(lambda before=before: Worker.objects.get(pid=other).lease_until > before)

    with transaction.atomic():  # So that it is not frozen with SQLite's lock.
        Worker.objects.filter(pid=0).update(pid=0)
        os.kill(frozen, signal.SIGSTOP)
    try:
        two_renewals()
        beat.unlink()
        two_renewals()
        assert not beat.exists()
    finally:
        os.kill(frozen, signal.SIGCONT)
    wait_until(beat.exists)


def test_a_worker_that_has_outgrown_its_memory_is_replaced_first_and_ends_its_runs(site, tasks, journal):
    supervisor = supervise(site, "--max-memory", "300M", SHUTDOWN_TIMEOUT=0)
    leaking = tasks.leak.enqueue(300, "go")
    old, new = workers(2)
    wait_until(lambda: "Stopping: waiting for 1" in supervisor.stderr)
    assert tasks.leak.enqueue(0).join(60).return_value == new
    journal.open("go")
    assert (leaking.join(60).return_value, leaking.attempts) == (old, 1)
    wait_until(lambda: not is_alive(old))
    assert supervisor.stop() == 0


def test_a_child_that_has_outgrown_its_memory_is_not_used_again(site, tasks):
    site.worker(env=ENV, CHILD_MAX_MEMORY="250M")
    pids = [tasks.leak.using(isolate=True).enqueue(size).join(60).return_value for size in (1, 250, 1)]
    assert pids[0] == pids[1] != pids[2]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--processes", "0"], "--processes is 0"),
        (["--max-memory", "500"], "such as '500M'"),
        (["--max-memory", "2M"], "past --max-memory"),
        (["--processes", "2", "--queue", "a/b"], "could not start"),
    ],
)
def test_what_can_never_work_ends_the_command_with_the_cause(site, arguments, said):
    supervisor = supervise(site, *arguments)
    assert (supervisor.wait(), said in supervisor.stderr) == (1, True)


@pytest.mark.services
def test_as_pid_1_it_reaps_orphans(site, tasks):
    namespace = ["unshare", "--map-root-user", "--pid", "--kill-child", "--mount-proc"]
    if subprocess.run([*namespace, "true"], capture_output=True).returncode:
        pytest.skip("This host allows no PID namespaces.")
    supervise(site, prefix=namespace)
    assert tasks.orphan.enqueue().join(60).return_value is True
