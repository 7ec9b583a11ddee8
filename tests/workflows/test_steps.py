"""Steps, and replay."""

import asyncio
import re
from contextlib import suppress
from datetime import date
from decimal import Decimal

import pytest
from django.contrib.auth.models import Group
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from django_chronis import InvalidJobStateError, InvalidScheduleError, scheduler
from django_chronis.workflows import asleep, replay, sleep, step
from tests.history import at, history
from tests.queries import queries_of


def ended(result):
    return (
        result.join(0).return_value if result.join(0).status == "SUCCESSFUL" else scheduler.get_runs(result.id)[0].error
    )


def test_outside_a_run_and_inside_a_step_a_step_is_a_plain_function(start, clock):
    inner = step(name="inner")(lambda: (1, 2))
    outer = step(name="outer")(lambda: str(inner()))
    result = start(lambda: outer())
    clock.advance()
    assert (inner(), ended(result), [each.name for each in scheduler.get_steps(result.id)]) == (
        (1, 2),
        "(1, 2)",
        ["outer"],
    )


def test_the_first_pass_and_the_replay_get_equal_values(start, clock):
    seen, value = [], step(name="value")(lambda: ({7: (date(2027, 3, 1), Decimal("1.50"))}, None))
    start(lambda: [seen.append(value()), sleep(1)])
    clock.advance(seconds=1)
    assert seen == [[{"7": [date(2027, 3, 1), Decimal("1.50")]}, None]] * 2


def test_each_turn_of_a_loop_has_its_record_and_a_replay_reads_them_in_one_query(start, clock):
    calls, count = [], step(name="count")(lambda: calls.append(0) or len(calls))
    reads = []

    def flow():
        found = []
        reads.append(len(queries_of(lambda: found.extend(count() for _ in range(1000)))))
        sleep("1d")
        return found

    result = start(flow)
    clock.advance(days=1)
    assert (ended(result), reads[1]) == (list(range(1, 1001)), 1)


def test_a_deploy_may_add_remove_and_reorder_steps(flows, start, clock, done):
    result = start(lambda: [flows.do("a"), flows.persist("b", 0), flows.reserve("gone"), sleep("1h")])
    clock.advance()
    flows.bodies["<lambda>"] = lambda: [
        step(name="new")(lambda: "new")(),
        flows.persist(failures=0, name="b"),
        flows.do("a"),
        sleep("9h"),
    ]
    clock.advance(hours=1)
    assert (ended(result), done()) == (["new", "b", "a", None], ["a", "b", "gone"])


def test_a_step_that_is_reached_with_other_arguments_fails_the_run_whatever_catches_it(flows, start, clock, done):
    def flow():
        with suppress(Exception):
            flows.do(str(clock.now))
        sleep("1h")

    result = start(flow, retry=3)
    clock.advance(days=1)
    assert ("The step do was reached with other arguments" in ended(result), len(done()), result.attempts) == (
        True,
        1,
        1,
    )


def test_two_steps_cannot_share_a_name(start, clock):
    first, second = step(name="same")(lambda: 1), step(name="same")(lambda: 2)
    result = start(lambda: [first(), second()])
    clock.advance()
    assert "Two different steps are named 'same'" in ended(result)


def test_a_step_waits_for_its_retry_with_the_same_id_and_costs_the_run_no_attempt(flows, start, clock, journal):
    result = start(lambda: [flows.persist("charge", 2), flows.do("next")])
    clock.advance(minutes=30)
    assert (
        "The step persist has failed, and waits until 2027-01-04T11:00:00Z for try 2."
        in scheduler.explain(result.id).message
    )
    clock.advance(days=1)
    ids = [each["step_id"] for each in journal("did")]
    assert (ended(result), result.attempts, result.finished_at) == (["charge", "next"], 1, at("12:00"))
    assert (ids[0] == ids[1] == ids[2] != ids[3], scheduler.get_steps(result.id)[0].tries) == (True, 3)


def test_a_final_error_is_caught_by_the_same_except_on_replay(flows, start, clock, done):
    caught = []

    def flow():
        try:
            flows.do("charge", 1)
        except flows.Declined as error:
            caught.append((str(error), error.amount))
        sleep(1)

    start(flow)
    clock.advance(seconds=1)
    assert (caught, done()) == ([("declined: charge", 7)] * 2, ["charge"])


@pytest.mark.parametrize("job_id", [None, "order-7"])
def test_retry_run_goes_on_from_the_step_that_failed(flows, start, clock, done, job_id):
    def flow():
        flows.do("first")
        try:
            flows.do("card", 1)
        except flows.Declined:
            return flows.do("invoice", 1)

    result = start(flow, job_id=job_id)
    clock.advance()
    assert "declined: invoice" in ended(result)
    scheduler.retry_run(scheduler.get_runs(result.id)[0].run_id)
    clock.advance()
    assert (ended(result), done(), scheduler.get_job(result.id).status) == (
        "invoice",
        ["first", "card", "invoice", "invoice"],
        "completed",
    )
    with pytest.raises(InvalidJobStateError):
        scheduler.retry_run(scheduler.get_runs(result.id)[0].run_id)


def test_each_run_of_a_job_that_repeats_has_its_own_steps(flows, clock, done):
    scheduler.register_job_function("flow", lambda: [flows.do("a"), sleep("10m"), flows.do("b")])
    job = scheduler.every(hours=1).run("flow")
    clock.advance(hours=2, minutes=30)
    assert (history(job), done()) == (["11:00 succeeded", "12:00 succeeded"], ["a", "b"] * 2)


def test_an_atomic_step_that_fails_leaves_no_write(start, clock):
    @step(atomic=True, retry=1)
    def write():
        Group.objects.create(name="once")
        if clock.now == at("10:00"):
            raise OSError

    result = start(lambda: write())
    clock.advance(hours=1)
    assert (ended(result), Group.objects.count()) == (None, 1)


def in_atomic(work):
    with transaction.atomic():
        work()


@pytest.mark.parametrize(
    ("flow", "said"),
    [
        (lambda: in_atomic(lambda: sleep(1)), "sleep() was called inside atomic()"),
        (lambda: in_atomic(step(name="s")(lambda: 1)), "Use @step(atomic=True)"),
        (lambda: step(name="s", retry=3)(lambda: sleep(1))(), "sleep() was called inside a step"),
        (lambda: step(name="s", atomic="other")(lambda: 1)(), "atomic='default'"),
        (lambda: step(name="s", retry=3)(lambda: object())(), "The value of the step s is a object"),
    ],
)
def test_what_cannot_be_kept_is_refused_with_the_cause(start, clock, flow, said):
    result = start(flow)
    clock.advance()
    assert said in ended(result)


def test_wrong_options_are_refused_where_the_step_is_defined():
    async def later():
        pass

    for options, function in ({"retry": -1}, len), ({"timeout": 1}, len), ({"atomic": True}, later):
        with pytest.raises(InvalidScheduleError):
            step(**options)(function)


def test_a_loop_that_never_ends_is_warned_and_then_told_how_to_start_afresh(start, clock, monkeypatch, caplog):
    monkeypatch.setattr(replay, "MOST_STEPS", 20)
    monkeypatch.setattr(replay, "_WARN_AT", 16)
    result = start(lambda: [sleep(1) for _ in range(99)])
    clock.advance(minutes=2)
    assert ("enqueue the workflow again" in ended(result), "has reached 16 of its 20 steps" in caplog.text) == (
        True,
        True,
    )


def test_async_steps_side_by_side_each_get_their_own_result_on_replay(flows, start, clock, done):
    async def pipeline(name, turns):
        return await flows.ado(await flows.ado(name, turns=turns) + "2")

    async def flow():
        found = await asyncio.gather(pipeline("slow", 10), pipeline("quick", 0))
        await asleep("1h")
        return found

    result = start(flow)
    clock.advance(hours=1)
    assert (ended(result), sorted(done())) == (["slow2", "quick2"], ["quick", "quick2", "slow", "slow2"])


def test_a_step_beside_a_wait_is_let_end_and_is_recorded(flows, start, clock, done):
    async def flow():
        return await asyncio.gather(asleep("1h"), flows.ado("beside", turns=10))

    result = start(flow)
    clock.advance()
    assert done() == ["beside"]
    clock.advance(hours=1)
    assert (ended(result), done()) == ([None, "beside"], ["beside"])


@pytest.mark.databases("postgresql")
def test_a_step_is_one_statement_that_finds_its_run_by_the_primary_key(flows, start, clock):
    def flow():
        with CaptureQueriesContext(connection) as made:
            flows.do("a")
        (query,) = made.captured_queries
        with connection.cursor() as cursor:
            cursor.execute("SET LOCAL enable_seqscan = off")
            cursor.execute(f"EXPLAIN {query['sql']}")
            return re.findall(r"Scan using (\w+)", str(cursor.fetchall()))

    result = start(flow)
    clock.advance(seconds=1)
    assert ended(result) == ["django_chronis_run_pkey"]
