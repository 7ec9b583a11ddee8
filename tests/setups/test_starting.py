"""`start()` inside a site's other processes."""

import re
from concurrent.futures import ThreadPoolExecutor
from urllib.request import ProxyHandler, build_opener

import pytest
from django.db import connection, transaction

from django_chronis import scheduler
from django_chronis.models import Environment
from tests.history import statuses
from tests.processes import wait_until

WSGI = """
import os
from django.conf import settings
from django.core.wsgi import get_wsgi_application

settings.DATABASES["default"]["CONN_MAX_AGE"] = 0 if "TEST_POOL_SIZE" in os.environ else 60
get_wsgi_application()
from django.db import close_old_connections, connection
from django_chronis import scheduler

def session():
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_backend_pid()" if connection.vendor == "postgresql" else "SELECT CONNECTION_ID()")
        return cursor.fetchone()[0]

MASTER = session()
scheduler.start()

def application(environ, start_response):
    start_response("200 OK", [])
    answer = f"{os.getpid()} {session()} {MASTER}"
    close_old_connections()
    return [answer.encode()]
"""
APPS = """
from django.apps import AppConfig
from django_chronis import scheduler

class Extra(AppConfig):
    name = "extra"

    def ready(self):
        scheduler.start()
"""


@pytest.mark.services
@pytest.mark.parametrize(
    "env",
    [
        pytest.param({}, marks=pytest.mark.databases("postgresql", "mysql"), id="persistent"),
        pytest.param({"TEST_POOL_SIZE": "1"}, marks=pytest.mark.databases("postgresql"), id="pooled"),
    ],
)
def test_gunicorns_forks_share_no_connection_with_a_preloaded_scheduler(launch, tmp_path, env):
    (tmp_path / "preloaded.py").write_text(WSGI)
    flags = "--preload", "--workers=2", "--bind=127.0.0.1:0", "--no-control-socket"
    server = launch("-m", "gunicorn", *flags, "preloaded", **env)
    try:
        url = wait_until(lambda: re.search(r"Listening at: (\S+)", server.stderr))[1]

        def fetch(_):
            with build_opener(ProxyHandler({})).open(url, timeout=20) as response:
                return tuple(response.read().split())

        with ThreadPoolExecutor(4) as threads:
            answers = set(threads.map(fetch, range(12)))
        assert all(session != masters for _, session, masters in answers)
        assert len({session for _, session, _ in answers}) == len(answers)
        job = scheduler.once().run("query")
        wait_until(lambda: statuses(job) == ["succeeded"])
    finally:
        status = server.stop()
    assert status == 0


def test_start_closes_its_callers_connection_unless_a_transaction_is_open(transactional_db):
    with scheduler:
        assert connection.connection is None
    with transaction.atomic():
        job = scheduler.every(hours=1).run("note")
        scheduler.start()
    scheduler.stop()
    assert scheduler.get_job(job.job_id) is not None


@pytest.mark.once
def test_start_in_ready_says_what_to_do_and_lets_migrate_run(site, with_app, tmp_path):
    env = with_app(apps=APPS) | {"DATABASE_URL": f"sqlite:///{tmp_path}/new.sqlite3"}
    install = ["django_chronis", "0001"], "The scheduler's tables are missing"
    upgrade = ["django_chronis"], "The database lacks the migration django_chronis.0002_windows_and_causes, and "
    for arguments, cause in install, upgrade:
        process = site.start("migrate", *arguments, env=env)
        assert process.wait() == 0, process.stderr
        assert f"not started. {cause}" in process.stderr
        assert "Remove that call and run manage.py run_scheduler" in process.stderr
    process = site.start("shell", "-v0", "-c", "import django_chronis as c; print(c.scheduler.is_running())", env=env)
    assert (process.wait(), process.stdout) == (0, "True\n")


@pytest.mark.once
def test_start_in_ready_lets_a_copy_be_claimed(site, with_app):
    Environment.objects.create(id=1, name="production")
    process = site.start("chronis", "claim-database", env=with_app(apps=APPS), ENVIRONMENT="staging")
    assert (process.wait(), Environment.objects.get().name) == (0, "staging")
