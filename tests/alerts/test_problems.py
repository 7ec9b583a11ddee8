"""What raises an alert, and how often."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from django_chronis import SchedulerWarning, scheduler
from django_chronis.models import Incident, Notice, Schedule
from django_chronis.runs.retention import prune
from tests.alerts.conftest import told
from tests.worker.stepping import stepping


@pytest.fixture
def outcomes():
    """What the function `scripted` does next: it fails for each False, and succeeds once the list is empty."""
    script = []

    @scheduler.function("scripted")
    def scripted():
        assert not script or script.pop(0)

    return script


def test_a_failure_with_no_retry_left_names_the_job_the_cause_and_the_page(alerting, admin_client):
    clock = alerting({"EMAIL": ["ops@example.com"], "SITE_URL": "https://shop.example/"})
    scheduler.every(hours=1).config(job_id="etl", retry=1, retry_delay=60).run("fail")
    clock.advance(minutes=60, seconds=30)
    assert clock.events == []

    clock.advance(minutes=5)
    (event,) = clock.events
    page = f"/admin/django_chronis/job/{Schedule.objects.get(job_id='etl').pk}/change/"
    assert event == {
        "type": "scheduler.alert",
        "alert_id": event["alert_id"],
        "problem": "failed",
        "title": "etl (fail) failed",
        "raised_at": event["raised_at"],
        "count": 1,
        "jobs": [
            {
                "job_id": "etl",
                "function": "fail",
                "run_id": scheduler.get_runs("etl")[0].run_id,
                "cause": "RuntimeError: It broke.",
                "url": f"https://shop.example{page}",
            }
        ],
    }
    assert admin_client.get(page).status_code == 200


def test_a_job_that_keeps_failing_raises_one_alert_and_one_when_it_recovers(alerting, outcomes):
    clock = alerting()
    outcomes += [False] * 8
    scheduler.every(minutes=15).config(job_id="scripted").run("scripted")
    clock.advance(hours=4)
    assert told(clock) == [("10:15:10", "scripted failed"), ("12:15:10", "scripted recovered")]
    assert not Incident.objects.exclude(problem=None).exists()


def test_a_job_that_fails_again_soon_must_do_well_for_an_hour_to_recover(alerting, outcomes):
    clock = alerting()
    outcomes += [False, True] * 6
    scheduler.every(minutes=7).config(job_id="scripted").run("scripted")
    clock.advance(hours=3)
    assert told(clock) == [
        ("10:07:10", "scripted failed"),
        ("10:14:10", "scripted recovered"),
        ("10:21:10", "scripted failed"),
        ("12:17:10", "scripted recovered"),
    ]


def test_missed_slots_raise_one_alert(alerting):
    clock = alerting()
    scheduler.every(hours=1).config(job_id="note").run("note")
    clock.jump(hours=3, minutes=30)
    clock.advance(hours=1)
    assert told(clock) == [("13:30:10", "note missed a slot"), ("14:00:10", "note recovered")]
    assert clock.events[0]["jobs"][0]["cause"].startswith("No worker that serves it was up until")


def test_a_job_that_no_worker_offers_is_overdue_until_one_does(alerting):
    clock = alerting()
    with pytest.warns(SchedulerWarning):
        scheduler.every(hours=1).config(job_id="late", if_missed="run_once").run("late")
    clock.advance(minutes=90)
    assert told(clock) == [("11:05:10", "late is overdue")]
    assert clock.events[0]["jobs"][0]["cause"] == (
        "late has been due since 2027-01-04T11:00:00Z: no worker offers it on the queue 'default'."
    )

    scheduler.register_job_function("late", lambda: None)
    clock.advance(minutes=1)
    assert told(clock)[1:] == [("11:30:10", "late recovered")]


def test_a_row_that_cannot_be_read_is_broken(alerting):
    clock = alerting()
    scheduler.every(hours=1).config(job_id="note").run("note")
    Schedule.objects.update(args_json="{")
    clock.advance(hours=3)
    assert told(clock) == [("11:00:10", "note is broken")]


def test_jobs_that_fail_together_are_counted_in_one_alert(alerting, mailoutbox, monkeypatch):
    monkeypatch.setattr("django_chronis.alerts.incidents._BATCH", 10)
    clock = alerting()
    scheduler.create_many(scheduler.every(hours=1).config(job_id=f"j{n}").prepare("fail") for n in range(25))
    clock.advance(hours=2, minutes=5)
    assert told(clock) == [("11:00:10", "25 jobs failed")]
    assert len(clock.events[0]["jobs"]) == 10
    assert "And 15 more." in mailoutbox[0].body


def test_alerts_of_one_problem_are_a_minute_apart(alerting):
    clock = alerting()
    for second in 0, 20, 40:
        scheduler.every(seconds=3600 + second).config(job_id=f"j{second}").run("fail")
    clock.advance(minutes=70)
    assert told(clock) == [("11:00:10", "j0 (fail) failed"), ("11:01:10", "2 jobs failed")]


def test_the_one_shots_of_a_function_are_told_of_at_once_and_then_hourly(alerting):
    clock = alerting()
    for _ in range(20):
        scheduler.create_many(scheduler.once().prepare("fail") for _ in range(3))
        clock.advance(minutes=2)
    assert (Notice.objects.count(), Incident.objects.exclude(problem=None).count()) == (0, 1)
    clock.advance(hours=3)
    assert told(clock) == [("10:00:10", "3 jobs failed"), ("11:00:10", "57 jobs failed")]
    assert not Incident.objects.exclude(problem=None).exists()


def test_a_failing_job_can_be_deleted_before_its_alert_is_sent(alerting):
    clock = alerting()
    scheduler.every(hours=1).config(job_id="fail").run("fail")
    clock.advance(hours=1)
    assert scheduler.delete_job("fail")
    clock.advance(hours=2)
    assert told(clock) == [("11:00:10", "fail failed")]
    assert not Incident.objects.exclude(problem=None).exists()


def test_with_no_alerts_nothing_is_stored_or_sent(clock, mailoutbox):
    scheduler.every(minutes=1).run("fail")
    clock.advance(minutes=5)
    assert (clock.events, mailoutbox, Notice.objects.count(), Incident.objects.count()) == ([], [], 0, 0)


def test_a_success_costs_no_query_for_alerts(alerting):
    clock = alerting()
    scheduler.once().run("note")
    with stepping(clock, 1) as stepper, CaptureQueriesContext(connection) as queries:
        stepper.fill()
        stepper.finish()
    assert [each for each in queries if "_notice" in each["sql"] or "_incident" in each["sql"]] == []


def test_what_is_left_when_the_setting_is_taken_away_is_pruned(alerting, settings):
    clock = alerting()
    scheduler.every(hours=1).run("fail")
    clock.advance(hours=1)
    settings.CHRONIS = {}
    clock.jump(days=1)
    list(prune(scheduler.gateway.caller().store, clock.now))
    assert not Incident.objects.exclude(problem=None).exists()
