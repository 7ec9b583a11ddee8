"""An idle worker fires and claims slots just before they are due, and commits at their time."""

import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection

from django_chronis import scheduler
from django_chronis.worker import claim
from django_chronis.worker.engine import Engine
from django_chronis.worker.inline import store_outcomes
from tests.worker.stepping import HeldExecutor

pytestmark = pytest.mark.databases("postgresql", "mysql")


@pytest.fixture
def executor():
    return HeldExecutor(threads=5, holding=("job",))


@pytest.fixture
def engine(transactional_db, executor):
    engine = Engine(scheduler.gateway.worker_config(scheduler.gateway.caller()), executor)
    engine.lease.join(engine.capabilities())
    yield engine
    engine.close()


def soon(engine):
    return (engine.clock.now() + timedelta(seconds=1.5)).replace(microsecond=0) + timedelta(seconds=1)


def test_the_run_is_handed_over_at_its_slot_and_not_before(engine, executor):
    slot = soon(engine)
    job = scheduler.once(slot).run("note")
    assert not engine.poll().worked
    assert engine.poll(ahead=5).worked
    assert engine.clock.now() >= slot
    (run,) = scheduler.get_runs(job.job_id)
    assert (run.status, run.started_at, len(executor.held)) == ("running", slot, 1)


def test_a_slot_is_not_taken_for_overlapping_a_run_that_may_end_before_it(engine, executor):
    job = scheduler.every(hours=1).config(start_at=soon(engine)).run("note")
    scheduler.run_now(job.job_id)
    assert engine.poll().worked
    assert not engine.poll(ahead=5).worked
    work, execution = executor.held.pop()
    work(execution)
    store_outcomes(engine)
    assert engine.poll().worked
    assert [run.status for run in scheduler.get_runs(job.job_id)] == ["running", "succeeded"]


def test_an_edit_that_waited_for_the_claim_does_not_bring_the_slot_back(engine, monkeypatch):
    slot = soon(engine)
    past_the_hour = f"BYMINUTE={slot.minute};BYSECOND={slot.second}"
    job = scheduler.rrule(f"FREQ=DAILY;BYHOUR={slot.hour};{past_the_hour}").run("note")
    claimed, start_run = threading.Event(), claim.start_attempt
    monkeypatch.setattr(claim, "start_attempt", lambda *args, **kwargs: (start_run(*args, **kwargs), claimed.set()))

    def edit():
        claimed.wait(30)
        try:
            return scheduler.update_job(job.job_id, rrule=f"FREQ=HOURLY;{past_the_hour}")
        finally:
            connection.close()

    with ThreadPoolExecutor(1) as thread:
        edited = thread.submit(edit)
        assert engine.poll(ahead=5).worked
    assert edited.result().next_run_time == slot + timedelta(hours=1)
