"""Free threads go in turn to the queues, functions and owners that have work due."""

from collections import Counter
from datetime import timedelta

import pytest

from django_chronis import scheduler
from tests.queries import queries_of, store_many
from tests.worker.stepping import stepping


def flood(clock, count, age=30, **fields):
    when = clock.now - timedelta(seconds=age)
    store_many(count, **{"function": "note", "when": when, **fields})


@pytest.fixture
def up(clock):
    """A worker with four threads, which has been up for a minute."""
    with stepping(clock, threads=4) as worker:
        for _ in range(3):
            worker.pass_time(seconds=20)
        yield worker


def test_threads_are_shared_among_queues_first_and_then_among_their_functions(clock, up):
    flood(clock, 20, age=50, queue="a")
    flood(clock, 20, age=40, queue="a", function="anote")
    flood(clock, 20, queue="b")
    started = Counter((job.queue, job.function) for job in up.poll())
    assert started == {("a", "note"): 1, ("a", "anote"): 1, ("b", "note"): 2}


def test_a_higher_priority_takes_every_thread(clock, up):
    flood(clock, 20, age=50, queue="a")
    flood(clock, 20, queue="b", priority=6)
    assert [job.queue for job in up.poll()] == ["b"] * 4


@pytest.mark.parametrize("flooder", ["a", None])
@pytest.mark.parametrize("stored_as_pending", [False, True])
def test_another_owners_job_gets_the_next_thread_behind_a_flood_of_the_same_function(
    clock, up, flooder, stored_as_pending
):
    flood(clock, 300, owner=flooder)
    up.fill()
    other = scheduler.once().config(owner="b").run("note")
    if stored_as_pending:
        up.pass_time(seconds=2)
        up.fill()
        assert scheduler.get_runs(other.job_id)[0].status == "pending"
    started = []
    for _ in range(3):
        up.finish(1)
        started += [job.owner for job in up.fill()]
    assert sorted(started, key=lambda owner: owner == "b") == [flooder, flooder, "b"]


def test_owners_that_all_have_much_waiting_take_turns_and_each_goes_oldest_first(clock, up):
    for number, owner in enumerate("abc"):
        for age in range(15, 0, -1):
            flood(clock, 1, age=45 - 15 * number + age - 1, owner=owner)
    started = up.fill()
    for _ in range(26):
        up.finish(1)
        started += up.fill()
    assert Counter(job.owner for job in started[-12:]) == {"a": 4, "b": 4, "c": 4}
    for owner in "abc":
        slots = [job.info().trigger_args["when"] for job in started if job.owner == owner]
        assert slots == sorted(slots)


def test_a_burst_of_one_job_for_each_owner_costs_no_query_for_each(clock):
    for number in range(150):
        flood(clock, 1, age=0, owner=f"user:{number}")
    with stepping(clock, threads=50) as worker:
        for _ in range(3):
            assert len(queries_of(worker.poll)) <= 7
            worker.finish()
