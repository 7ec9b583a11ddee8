import logging

import pytest

from django_chronis import SchedulerError, current_run, scheduler, signals
from django_chronis.models import Run, Tally
from tests.history import at, runs, statuses

NAMES = ["run_started", "run_succeeded", "run_failed", "run_missed", "event_emitted"]


@pytest.fixture
def heard():
    heard = []
    receivers = {name: lambda run, job, name=name, **_: heard.append((name, job.job_id, run.status)) for name in NAMES}
    for name, receiver in receivers.items():
        getattr(signals, name).connect(receiver)
    yield heard
    for name, receiver in receivers.items():
        getattr(signals, name).disconnect(receiver)


def test_each_outcome_sends_its_signal(clock, heard):
    scheduler.once(when="2027-01-04T10:01").config(job_id="away", if_missed="skip").run("note")
    scheduler.once(when="2027-01-04T11:01").config(job_id="good").run("anote")
    scheduler.once(when="2027-01-04T11:02").config(job_id="bad", retry=1, retry_delay=1).run("fail")
    scheduler.once(when="2027-01-04T11:03").config(job_id="rule").emit({})
    clock.jump(hours=1)
    clock.advance(hours=1)
    assert heard == [
        ("run_missed", "away", "missed"),
        ("run_started", "good", "running"),
        ("run_succeeded", "good", "succeeded"),
        ("run_started", "bad", "running"),
        ("run_started", "bad", "running"),
        ("run_failed", "bad", "failed"),
        ("event_emitted", "rule", "emitted"),
    ]


def test_a_callback_that_raises_stops_neither_the_next_one_nor_the_job(db, monkeypatch, caplog):
    from django_chronis.testing import simulate

    called = []

    @scheduler.callback
    def own(job_id, job_info):
        called.append("own")
        raise SystemExit

    async def general(job_id, job_info):
        called.append(("general", job_info.last_run_status))

    monkeypatch.setattr(scheduler.gateway, "on_success", general)
    with simulate("2027-01-04T10:00:00Z") as clock:
        job = scheduler.every(hours=1).config(on_success=own).run("note")
        clock.advance(hours=2)
    assert called == ["own", ("general", "succeeded")] * 2
    assert statuses(job) == ["succeeded", "succeeded"]
    assert caplog.text.count("A callback of") == 2


def test_a_job_knows_its_run(clock):
    seen = []
    scheduler.register_job_function("look", lambda: seen.append(current_run()))
    job = scheduler.every(hours=1).config(owner="user:7", metadata={"tenant": 1}).run("look")
    clock.advance(hours=1)
    (run,) = seen
    assert (run.run_id, run.job_id, run.scheduled_for) == (runs(job)[0].run_id, job.job_id, at("11:00"))
    assert (run.attempt, run.metadata, run.owner) == (1, {"tenant": 1}, "user:7")
    with pytest.raises(SchedulerError, match="outside a job"):
        current_run()


def test_a_run_keeps_its_result_and_what_it_logged_within_the_limit(clock):
    @scheduler.function
    def chatty():
        for number in range(5000):
            logging.getLogger("shop").warning("line %d \0 %s", number, "é" * 20)
        return {"text": '"é' * 100_000}

    scheduler.once(when=clock.now).run(chatty)
    clock.advance()
    run = Run.objects.get()
    assert "WARNING shop: line 0 \ufffd é" in run.log.splitlines()[0]
    assert run.info("").result.startswith('{"text": "\\"é')
    assert 60_000 < len(run.log.encode()) <= 65536
    assert len(run.result_json.encode()) <= 65536


def test_outcomes_are_totalled_by_the_hour_once_they_are_two_hours_old(clock):
    scheduler.every(minutes=20).config(max_runs=3).run("note")
    scheduler.every(hours=1).config(max_runs=1).run("fail")
    clock.advance(minutes=30)
    clock.advance(hours=2)
    assert sorted(Tally.objects.values_list("hour", "status", "runs")) == [
        (at("10:00"), "succeeded", 2),
        (at("11:00"), "failed", 1),
        (at("11:00"), "succeeded", 1),
    ]
