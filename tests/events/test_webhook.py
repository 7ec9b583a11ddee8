import base64
import logging
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from django_chronis import scheduler
from django_chronis.checks import check_site
from django_chronis.models import Run
from tests.events.receivers import DRIP, HANG, SECRET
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
    clock.advance(seconds=1.25)
    run = only_run(rule)
    assert run.status == "emitted"
    sent = [(each.path, each.headers["webhook-id"], each.event) for each in endpoint.requests]
    assert sent == [("/hook", run.run_id, run.event)] * 2


def test_a_missed_event_keeps_one_webhook_id_too(with_adapters, endpoint):
    endpoint.answers.append((503, {}))
    clock = with_adapters(hook=endpoint.adapter())
    rule = scheduler.once(clock.now).emit({})
    clock.jump(hours=1)
    clock.advance(seconds=1.25)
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


def secret_of(size):
    return "whsec_" + base64.b64encode(b"k" * size).decode()


def test_a_list_of_secrets_lets_the_receiver_hold_either(with_adapters, endpoint):
    clock = with_adapters(hook=endpoint.adapter(SECRET=[secret_of(32), SECRET]))
    scheduler.once(clock.now).emit({})
    clock.advance()
    [request] = endpoint.requests
    for secret in secret_of(32), SECRET:
        assert Webhook(secret).verify(request.body, request.headers) == request.event
    with pytest.raises(WebhookVerificationError):
        Webhook(secret_of(33)).verify(request.body, request.headers)


@pytest.mark.parametrize(
    ("secret", "found"),
    [
        (secret_of(24), []),
        (secret_of(23), ["W002"]),
        ([secret_of(32), secret_of(8)], ["W002"]),
        ([], ["E004"]),
        ([SECRET, None], ["E004"]),
    ],
)
def test_the_check_warns_of_a_short_key_and_refuses_a_list_without_one(settings, endpoint, secret, found):
    settings.CHRONIS = {"ADAPTERS": {"hook": endpoint.adapter(SECRET=secret)}}
    messages = check_site()
    assert [each.id.removeprefix("django_chronis.") for each in messages] == found
    assert "a2tr" not in str(messages)


@pytest.mark.parametrize(
    "answer",
    [
        b"HTTP/1.1 102 Processing\r\n\r\nHTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\nHTTP/1.1 200 OK\r\n\r\n",
        b"HTTP/1.1 200 OK\r\nContent-Length: 100\r\n\r\ncut short",
    ],
)
def test_only_the_final_status_counts(with_adapters, endpoint, answer):
    endpoint.answers.append(answer)
    clock = with_adapters(hook=endpoint.adapter())
    rule = scheduler.once(clock.now).emit({})
    clock.advance()
    assert only_run(rule).status == "emitted"


def test_the_timeout_ends_an_answer_that_keeps_coming_and_its_connection(with_adapters, endpoint):
    endpoint.answers.append(DRIP)
    clock = with_adapters(hook=endpoint.adapter(TIMEOUT=1))
    rule = scheduler.once(clock.now).emit({})
    clock.advance()
    assert only_run(rule).error.endswith("The webhook did not answer: timed out after 1 s")
    wait_until(endpoint.hung_up.is_set)


def test_the_proxy_variables_apply(with_adapters, endpoint, monkeypatch):
    proxy = f"http://127.0.0.1:{endpoint.server_port}"
    monkeypatch.setenv("http_proxy", proxy)
    clock = with_adapters(hook=endpoint.adapter())
    for exempt in "localhost", "127.0.0.1":
        monkeypatch.setenv("no_proxy", exempt)
        scheduler.once(clock.now).emit({})
        clock.advance()
    assert [each.path for each in endpoint.requests] == [endpoint.url, "/hook"]  # A proxy is told the whole address.


def test_the_address_is_in_no_log_and_no_error(with_adapters, endpoint, caplog):
    endpoint.answers += [b"nonsense\r\n\r\n", (500, {})]
    caplog.set_level(logging.DEBUG)
    clock = with_adapters(hook=endpoint.adapter(URL=f"{endpoint.url}/t0ken"))
    rule = scheduler.once(clock.now).emit({})
    for _ in range(3):
        clock.advance(seconds=2)
        assert "t0ken" not in repr(only_run(rule)) + caplog.text
    assert len(endpoint.requests) == 3


def test_events_that_failed_together_do_not_come_back_together(with_adapters, endpoint):
    endpoint.answers += [(500, {})] * 8
    clock = with_adapters(hook=endpoint.adapter())
    for _ in range(8):
        scheduler.once(clock.now).emit({})
    clock.advance()
    waits = {(ready - clock.now).total_seconds() for ready in Run.objects.values_list("ready_at", flat=True)}
    assert len(waits) > 4
    assert 1 <= min(waits) <= max(waits) <= 1.25


@pytest.mark.parametrize(("status", "sent"), [(429, 1), (502, 1), (503, 1), (504, 1), (500, 3)])
def test_an_overloaded_receiver_gets_no_other_event_meanwhile(with_adapters, endpoint, journal, status, sent):
    endpoint.answers.append((status, {"Retry-After": "600"}))
    rest = {"BACKEND": "function", "FUNCTION": "tests.site.jobs.deliver"}
    clock = with_adapters(hook=endpoint.adapter(TARGETS=["hook"]), rest=rest)
    rules = [scheduler.once(clock.now + timedelta(seconds=n)).emit({}, target="hook") for n in (0, 0, 30)]
    scheduler.once(clock.now + timedelta(seconds=30)).emit({})
    clock.advance(seconds=599)
    assert (len(endpoint.requests), len(journal("event"))) == (sent, 1)
    clock.advance(seconds=1)
    assert [only_run(rule).status for rule in rules] == ["emitted"] * 3


def test_without_retry_after_the_adapter_waits_longer_each_time_until_one_is_taken(with_adapters, endpoint):
    endpoint.answers += [(503, {})] * 3
    clock = with_adapters(hook=endpoint.adapter())
    rules = [scheduler.once(clock.now).emit({}) for _ in range(5)]
    counts = []
    for _ in range(7):
        clock.advance(seconds=1 if counts else 0)
        counts.append(len(endpoint.requests))
    assert counts == [1, 2, 2, 3, 3, 3, 3]
    clock.advance(seconds=3)
    assert [only_run(rule).status for rule in rules] == ["emitted"] * 5


def test_retry_after_stops_at_24_hours(with_adapters, endpoint):
    endpoint.answers.append((429, {"Retry-After": "9" * 400}))
    clock = with_adapters(hook=endpoint.adapter())
    rule = scheduler.once(clock.now).emit({})
    clock.advance(hours=24)
    assert (len(endpoint.requests), only_run(rule).status) == (2, "emitted")


def test_once_does_not_wait_for_an_overloaded_receiver(site, endpoint):
    endpoint.answers.append((429, {"Retry-After": "3600"}))
    for _ in range(3):
        scheduler.once().emit({})
    log = site.once(ADAPTERS={"hook": endpoint.adapter()}, CONCURRENCY=1).stderr
    assert len(endpoint.requests) == 1
    assert "The webhook answered 429. The adapter 'hook' sends nothing until" in log


def test_making_a_webhook_does_not_load_the_http_client(endpoint):
    code = f"from django_chronis.events.webhook import *; Webhook({endpoint.url!r}, {SECRET!r}, 1); import sys; "
    subprocess.run([sys.executable, "-c", code + "sys.exit('httpx2' in sys.modules)"], check=True)


def test_after_a_429_a_worker_sends_one_event_at_a_time_until_one_is_taken(site, endpoint):
    endpoint.answers += [(429, {}), HANG]
    site.worker(ADAPTERS={"hook": endpoint.adapter(TIMEOUT=600)}, CONCURRENCY=4)
    rules = [scheduler.once().emit({})]
    wait_until(lambda: len(endpoint.requests) == 2)
    rules += [scheduler.once().emit({}) for _ in range(3)]
    wait_until(lambda: all(scheduler.get_runs(each.job_id) for each in rules))
    assert [only_run(each).status for each in rules] == ["running", "pending", "pending", "pending"]
    endpoint.released.set()
    wait_until(lambda: all(only_run(each).status == "emitted" for each in rules))
