"""Management commands as jobs."""

import sys
from datetime import timedelta

import pytest
from django.contrib.sessions.models import Session
from django.utils import timezone

from django_chronis import InvalidScheduleError, scheduler
from django_chronis.models import Run
from tests.history import runs, statuses
from tests.processes import wait_until

pytestmark = pytest.mark.once

SAY = """
import sys, time
from django.core.management import BaseCommand
from tests.site import journal

class Command(BaseCommand):
    def add_arguments(self, parser):
        parser.add_argument("word")
        parser.add_argument("--status", type=int)

    def handle(self, word, status, **options):
        journal.write("start")
        while not journal.is_open("go"):
            time.sleep(0.01)
        self.stdout.write(self.style.SUCCESS(f"written {word}"))
        self.stderr.write(f"warned {word}")
        print("printed", word, end="")
        sys.exit(status)
"""


def log(job):
    return Run.objects.get(schedule__job_id=job.job_id).log


def test_a_command_is_a_function_under_its_own_name(clock):
    Session.objects.create(session_key="old", expire_date=timezone.now() - timedelta(days=1))
    scheduler.on(hour=3)(scheduler.command("clearsessions"))
    checked = scheduler.once().run(scheduler.command("check"), tags=["models"])
    wrong = scheduler.once().run("manage.py check", "--nothing")
    streams = sys.stdout, sys.stderr
    clock.advance(days=1)
    assert (statuses("manage.py clearsessions"), Session.objects.count()) == (["succeeded"], 0)
    assert (checked.function, log(checked)) == ("manage.py check", "System check identified no issues (0 silenced).")
    assert "unrecognized arguments: --nothing" in runs(wrong)[0].error
    assert (sys.stdout, sys.stderr) == streams


@pytest.mark.filterwarnings("ignore:A child process cannot import")  # Not this process's stand-in.
def test_each_run_logs_its_own_output_in_a_thread_or_a_child(site, with_app, journal):
    declared = "from django_chronis import scheduler\nscheduler.command('say')"
    worker = site.worker(env=with_app(jobs=declared, **{"management/commands/say": SAY}))
    scheduler.register_job_function("manage.py say", lambda *args, **options: None)
    once = scheduler.once()
    jobs = {
        "zero": once.run("manage.py say", "zero", "--status", 0),
        "three": once.run("manage.py say", "three", status=3),
        "child": once.config(timeout=60).run("manage.py say", "child"),
    }
    wait_until(lambda: len(journal("start")) == 3)
    bystander = once.run("misbehave", "print")
    wait_until(lambda: statuses(bystander) == ["succeeded"])
    journal.open("go")
    assert worker.stop() == 0
    assert [runs(job)[0].error for job in jobs.values()] == [None, "SystemExit: 3", None]
    assert [log(job) for job in jobs.values()] == [f"written {w}\nwarned {w}\nprinted {w}" for w in jobs]
    assert journal("start", job_id=jobs["child"].job_id)[0]["pid"] != worker.pid
    assert ("from the job" in worker.stderr, "printed" in worker.stderr) == (True, False)


@pytest.mark.parametrize(
    ("name", "told"),
    [("clearsesions", "Did you mean 'clearsessions'"), ("check --deploy", "Give the name alone"), (None, "None")],
)
def test_what_is_no_command_is_refused(name, told):
    with pytest.raises(InvalidScheduleError, match=told):
        scheduler.command(name)
