import asyncio
import os
import secrets
import threading
import time
from datetime import UTC, datetime

import pytest
from django.core.management import CommandError, call_command

from django_chronis import InMemoryLock, InMemoryStorage, InvalidScheduleError, PollingScheduler, RedisLock
from django_chronis.testing import simulate
from tests.conftest import START
from tests.processes import wait_until

pytestmark = [pytest.mark.once, pytest.mark.django_db]


@pytest.fixture(params=["memory", pytest.param("redis", marks=pytest.mark.services)])
def locks(request):
    """Two adapters on the same locks, as two processes would have."""
    if request.param == "memory":
        return (InMemoryLock(),) * 2
    import redis

    client = redis.Redis.from_url(os.environ.get("REDIS_URL", "redis://127.0.0.1:6379"))
    prefix = f"chronis-test:{secrets.token_hex(4)}:"
    return RedisLock(client, prefix), RedisLock(client, prefix)


def test_a_lock_is_exclusive_until_it_is_released_or_expires(locks):
    ours, theirs = locks
    assert [ours.acquire("a", 30), theirs.acquire("a", 30), theirs.acquire("b", 0.05)] == [True, False, True]
    assert [ours.extend("a", 30), ours.release("a"), ours.extend("a", 30)] == [True, True, False]
    assert theirs.acquire("a", 1)
    wait_until(lambda: ours.acquire("b", 1))


@pytest.mark.parametrize("asynchronous", [False, True])
def test_a_run_waits_for_its_lock_and_holds_it_for_longer_than_its_ttl(locks, asynchronous):
    ours, theirs = locks
    started, go = threading.Event(), threading.Event()

    def job():
        started.set()
        go.wait(60)

    async def async_job():
        await asyncio.to_thread(job)

    assert theirs.acquire("report", 60)
    with PollingScheduler(InMemoryStorage(), ours, polling_interval_seconds=0.05, lock_ttl_seconds=1.5) as scheduler:
        scheduler.once(when=datetime.now(UTC)).config(job_id="report").run(async_job if asynchronous else job)
        wait_until(lambda: any("Waiting for the lock" in (run.reason or "") for run in scheduler.get_runs("report")))
        assert not started.is_set()
        theirs.release("report")
        assert started.wait(60)
        past_ttl = time.monotonic() + 1.8
        assert wait_until(lambda: "stolen" if theirs.acquire("report", 1) else time.monotonic() > past_ttl) is True
        go.set()
    (run,) = scheduler.get_runs("report")
    assert (run.status, run.attempt, run.reason) == ("succeeded", 1, None)
    assert theirs.acquire("report", 1)


def test_a_lock_of_ones_own_that_fails_makes_the_run_wait():
    calls = []

    class Flaky:
        def acquire(self, key, ttl_seconds):
            calls.append(("acquire", key, ttl_seconds))
            if len(calls) == 1:
                raise ConnectionError
            return True

        def extend(self, key, ttl_seconds):
            calls.append("extend")

        def release(self, key):
            calls.append(("release", key))

    scheduler = PollingScheduler(lock_adapter=Flaky(), lock_ttl_seconds=45)
    with simulate(START, scheduler=scheduler) as clock:
        scheduler.once(when=clock.now).config(job_id="a").run(lambda: calls.append("job"))
        clock.advance(seconds=1)
    assert calls == [("acquire", "a", 45), ("acquire", "a", 45), "job", ("release", "a")]


def test_a_run_whose_lock_has_expired_leaves_the_next_holders_alone(locks):
    ours, theirs = locks
    scheduler = PollingScheduler(lock_adapter=ours, lock_ttl_seconds=0.05)
    with simulate(START, scheduler=scheduler) as clock:  # Nothing extends a lock here.
        scheduler.once().config(job_id="a").run(lambda: wait_until(lambda: ours.acquire("a", 60)))
        clock.advance()
    assert (scheduler.get_runs("a")[0].result, theirs.acquire("a", 1), ours.release("a")) == (True, False, True)


def test_two_runs_of_one_worker_never_hold_the_same_key_of_a_lock_that_cannot_tell_them_apart():
    calls, go = [], threading.Event()

    class Expired:
        def acquire(self, key, ttl_seconds):
            calls.append("acquire")
            return True

        def extend(self, key, ttl_seconds):
            return False

        def release(self, key):
            calls.append("release")

    with PollingScheduler(InMemoryStorage(), Expired(), polling_interval_seconds=0.05) as scheduler:
        scheduler.every(hours=1).config(job_id="a", overlap="allow").run(go.wait, 60)
        scheduler.run_now("a"), scheduler.run_now("a")
        wait_until(lambda: len(calls) > 1 or any(run.reason for run in scheduler.get_runs("a")))
        go.set()
        wait_until(lambda: len(calls) == 4)
    assert calls == ["acquire", "release"] * 2


class AsyncLock(InMemoryLock):
    async def release(self, key):
        return super().release(key)


def test_a_lock_with_a_coroutine_method_is_refused(settings):
    with pytest.raises(InvalidScheduleError, match="its release is a coroutine"):
        PollingScheduler(lock_adapter=AsyncLock())
    settings.CHRONIS = {"LOCK": f"{__name__}.AsyncLock"}
    with pytest.raises(CommandError, match="its release is a coroutine"):
        call_command("run_scheduler", "--once")


@pytest.mark.services
def test_an_asyncio_redis_client_is_refused():
    import redis.asyncio

    with pytest.raises(InvalidScheduleError, match=r"Give it a redis\.Redis"):
        RedisLock(redis.asyncio.Redis())


@pytest.mark.filterwarnings("ignore:coroutine .* was never awaited")
def test_an_awaitable_from_a_plain_method_does_not_count_as_the_lock(caplog):
    class Wrapper(InMemoryLock):
        def acquire(self, key, ttl_seconds):
            return asyncio.sleep(0, True)

    scheduler = PollingScheduler(lock_adapter=Wrapper())
    with simulate(START, scheduler=scheduler) as clock:
        scheduler.once().config(job_id="a").run(print)
        clock.advance()
    assert (scheduler.get_runs("a")[0].status, "returned an awaitable" in caplog.text) == ("pending", True)
