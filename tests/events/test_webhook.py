from datetime import UTC, datetime

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from django_chronis import scheduler
from tests.events.receivers import HANG, SECRET
from tests.processes import wait_until

pytestmark = pytest.mark.once


def only_run(rule):
    [run] = scheduler.get_runs(rule.job_id)
    return run


def test_the_body_is_the_event_and_the_reference_library_verifies_it(with_adapters, endpoint):
    clock = with_adapters(hook=endpoint.adapter())
    rule = scheduler.once(clock.now).emit({"text": "물 🌱"})
    clock.advance()
    [request], run = endpoint.requests, only_run(rule)
    assert Webhook(SECRET).verify(request.body, request.headers) == run.event
    assert (run.status, request.headers["webhook-id"]) == ("emitted", run.run_id)
    with pytest.raises(WebhookVerificationError):
        Webhook(SECRET).verify(request.body + b" ", request.headers)


@pytest.mark.parametrize("answer", [(500, {}), HANG, (302, {"Location": "/other"}), (307, {"Location": "/other"})])
def test_anything_but_a_2xx_is_tried_again_at_the_same_url(with_adapters, endpoint, answer):
    endpoint.answers.append(answer)
    clock = with_adapters(hook=endpoint.adapter(TIMEOUT=1 if answer == HANG else 30))
    rule = scheduler.once(clock.now).emit({})
    clock.advance()
    assert only_run(rule).status == "pending"
    clock.advance(seconds=1)
    run = only_run(rule)
    assert run.status == "emitted"
    sent = [(each.path, each.headers["webhook-id"], each.event) for each in endpoint.requests]
    assert sent == [("/hook", run.run_id, run.event)] * 2


def test_a_missed_event_keeps_one_webhook_id_too(with_adapters, endpoint):
    endpoint.answers.append((503, {}))
    clock = with_adapters(hook=endpoint.adapter())
    rule = scheduler.once(clock.now).emit({})
    clock.jump(hours=1)
    clock.advance(seconds=1)
    first, second = endpoint.requests
    assert (first.event["type"], only_run(rule).status) == ("scheduler.missed", "missed")
    assert first.headers["webhook-id"] == second.headers["webhook-id"]


def test_retry_after_is_honoured(with_adapters, endpoint):
    endpoint.answers.append((429, {"Retry-After": "120"}))
    clock = with_adapters(hook=endpoint.adapter())
    scheduler.once(clock.now).emit({})
    clock.advance(seconds=119)
    assert len(endpoint.requests) == 1
    clock.advance(seconds=1)
    assert len(endpoint.requests) == 2


def test_a_410_is_not_tried_again(with_adapters, endpoint):
    endpoint.answers.append((410, {}))
    clock = with_adapters(hook=endpoint.adapter())
    rule = scheduler.once(clock.now).emit({})
    clock.advance(hours=1)
    assert (len(endpoint.requests), only_run(rule).status) == (1, "failed")


def test_a_slow_endpoint_delays_no_other_adapter_and_no_job(site, endpoint, journal):
    endpoint.answers += [HANG] * 3
    adapters = {
        "hook": endpoint.adapter(TARGETS=["slow"], TIMEOUT=600),
        "rest": {"BACKEND": "function", "FUNCTION": "tests.site.jobs.deliver"},
    }
    site.worker(ADAPTERS=adapters, CONCURRENCY=2)
    slow = [scheduler.once(datetime.now(UTC)).emit({}, target="slow") for _ in range(3)]
    wait_until(lambda: len(endpoint.requests) == 2)
    scheduler.once(datetime.now(UTC)).emit({})
    scheduler.once(datetime.now(UTC)).run("note")
    wait_until(lambda: journal("event") and journal("call"))
    assert len(endpoint.requests) == 2
    endpoint.released.set()
    wait_until(lambda: all(scheduler.get_job(each.job_id).status == "completed" for each in slow))
