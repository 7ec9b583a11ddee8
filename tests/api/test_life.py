import logging
import queue
import threading
from datetime import UTC, datetime

import pytest

from django_chronis import (
    DatabaseStorage,
    InMemoryStorage,
    InvalidScheduleError,
    PollingScheduler,
    SchedulerError,
    current_run,
)
from django_chronis.testing import simulate

pytestmark = pytest.mark.once


@pytest.fixture
def own(django_db_blocker):
    with django_db_blocker.unblock():
        # So long a poll interval that only being woken can start a job in time.
        own = PollingScheduler(InMemoryStorage(), polling_interval_seconds=3600)
        yield own
        own.stop()


def test_a_running_scheduler_sees_a_new_job_at_once_and_can_start_again(own):
    calls = queue.Queue()
    for turn in 1, 2:
        with own:
            assert own.is_running()
            with pytest.raises(SchedulerError, match="running already"):
                own.start()
            with pytest.raises(SchedulerError, match="running"), simulate("2027-01-04", scheduler=own):
                pass
            own.once(datetime.now(UTC)).run(calls.put, turn)
            assert calls.get(timeout=30) == turn
        assert not own.is_running()


@pytest.mark.parametrize("style", ["sync", "async"])
def test_a_job_can_stop_its_own_scheduler(own, style):
    async def halt():
        await own.astop()

    job = own.once(datetime.now(UTC)).run(halt if style == "async" else own.stop)
    main = threading.Thread(target=own.run_forever)
    main.start()
    main.join(60)
    assert not main.is_alive()
    assert [run.status for run in own.get_runs(job.job_id)] == ["succeeded"]


def test_two_throw_away_stores_share_nothing(own):
    own.every(hours=1).emit()
    assert PollingScheduler(InMemoryStorage()).query_jobs() == []


def test_runs_are_logged_to_the_logger_given(own, caplog):
    own = PollingScheduler(
        own.gateway.storage, logger=logging.getLogger("mine"), max_queue_size=5, executor_interval_seconds=1
    )
    with simulate("2027-01-04", scheduler=own) as clock:
        own.every(hours=1).run(int, "x")
        clock.advance(hours=1)
    assert [record.name for record in caplog.records] == ["mine"]


@pytest.mark.parametrize(
    ("make", "told"),
    [
        (lambda: PollingScheduler(storage_adapter={}), "Redis supplies locks"),
        (lambda: PollingScheduler(lock_adapter=threading.Lock()), "extend"),
        (lambda: PollingScheduler(polling_interval_seconds=0), "polling_interval_seconds is 0"),
        (lambda: PollingScheduler(max_workers=1.5), "max_workers is 1.5"),
        (lambda: PollingScheduler(on_failure="alert"), "Make it a function"),
        (lambda: DatabaseStorage(using="default", url="a.db"), "one of them"),
        (lambda: DatabaseStorage("sqlite:///a.db"), "as url="),
        (lambda: DatabaseStorage(url=""), "url is ''"),
    ],
)
def test_a_wrong_argument_is_refused_at_construction(make, told):
    with pytest.raises(InvalidScheduleError, match=told):
        make()


def test_there_is_no_current_run_outside_a_job():
    with pytest.raises(SchedulerError, match="outside a job"):
        current_run()
