import pytest
from django.core import checks

from django_chronis import operations, scheduler
from django_chronis.models import Run
from django_chronis.testing import simulate
from django_chronis.worker.inline import store_outcomes
from django_chronis.worker.recovery import orphans
from tests.conftest import START
from tests.history import at, history, runs, statuses
from tests.queries import queries_of, store_many
from tests.worker.stepping import stepping

VENDOR = scheduler.once().config(queue="vendor")


def health():
    return operations.health(scheduler.gateway.caller().store)


def test_concurrency_holds_across_workers_and_leaves_their_threads_to_other_work(with_queues):
    clock = with_queues(vendor={"CONCURRENCY": 3})
    jobs = [VENDOR.run("note") for _ in range(6)]
    with stepping(clock, threads=2) as one, stepping(clock, threads=4) as other:
        assert (len(one.fill()), len(other.fill())) == (2, 1)
        scheduler.once().run("note")
        assert [job.queue for job in other.fill()] == ["default"]

        told = scheduler.explain(jobs[-1].job_id)
        assert told.code == "limited"
        assert f"The queue 'vendor' is at its CONCURRENCY of 3, held by {jobs[0].job_id} (run_" in told.message
        one.finish(1)
        assert (len(one.fill()), len(other.fill())) == (1, 0)


def test_a_full_queue_costs_a_poll_no_query(with_queues):
    clock = with_queues(vendor={"CONCURRENCY": 1})
    store_many(500, function="note", queue="vendor", when=clock.now)
    with stepping(clock, threads=4) as worker:
        worker.fill()
        assert len(queries_of(worker.poll)) == 1


def test_a_dead_workers_places_come_free_when_its_runs_are_recorded_lost(with_queues):
    clock = with_queues(vendor={"CONCURRENCY": 1})
    first, second = (VENDOR.config(lock="account:7").run("note") for _ in range(2))
    with stepping(clock, threads=2) as dead, stepping(clock, threads=2) as other:
        dead.poll()
        other.pass_time(seconds=20)
        other.pass_time(seconds=20)
        assert other.fill() == []
        other.engine.completions.put(*orphans(other.engine.store, other.engine.capabilities(), clock.now))
        store_outcomes(other.engine)
        assert ([job.job_id for job in other.fill()], statuses(first)) == ([second.job_id], ["lost"])


def test_a_rate_holds_in_any_window_and_counts_retries(with_queues):
    clock = with_queues(vendor={"RATE": "3/min"})
    VENDOR.run("note")
    clock.advance(seconds=40)
    retried = VENDOR.config(retry=1, retry_delay=0).run("fail", times=1)
    clock.advance(seconds=10)
    late = [VENDOR.config(misfire_threshold=1).run("note") for _ in range(4)]
    assert "at its RATE of 3/min, until 2027-01-04T10:01:00Z" in scheduler.explain(late[0].job_id).message
    clock.advance(minutes=5)
    assert (runs(retried)[0].attempt, runs(retried)[0].started_at) == (2, at("10:00:40"))
    assert sorted(runs(job)[0].started_at for job in late) == [at("10:01"), at("10:01:40"), at("10:01:40"), at("10:02")]
    assert {(run.status, run.attempt) for job in late for run in runs(job)} == {("succeeded", 1)}


def test_a_rate_of_many_starts_is_never_passed_though_they_are_stored_together(with_queues, monkeypatch):
    monkeypatch.setattr("django_chronis.runs.places._MOST_ENTRIES", 5)
    clock = with_queues(vendor={"RATE": "20/min"})
    scheduler.every(seconds=1).config(queue="vendor").run("note")
    clock.advance(minutes=3)
    starts = list(Run.objects.filter(status="succeeded").order_by("started_at").values_list("started_at", flat=True))
    assert len(starts) > 50
    assert min((later - earlier).total_seconds() for earlier, later in zip(starts, starts[20:], strict=False)) >= 60


def test_a_run_that_waits_for_a_limit_is_not_missed_when_the_workers_restart(with_queues):
    clock = with_queues(vendor={"RATE": "1/hour"})
    jobs = [VENDOR.run("note") for _ in range(3)]
    clock.advance(minutes=30)
    assert health().healthy
    clock.jump(hours=1)
    clock.advance(hours=1)
    assert [history(job) for job in jobs] == [["10:00 succeeded"]] * 3


def test_a_limited_queue_in_which_nothing_starts_is_unhealthy(with_queues):
    clock = with_queues(vendor={"CONCURRENCY": 1})
    VENDOR.run("note")
    with stepping(clock, threads=1) as worker:
        for _ in range(16):
            worker.pass_time(seconds=20)
        assert not health().healthy


def test_an_owner_gets_no_more_than_its_places_and_holds_up_no_other(with_queues):
    clock = with_queues(vendor={"OWNER_CONCURRENCY": 2})
    flood = [VENDOR.config(owner="a").run("note") for _ in range(30)]
    for owner in "b", None, None, None:
        VENDOR.config(owner=owner).run("note")
    with stepping(clock, threads=8) as worker:
        assert sorted(job.owner or "" for job in worker.fill()) == ["", "", "", "a", "a", "b"]
        told = scheduler.explain(flood[-1].job_id)
        assert (told.code, told.run.status, told.run.attempt) == ("limited", "pending", 0)
        assert "the owner 'a' in the queue 'vendor' (OWNER_CONCURRENCY 2), held by" in told.message
        for _ in range(14):
            worker.finish()
            assert [job.owner for job in worker.fill()] == ["a", "a"]


def test_an_adapters_rate_can_hold_for_all_workers_together(db, settings):
    adapter = {"BACKEND": "function", "FUNCTION": "tests.site.jobs.deliver", "RATE": "2/min", "RATE_SCOPE": "cluster"}
    settings.CHRONIS = {"ADAPTERS": {"pager": adapter}}
    with simulate(START) as clock, stepping(clock, threads=5) as other:
        rules = [scheduler.once().emit({}) for _ in range(5)]
        other.fill()
        other.finish()
        clock.advance(seconds=59)
        assert Run.objects.filter(status="emitted").count() == 2
        assert "The adapter 'pager' is at its RATE of 2/min" in scheduler.explain(rules[-1].job_id).message
        clock.advance(seconds=61)
    assert [statuses(rule) for rule in rules] == [["emitted"]] * 5


@pytest.mark.once
@pytest.mark.parametrize(
    ("chronis", "named"),
    [
        ({"QUEUES": {"vendor": {"CONCURRENCY": 0}}}, "['vendor']['CONCURRENCY'] is 0"),
        ({"QUEUES": {"vendor": {"OWNER_CONCURRENCY": "1"}}}, "['vendor']['OWNER_CONCURRENCY'] is '1'"),
        ({"QUEUES": {"vendor": {"RATE": "100/fortnight"}}}, "['vendor']['RATE'] is '100/fortnight'"),
        ({"QUEUES": {"vendor": {"concurency": 4}}}, "Did you mean 'CONCURRENCY'?"),
        ({"QUEUES": {"vendor": 4}}, "['vendor'] is 4"),
        ({"QUEUES": {"*": {"CONCURRENCY": 4}}}, "['*'] cannot name a queue"),
        ({"QUEUES": ["vendor"]}, "CHRONIS['QUEUES'] is ['vendor']"),
        ({"ADAPTERS": {"a": {"BACKEND": "function", "FUNCTION": "json.dumps", "RATE_SCOPE": "cluster"}}}, "RATE_SCOPE"),
    ],
)
def test_a_wrong_limit_is_a_system_check_error_that_names_the_key(settings, chronis, named):
    settings.CHRONIS = chronis
    (error,) = checks.run_checks(tags=["chronis"])
    assert error.is_serious()
    assert named in error.msg
