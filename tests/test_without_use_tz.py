"""A site with USE_TZ = False, whose zone repeats 01:30 on 7 November 2027."""

import json

from django.db import connection

from django_chronis import scheduler
from tests.processes import wait_until

NAIVE = {"TEST_USE_TZ": "0", "TEST_TIME_ZONE": "America/Chicago"}
PROGRAM = """
import json
from django.contrib.auth.models import User
from django.test import Client
from django.urls import reverse
from django_chronis import scheduler
from django_chronis.models import Schedule
from django_chronis.testing import simulate

with simulate("2027-11-07T06:00:00Z") as clock:
    scheduler.once("2027-11-07T06:30:00Z").config(job_id="first").run("note")
    scheduler.once("2027-11-07T07:30:00Z").config(job_id="second").run("note")
    scheduler.every(minutes=30).config(job_id="often", owner="ada", end_at="2027-11-07T08:00:00Z").run("note")
    upcoming = [scheduler.get_job(name).next_run_time for name in ("first", "second")]
    clock.advance(hours=1, minutes=45)
    slots = [run.scheduled_for for run in scheduler.get_runs("often")]
    ran = [scheduler.get_runs(name)[0].started_at for name in ("first", "second")]
    client = Client(SERVER_NAME="localhost")
    client.force_login(User.objects.create_superuser("root"))
    key, run = Schedule.objects.get(job_id="second").pk, scheduler.get_runs("second")[0].run_id
    pages = [reverse(f"admin:django_chronis_{name}_changelist") for name in ("dashboard", "job", "run", "worker")]
    pages.append(reverse("admin:django_chronis_run_change", args=[run]))
    answers = [client.get(page) for page in pages]
print(json.dumps([upcoming, slots, ran, [each.status_code for each in answers], answers[-1].text], default=str))
"""


def test_instants_stay_apart_in_the_repeated_hour(site):
    process = site.start("shell", "--no-imports", "-c", PROGRAM, env=NAIVE)
    assert process.wait() == 0, process.stderr
    upcoming, slots, ran, statuses, page = json.loads(process.stdout)
    assert upcoming == ran == ["2027-11-07 06:30:00+00:00", "2027-11-07 07:30:00+00:00"]
    assert slots == [f"2027-11-07 {time}:00+00:00" for time in ("07:30", "07:00", "06:30")]
    assert statuses == [200] * 5
    assert "01:30" in page
    # This process has USE_TZ on, and so takes what is stored for UTC.
    assert [str(scheduler.get_runs(name)[0].started_at) for name in ("first", "second")] == ran


def test_a_worker_runs_what_a_process_with_use_tz_stored(site):
    worker = site.worker(env=NAIVE)
    job = scheduler.once().run("note")
    (run,) = wait_until(lambda: [run for run in scheduler.get_runs(job.job_id) if run.finished_at])
    assert (run.status, run.scheduled_for) == ("succeeded", job.next_run_time)
    assert worker.stop() == 0
    assert "Warning" not in worker.stderr


def test_the_tables_can_be_made_anew(site):
    for target in ["django_chronis", "zero"], []:
        process = site.start("migrate", *target, env=NAIVE)
        assert process.wait() == 0, process.stderr
    connection.close()
    assert scheduler.once().run("note").status == "scheduled"
