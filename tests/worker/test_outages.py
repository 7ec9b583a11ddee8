import logging
import signal
import sqlite3
import time
from collections import Counter
from contextlib import closing

import pytest
from django.db import OperationalError, connection, transaction
from django.utils import timezone

from django_chronis import DatabaseStorage, PollingScheduler, scheduler
from django_chronis.models import Run, Schedule, Tag
from tests import servers
from tests.chaos.faults import cut_connections
from tests.history import runs, statuses
from tests.processes import database_url, is_alive, wait_until

pytestmark = pytest.mark.filterwarnings("ignore:The function .* is not registered")


def now(on=scheduler, **options):
    return on.once(when=timezone.now()).config(**options)


class OwnDatabase:
    """Workers and a client on a cluster that the test may restart."""

    def __init__(self, site, cluster):
        self._site, self._cluster, self._env = site, cluster, {"DATABASE_URL": cluster.url}
        assert site.start("migrate", "django_chronis", env=self._env).wait() == 0
        self.client = PollingScheduler(DatabaseStorage(url=cluster.url))
        self.store = self.client.gateway.caller().store

    def worker(self, **chronis):
        process = self._site.start("run_scheduler", env=self._env, **chronis)
        wait_until(self.store.workers.filter(pid=process.pid).exists)
        return process

    def stop(self):
        self.store.disconnect()
        self._cluster.stop()

    def start(self):
        self._cluster.start()

    def status(self, job):
        return [(run.status, run.attempt) for run in self.client.get_runs(job.job_id)]


@pytest.fixture
def own(site):
    with servers.cluster() as cluster:
        database = OwnDatabase(site, cluster)
        yield database
        database.store.disconnect()


@pytest.mark.services
@pytest.mark.databases("postgresql")
def test_a_worker_outlasts_a_restart_while_idle_and_another_mid_run(own, journal):
    worker = own.worker()
    own.stop()
    wait_until(lambda: "will keep trying" in worker.stderr)
    own.start()
    jobs = [now(own.client).run("wait"), now(own.client).run("await"), now(own.client, isolate=True).run("wait")]
    wait_until(lambda: len(journal("start")) == 3)
    own.stop()
    journal.open("go")
    wait_until(lambda: len(journal("end")) == 3 and "The complete thread failed" in worker.stderr)
    own.start()
    wait_until(lambda: all(own.status(job) == [("succeeded", 1)] for job in jobs))
    with own.store.connection.cursor() as cursor:
        cursor.execute("SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'client backend'")
        assert cursor.fetchone()[0] <= 6  # The worker's five and this one.
    assert (len(journal("start")), worker.stop()) == (3, 0)


@pytest.mark.services
@pytest.mark.databases("postgresql")
def test_an_outage_longer_than_the_lease_stops_what_can_be_stopped_and_loses_no_thread(own, journal):
    own.worker(LEASE=3), own.worker(LEASE=3)
    threads = [now(own.client).run("wait") for _ in range(4)]
    looped, child = now(own.client).run("await"), now(own.client, isolate=True).run("wait")
    wait_until(lambda: len(journal("start")) == 6)
    own.stop()
    leases_end = time.monotonic() + 3
    wait_until(lambda: journal("cancelled") and not is_alive(journal("start", job_id=child.job_id)[0]["pid"]))
    wait_until(lambda: time.monotonic() > leases_end)
    own.start()
    own.worker(LEASE=3)
    wait_until(lambda: own.status(looped) == own.status(child) == [("lost", 1)])
    journal.open("go")
    wait_until(lambda: not own.store.runs.running().exists())
    assert [own.status(job) for job in threads] == [[("succeeded", 1)]] * 4


@pytest.mark.databases("postgresql", "mysql")
def test_a_worker_whose_connections_are_cut_mid_run_stores_the_result(site, journal):
    worker = site.worker()
    warm, job = now().run("note"), now().run("wait")
    wait_until(lambda: journal("start") and statuses(warm) == ["succeeded"])
    assert cut_connections() >= 3
    journal.open("go")
    wait_until(lambda: statuses(job) == ["succeeded"])
    assert (len(journal("start")), worker.stop()) == (1, 0)


def test_a_claim_whose_commit_went_unanswered_is_given_back_and_runs_once(site, journal):
    job = now().run("note")
    worker = site.worker(env={"TEST_SABOTAGE": "unanswered_commit"})
    wait_until(lambda: statuses(job) == ["succeeded"])
    assert "closed the connection" in worker.stderr
    assert (len(journal("call")), runs(job)[0].attempt) == (1, 1)


@pytest.mark.databases("sqlite")
def test_workers_outlast_a_write_lock_held_past_the_busy_timeout(site, journal):
    impatient = {"DATABASE_URL": f"sqlite:///{connection.settings_dict['NAME']}?timeout=1"}
    workers = [site.worker(LEASE=3, env=impatient) for _ in range(2)]
    running = now().run("wait")
    wait_until(lambda: journal("start"))
    with transaction.atomic():
        due = [now().run("note") for _ in range(20)]
    with closing(sqlite3.connect(connection.settings_dict["NAME"], isolation_level=None, timeout=30)) as other:
        other.execute("BEGIN IMMEDIATE")
        wait_until(lambda: all("database is locked" in worker.stderr for worker in workers))
    wait_until(lambda: Run.objects.filter(status="succeeded").count() == 20)
    journal.open("go")
    wait_until(lambda: statuses(running) == ["succeeded"])
    assert Counter(entry["job_id"] for entry in journal("call")) == Counter(job.job_id for job in due)
    assert [worker.stop() for worker in workers] == [0, 0]


@pytest.mark.services
@pytest.mark.databases("postgresql")
def test_workers_behind_a_transaction_pooler_run_each_job_once(site, journal):
    with servers.pgbouncer(connection.settings_dict) as url:
        workers = [site.worker(env={"DATABASE_URL": url}) for _ in range(2)]
        with transaction.atomic():
            jobs = [now(retry=1, retry_delay=0).run("fail", times=number % 2) for number in range(200)]
        wait_until(lambda: Run.objects.filter(status="succeeded").count() == 200)
        assert [worker.stop() for worker in workers] == [0, 0]
    calls = Counter(entry["job_id"] for entry in journal("call"))
    assert calls == {job.job_id: 1 + number % 2 for number, job in enumerate(jobs)}
    assert not any("will keep trying" in worker.stderr for worker in workers)


@pytest.mark.databases("mysql")
def test_a_deadlock_retries_the_bookkeeping_and_never_the_job(site, journal):
    def status(name):
        with connection.cursor() as cursor:
            cursor.execute("SELECT `count` FROM information_schema.innodb_metrics WHERE name = %s", [name])
            return int(cursor.fetchone()[0])

    worker = site.worker()
    job = now().run("wait")
    wait_until(lambda: journal("start"))
    deadlocks, waits = status("lock_deadlocks"), status("lock_row_lock_waits")
    schedule, run = Schedule.objects.get(), Run.objects.get()
    spare = Schedule.objects.get(job_id=scheduler.every(days=1).run("note").job_id)
    with transaction.atomic():
        # InnoDB rolls back the transaction that has written less, which must be the worker's.
        Tag.objects.bulk_create(Tag(schedule=spare, digest=str(number)) for number in range(200))
        Run.objects.select_for_update().get(id=run.id)
        journal.open("go")
        wait_until(lambda: status("lock_row_lock_waits") > waits)
        Schedule.objects.select_for_update().get(id=schedule.id)
    wait_until(lambda: statuses(job) == ["succeeded"])
    assert status("lock_deadlocks") > deadlocks
    assert (len(journal("start")), "ERROR" in worker.stderr) == (1, False)


@pytest.mark.services
@pytest.mark.databases("postgresql")
def test_a_worker_leaves_djangos_connection_pool_to_its_jobs(site):
    site.worker(env={"TEST_POOL_SIZE": "2"})
    with transaction.atomic():
        jobs = [now().run("query") for _ in range(30)]
    wait_until(lambda: all(statuses(job) == ["succeeded"] for job in jobs))


@pytest.mark.databases("postgresql", "mysql")
def test_a_log_handler_that_raises_and_a_cut_connection_end_no_thread_of_a_private_store(transactional_db, monkeypatch):
    class Raising(logging.Handler):
        def emit(self, record):
            raise ConnectionError

    monkeypatch.setattr(logging.getLogger("django_chronis"), "handlers", [Raising()])
    adapted = logging.LoggerAdapter(logging.getLogger("django_chronis"))
    with PollingScheduler(DatabaseStorage(url=database_url()), polling_interval_seconds=0.05, logger=adapted) as own:
        own.query_jobs()
        cut_connections()
        with pytest.raises(OperationalError):
            own.query_jobs()
        job = own.every(seconds=1).config(start_at=timezone.now(), max_runs=2).run(lambda: 1 / 0)
        wait_until(lambda: statuses(job).count("failed") == 2)
    own.gateway.caller().store.disconnect()


@pytest.mark.databases("sqlite")
def test_a_second_signal_ends_the_worker_even_while_the_database_is_locked(site, journal):
    worker = site.worker(env={"DATABASE_URL": f"{database_url()}?timeout=600"})
    now().run("wait")
    wait_until(lambda: journal("start"))
    with transaction.atomic():
        Schedule.objects.update(priority=0)
        worker.send(signal.SIGTERM)
        wait_until(lambda: "Stopping" in worker.stderr)
        assert worker.stop() == 0
    assert "1 outcomes could not be stored" in worker.stderr
