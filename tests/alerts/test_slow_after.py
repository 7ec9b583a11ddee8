"""The option `slow_after`, the signals and the metrics of declared jobs."""

import pytest
from prometheus_client.parser import text_string_to_metric_families

from django_chronis import InvalidScheduleError, operations, scheduler, signals
from django_chronis.transfer.export import export_records
from django_chronis.transfer.restoration import Restorer
from django_chronis.views.metrics import exposition
from django_chronis.worker.maintenance import Maintenance
from tests.admin.pages import add
from tests.alerts.conftest import told
from tests.worker.stepping import stepping


@pytest.fixture
def heard():
    found = []

    def note(signal, run, job, **others):
        found.append(("slow" if signal is signals.run_slow else "skipped", job.job_id, run.status))

    for signal in signals.run_slow, signals.run_skipped:
        signal.connect(note)
    yield found
    for signal in signals.run_slow, signals.run_skipped:
        signal.disconnect(note)


def run_on(stepper, **duration):
    stepper.pass_time(**duration)
    stepper.fill()
    Maintenance(stepper.engine).flag_slow_runs()


def test_a_run_is_slow_once_after_its_slow_after_and_recovers_when_it_succeeds(alerting, heard):
    clock = alerting()
    scheduler.every(hours=2).config(job_id="note", slow_after="45m").run("note")
    clock.advance(minutes=119, seconds=59)
    with stepping(clock, 1) as stepper:
        run_on(stepper, seconds=1)
        run_on(stepper, minutes=45)
        assert heard == []
        run_on(stepper, seconds=1)
        run_on(stepper, minutes=10)
        assert heard == [("slow", "note", "running")]
        health = operations.health(stepper.engine.store)
        assert health.healthy
        assert "note is slow, and has passed its slow_after" in health.summary
        clock.advance(seconds=1)
        stepper.finish()
    clock.advance(minutes=1)
    assert [title for _, title in told(clock)] == ["note is slow", "note recovered"]
    assert clock.events[0]["jobs"][0]["cause"] == "It has run for longer than its slow_after of 45 minutes."


def test_with_no_slow_after_a_run_is_slow_when_it_costs_slots(alerting, heard):
    clock = alerting()
    scheduler.every(seconds=20).config(job_id="note").run("note")
    with stepping(clock, 2) as stepper:
        for _ in range(4):
            run_on(stepper, seconds=20)
        assert heard == [("skipped", "note", "skipped")] * 3 + [("slow", "note", "running")]
        clock.advance(seconds=10)
    assert told(clock) == [("10:01:30", "note is slow")]


def test_slow_after_is_set_changed_and_refused(clock):
    assert scheduler.on(hour=2).config(job_id="etl", slow_after="45m").run("note").slow_after == 2700
    assert scheduler.update_job("etl", slow_after=None).slow_after is None
    with pytest.raises(InvalidScheduleError, match=r"slow_after is 0\. Make it a number of seconds above 0"):
        scheduler.update_job("etl", slow_after=0)


def test_slow_after_is_set_in_the_admin(clock, admin_client):
    add(admin_client, "job", function="note", every="1h", slow_after="45m")
    assert scheduler.query_jobs()[0].slow_after == 2700


def test_slow_after_is_exported_and_read_back(clock):
    scheduler.every(hours=1).config(slow_after=90).run("note")
    caller = scheduler.gateway.caller()
    (record,) = export_records(caller)
    assert (record["format"], record["slow_after"]) == (3, 90)
    assert caller.transact(lambda unit: Restorer(caller, unit).restore(record)).schedule.slow_after == 90


def test_declared_jobs_have_their_last_success_and_their_running_time_as_metrics(clock):
    @scheduler.every(hours=1).config(job_id="etl")
    def etl():
        pass

    def scrape():
        families = text_string_to_metric_families(exposition(scheduler.gateway.caller().store).content.decode())
        return [(each.name, each.labels, each.value) for f in families if "_job_" in f.name for each in f.samples]

    scheduler.every(hours=1).run("note")
    clock.advance(seconds=0)
    assert [value for _, _, value in scrape()] == [0, 0]
    clock.advance(minutes=119, seconds=59)
    with stepping(clock, 2) as stepper:
        run_on(stepper, seconds=1)
        stepper.pass_time(seconds=20)
        assert scrape() == [
            ("chronis_job_last_success_timestamp_seconds", {"job_id": "etl"}, 1799060400),  # 11:00.
            ("chronis_job_running_seconds", {"job_id": "etl"}, 20),
        ]
