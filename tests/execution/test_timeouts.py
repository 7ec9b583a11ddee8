import asyncio
import threading
import time
from datetime import UTC, datetime, timedelta

import pytest
from asgiref.sync import sync_to_async

from django_chronis import InMemoryStorage, JobTimeoutError, PollingScheduler, SchedulerWarning, operations, scheduler
from tests.history import runs, statuses
from tests.processes import is_alive, wait_until


def now(on=scheduler, **options):
    return on.once(when=datetime.now(UTC)).config(**options)


@pytest.fixture
def own(db):
    with PollingScheduler(InMemoryStorage(), polling_interval_seconds=0.05, lock_ttl_seconds=4) as own:
        yield own


def outcome(own, job):
    return [(run.status, run.attempt) for run in own.get_runs(job.job_id)]


def test_a_job_that_blocks_for_ever_is_killed_with_its_subprocess_and_delays_no_other(site, journal):
    site.worker()
    hung = now(timeout=2, on_failure="failed").run("hang")
    (started,) = wait_until(lambda: journal("start"))
    other = scheduler.once(when=datetime.now(UTC) + timedelta(seconds=0.5)).run("note")
    (failure,) = wait_until(lambda: journal("on_failure"))
    assert (statuses(hung), failure["error"]) == (["timed_out"], "JobTimeoutError")
    assert not is_alive(started["pid"])
    wait_until(lambda: not is_alive(started["helper"]))
    assert runs(other)[0].finished_at < runs(hung)[0].finished_at


def test_an_async_job_is_cancelled_and_retried(site, journal):
    site.worker()
    job = now(timeout=0.1, retry=1, retry_delay=0).run("await")
    wait_until(lambda: statuses(job) == ["timed_out"])
    assert [entry["what"] for entry in journal()] == ["start", "cancelled"] * 2
    assert runs(job)[0].error.endswith("JobTimeoutError: The job ran past its timeout of 0.1 s.")


def test_an_operator_can_stop_a_child_or_an_async_job(site, journal):
    site.worker()
    jobs = [now(isolate=True, retry=3).run("wait"), now(retry=3).run("await")]
    for started in wait_until(lambda: len(journal("start")) == 2 and journal("start")):
        operations.stop_run(scheduler.gateway.caller(), started["run_id"])
    wait_until(lambda: [statuses(job) for job in jobs] == [["cancelled"]] * 2)
    assert journal("end") == []


@pytest.mark.once
def test_a_closure_gets_an_exception_in_its_thread_and_a_warning_at_creation(own):
    errors = []

    def spin():
        while True:
            try:
                time.sleep(0.01)
            except Exception:
                continue

    with pytest.warns(SchedulerWarning, match="best effort"):
        job = now(own, timeout=0.1, on_failure=lambda job_id, error, job: errors.append(error)).run(spin)
    wait_until(lambda: errors)
    assert (outcome(own, job), type(errors[0])) == ([("timed_out", 1)], JobTimeoutError)


@pytest.mark.once
@pytest.mark.filterwarnings("ignore:A child process cannot import")
@pytest.mark.parametrize("asynchronous", [False, True])
def test_a_stuck_thread_makes_the_worker_unhealthy_and_holds_back_the_retry(own, asynchronous):
    starts, go = [], threading.Event()

    def block():
        starts.append(1)
        go.wait(60)

    async def block_in_a_thread():
        await sync_to_async(block)()

    store = own.gateway.caller().store
    job = now(own, timeout=0.2, retry=1, retry_delay=0).run(block_in_a_thread if asynchronous else block)
    wait_until(lambda: job.job_id in operations.health(store).summary)
    assert (operations.health(store).healthy, outcome(own, job), len(starts)) == (False, [("running", 1)], 1)
    go.set()
    wait_until(lambda: outcome(own, job) == [("succeeded", 2)] and operations.health(store).healthy)


@pytest.mark.once
def test_each_async_run_has_its_own_thread_for_sync_calls(own):
    both = threading.Barrier(2, timeout=30)

    async def meet():
        await sync_to_async(both.wait)()

    jobs = [now(own).run(meet), now(own).run(meet)]
    wait_until(lambda: all(own.get_job(job.job_id).status == "completed" for job in jobs))


@pytest.mark.once
def test_an_exit_in_a_task_that_a_job_started_does_not_end_the_event_loop(own):
    async def leave():
        raise SystemExit

    async def start_a_task():
        await asyncio.create_task(leave())

    first = now(own).run(start_a_task)
    wait_until(lambda: outcome(own, first) == [("failed", 1)])
    second = now(own).run(asyncio.sleep, 0)
    wait_until(lambda: outcome(own, second) == [("succeeded", 1)])


@pytest.mark.once
def test_an_async_job_that_makes_no_sync_call_starts_no_thread(own, monkeypatch):
    started, start = [], threading.Thread.start

    def note_and_start(thread):
        started.append(threading.current_thread().name)
        start(thread)

    monkeypatch.setattr(threading.Thread, "start", note_and_start)
    job = now(own).run(asyncio.sleep, 0)
    wait_until(lambda: outcome(own, job) == [("succeeded", 1)])
    assert "chronis-async" not in started
