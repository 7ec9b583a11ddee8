"""Sleeping, messages, and cancelling a workflow that waits."""

from contextlib import suppress
from datetime import timedelta

import pytest
from django.db import transaction

from django_chronis import InvalidJobStateError, operations, scheduler
from django_chronis.models import Message, Run, Step
from django_chronis.runs.retention import prune
from django_chronis.workflows import Cancelled, receive, sleep
from tests.history import at
from tests.queries import queries_of
from tests.worker.stepping import stepping

NAMED = pytest.mark.parametrize("job_id", [None, "order-7"])


@pytest.mark.parametrize("until", ["30d", 30 * 86400, timedelta(days=30), at("02-03 10:00"), "2027-02-03T10:00"])
def test_a_sleep_takes_a_duration_or_an_instant_and_costs_no_attempt(start, clock, until):
    result = start(lambda: sleep(until))
    clock.advance(days=29)
    assert (scheduler.explain(result.id).code, len(queries_of(clock._engine.poll))) == ("waiting", 1)
    assert operations.health(scheduler.gateway.caller().store).healthy
    clock.advance(days=9)
    assert (result.join(0).finished_at, result.attempts) == (at("02-03 10:00"), 1)


def test_nothing_swallows_a_wait_and_no_step_runs_while_it_unwinds(flows, start, clock, done):
    def flow():
        with suppress(BaseException):
            try:
                sleep("1h")
            finally:
                flows.do("after")
        return "ended"

    result = start(flow)
    clock.advance(minutes=59)
    assert (done(), scheduler.get_job(result.id).status) == ([], "scheduled")
    clock.advance(minutes=1)
    assert (done(), result.join(0).return_value) == (["after"], "ended")


@NAMED
def test_messages_are_kept_in_order_until_they_are_received(start, clock, job_id):
    result = start(
        lambda: [receive("b"), receive(["a", "b"]), receive("a"), receive("a")], job_id=job_id, run_after=at("11:00")
    )
    for name, payload in ("a", 1), ("b", None), ("a", {"n": 2}):
        scheduler.send(result.id, name, payload)
    clock.advance(days=1)
    assert "It waits for the message 'a'." in scheduler.explain(result.id).message
    assert scheduler.get_steps(result.id)[0].started_at == at("11:00")
    assert [scheduler.send(result.id, "a", 3, key=9) for _ in range(2)] == [True, False]
    clock.advance()
    assert (result.join(0).return_value, scheduler.send(result.id, "a", key=9)) == (
        [None, ["a", 1], {"n": 2}, 3],
        False,
    )
    with pytest.raises(InvalidJobStateError, match="nothing could receive 'a'"):
        scheduler.send(result.id, "a")


def test_a_timeout_is_recorded_so_a_late_message_goes_to_the_next_wait(start, clock):
    def flow():
        try:
            return receive("approval", timeout="7d")
        except TimeoutError:
            sleep("1d")
            return ["timed out", receive("approval", timeout=0)]

    result = start(flow)
    clock.advance(days=7)
    scheduler.send(result.id, "approval", "late")
    clock.advance(days=1)
    assert result.join(0).return_value == ["timed out", "late"]


@NAMED
def test_a_message_that_comes_while_the_wait_is_being_stored_wakes_it(start, clock, job_id):
    result = start(lambda: receive("go"), job_id=job_id)
    with stepping(clock, threads=1) as worker:
        worker.fill()
        worker.call_all()
        scheduler.send(result.id, "go", 7)
        worker.finish()
    clock.advance()
    assert result.join(0).return_value == 7


def test_a_message_rolls_back_with_its_transaction(start, clock):
    result = start(lambda: receive("go"))
    clock.advance()
    with transaction.atomic():
        scheduler.send(result.id, "go")
        transaction.set_rollback(True)
    clock.advance(days=1)
    assert (scheduler.explain(result.id).code, Message.objects.count()) == ("waiting", 0)


@NAMED
def test_an_operator_ends_a_sleep_and_nothing_else(start, clock, job_id):
    result = start(lambda: [sleep("9d"), receive("go", timeout="1d")], job_id=job_id)
    clock.advance()
    assert scheduler.end_sleep(result.id)
    clock.advance()
    assert ([each.status for each in scheduler.get_steps(result.id)], scheduler.end_sleep(result.id)) == (
        ["succeeded", "waiting"],
        False,
    )


@NAMED
@pytest.mark.parametrize("verb", ["stop_job", "cancel_job"])
def test_a_waiting_workflow_is_resumed_once_to_undo_and_ends_cancelled(flows, start, clock, done, job_id, verb):
    def flow():
        flows.do("charge")
        try:
            receive("approval")
        except Exception:
            flows.do("never")
        except Cancelled:
            flows.persist("refund", 1)
            return "undone"

    result = start(flow, job_id=job_id, retry=3)
    clock.advance()
    getattr(scheduler, verb)(result.id)
    clock.advance(hours=2)
    run = scheduler.get_runs(result.id)[0]
    assert (done(), run.status, scheduler.get_job(result.id).status) == (
        ["charge", "refund", "refund"],
        "cancelled",
        "cancelled",
    )
    assert (result.join(0).status, "through python" in run.reason) == ("FAILED", True)
    with pytest.raises(InvalidJobStateError, match="steps that undo"):
        scheduler.retry_run(run.run_id)


def test_cancelling_a_job_that_repeats_lets_its_workflow_undo(flows, clock, done):
    def flow():
        try:
            sleep("9d")
        except Cancelled:
            flows.do("undo")
            sleep("9d")

    scheduler.register_job_function("flow", flow)
    job = scheduler.every(hours=1).run("flow")
    clock.advance(hours=1)
    scheduler.cancel_job(job.job_id)
    clock.advance()
    assert (done(), [each.status for each in scheduler.get_runs(job.job_id)]) == (["undo"], ["cancelled"])


def test_a_second_stop_ends_one_that_no_worker_can_resume(flows, start, clock):
    result = start(lambda: sleep("1d"))
    clock.advance()
    assert [scheduler.stop_job(result.id).status for _ in range(2)] == ["scheduled", "cancelled"]


def test_one_whose_function_is_gone_is_reported_and_goes_on_when_it_is_back(flows, start, clock):
    result, functions = start(lambda: sleep("1h")), scheduler.gateway.registry.functions
    clock.advance()
    known, functions.by_name = functions.by_name, {}
    clock.advance(hours=2)
    assert "No live worker has registered" in scheduler.explain(result.id).message
    assert not operations.health(scheduler.gateway.caller().store).healthy
    functions.by_name = known
    clock.advance()
    assert result.join(0).status == "SUCCESSFUL"


@NAMED
def test_pruning_takes_nothing_until_it_has_ended_and_erasure_takes_all(flows, clock, job_id):
    result, store = flows.fulfil.using(owner="ada", job_id=job_id).enqueue(), scheduler.gateway.caller().store
    scheduler.send(result.id, "approval")
    clock.advance()

    def rows():
        return Run.objects.count(), Step.objects.count(), Message.objects.count()

    list(prune(store, at("12-31 00:00")))
    assert rows() == (4, 5, 1)
    with transaction.atomic():
        scheduler.delete_owner("ada")
        assert rows() == (0, 0, 0)
        transaction.set_rollback(True)
    clock.advance(seconds=1)
    for _ in range(2):
        list(prune(store, at("12-31 00:00")))
    assert rows() == (0, 0, 0)


def test_under_eager_steps_and_children_run_in_place_and_sleeps_return(flows, start, settings, done):
    settings.TASKS = {"default": {**settings.TASKS["default"], "OPTIONS": {"EAGER": True}}}
    assert flows.fan_out.enqueue(2).return_value == 2
    assert start(lambda: [sleep("30d"), flows.do("a")]).return_value == [None, "a"]
    with pytest.raises(TimeoutError):
        start(lambda: receive("approval", timeout="7d"))
    assert done() == ["child 0", "child 1", "after", "a"]
