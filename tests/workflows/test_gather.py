from itertools import count

import pytest

from django_chronis import InvalidJobStateError, scheduler
from django_chronis.db.clock import ManualClock
from django_chronis.db.row_access import Rows
from django_chronis.models import ChildNote, Run
from django_chronis.testing import simulate
from django_chronis.worker import dispatcher
from django_chronis.workflows import ChildFailed, gather, sleep, wait_functions, wait_records
from tests.conftest import START
from tests.history import at
from tests.worker.stepping import stepping


def children():
    return list(Run.objects.exclude(parent=None).order_by("id"))


@pytest.mark.parametrize("names", ["", "a", "cab"])
def test_it_returns_the_values_in_order(flows, start, clock, names):
    result = start(lambda: gather(flows.child.prepare(name) for name in names))
    clock.advance()
    assert (result.join(0).return_value, ChildNote.objects.count()) == (list(names), 0)


def test_children_inherit_the_owner_and_metadata(flows, start, clock):
    result = start(
        lambda: gather([flows.child.using(metadata={"b": 2}).prepare("who")]), owner="ada", metadata={"a": 1}
    )
    clock.advance()
    assert result.join(0).return_value == [["who", "ada", {"a": 1, "b": 2}]]


def test_no_more_than_the_limit_run_at_once(flows, start, clock):
    result, rounds = start(lambda: gather((flows.child.prepare(n) for n in range(6)), limit=2)), []
    with stepping(clock, threads=10) as worker:
        while started := worker.fill():
            rounds.append(len(started))
            if len(rounds) == 2:
                scheduler.cancel_job(children()[3].id)
                assert scheduler.explain(children()[2].id).code == "limited"
                assert worker.fill() == []
            worker.finish()
    assert (rounds, result.join(0).status) == ([1, 2, 2, 1, 1], "FAILED")


def test_children_are_counted_seldom_while_more_can_start_and_at_once_when_none_can(flows, start, clock, monkeypatch):
    counts, seconds, tend = [], [0.0], dispatcher.tend_children

    def slowly(unit):
        counts.append(unit)
        seconds[0] += 0.01
        return tend(unit)

    monkeypatch.setattr(dispatcher, "tend_children", slowly)
    monkeypatch.setattr(ManualClock, "elapsed", lambda self: seconds[0])
    result = start(lambda: gather(flows.child.prepare(n) for n in range(20)))
    with stepping(clock, threads=2) as worker:
        while worker.fill():
            worker.finish()
    assert result.join(0).return_value == list(range(20))
    assert len(counts) <= 3


def test_every_way_in_which_a_child_ends_wakes_the_parent(flows, start, clock):
    later = flows.child.using(run_after=at("11:00"))

    def flow():
        items = [
            flows.child.prepare("good"),
            flows.child.prepare("bad", 1),
            later.using(expires=at("10:30")).prepare("late"),
        ]
        found = gather([*items, later.prepare("cancelled"), later.prepare("deleted")], errors="return")
        sleep(1)
        return [each.status if isinstance(each, ChildFailed) else each for each in found]

    result = start(flow)
    clock.advance()
    with pytest.raises(InvalidJobStateError, match="is a child of"):
        scheduler.pause_job(children()[3].id)
    scheduler.cancel_job(children()[3].id)
    clock.advance(hours=1, seconds=-1)
    scheduler.delete_job(children()[4].id)
    clock.advance(seconds=2)
    assert result.join(0).return_value == ["good", "failed", "missed", "cancelled", "deleted"]


def test_retry_run_repeats_only_the_children_that_failed(flows, start, clock, done):
    result = start(
        lambda: gather([flows.child.prepare("a"), flows.child.prepare("b", 1), flows.child.prepare("c", 1)], limit=1)
    )
    clock.advance()
    assert "2 of 3 children did not succeed. Child 1 ended as failed" in result.join(0).errors[0].traceback
    scheduler.retry_run(result.id)
    clock.advance(seconds=1)
    assert (result.join(0).return_value, done()) == (["a", "b", "c"], ["a", "b", "c", "b", "c"])


def test_a_parent_that_dies_while_it_stores_its_children_leaves_none(flows, clock, done, monkeypatch):
    insert, calls = Rows.insert, []

    def dying(self, rows):
        if rows and getattr(rows[0], "parent", None) and (calls.append(0) or len(calls) == 2):
            raise SystemExit
        insert(self, rows)

    monkeypatch.setattr(wait_records, "_BATCH", 2)
    monkeypatch.setattr(Rows, "insert", dying)
    result = flows.fan_out.using(retry=1).enqueue(5)
    clock.advance()
    assert children() == []
    clock.advance(minutes=1)
    assert (result.join(0).return_value, len(children()), len(done())) == (5, 5, 6)


def test_a_parent_and_its_children_may_share_a_lock_and_a_queue_of_one(flows, start, db, settings):
    settings.CHRONIS = {"QUEUES": {"default": {"CONCURRENCY": 1}}}
    with simulate(START) as clock:
        result = start(lambda: gather(flows.child.using(lock="l").prepare(n) for n in "ab"), lock="l")
        clock.advance(seconds=5)
    assert result.join(0).return_value == ["a", "b"]


@pytest.mark.parametrize("rounds", range(1, 5))
def test_no_descendant_escapes_a_stop_and_children_undo_before_their_parents(flows, clock, done, rounds):
    result = flows.family.enqueue("r", 2)
    with stepping(clock, threads=3) as worker:
        for _ in range(rounds - 1):
            worker.fill()
            worker.finish()
        worker.fill()
        scheduler.stop_job(result.id)
        worker.finish()
    clock.advance(seconds=1)
    assert set(Run.objects.values_list("status", flat=True)) == {"cancelled"}
    assert (done()[-1], len(done())) == ("undo r", len(set(done())))


def test_deleting_a_parent_stops_its_children(flows, start, clock):
    result = start(lambda: gather([flows.child.using(run_after=at("11:00")).prepare("a")]))
    clock.advance()
    scheduler.delete_job(result.id)
    clock.advance()
    assert [each.status for each in children()] == ["cancelled"]


def test_too_many_children_and_items_that_are_no_tasks_are_refused(flows, start, clock, monkeypatch):
    monkeypatch.setattr(wait_functions, "MOST_CHILDREN", 3)
    for items, said in (map(flows.child.prepare, count()), "may have 3 children"), ([len], "Item 0 is"):
        result = start(lambda items=items: gather(items))
        clock.advance()
        assert (said in result.join(0).errors[0].traceback, children()) == (True, [])
