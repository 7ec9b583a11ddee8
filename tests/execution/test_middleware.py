import logging

import pytest
import sentry_sdk
from django.core import checks
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from sentry_sdk.integrations.dedupe import DedupeIntegration
from sentry_sdk.integrations.logging import LoggingIntegration
from sentry_sdk.transport import Transport

from django_chronis import RetryLater, current_run, scheduler
from django_chronis.middleware import sentry_events
from django_chronis.testing import simulate
from tests.conftest import START
from tests.execution.places import run_in, start_worker
from tests.history import runs

pytestmark = [pytest.mark.django_db, pytest.mark.once]


def use(settings, *paths):
    settings.CHRONIS = {**settings.CHRONIS, "MIDDLEWARE": list(paths)}


@pytest.fixture
def sentry(settings):
    """What the SDK would have sent."""
    sent = []

    class InMemory(Transport):
        def capture_envelope(self, envelope):
            sent.extend(item.payload.json for item in envelope.items if item.type in ("event", "check_in"))

    use(settings, "django_chronis.middleware.sentry")
    sentry_events._monitor.cache_clear()
    integrations = [DedupeIntegration(), LoggingIntegration(event_level=logging.ERROR)]
    sentry_sdk.init(transport=InMemory(), default_integrations=False, integrations=integrations)
    yield sent
    sentry_sdk.get_global_scope().set_client(None)


@pytest.fixture
def spans(settings, monkeypatch):
    use(settings, "django_chronis.middleware.opentelemetry")
    exporter, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    monkeypatch.setattr(trace, "_TRACER_PROVIDER", provider)  # It can be set only once in a process.
    return exporter.get_finished_spans


@pytest.mark.parametrize("function", ["break_down", "abreak_down"])
def test_sentry_gets_a_failure_once_with_its_stack_and_tags_grouped_by_function(sentry, function):
    with simulate(START) as clock:
        job = scheduler.once().run(function)
        clock.advance(seconds=1)
    (event,) = sentry
    exception = event["exception"]["values"][-1]
    assert (exception["type"], exception["stacktrace"]["frames"][-1]["function"]) == ("KeyError", "break_down")
    assert {name: str(value) for name, value in event["tags"].items()} == {
        "job_id": job.job_id,
        "run_id": runs(job)[0].run_id,
        "attempt": "1",
        "function": function,
    }
    assert event["fingerprint"] == ["{{ default }}", function]


def test_sentry_hears_once_of_a_childs_exception_and_of_a_child_that_is_killed(site, journal):
    worker = start_worker(site, {"TEST_SENTRY": "1"}, MIDDLEWARE=["django_chronis.middleware.sentry"])
    assert [run_in("child", "break_down").status, run_in("child", "wait", timeout=0.2).status] == [
        "failed",
        "timed_out",
    ]
    assert worker.stop() == 0
    assert [(each["type"], each["frames"]) for each in journal("sentry")] == [
        ("KeyError", ["break_down"]),
        ("JobTimeoutError", []),
    ]


def test_a_declared_job_checks_in_and_being_put_off_is_no_error(sentry):
    @scheduler.on(hour=2).config(job_id="shop.nightly", timezone="Europe/Berlin", retry=1)
    def nightly():
        run = current_run()
        if run.checkpoint is None:
            run.save_checkpoint(1)
            raise RetryLater
        assert run.attempt == 2

    with simulate(START) as clock:
        clock.advance(days=1)
    check_ins = [each for each in sentry if each.get("type") == "check_in"]
    ids = list(dict.fromkeys(each["check_in_id"] for each in check_ins))
    assert [(ids.index(each["check_in_id"]), each["status"]) for each in check_ins] == [
        (0, "in_progress"),
        (0, "in_progress"),
        (0, "error"),
        (1, "in_progress"),
        (1, "ok"),
    ]
    assert (check_ins[0]["monitor_slug"], check_ins[0]["monitor_config"]) == (
        "shop-nightly",
        {
            "schedule": {"type": "crontab", "value": "0 2 * * *"},
            "timezone": "Europe/Berlin",
            "max_runtime": 40320,
            "checkin_margin": 1,
        },
    )
    assert [each["fingerprint"] for each in sentry if "exception" in each] == [["{{ default }}", "shop.nightly"]]


@pytest.mark.parametrize(
    ("timing", "schedule"),
    [
        (lambda: scheduler.every(hours=2), {"type": "interval", "value": 120, "unit": "minute"}),
        (lambda: scheduler.cron("0 9 1 * 1"), {"type": "crontab", "value": "0 9 1 * 1"}),
        (lambda: scheduler.every(seconds=90), None),
        (lambda: scheduler.cron("0 9 LW * *"), None),
        (lambda: scheduler.cron("0 9 * * *").config(exclude=["sat"]), None),
    ],
)
def test_sentry_is_given_only_a_timing_that_it_would_read_rightly(sentry, timing, schedule):
    timing().config(job_id="declared")(lambda: None)
    assert (sentry_events._monitor("declared") or {}).get("schedule") == schedule


def test_a_monitor_allows_for_the_jobs_timeout_jitter_and_grace(sentry):
    scheduler.every(hours=6).config(job_id="declared", timeout="2h", jitter="10m", misfire_threshold="5m")(lambda: None)
    assert sentry_events._monitor("declared").items() >= {"max_runtime": 121, "checkin_margin": 15}.items()


def test_each_attempt_is_a_span_that_holds_the_jobs_own(spans):
    @scheduler.function("sync")
    async def sync():
        with trace.get_tracer("site").start_as_current_span("fetch"):
            pass
        assert current_run().attempt == 2

    with simulate(START) as clock:
        job = scheduler.once().config(retry=1).run(sync)
        clock.advance(hours=1)
    fetch, first, _, second = spans()
    assert [(each.name, each.status.status_code.name) for each in (first, second)] == [
        ("sync", "ERROR"),
        ("sync", "UNSET"),
    ]
    assert (fetch.parent.span_id, first.parent, first.events[0].name) == (first.context.span_id, None, "exception")
    assert dict(second.attributes) == {
        "chronis.job_id": job.job_id,
        "chronis.run_id": runs(job)[0].run_id,
        "chronis.attempt": 2,
        "chronis.scheduled_for": START,
        "messaging.message.id": runs(job)[0].run_id,
        "messaging.system": "django_chronis",
        "messaging.operation.name": "process",
        "messaging.operation.type": "process",
        "messaging.destination.name": "default",
    }


class Awaited:
    entered = ()

    def __init__(self, run):
        pass

    async def __aenter__(self):
        Awaited.entered += ("async",)

    async def __aexit__(self, *error):
        pass

    def __enter__(self):
        Awaited.entered += ("sync",)

    def __exit__(self, *error):
        pass


def test_an_async_job_enters_a_middleware_that_has_both_forms_by_the_async_one(settings):
    use(settings, f"{__name__}.Awaited")
    with simulate(START) as clock:
        for function in "anote", "note":
            scheduler.once().run(function)
            clock.advance(seconds=1)
    assert Awaited.entered == ("async", "sync")


def test_a_middleware_that_raises_fails_the_attempt_before_the_call(settings, journal):
    use(settings, "tests.site.long_jobs.around")
    with simulate(START) as clock:
        job = scheduler.once().run("note")
        clock.advance(seconds=1)
    assert (runs(job)[0].error, journal()) == ("KeyError: 'tenant'", [])


@pytest.mark.parametrize(
    ("given", "said"),
    [("shop.tenant", "Make it a list of dotted paths"), (["shop.tenant"], "has 'shop.tenant', which cannot")],
)
def test_a_wrong_setting_is_a_system_check_error(settings, given, said):
    settings.CHRONIS = {"MIDDLEWARE": given}
    assert any(said in message.msg for message in checks.run_checks())


def test_an_attempt_continues_the_trace_in_which_it_was_stored(spans):
    with simulate(START) as clock:
        with trace.get_tracer("site").start_as_current_span("request"):
            scheduler.once().config(queue="mail").run("note")
            repeating = scheduler.every(hours=1).run("note")
        clock.advance()
    sent, request, attempt = spans()
    assert (sent.name, sent.kind.name, sent.parent) == ("send mail", "PRODUCER", request.context)
    assert attempt.parent.span_id == attempt.links[0].context.span_id == sent.context.span_id
    assert (attempt.attributes["messaging.destination.name"], repeating.metadata) == ("mail", {})


@pytest.mark.parametrize("user_info", [True, False])
def test_sentry_gets_the_callers_trace_and_the_owner_only_if_it_may_have_user_data(sentry, user_info):
    sentry_sdk.get_client().options["data_collection"]["user_info"] = user_info
    sentry_sdk.get_client().options["traces_sample_rate"] = 1.0
    with simulate(START) as clock:
        with sentry_sdk.start_span(name="request") as request:
            scheduler.once().config(owner="ada").run("break_down")
        sentry_sdk.new_trace()
        clock.advance()
    (event,) = sentry
    assert (event["contexts"]["trace"]["trace_id"], "owner" in event["contexts"]["run"]) == (
        request.trace_id,
        user_info,
    )
