from datetime import timedelta

import pytest
from django.db import transaction

from django_chronis import InvalidScheduleError, scheduler
from django_chronis.models import BlockedRun
from django_chronis.worker.admission import lock_admission
from tests.history import runs, statuses
from tests.processes import wait_until
from tests.queries import queries_of, store_many
from tests.worker.stepping import stepping


def locked(clock, name, age=0, function="note", lock="account:7", **options):
    return scheduler.once(clock.now - timedelta(seconds=age)).config(job_id=name, lock=lock, **options).run(function)


def names(jobs):
    return [job.job_id for job in jobs]


def one_at_a_time(worker):
    order = []
    worker.finish()
    while started := worker.fill():
        order += [names(started)]
        worker.finish()
    return order


def test_runs_that_share_a_lock_go_one_at_a_time_by_priority_and_then_age(clock):
    with stepping(clock, threads=5) as worker, stepping(clock, threads=5) as other:
        locked(clock, "holder")
        worker.fill()
        locked(clock, "third", age=10, queue="reports")
        locked(clock, "last", age=50, priority=1)
        locked(clock, "second", age=20, function="anote")
        locked(clock, "first", priority=9)
        locked(clock, "apart", lock="Account:7")
        assert names(other.fill()) == ["apart"]
        assert one_at_a_time(worker) == [["first"], ["second"], ["third"], ["last"]]
    assert {run.attempt for name in ("first", "last") for run in runs(name)} == {1}
    assert not BlockedRun.objects.exists()


def test_a_free_lock_goes_to_the_oldest_whichever_function_and_queue_it_has(clock):
    locked(clock, "warm", lock="other", queue="a")
    with stepping(clock, threads=5) as worker:
        worker.fill()
        locked(clock, "young", age=1, queue="b")
        locked(clock, "old", age=2, queue="a")
        assert names(worker.fill()) == ["old"]


def test_a_newcomer_does_not_go_ahead_of_those_who_wait(clock):
    with stepping(clock, threads=5) as worker:
        locked(clock, "holder", age=2), locked(clock, "waiting", age=1)
        worker.fill()
        worker.finish()
        locked(clock, "newcomer", queue="other")
        assert one_at_a_time(worker) == [["waiting"], ["newcomer"]]


def test_explain_says_which_lock_a_run_waits_for_and_who_holds_it(clock):
    with stepping(clock, threads=5) as worker:
        locked(clock, "holder", age=1), locked(clock, "waiting")
        worker.fill()
        told = scheduler.explain("waiting")
        assert told.code == "limited"
        assert f"Waiting for the lock 'account:7', held by holder ({runs('holder')[0].run_id})." in told.message


@pytest.mark.parametrize("change", ["pause_job", "cancel_job", "delete_job"])
def test_a_run_that_leaves_the_line_holds_up_nobody(clock, change):
    with stepping(clock, threads=5) as worker:
        locked(clock, "holder", age=3), locked(clock, "leaves", age=2, if_missed="run_once"), locked(clock, "stays")
        worker.fill()
        getattr(scheduler, change)("leaves")
        assert one_at_a_time(worker) == [["stays"]]
        if change == "pause_job":
            scheduler.resume_job("leaves")
            assert one_at_a_time(worker) == [["leaves"]]
    assert not BlockedRun.objects.exists()


def test_a_running_run_keeps_the_lock_that_it_took_and_a_waiting_one_follows_an_edit(clock):
    with stepping(clock, threads=5) as worker:
        locked(clock, "holder", age=2), locked(clock, "moves", age=1), locked(clock, "stays")
        worker.fill()
        scheduler.update_job("holder", lock=None)
        scheduler.update_job("moves", lock="account:8")
        worker.pass_time(seconds=1)
        assert names(worker.fill()) == ["moves"]


def test_a_run_that_no_worker_can_take_keeps_the_lock_from_the_others_for_a_minute_only(clock):
    with stepping(clock, threads=5) as worker:
        locked(clock, "holder", age=2), locked(clock, "unserved", age=1, function="anote"), locked(clock, "next")
        worker.fill()
        worker.finish()
        functions = scheduler.gateway.registry.functions
        functions.by_name = {name: each for name, each in functions.by_name.items() if name != "anote"}
        assert worker.fill() == []
        worker.pass_time(seconds=61)
        assert names(worker.fill()) == ["next"]


def test_a_retry_gives_the_lock_up_while_it_waits(clock):
    locked(clock, "fails", age=1, function="fail", retry=1), locked(clock, "other")
    clock.advance()
    assert (statuses("fails"), statuses("other")) == (["pending"], ["succeeded"])


def test_a_run_with_a_lock_and_an_owners_limit_gets_both_in_the_end(with_queues):
    clock = with_queues(default={"OWNER_CONCURRENCY": 1})
    for number in range(12):
        locked(clock, f"job-{number}", lock=f"account:{number % 2}", owner="abc"[number % 3])
    with stepping(clock, threads=5) as worker:
        while started := worker.fill():
            assert len({job.lock for job in started}) == len({job.owner for job in started}) == len(started)
            worker.finish()
    assert {job.status for job in scheduler.query_jobs()} == {"completed"}


def test_a_long_line_adds_no_query_to_other_work(clock):
    store_many(400, function="note", lock="account:7", when=clock.now)
    with stepping(clock, threads=5) as worker:
        assert len(worker.fill()) == 1
        assert BlockedRun.objects.count() == 399
        scheduler.once().run("note")
        assert not [sql for sql in queries_of(worker.poll)[1:] if "blockedrun" in sql or "semaphore" in sql]


def test_once_with_no_time_means_now_but_none_is_still_refused(clock):
    assert scheduler.once().run("note").next_run_time == clock.now
    with pytest.raises(InvalidScheduleError, match="is not a time"):
        scheduler.once(None).run("note")


@pytest.mark.databases("postgresql", "mysql")
def test_no_place_is_given_while_another_worker_is_counting_them(site, journal):
    store = scheduler.gateway.caller().store
    store.atomically(lambda: lock_admission(store))  # Its row must be there for the worker to find locked.
    locked, free = scheduler.once().config(lock="account:7").run("note"), scheduler.once().run("note")
    with transaction.atomic():
        assert lock_admission(store)
        site.worker(POLL_INTERVAL=0.05)
        wait_until(lambda: journal("call", job_id=free.job_id))
        assert not journal("call", job_id=locked.job_id)
    wait_until(lambda: journal("call", job_id=locked.job_id))


def test_a_backfill_waits_for_a_lock_behind_the_live_runs(clock):
    old = scheduler.on(minute=0).config(lock="ledger", overlap="allow").run("note")
    with stepping(clock, threads=10) as worker:
        scheduler.once().config(lock="ledger").run("note")
        worker.fill()
        scheduler.backfill(old.job_id, "2027-01-02", "2027-01-03")
        worker.fill()
        live = scheduler.once().config(lock="ledger").run("note")
        worker.fill()
        worker.finish()
        assert [each.job_id for each in worker.fill()] == [live.job_id]


@pytest.mark.parametrize("held_by", ["rate", "pause"])
def test_a_free_lock_is_not_kept_for_a_run_that_cannot_start(with_queues, held_by):
    clock = with_queues(vendor={"RATE": "1/h"})
    with stepping(clock, threads=10) as worker:
        scheduler.once().config(lock="ledger").run("note")
        worker.fill()
        for _ in range(3):
            scheduler.once().config(lock="ledger", queue="vendor", priority=9).run("note")
        free = scheduler.once().config(lock="ledger").run("note")
        worker.fill()
        if held_by == "pause":
            scheduler.pause_queue("vendor")
        else:
            scheduler.once().config(queue="vendor").run("note")
            worker.fill()
        worker.finish()
        assert [each.job_id for each in worker.fill()] == [free.job_id]
