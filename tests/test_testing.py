import sys
import time
from datetime import UTC, datetime, timedelta

import pytest
from django.contrib.auth.models import Group
from django.db import transaction
from django.test import TestCase, override_settings
from django.utils import timezone

from django_chronis import InvalidScheduleError, SchedulerError, current_run, scheduler
from django_chronis.models import Worker
from django_chronis.testing import simulate
from tests.conftest import START
from tests.history import at, history, runs

delivered = []
deliver = delivered.append


class TestInsideDjangosTestCase(TestCase):
    def test_jobs_see_and_write_the_tests_own_rows(self):
        @scheduler.function
        def rename():
            Group.objects.filter(name="new").update(name="sync")

        @scheduler.function
        async def rename_again():
            await Group.objects.filter(name="sync").aupdate(name=f"async {current_run().attempt}")

        Group.objects.create(name="new")
        with simulate(START) as clock:
            scheduler.once(at("10:02")).config(timeout=60).run(rename_again)
            with pytest.warns(UserWarning, match="child process"):
                scheduler.once(at("10:01")).config(isolate=True).run(rename)
            clock.advance(minutes=2)
        assert Group.objects.get().name == "async 1"

    def test_an_async_job_may_schedule_with_plain_methods_and_twins(self):
        @scheduler.function
        async def follow_up():
            assert scheduler.get_job(current_run().job_id).status == "running"
            scheduler.once(at("10:02")).emit({"by": "plain"})
            await scheduler.once(at("10:03")).aemit({"by": "twin"})

        with simulate(START) as clock:
            job = scheduler.once(at("10:01")).run(follow_up)
            clock.advance(minutes=3)
        assert runs(job)[0].error is None
        assert [event["payload"]["by"] for event in clock.events] == ["plain", "twin"]

    def test_a_job_that_fails_in_the_database_does_not_spoil_the_test(self):
        @scheduler.function
        def clash():
            Group.objects.create(name="taken")

        Group.objects.create(name="taken")
        with simulate(START) as clock:
            job = scheduler.every(minutes=1).run(clash)
            clock.advance(minutes=2)
        assert history(job) == ["10:01 failed", "10:02 failed"]
        assert "IntegrityError" in runs(job)[0].error

    def test_every_rule_fires_whatever_its_route_or_owner(self):
        adapter = {"BACKEND": "function", "FUNCTION": f"{__name__}.deliver", "NAMESPACES": ["bot"], "RATE": "1/m"}
        delivered.clear()
        with override_settings(CHRONIS={"ADAPTERS": {"bot": adapter}}), simulate(START) as clock:
            scheduler.once(at("10:01")).emit(title="plain")
            scheduler.once(at("10:02")).config(owner="user:7").emit(title="owned")
            scheduler.once(at("10:03")).emit(title="routed", namespace="bot")
            scheduler.once(at("10:03:01")).emit(title="over the rate", namespace="bot")
            clock.advance(minutes=5)
        assert [event["title"] for event in clock.events] == ["plain", "owned", "routed", "over the rate"]
        assert delivered == clock.events[2:]


def test_jobs_and_retries_run_in_order_each_at_its_own_time(clock):
    seen = []

    @scheduler.function
    def look(name):
        seen.append((name, clock.now))
        assert name == "steady" or current_run().attempt == 3

    scheduler.every(minutes=2).run(look, "steady")
    scheduler.once(at("10:00:30")).config(retry=2).run(look, "shaky")
    clock.advance(minutes=4)
    times = ["10:00:30", "10:01:30", "10:02", "10:03:30", "10:04"]
    assert seen == list(zip(["shaky", "shaky", "steady", "shaky", "steady"], map(at, times), strict=True))


def test_a_jump_is_downtime_and_a_missed_event_is_listed(clock):
    rule = scheduler.every(hours=1).emit()
    clock.jump(days=2)
    assert (clock.now, history(rule)) == (at("01-06 10:00"), [])
    clock.advance()
    assert [event["type"] for event in clock.events] == ["scheduler.missed"]


def test_the_clock_cannot_go_back(clock):
    with pytest.raises(InvalidScheduleError, match="cannot go back"):
        clock.advance(seconds=-1)


def test_real_time_returns_and_no_worker_remains_even_after_an_error(db):
    with pytest.raises(KeyError), simulate("2999-01-01"):
        raise KeyError
    assert abs(scheduler.every(hours=1).emit().created_at - datetime.now(UTC)) < timedelta(minutes=5)
    assert not Worker.objects.exists()


def test_travel_moves_the_processes_clock_but_not_its_zone(db, settings):
    settings.TIME_ZONE, seen = "Asia/Seoul", []

    @scheduler.function
    def look():
        seen.append((timezone.now(), datetime.now().hour))

    @scheduler.function
    async def look_later():
        look()

    with simulate(START, travel=True) as clock:
        scheduler.once(at("10:30:00.000001")).run(look)
        scheduler.once(datetime.now() + timedelta(hours=1)).run(look_later)
        clock.advance(hours=2)
        clock.jump(days=1)
        assert time.time() == at("01-05 12:00").timestamp()
    assert seen == [(at("10:30:00.000001"), 19), (at("11:00"), 20)]


def test_the_processes_clock_is_real_without_travel_and_after_it(db):
    with simulate("2999-01-01"):
        assert timezone.now().year < 2999
    with pytest.raises(KeyError), simulate("2999-01-01", travel=True):
        raise KeyError
    assert timezone.now().year < 2999


def test_travel_names_the_extra_that_it_needs(db, monkeypatch):
    monkeypatch.setitem(sys.modules, "time_machine", None)
    with pytest.raises(SchedulerError, match=r"django-chronis\[travel\]"), simulate(START, travel=True):
        pass


@pytest.fixture
def mine(db, settings):
    """The function of one of two declared jobs. The other always fails, and the site sends alerts."""
    settings.CHRONIS = {"ALERTS": {"EMAIL": ["ops@example.com"]}}
    scheduler.every(hours=1).config(job_id="theirs", retry=1, retry_delay=600)(lambda: 1 / 0)
    return scheduler.every(hours=1).config(job_id="mine")(scheduler.function("my function")(lambda: None))


@pytest.mark.parametrize("only", [["mine"], "mine", ["my function"], None])
def test_only_leaves_out_other_declared_jobs_and_their_alerts(mine, mailoutbox, only):
    with simulate(START, only=only or [mine]) as clock:
        made = scheduler.every(hours=1).run("note")
        clock.advance(minutes=90)
    assert [job.job_id for job in scheduler.query_jobs()] == ["mine", made.job_id]
    assert (history("mine"), history(made), mailoutbox) == (["11:00 succeeded"], ["11:00 succeeded"], [])


def test_a_stored_job_that_is_left_out_waits_untouched_for_the_next_simulation(mine, mailoutbox):
    with simulate(START) as clock:
        clock.advance(hours=1)
    with simulate(clock.now, only=[]) as clock:
        clock.advance(hours=1)
        clock.advance(hours=1)
    assert (history("mine"), history("theirs"), mailoutbox) == (["11:00 succeeded"], ["11:00 pending"], [])
    with simulate(clock.now) as clock:
        clock.advance(minutes=1)
    assert (history("mine")[-1], history("theirs")[0], bool(mailoutbox)) == ("13:00 succeeded", "11:00 failed", True)


def test_only_refuses_a_name_that_it_does_not_know(mine):
    with pytest.raises(InvalidScheduleError, match="Did you mean 'mine'"), simulate(START, only=["mien"]):
        pass


def test_raise_errors_fails_the_test_with_the_error_of_a_run_that_has_no_retry_left(db):
    with simulate(START, raise_errors=True) as clock:
        scheduler.once().config(job_id="bake", retry=1).run("break_down")
        clock.advance(seconds=59)
        with pytest.raises(KeyError, match="A run of bake failed"):
            clock.advance(hours=1)
        assert clock.now == at("10:01")


def test_a_jobs_on_commit_callbacks_are_called_unless_their_block_rolls_back(clock):
    called = []

    def job():
        transaction.on_commit(lambda: called.append("at once"))
        called.append("then")
        for name in "committed", "rolled back":
            with transaction.atomic():
                transaction.on_commit(lambda name=name: called.append(name))
                transaction.set_rollback(name == "rolled back")
                assert name not in called

    scheduler.register_job_function("committing", job)
    transaction.on_commit(lambda: called.append("the test's own"))
    made = scheduler.once().run("committing")
    clock.advance()
    assert (called, scheduler.get_job(made.job_id).status) == (["at once", "then", "committed"], "completed")
