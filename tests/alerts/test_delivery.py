"""Where an alert goes, and where it must not."""

import json

import pytest
from django.core import checks

from django_chronis import operations, scheduler
from django_chronis.checks import check_site
from django_chronis.models import Run, Schedule
from django_chronis.transfer.export import export_records
from tests.alerts.conftest import EMAIL, told


def pager(name, failures=0, **options):
    return {"BACKEND": "tests.events.receivers.Pager", "OPTIONS": {"name": name, "failures": failures}, **options}


def fail_now(job_id="fail", message="It broke.", **config):
    scheduler.once().config(job_id=job_id, **config).run("fail", message=message)


def test_the_mail_has_the_job_the_cause_and_the_path_of_its_page(alerting, mailoutbox):
    clock = alerting()
    fail_now()
    clock.advance(minutes=1)
    (mail,), pk = mailoutbox, Schedule.objects.get(job_id="fail").pk
    assert (mail.to, mail.from_email, mail.subject) == (["ops@example.com"], "root@localhost", "[Django] fail failed")
    assert mail.body == (
        f"fail failed.\n\nfail\nRuntimeError: It broke.\n/admin/django_chronis/job/{pk}/change/\n\n"
        f"Raised at 2027-01-04T10:00:10Z ({clock.events[0]['alert_id']}).\n"
    )


def test_an_id_stays_text_in_the_subject(alerting, mailoutbox):
    clock = alerting()
    fail_now("a\u2028Bcc: x@example.com =?utf-8?q?=0A?= 日")
    clock.advance(minutes=1)
    message = mailoutbox[0].message()
    assert mailoutbox[0].subject == "[Django] a Bcc: x@example.com = ?utf-8?q?=0A?= 日 (fail) failed"
    assert message["Bcc"] is None


def test_with_no_admin_there_is_no_page(alerting, settings):
    settings.ROOT_URLCONF = "django_chronis.urls"
    clock = alerting()
    fail_now()
    clock.advance(minutes=1)
    assert clock.events[0]["jobs"][0]["url"] is None


def test_an_owners_title_arguments_and_error_stay_out(alerting, mailoutbox):
    clock = alerting()
    fail_now(message="secret", name="secret", owner="secret", metadata={"secret": 1})
    clock.advance(minutes=1)
    assert "secret" not in json.dumps(clock.events) + mailoutbox[0].body


def test_only_the_named_adapter_gets_it(alerting, journal):
    adapters = {"all": pager("all"), "pager": pager("pager", NAMESPACES=["ops"], GATE="operator.not_")}
    clock = alerting({"ADAPTER": "pager"}, ADAPTERS=adapters)
    fail_now()
    clock.advance(minutes=1)
    assert journal("all") == []
    assert [each["event"]["problem"] for each in journal("pager")] == ["failed"]


def test_a_rule_cannot_pass_for_an_alert(alerting, mailoutbox):
    clock = alerting()
    caller = scheduler.gateway.caller(warn=lambda message: None)
    operations.create(caller, {"when": clock.now, "name": "Hi", "target": "scheduler.alert.email", "queue": "alerts"})
    clock.advance(minutes=1)
    assert ([each["type"] for each in clock.events], mailoutbox) == (["scheduler.fire"], [])


def test_an_adapter_that_is_down_is_tried_again_without_repeating_the_mail(alerting, journal, mailoutbox):
    clock = alerting({**EMAIL, "ADAPTER": "pager"}, ADAPTERS={"pager": pager("pager", failures=2)})
    fail_now()
    clock.advance(minutes=5)
    assert (len(journal("pager")), len(mailoutbox), len(clock.events)) == (3, 1, 1)


def test_the_log_says_that_a_failed_delivery_was_an_alerts(alerting, caplog):
    clock = alerting({"ADAPTER": "pager"}, ADAPTERS={"pager": pager("pager", failures=1)})
    fail_now()
    clock.advance(minutes=1)
    assert "scheduler.alert.adapter failed attempt 1" in caplog.text


def test_an_alert_that_cannot_be_delivered_raises_no_other(alerting, mailoutbox):
    clock = alerting({**EMAIL, "ADAPTER": "pager"}, ADAPTERS={"pager": pager("pager", failures=10**6)})
    fail_now()
    clock.advance(days=3)
    assert sorted(Run.objects.alone().values_list("status", flat=True)) == ["emitted", "failed"]
    assert len(mailoutbox) == 1


def test_a_webhook_gets_the_alerts_id_as_its_own(alerting, endpoint):
    clock = alerting({"ADAPTER": "pager"}, ADAPTERS={"pager": endpoint.adapter()})
    fail_now()
    clock.advance(minutes=1)
    (request,) = endpoint.requests
    assert (request.headers["webhook-id"], request.event) == (clock.events[0]["alert_id"], clock.events[0])


def test_pausing_everything_does_not_pause_alerts(alerting):
    clock = alerting()
    fail_now()
    clock.advance(seconds=1)
    scheduler.pause_queue("*")
    clock.advance(minutes=1)
    assert told(clock) == [("10:00:10", "fail failed")]


def test_an_alert_is_no_rule_and_is_left_out_of_exports_once_delivered(alerting):
    clock = alerting()
    fail_now()
    clock.advance(minutes=1)
    assert Run.objects.alone().get().status == "emitted"
    assert [each.job_id for each in scheduler.query_jobs()] == ["fail"]
    assert [each["id"] for each in export_records(scheduler.gateway.caller())] == ["fail"]


@pytest.mark.parametrize(
    ("alerts", "message"),
    [
        (["ops@example.com"], "Make it a dict with any of EMAIL, ADAPTER, HEARTBEAT_URL, SITE_URL."),
        ({"EMAILS": []}, "Did you mean 'EMAIL'?"),
        ({"EMAIL": "ops@example.com"}, "Make it a list such as ['ops@example.com']."),
        ({"EMAIL": ["ops"]}, "Make it a list such as ['ops@example.com']."),
        ({"EMAIL": ["ops@example.com\nBcc: x"]}, "Make it a list such as ['ops@example.com']."),
        ({"ADAPTER": "pager"}, "is 'pager'. Make it the name of one of CHRONIS['ADAPTERS']."),
        ({"HEARTBEAT_URL": "monitor/secret"}, "http:// or https:// address, with a host and no login."),
    ],
)
def test_a_wrong_setting_fails_the_system_check(settings, alerts, message):
    settings.CHRONIS = {"ALERTS": alerts}
    (error,) = check_site()
    assert (error.level, error.id) == (checks.ERROR, "django_chronis.E002")
    assert error.msg.endswith(message)
    assert "secret" not in error.msg
