"""Sites migrate first and restart later, so a released worker must go on working on today's tables."""

import subprocess
import tarfile
from datetime import timedelta

import pytest
from django.utils import timezone

from django_chronis import scheduler
from tests.history import fresh, runs, statuses
from tests.processes import ROOT, wait_until

RELEASES = {"0.1.0": "cfcbecee5b25f2efbf1d13bee6c31b0fed2612b6"}

pytestmark = pytest.mark.services  # It needs git, and the project's history.


@pytest.fixture(params=RELEASES)
def released(request, tmp_path):
    """The `prefix` that starts a process from that release's code."""
    archive = tmp_path / "release.tar"
    subprocess.run(["git", "archive", "-o", archive, RELEASES[request.param]], cwd=ROOT, check=True)
    with tarfile.open(archive) as files:
        files.extractall(tmp_path, filter="data")
    return "env", f"--chdir={tmp_path}", f"PYTHONPATH={tmp_path}"


def test_a_released_worker_runs_what_it_knows_and_leaves_the_rest_to_a_new_one(site, journal, released):
    now = timezone.now().replace(microsecond=0)
    once = scheduler.once(now).config(if_missed="run_once")
    known = [once.run("note"), once.config(retry=1, retry_delay=0).run("fail", times=1)]
    backlog = scheduler.every(minutes=1).config(start_at=now - timedelta(minutes=9), if_missed="run_all", max_runs=10)
    known.append(backlog.run("note"))
    skipped = scheduler.skip_job(once.run("note").job_id)
    unknown = [scheduler.rrule("FREQ=SECONDLY").run("note"), once.config(exclude=["2099-01-01"]).run("note")]

    old = site.worker(prefix=released)
    wait_until(lambda: all(fresh(job).status == "completed" for job in known))
    assert old.stop() == 0
    assert [statuses(job) for job in known] == [["succeeded"], ["succeeded"], ["succeeded"] * 10]
    assert [(fresh(job).status, runs(job)) for job in (*unknown, skipped)] == [("scheduled", [])] * 3

    site.worker()
    wait_until(lambda: all("succeeded" in statuses(job) for job in unknown) and statuses(skipped) == ["skipped"])


def test_a_rule_of_a_new_kind_that_a_released_consumer_marks_broken_does_not_stay_so(site, released):
    rule = scheduler.rrule("FREQ=SECONDLY").emit({}, namespace="bot")
    scheduler.every(seconds=1).emit({}, namespace="bot")  # It makes the consumer look through the namespace.
    old = site.start("chronis", "daemon", "--namespace", "bot", "--poll-interval", "0.1", prefix=released)
    wait_until(lambda: fresh(rule).status == "broken")
    assert (old.stop(), runs(rule)) == (0, [])

    site.worker()
    wait_until(lambda: "emitted" in statuses(rule))
