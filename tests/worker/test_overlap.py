import pytest

from django_chronis import scheduler
from tests.history import fresh, history, runs, statuses
from tests.processes import wait_until


def slow_to_succeed(overlap):
    """Its first run is unfinished from 10:01 to 10:04:30, waiting for a retry."""
    failures = [RuntimeError()]

    def job():
        if failures:
            raise failures.pop()

    scheduler.register_job_function("slow", job)
    return scheduler.every(minutes=1).config(retry=1, retry_delay=210, overlap=overlap).run("slow")


@pytest.mark.parametrize(
    ("overlap", "during", "after"),
    [
        ("skip", ["pending", "skipped", "skipped", "skipped"], ["succeeded", "skipped", "skipped", "skipped"]),
        ("queue", ["pending", "pending", "skipped", "skipped"], ["succeeded", "succeeded", "skipped", "skipped"]),
        ("allow", ["pending", "succeeded", "succeeded", "succeeded"], ["succeeded"] * 4),
    ],
)
def test_a_waiting_retry_is_unfinished_for_each_overlap_policy(clock, overlap, during, after):
    job = slow_to_succeed(overlap)
    clock.advance(minutes=4)
    assert statuses(job) == during
    clock.advance(seconds=30)
    assert statuses(job) == after


def test_a_skipped_slot_names_the_run_that_it_overlapped(clock):
    job = slow_to_succeed("skip")
    clock.advance(minutes=2)
    first, second = runs(job)
    assert second.reason == f"Overlapped with {first.run_id}: it was unfinished."


def test_a_one_shot_waits_for_an_extra_run_instead_of_being_skipped(clock):
    job = scheduler.once(when="2027-01-04T10:01").config(retry=1, retry_delay=120).run("fail", times=1)
    scheduler.run_now(job.job_id, keep=True)
    clock.advance(minutes=10)
    assert (history(job), fresh(job).status) == (["10:00 succeeded", "10:01 succeeded"], "completed")


def test_two_workers_overlap_only_the_job_that_allows_it(site, journal):
    site.worker(), site.worker()
    jobs = {each: scheduler.every(seconds=1).config(overlap=each).run("wait") for each in ("skip", "queue", "allow")}
    wait_until(lambda: "skipped" in statuses(jobs["queue"]) and "skipped" in statuses(jobs["skip"]))
    wait_until(lambda: len(journal("start", job_id=jobs["allow"].job_id)) >= 3)
    assert len(journal("start", job_id=jobs["skip"].job_id)) == 1
    assert len(journal("start", job_id=jobs["queue"].job_id)) == 1
    assert (statuses(jobs["queue"])[:2], fresh(jobs["queue"]).status) == (["running", "pending"], "running")
    journal.open("go")
    wait_until(lambda: statuses(jobs["queue"])[:2] == ["succeeded", "succeeded"])
