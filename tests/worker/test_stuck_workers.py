"""A lease says that its worker is making progress."""

import signal
from contextlib import closing
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from django_chronis import operations, scheduler
from django_chronis.models import Run, Worker
from tests import servers
from tests.history import runs, statuses
from tests.links import Proxy, UnreadLog
from tests.processes import wait_until

on_servers = pytest.mark.databases("postgresql", "mysql")


def now():
    return scheduler.once(when=timezone.now())


def outcomes_query():
    return b"`id`, `stamp` FROM" if connection.vendor == "mysql" else b'"id", "stamp" FROM'


def wait_for_more(job, status, count):
    enough = statuses(job).count(status) + count
    wait_until(lambda: statuses(job).count(status) >= enough)


def health():
    return operations.health(scheduler.gateway.caller().store)


@pytest.fixture
def proxy(site):
    with closing(Proxy()) as proxy:
        yield proxy


@pytest.fixture
def log(tmp_path):
    with closing(UnreadLog(tmp_path / "log")) as log:
        yield log


@pytest.mark.services
@pytest.mark.databases("postgresql")
def test_jobs_that_hold_all_of_djangos_pool_do_not_starve_the_lease(site, journal):
    site.worker(LEASE=3, env={"TEST_POOL_SIZE": "2"})
    holders = [now().config(retry=1, retry_delay=0).run("hold-connection") for _ in range(2)]
    wait_until(lambda: len(journal("start")) == 2)
    wait_for_more(scheduler.every(seconds=1).run("note"), "succeeded", 5)
    assert health().healthy

    journal.open("go")
    wait_until(lambda: all(statuses(job) == ["succeeded"] for job in holders))
    assert [runs(job)[0].attempt for job in holders] == [1, 1]


@pytest.mark.services
@pytest.mark.databases("postgresql")
def test_a_worker_that_a_pooler_starves_names_the_likely_cause(site, journal):
    with servers.pgbouncer(connection.settings_dict) as url:
        worker = site.worker(LEASE=3, env={"DATABASE_URL": url})
        now().run("hold-connection"), now().run("hold-connection")
        wait_until(lambda: "jobs hold every connection of the pool" in worker.stderr)
        journal.open("go")
        wait_for_more(now().run("note"), "succeeded", 1)


@on_servers
def test_a_worker_reconnects_when_the_connection_that_stores_outcomes_goes_silent(site, proxy):
    worker = site.worker(LEASE=6, env={"DATABASE_URL": proxy.url})
    proxy.silence(outcomes_query())
    job = now().run("note")
    wait_until(lambda: statuses(job) == ["succeeded"])
    assert proxy.silenced == 1
    assert "The complete thread got no answer from the database" in worker.stderr


@on_servers
def test_a_worker_whose_link_goes_silent_while_it_starts_exits_and_says_why(site, proxy):
    proxy.silence(b"django_chronis_worker")
    worker = site.start("run_scheduler", "--skip-checks", LEASE=3, env={"DATABASE_URL": proxy.url})
    assert (worker.wait(), proxy.silenced) == (1, 1)
    assert "start made no progress for 20 s" in worker.stderr


@on_servers
def test_a_worker_reconnects_when_all_of_its_connections_go_silent(site, proxy):
    site.worker(LEASE=3, env={"DATABASE_URL": proxy.url})
    job = scheduler.every(seconds=1).run("note")
    wait_for_more(job, "succeeded", 1)
    proxy.silence(times=4)
    wait_until(lambda: proxy.silenced == 4)
    wait_for_more(job, "succeeded", 2)


@on_servers
def test_a_worker_that_cannot_store_outcomes_is_unhealthy_and_gives_its_runs_up(site, proxy, journal):
    stuck = site.worker(LEASE=3, env={"DATABASE_URL": proxy.url})
    proxy.silence(outcomes_query(), times=1000)
    job = scheduler.every(seconds=1).run("note")
    wait_until(lambda: journal("call", pid=stuck.pid) and not health().healthy)

    site.worker(LEASE=3)
    wait_for_more(job, "succeeded", 3)
    assert statuses(job)[0] == "lost"


def test_a_worker_whose_log_nobody_reads_gives_its_runs_up_and_ends_on_a_second_signal(site, log, journal):
    beat = log.path.with_name("beat")
    stuck = site.worker("--heartbeat-file", str(beat), LEASE=3, stderr=log.path)
    wait_until(beat.exists)  # Until then it is still logging its start.
    log.fill()
    job = scheduler.every(seconds=1).run("note")
    wait_until(lambda: len(journal("call", pid=stuck.pid)) == 2 and not health().healthy)

    site.worker(LEASE=3)
    wait_for_more(job, "succeeded", 3)
    assert statuses(job)[:2] == ["succeeded", "lost"]

    stuck.send(signal.SIGTERM)
    stuck.send(signal.SIGINT)  # Two of a kind could arrive as one.
    assert stuck.wait() == 1


def test_the_heartbeat_file_is_touched_only_while_the_worker_makes_progress(site, log, tmp_path):
    beat = tmp_path / "beat"
    site.worker("--heartbeat-file", str(beat), LEASE=3, stderr=log.path)
    wait_until(beat.exists)

    log.fill()
    now().run("note")
    wait_until(lambda: Worker.objects.filter(lease_until__lt=timezone.now(), problem__contains="no progress").exists())
    beat.unlink()
    problem = Worker.objects.get().problem
    wait_until(lambda: Worker.objects.get().problem != problem)  # It says for how long, so the lease thread has turned.
    assert not beat.exists()

    log.drain()
    wait_until(lambda: beat.exists() and health().healthy)


@pytest.mark.once
def test_a_heartbeat_file_that_cannot_be_written_is_refused(site, tmp_path):
    process = site.start("run_scheduler", "--heartbeat-file", str(tmp_path / "no" / "beat"))
    assert process.wait() == 1
    assert "which cannot be written" in process.stderr


@pytest.mark.once
def test_a_worker_whose_own_thread_has_died_exits_non_zero(site):
    process = site.start("run_scheduler", LEASE=3, env={"TEST_SABOTAGE": "dying_thread"})
    assert process.wait() == 1
    assert "maintenance thread has died" in process.stderr


def test_a_hung_run_is_logged_once_and_named_by_health_and_the_dashboard(site, journal, admin_client):
    worker = site.worker(LEASE=3)
    job = scheduler.every(seconds=1).config(job_id="hangs", name="Hanger").run("wait")
    (slow,) = wait_until(lambda: health().slow_runs)
    assert sum(run.slots for run in runs(job) if run.status == "skipped") >= 3

    answer = admin_client.get("/chronis/health/")
    assert answer.json() == {"healthy": True, "slow_runs": [{"job_id": "hangs", "run_id": runs(job)[0].run_id}]}
    page = admin_client.get("/admin/django_chronis/dashboard/").text
    assert page.index("Hanger is slow") < page.index('id="slow"') < page.index("chronis-tiles")
    wait_for_more(job, "skipped", 3)
    assert worker.stderr.count("WARNING hangs (wait) is slow") == 1

    Run.objects.filter(id=slow.run_id).update(slow_since=slow.slow_since - timedelta(minutes=5))
    assert admin_client.get("/chronis/health/").status_code == 503
    journal.open("go")
    wait_until(lambda: health().healthy and not health().slow_runs)
