"""`run_scheduler` hands runs to other processes, on a SQLite file that also holds django-tasks-db's tables."""

import os
import socket
import subprocess
import uuid
from datetime import UTC, datetime

import pytest

from django_chronis import DatabaseStorage, PollingScheduler
from tests.processes import Site, wait_until

pytestmark = [
    pytest.mark.services,
    pytest.mark.once,
    pytest.mark.filterwarnings("ignore:The function .* is not registered"),  # It is, in the site's processes.
]
REDIS_URL = os.environ.get("REDIS_URL", "redis://127.0.0.1:6379")


class Shop:
    def __init__(self, folder):
        self.site = Site(folder)
        self.prefix = f"chronis-test-{uuid.uuid4().hex}:"
        self.env = {
            "DJANGO_SETTINGS_MODULE": "tests.handoff.settings",
            "DATABASE_URL": f"sqlite:///{folder / 'shop.sqlite3'}",
            "TEST_BROKER": REDIS_URL,
            "TEST_PREFIX": self.prefix,
        }
        migration = self.start("migrate")
        assert migration.wait() == 0, migration.stderr
        self.jobs = PollingScheduler(DatabaseStorage(url=self.env["DATABASE_URL"]))

    def start(self, *arguments):
        return self.site.start(*arguments, env=self.env)

    def start_celery(self):
        arguments = ["-A", "tests.handoff.shop.celery", "worker", "--pool=solo", "--queues=shop,slow"]
        return self.start("shell", "-c", f"from celery.bin.celery import celery; celery({arguments})")

    def now(self, **options):
        return self.jobs.once(datetime.now(UTC)).config(if_missed="run_once", **options)

    def ended_run(self, job_id):
        return wait_until(lambda: [run for run in self.jobs.get_runs(job_id) if run.finished_at])[0]


class Broker:
    """A Redis of the test's own, which it may stop."""

    def __init__(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self._folder, self._process = folder, None

    def start(self):
        log = self._folder / f"redis-{uuid.uuid4().hex}.log"
        log.touch()
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", "", "--logfile", log]
        self._process = subprocess.Popen(command, cwd=self._folder)
        wait_until(lambda: "Ready to accept" in log.read_text())

    def stop(self):
        if self._process:
            self._process.terminate()
            self._process.wait()


@pytest.fixture
def shop(tmp_path, django_db_blocker):
    with django_db_blocker.unblock():
        shop = Shop(tmp_path)
        yield shop
        shop.site.close()


@pytest.fixture
def shared_redis(shop):
    import redis

    with redis.Redis.from_url(REDIS_URL) as client:
        client.ping()
        yield
        shop.site.close()
        for key in client.scan_iter(f"{shop.prefix}*"):
            client.delete(key)


@pytest.fixture
def broker(shop, tmp_path):
    broker = Broker(tmp_path)
    shop.env["TEST_BROKER"] = f"redis://127.0.0.1:{broker.port}"
    yield broker
    broker.stop()


def test_a_celery_worker_runs_each_task_under_its_runs_id(shop, shared_redis, journal):
    plain = shop.now().run("ship", 7, to="Köln")
    routed = shop.now(
        metadata={"celery": {"queue": "slow", "headers": {"a": 1}, "expires": "2999-01-01T00:00:00+00:00"}}
    )
    jobs = [plain, routed.run("ship"), shop.now().run("ship slowly", 8)]
    celery = shop.start_celery()
    shop.start("run_scheduler")
    wait_until(lambda: shop.jobs.get_job("shop.bill"))
    shop.jobs.run_now("shop.bill")

    runs = [shop.ended_run(job_id) for job_id in (*(job.job_id for job in jobs), "shop.bill")]
    assert [(run.status, run.task_id) for run in runs] == [("handed_off", run.run_id) for run in runs]
    wait_until(lambda: len(journal()) == 4)
    first, second, third, declared = (journal(id=run.run_id)[0] for run in runs)
    assert (first["args"], first["kwargs"], first["queue"], first["pid"]) == ([7], {"to": "Köln"}, "shop", celery.pid)
    assert (second["queue"], second["headers"]["a"]) == ("slow", 1)
    assert (third["queue"], third["args"]) == ("slow", [8])
    assert declared["what"] == "bill"


def test_with_the_broker_down_the_attempt_fails_and_is_retried(shop, broker, journal):
    lone, patient = shop.now().run("ship"), shop.now(retry=10, retry_delay=0.2).run("ship")
    shop.start("run_scheduler")
    failed = shop.ended_run(lone.job_id)
    assert (failed.status, failed.task_id) == ("failed", None)
    assert "Connection refused" in failed.error
    wait_until(lambda: shop.jobs.get_runs(patient.job_id)[0].attempt > 1)

    broker.start()
    run = shop.ended_run(patient.job_id)
    assert (run.status, run.task_id) == ("handed_off", run.run_id)
    celery = shop.start_celery()
    assert [entry["id"] for entry in wait_until(journal)] == [run.run_id]
    celery.popen.kill()

    # A connection that died while nothing was due costs no attempt.
    broker.stop()
    broker.start()
    assert shop.ended_run(shop.now().run("ship").job_id).status == "handed_off"


@pytest.mark.both_djangos
def test_a_django_tasks_db_worker_runs_the_task(shop, journal):
    jobs = shop.now().run("pack", order_id=7), shop.now().run("pack slowly", 8)
    assert shop.start("run_scheduler", "--once").wait() == 0
    runs = [shop.ended_run(job.job_id) for job in jobs]
    assert ([run.status for run in runs], journal()) == (["handed_off"] * 2, [])

    worker = shop.start("db_worker", "--batch", "--no-startup-delay", "--no-reload", "--queue-name=*")
    assert worker.wait() == 0, worker.stderr
    done = [journal(id=run.task_id, pid=worker.pid) for run in runs]
    assert [(entry["order_id"], entry["queue"]) for (entry,) in done] == [(7, "default"), (8, "slow")]
