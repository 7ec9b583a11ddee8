import json
from datetime import timedelta

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.utils import timezone

from django_chronis import SchedulerWarning, scheduler
from django_chronis.api.consumers import collect
from django_chronis.conf import site_settings
from django_chronis.models.routes import Route
from tests.history import statuses

FUNCTION = {"BACKEND": "function", "FUNCTION": "tests.site.jobs.deliver"}


def printed(process):
    return [json.loads(line)["rule_id"] for line in process.stdout.splitlines()]


def test_a_labelled_rule_that_no_adapter_takes_waits_and_reaches_whoever_comes_for_it(site, journal):
    plain = scheduler.once().emit()
    sms, crm = scheduler.once().emit({"to": "555"}, namespace="sms"), scheduler.once().emit(target="crm")
    by_hand = scheduler.every(hours=1).emit(namespace="sms")
    scheduler.run_now(by_hand.job_id)
    worker = site.once()
    assert (printed(worker), statuses(sms), statuses(crm), statuses(by_hand)) == ([plain.job_id], [], [], ["pending"])

    site.once(ADAPTERS={"sms": FUNCTION | {"NAMESPACES": ["sms"]}})
    delivered = {each["event"]["rule_id"]: each["event"]["payload"] for each in journal()}
    assert delivered == {sms.job_id: {"to": "555"}, by_hand.job_id: {}}
    collected = []
    collect(scheduler.gateway.caller(), collected.append, Route())
    assert [json.loads(line)["rule_id"] for line in collected] == [crm.job_id]


def test_explain_names_what_a_rule_waits_for_while_a_worker_is_up_and_a_late_taker_gets_the_payload(site):
    site.worker()
    with pytest.warns(SchedulerWarning):
        rule = scheduler.once(timezone.now() - timedelta(days=2)).emit({"to": "555"}, namespace="sms")
    told = scheduler.explain(rule.job_id)
    assert (told.code, "that takes its namespace 'sms'" in told.message) == ("unserved", True)
    event = json.loads(site.once(ADAPTERS={"pipe": {"BACKEND": "stdout"}}).stdout)
    assert (event["type"], event["payload"]) == ("scheduler.missed", {"to": "555"})


def test_a_stdout_adapter_prints_its_rules_in_order_and_leaves_an_owners_to_others(site, journal):
    past = [timezone.now() - timedelta(seconds=30 - number) for number in range(30)]
    ours = [scheduler.once(at).emit(namespace="sms").job_id for at in past]
    owned, other = scheduler.once().config(owner="ada").emit(namespace="sms"), scheduler.once().emit(namespace="mail")
    pipe = {"BACKEND": "stdout", "NAMESPACES": ["sms"]}
    assert printed(site.once("--no-rules", ADAPTERS={"pipe": pipe})) == []
    assert printed(site.once(ADAPTERS={"pipe": pipe})) == ours
    assert (statuses(owned), statuses(other)) == ([], [])
    assert printed(site.once(ADAPTERS={"pipe": {"BACKEND": "stdout"}, "rest": FUNCTION})) == [other.job_id]
    assert [each["event"]["rule_id"] for each in journal()] == [owned.job_id]


def test_a_stdout_adapter_is_simulated_but_is_not_served_inside_another_program(with_adapters, capsys):
    clock = with_adapters(pipe={"BACKEND": "stdout"})
    rule = scheduler.once().emit(namespace="sms")
    clock.advance()
    assert ([each["rule_id"] for each in clock.events], capsys.readouterr().out) == ([rule.job_id], "")
    assert not scheduler.gateway.worker_config(scheduler.gateway.caller()).adapters


def test_a_stdout_adapter_cannot_carry_alerts(settings):
    settings.CHRONIS = {"ADAPTERS": {"pipe": {"BACKEND": "stdout"}}, "ALERTS": {"ADAPTER": "pipe"}}
    with pytest.raises(ImproperlyConfigured, match="Name another adapter"):
        site_settings()
