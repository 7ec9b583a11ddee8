"""Which failures are tried again, and when."""

import sys
from itertools import pairwise

import pytest

from django_chronis import InvalidScheduleError, scheduler
from django_chronis.models import Run
from tests.history import at


def waits(clock, result):
    """The seconds from each attempt to the next."""
    clock.advance(days=30)
    run = Run.objects.get(id=result.id)
    starts = [*run.attempts.order_by("number").values_list("started_at", flat=True), run.started_at]
    return [(later - earlier).total_seconds() for earlier, later in pairwise(starts)]


@pytest.mark.parametrize("listed", [OSError, (KeyError, OSError), ["IOError"], "KeyError, builtins.ConnectionError"])
def test_with_retry_on_any_other_exception_fails_at_once(mill, clock, listed):
    task = mill.refuse.using(retry=2, retry_on=listed)
    results = [task.enqueue("os"), task.enqueue("value"), task.enqueue("retry")]
    clock.advance(hours=1)
    assert [(each.join().status, each.attempts) for each in results] == [("FAILED", 3), ("FAILED", 1), ("FAILED", 3)]


@pytest.mark.parametrize("wrong", [int, "OSErorr", "os.getpid", (), [OSError()], 3])
def test_what_is_no_exception_class_is_refused(mill, db, wrong):
    with pytest.raises(InvalidScheduleError, match="retry_on is"):
        mill.refuse.using(retry_on=wrong).enqueue("os")
    assert not Run.objects.exists()


def test_a_stored_name_imports_nothing(mill, clock):
    result = mill.refuse.using(retry=1, retry_on="this.Error").enqueue("os")
    assert (waits(clock, result), "this" in sys.modules) == ([], False)


def test_the_delay_doubles_up_to_the_longest(mill, clock):
    result = mill.refuse.using(retry=4, retry_delay="2h", retry_max_delay="12h").enqueue("os")
    assert waits(clock, result) == [7200, 14400, 28800, 43200]


def test_jitter_spreads_retries_without_cutting_the_first_delay_or_passing_the_longest(mill, clock):
    task = mill.refuse.using(retry=3, retry_delay=100, retry_max_delay=300, retry_jitter=True)
    first, second, third = zip(*[waits(clock, each) for each in [task.enqueue("os") for _ in range(8)]], strict=True)
    for found, least, most in (first, 100, 125), (second, 200, 250), (third, 240, 300):
        assert least <= min(found) < max(found) <= most


def test_a_real_worker_gives_tasks_jitter_and_jobs_their_exact_waits(mill, site):
    for _ in range(3):
        mill.refuse.using(retry=1).enqueue("os")
    scheduler.once().config(retry=1).run(mill.refuse, "os")
    site.once(env={"DJANGO_SETTINGS_MODULE": "tests.tasks.settings"})
    found = {run: (run.due_at - run.attempts.get().finished_at).total_seconds() for run in Run.objects.all()}
    assert [wait for run, wait in found.items() if run.schedule_id] == [60]
    assert len({wait for run, wait in found.items() if 60 < wait <= 75}) == 3


@pytest.mark.parametrize(("after", "seconds"), [("90", 90), (None, 60), ("Mon, 04 Jan 2027 10:05:00 GMT", 300)])
def test_retry_uses_an_attempt_and_waits_as_asked(mill, clock, journal, after, seconds):
    result = mill.refuse.using(retry=1).enqueue("retry", after)
    assert waits(clock, result) == [seconds]
    assert (result.join().status, [each["last"] for each in journal("refuse")]) == ("FAILED", [False, True])


def test_except_exception_does_not_swallow_retry_later(mill, clock):
    result = mill.refuse.enqueue("later", 600)
    clock.advance(hours=1)
    assert (result.join().return_value, result.attempts, result.finished_at) == (None, 1, at("10:10"))


def test_a_job_takes_the_same_policy(mill, clock):
    job = scheduler.once().config(retry=2, retry_on=[OSError], retry_max_delay=10).run(mill.refuse, "value")
    clock.advance(hours=1)
    assert (job.retry_on, job.retry_max_delay, scheduler.get_runs(job.job_id)[0].attempt) == ("OSError", 10, 1)
