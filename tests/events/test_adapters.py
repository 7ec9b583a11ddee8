import json
from datetime import timedelta

import pytest
from django.core.exceptions import ImproperlyConfigured

from django_chronis import scheduler
from django_chronis.api.consumers import collect
from django_chronis.events.adapters import load_adapters
from django_chronis.execution.adapter_runner import AdapterRunner
from django_chronis.models import Run
from django_chronis.models.routes import Route
from django_chronis.worker.inline import store_outcomes
from django_chronis.worker.recovery import orphans
from tests.events.receivers import SECRET

FUNCTION = {"BACKEND": "function", "FUNCTION": "tests.site.jobs.deliver"}


def pager(name, kind="Pager", failures=0, **options):
    return {"BACKEND": f"tests.events.receivers.{kind}", "OPTIONS": {"name": name, "failures": failures}, **options}


def statuses(rule):
    return [run.status for run in scheduler.get_runs(rule.job_id)]


def test_a_function_gets_the_event_with_exactly_its_keys(with_adapters, journal):
    clock = with_adapters(bot=FUNCTION)
    builder = scheduler.once("2027-01-04T10:05Z").config(job_id="r_1", owner="ada")
    builder.emit({"text": "물"}, title="water", namespace="bot")
    clock.advance(minutes=5)
    [run] = scheduler.get_runs("r_1")
    assert run.status == "emitted"
    assert [entry["event"] for entry in journal()] == [
        {
            "type": "scheduler.fire",
            "rule_id": "r_1",
            "run_id": run.run_id,
            "title": "water",
            "scheduled_for": "2027-01-04T10:05:00Z",
            "fired_at": "2027-01-04T10:05:00Z",
            "payload": {"text": "물"},
            "namespace": "bot",
            "owner": "ada",
        }
    ]


def test_a_rule_goes_to_the_first_adapter_that_matches_and_no_other(with_adapters, journal):
    clock = with_adapters(
        both=pager("both", NAMESPACES=["bot"], TARGETS=["crm"]),
        bot=pager("bot", "AsyncPager", NAMESPACES=["bot", "other"]),
        rest=pager("rest"),
    )
    labels = {"1": ("bot", "crm"), "2": ("bot", None), "3": (None, "crm"), "4": (None, None), "5": ("Bot", "crm")}
    for job_id, (namespace, target) in labels.items():
        scheduler.once(clock.now).config(job_id=job_id).emit({}, namespace=namespace, target=target)
    clock.advance()
    delivered = sorted((entry["event"]["rule_id"], entry["what"]) for entry in journal())
    assert delivered == [("1", "both"), ("2", "bot"), ("3", "rest"), ("4", "rest"), ("5", "rest")]


def test_a_consumer_collects_only_what_no_adapter_takes(with_adapters):
    clock, lines = with_adapters(bot=FUNCTION | {"NAMESPACES": ["bot"]}), []
    scheduler.once(clock.now).emit({}, namespace="bot")
    free = scheduler.once(clock.now).emit({})
    collect(scheduler.gateway.caller(), lines.append, Route())
    assert [json.loads(line)["rule_id"] for line in lines] == [free.job_id]


def test_an_event_that_a_consumer_failed_to_take_is_collected_again(clock):
    offered, rule = [], scheduler.once(clock.now).emit({})

    def full_disk(line):
        offered.append(line)
        raise OSError("No space left")

    with pytest.raises(OSError, match="No space"):
        collect(scheduler.gateway.caller(), full_disk, Route())
    collect(scheduler.gateway.caller(), offered.append, Route())
    assert offered == [offered[0]] * 2
    assert statuses(rule) == ["emitted"]


def test_a_failed_delivery_repeats_the_same_event_and_holds_back_later_slots(with_adapters, journal):
    clock = with_adapters(pager=pager("pager", failures=3))
    rule = scheduler.every(seconds=5).emit({})
    clock.advance(seconds=12)  # Tried at 5, 6, 8 and 12 s.
    events = [entry["event"] for entry in journal()]
    assert events == [events[0]] * 4
    assert statuses(rule) == ["skipped", "emitted"]


def test_delivery_is_given_up_after_a_day(with_adapters):
    clock = with_adapters(pager=pager("pager", failures=1000))
    rule = scheduler.once(clock.now).emit({})
    clock.advance(hours=23, minutes=59)
    assert statuses(rule) == ["pending"]
    clock.advance(minutes=1)
    [run] = scheduler.get_runs(rule.job_id)
    assert (run.status, run.error) == ("failed", "ConnectionError: The pager is down.")


def test_an_event_that_the_gate_refuses_is_recorded_as_skipped(with_adapters, journal):
    clock = with_adapters(bot=FUNCTION | {"GATE": "tests.events.receivers.unless_quiet"})
    quiet, loud = (scheduler.once(clock.now).emit({"quiet": each}) for each in (True, False))
    clock.advance()
    assert [entry["event"]["rule_id"] for entry in journal()] == [loud.job_id]
    [run] = scheduler.get_runs(quiet.job_id)
    assert (run.status, run.reason) == ("skipped", "Refused by the gate of the adapter 'bot'.")


def test_events_over_the_rate_wait_and_are_not_missed(with_adapters, journal):
    clock = with_adapters(bot=FUNCTION | {"RATE": "2/min"})
    for _ in range(5):
        scheduler.once(clock.now).emit({})
    counts = []
    for seconds in 0, 59, 1, 60:
        clock.advance(seconds=seconds)
        counts.append(len(journal()))
    assert counts == [2, 2, 4, 5]
    assert {entry["event"]["type"] for entry in journal()} == {"scheduler.fire"}


@pytest.mark.once
@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("function", "Make it a dict"),
        ({"BACKEND": "email"}, "'function', 'webhook'"),
        (FUNCTION | {"NAMESPACE": ["bot"]}, "Did you mean 'NAMESPACES'"),
        (FUNCTION | {"NAMESPACES": "bot"}, "a list"),
        (FUNCTION | {"RATE": "10"}, "'10/s'"),
        (FUNCTION | {"GATE": "tests.nowhere.gate"}, "cannot be imported"),
        ({"BACKEND": "tests.events.receivers.Pager"}, "'name'"),
        ({"BACKEND": "collections.OrderedDict"}, "deliver"),
        ({"BACKEND": "webhook", "URL": "file:///tmp/hunter2", "SECRET": SECRET}, "http://"),
        ({"BACKEND": "webhook", "URL": "https://localhost:hunter2/", "SECRET": SECRET}, "its URL"),
        ({"BACKEND": "webhook", "URL": "https://localhost/hunter2 x", "SECRET": SECRET}, "its URL"),
        ({"BACKEND": "webhook", "URL": "https://localhost/", "SECRET": "hunter2!"}, "whsec_"),
    ],
)
def test_a_wrong_setting_names_the_adapter_and_no_secret(options, cause):
    with pytest.raises(ImproperlyConfigured, match="'mine'") as raised:
        load_adapters({"mine": options})
    assert cause in str(raised.value)
    assert "hunter2" not in str(raised.value)


def test_a_delivery_that_is_lost_with_its_worker_backs_off_and_is_given_up_after_a_day(with_adapters, monkeypatch):
    clock = with_adapters(journal={"BACKEND": "function", "FUNCTION": "tests.site.jobs.deliver"})
    rule, waits = scheduler.once(when=clock.now).emit({}), []
    monkeypatch.setattr(AdapterRunner, "_start", lambda self, executions: self._executions.clear())  # As if it died.
    clock.advance()
    engine, store = clock._engine, scheduler.gateway.caller().store
    while Run.objects.running().exists():
        clock.jump(seconds=31)
        engine.completions.put(*orphans(store, engine.capabilities(), clock.now))
        store_outcomes(engine)
        waits.append((Run.objects.get().due_at - clock.now).total_seconds())
        clock.advance(seconds=max(waits[-1], 0))
    assert waits[:4] == [1, 2, 4, 8]
    assert (max(waits), statuses(rule)) == (3600, ["lost"])
    assert timedelta(hours=24) < clock.now - rule.next_run_time < timedelta(hours=24, minutes=1)
