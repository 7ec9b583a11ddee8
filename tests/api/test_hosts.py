"""The package in other people's programs and sites."""

from pathlib import Path

import pytest

from tests.api.programs import python

pytestmark = [pytest.mark.once, pytest.mark.both_djangos]

SCRIPT = Path(__file__).with_name("standalone_script.py")

HOSTILE_SITE = """
class Router:
    def db_for_read(self, model, **hints): return "default"
    def db_for_write(self, model, **hints): return "default"
    def allow_migrate(self, db, app_label, **hints): return False

SECRET_KEY = "x"
TIME_ZONE = "Asia/Kolkata"
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "site.sqlite3"}}
DATABASE_ROUTERS = [Router()]
"""
HOST_TEST = """
import runpy
from django.conf import settings
from django.db import connections
from django.test import SimpleTestCase, TestCase
from django_chronis import InMemoryStorage, PollingScheduler
from django_chronis.testing import simulate

class Threads(TestCase):
    def test_script(self):
        runpy.run_path(%r)["scheduler"].stop()
        self.assertEqual((list(settings.DATABASES), list(connections)), (["default"], ["default"]))

class Simulated(SimpleTestCase):
    def test_operations(self):
        own = PollingScheduler(InMemoryStorage())
        with simulate("2027-01-04T10:00Z", scheduler=own) as clock:
            rule = own.every(hours=1).config(owner="a", job_id="r", metadata={"a": 1}).emit()
            own.pause_owner("a"), own.resume_owner("a"), own.run_now("r"), own.explain("r")
            own.snooze_job("r", duration="3h"), own.update_job("r", hours=2, metadata={})
            clock.advance(hours=2)
            own.explain("r", "2027-01-04T11:00Z"), own.cancel_job("r"), own.delete_job("r")
        self.assertEqual((len(clock.events), rule.timezone), (2, "Asia/Kolkata"))
"""
REPLICATED_SITE = """
import django, sys
from django.conf import settings
from django.core.management import call_command

class Router:
    def db_for_read(self, model, **hints): return "replica"
    def db_for_write(self, model, **hints): return "primary"

aliases = "default", "primary", "replica", "jobs"
settings.configure(
    INSTALLED_APPS=["django_chronis"],
    DATABASES={alias: {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"} for alias in aliases},
    DATABASE_ROUTERS=[Router()],
)
django.setup()
from django.test import override_settings
from django_chronis import DatabaseStorage, PollingScheduler, scheduler
from django_chronis.testing import simulate

for alias, chronis in ("primary", {}), ("jobs", {"DATABASE": "jobs"}):
    call_command("migrate", database=alias, verbosity=0)  # Any other alias has no tables, so using it fails.
    with override_settings(CHRONIS=chronis), simulate("2027-01-04T10:00Z") as clock:
        scheduler.every(hours=1).config(job_id=alias, owner="a", metadata={"a": 1}).emit()
        scheduler.pause_owner("a"), scheduler.resume_owner("a"), scheduler.snooze_job(alias, duration="2h")
        clock.advance(hours=2)
        (job,) = scheduler.query_jobs({"metadata.a": 1})
        print(scheduler.explain(alias, clock.now).code, job.job_id)
print(*[job.job_id for job in PollingScheduler(DatabaseStorage(using="jobs")).query_jobs()])
"""


def test_a_plain_script_needs_no_settings_and_leaves_no_file_behind(tmp_path):
    assert python(tmp_path, SCRIPT, TZ="America/Los_Angeles", TMPDIR=str(tmp_path)) == "ok\n"
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("apps", [[], ["django_chronis"]])
def test_a_private_store_leaves_a_sites_databases_routers_and_tests_alone(tmp_path, apps):
    (tmp_path / "host.py").write_text(f"{HOSTILE_SITE}\nINSTALLED_APPS = {apps}")
    (tmp_path / "test_host.py").write_text(HOST_TEST % str(SCRIPT))
    assert "ok\n" in python(tmp_path, "-m", "django", "test", "--settings", "host")


def test_reads_and_writes_go_to_the_write_database_or_the_one_in_the_settings(tmp_path):
    assert python(tmp_path, "-c", REPLICATED_SITE).splitlines() == ["emitted primary", "emitted jobs", "jobs"]


def test_importing_constructing_and_decorating_touch_no_settings_or_models(tmp_path):
    program = """
import sys
import django_chronis.signals, django_chronis.testing
from django_chronis import *
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured

for each in scheduler, PollingScheduler(InMemoryStorage(), InMemoryLock()), PollingScheduler(DatabaseStorage(url="a")):
    each.on(hour=3).config(retry=1, on_failure=print)(each.function("it")(lambda: None))
try:
    scheduler.query_jobs()
except ImproperlyConfigured as error:
    print("InMemoryStorage()" in str(error))
print(settings.configured, "django_chronis.models" in sys.modules)
"""
    assert python(tmp_path, "-c", program).split() == ["True", "False", "False"]
    assert list(tmp_path.iterdir()) == []


def test_a_file_outlives_its_program_and_a_fork_can_use_it_from_a_loop(tmp_path):
    opening = "from django_chronis import *\nown = PollingScheduler(DatabaseStorage(url=%r))\n"
    program = """
import asyncio, os, signal

async def remind(title):
    own.every(hours=1).emit(title=title)

asyncio.run(remind("parent"))
if os.fork() == 0:
    signal.alarm(30)
    asyncio.run(remind("child"))
    os._exit(0)
os.wait()
"""
    python(tmp_path, "-c", opening % "new/store.db" + program)
    listing = "print([(job.name, job.timezone) for job in own.query_jobs()])"
    found = python(tmp_path, "-c", opening % f"sqlite:///{tmp_path}/new/store.db" + listing)
    assert found == "[('parent', 'UTC'), ('child', 'UTC')]\n"
