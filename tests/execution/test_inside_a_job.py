import signal
from datetime import UTC, datetime, timedelta

import pytest
from django.contrib.auth.models import Group

from django_chronis import Progress, scheduler
from django_chronis.models import Attempt, Run, Schedule
from tests.execution.places import finished
from tests.history import runs
from tests.processes import wait_until

everywhere = pytest.mark.parametrize("place", ["thread", "loop", "child"])


def start(place, name, *args, **options):
    return scheduler.once().config(isolate=place == "child", **options).run("a" * (place == "loop") + name, *args)


def row(job):
    return Run.objects.get(schedule__job_id=job.job_id)


@everywhere
def test_a_running_attempt_shows_what_it_reported_and_a_lost_one_keeps_it(site, journal, place, admin_client):
    worker, job = site.worker(LEASE=3), start(place, "report", 5000, max_retries=1, retry_delay_seconds=0)
    wait_until(lambda: runs(job) and runs(job)[0].progress == Progress(100_000, 200_000, "Loading <b>"))
    wait_until(lambda: row(job).checkpoint_json and "Line 4999." in row(job).log)
    page = admin_client.get(f"/admin/django_chronis/run/{row(job).id}/change/").content.decode()
    assert '<progress value="100000" max="200000"></progress> 100,000 of 200,000: Loading &lt;b&gt;' in page
    assert all(text in page for text in ("Line 0.", "[... cut ...]", "Line 4999."))
    printed = site.start("chronis", "log", job.job_id)
    assert printed.wait() == 0
    assert all(text in printed.stdout for text in ("Line 4999.", "200000"))

    worker.send(signal.SIGKILL)
    site.worker(LEASE=3)
    wait_until(lambda: len(journal("start")) == 2)
    assert [each["checkpoint"] for each in journal("start")] == [None, {"attempt": 1}]
    lost = Attempt.objects.get()
    assert (lost.status, lost.log.endswith("Line 4999.")) == ("lost", True)


@everywhere
def test_a_deploy_carries_a_run_over_at_no_cost_in_attempts(site, journal, place):
    old, job = site.worker(), start(place, "resumable")
    wait_until(lambda: journal("start"))
    assert old.stop() == 0
    assert [(run.status, run.attempt) for run in runs(job)] == [("pending", 0)]
    journal.open("go")
    site.worker()
    assert (finished(job).status, finished(job).attempt, finished(job).reason) == ("succeeded", 1, None)
    assert [(each["checkpoint"], each["stopping"]) for each in journal("start")] == [(None, False), (41, False)]
    assert [line.partition(": ")[2] for line in row(job).log.splitlines()] == ["Begun from None.", "Begun from 41."]


@pytest.mark.once
def test_stop_is_a_request_to_a_job_that_listens_and_its_run_is_not_tried_again(site, journal, admin_client):
    site.worker()
    jobs = [start(place, "resumable", how) for place in ("thread", "loop", "child") for how in ("put off", "return")]
    deaf_thread, deaf_child = start("thread", "wait"), start("child", "resumable", "ignore")
    wait_until(lambda: len(journal("start")) == 8)
    for job in *jobs, deaf_thread, deaf_child:
        assert admin_client.post(f"/admin/django_chronis/run/{row(job).id}/stop/").status_code == 302
    assert {(finished(job).status, finished(job).reason, row(job).checkpoint_json) for job in jobs} == {
        ("cancelled", "Stopped on request.", "41")
    }
    assert finished(deaf_child).status == "cancelled"
    assert runs(deaf_thread)[0].status == "running"
    journal.open("go")
    assert finished(deaf_thread).status == "succeeded"


def test_a_worker_that_has_lost_the_run_cannot_change_its_checkpoint(site, journal):
    zombie, job = site.worker(), start("thread", "resumable")
    wait_until(lambda: journal("start"))
    Run.objects.update(attempt=2, checkpoint_json='"of the next attempt"')
    Schedule.objects.update(stamp=1)
    assert zombie.stop() == 0
    assert (row(job).status, row(job).checkpoint_json) == ("running", '"of the next attempt"')


def test_a_child_that_dies_keeps_its_last_line_and_checkpoint(site):
    site.worker()
    job = start("child", "log_and_die", max_retries=1, retry_delay_seconds=0)
    assert finished(job).status == "failed"
    assert Attempt.objects.get().log.endswith("Last words, from None.")
    assert row(job).log.endswith("Last words, from 1.")
    assert "None" not in row(job).log


@pytest.mark.once
def test_a_childs_signal_handler_may_interrupt_a_checkpoint_and_save_its_own(site):
    site.worker()
    job = start("child", "checkpoint_under_alarms")
    assert (finished(job).result, row(job).checkpoint_json) == ([False, None], '"from the handler"')


@pytest.mark.parametrize("place", ["thread", "child"])
def test_a_checkpoint_commits_or_rolls_back_with_the_jobs_transaction(site, place):
    site.worker()
    job = start(place, "checkpoint_in_transactions")
    assert finished(job).result == ["rolled back", "kept"]
    assert (row(job).checkpoint_json, Group.objects.get().name) == ('"kept"', "kept")


def test_every_place_finds_the_last_success_and_can_give_up(site, journal):
    site.worker()
    for place in "thread", "loop", "child":
        slot = datetime.now(UTC) - timedelta(seconds=1)
        job = scheduler.once(when=slot).config(isolate=place == "child").run("a" * (place == "loop") + "recall")
        finished(job)
        Schedule.objects.update(last_success_slot=None)  # As release 0.1.0 leaves it.
        scheduler.run_now(job.job_id)
        wait_until(lambda job=job: len(journal("recalled", job_id=job.job_id)) == 2)
        assert [each["last_success"] for each in journal("recalled", job_id=job.job_id)] == [None, slot.isoformat()]

        run = finished(start(place, "refuse", max_retries=3, retry_delay_seconds=0))
        assert (run.status, run.attempt, run.error) == ("failed", 1, "django_chronis.errors.GiveUp: No such order")


@pytest.mark.once
def test_middleware_surrounds_the_attempt_in_its_own_process_and_on_failure_gets_the_traceback(site, journal):
    worker = site.worker(MIDDLEWARE=["tests.site.long_jobs.around"])
    for place in "thread", "loop", "child":
        job = start(place, "break_down", metadata={"tenant": "acme"}, on_failure="traceback_noted")
        assert finished(job).error == "KeyError: 'vendor'"
        entered, left = journal(job_id=job.job_id)
        assert (entered["tenant"], left["error"], entered["pid"] != worker.pid) == (
            "acme",
            "KeyError",
            place == "child",
        )
    wait_until(lambda: len(journal("on_failure")) == 3)
    assert all(
        each["type"] == "KeyError" and 'raise KeyError("vendor")' in each["text"] for each in journal("on_failure")
    )
