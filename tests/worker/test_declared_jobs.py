from datetime import timedelta

from django.utils import timezone

from django_chronis import PollingScheduler, scheduler
from django_chronis.models import Change, Schedule
from django_chronis.testing import simulate
from tests.conftest import START
from tests.history import at, fresh, history
from tests.processes import wait_until
from tests.site.jobs import note


def deploy(builder=None):
    """Play a release of the code that declares the job this way, or not at all."""
    scheduler.gateway.registry.declarations.clear()
    if builder:
        builder.config(job_id="declared")(note)


def declared():
    return scheduler.get_job("declared")


def actions():
    return list(Change.objects.filter(schedule__job_id="declared").order_by("id").values_list("action", flat=True))


def test_an_unchanged_declaration_keeps_its_slot_snooze_and_pause(db):
    deploy(scheduler.every(hours=1))
    with simulate(START):
        scheduler.snooze_job("declared", until="2027-01-04T15:00")
        scheduler.pause_job("declared")
    with simulate("2027-01-04T10:30:00Z"):
        assert (declared().status, declared().next_run_time) == ("paused", at("15:00"))
    assert actions() == ["create", "snooze", "pause"]


def test_a_changed_declaration_is_an_edit_and_stays_paused(db):
    deploy(scheduler.every(hours=1).config(retry=3, priority=9))
    with simulate(START):
        scheduler.pause_job("declared")
    deploy(scheduler.every(hours=1).config(retry=1))
    with simulate("2027-01-04T10:30:00Z"):
        job = declared()
    assert (job.status, job.max_retries, job.priority, job.next_run_time) == ("paused", 1, 5, at("11:00"))


def test_a_job_that_left_the_code_is_retired_after_ten_minutes_and_comes_back_with_it(db):
    deploy(scheduler.every(hours=1))
    with simulate(START) as clock:
        other = scheduler.every(days=1).run("note")
        clock.advance(hours=1)
    deploy()
    with simulate("2027-01-04T11:10:00Z") as clock:
        clock.advance(minutes=9, seconds=59)
        assert declared().status == "scheduled"
        clock.advance(seconds=1)
    assert (declared().status, history("declared"), fresh(other)) == ("cancelled", ["11:00 succeeded"], other)
    deploy(scheduler.every(hours=1))
    with simulate("2027-01-05T10:00:00Z") as clock:
        clock.advance(hours=1)
    assert history("declared") == ["11:00 succeeded", "01-05 11:00 succeeded"]
    assert actions() == ["create", "retire", "update", "rearm"]


def test_hand_made_schedulers_and_the_site_retire_nothing_of_each_other(db):
    deploy(scheduler.every(days=1))
    own = PollingScheduler()
    own.every(days=1).config(job_id="own")(note)
    for each in scheduler, own, scheduler:
        with simulate(START, scheduler=each) as clock:
            clock.advance(hours=1)
    assert [job.status for job in scheduler.query_jobs()] == ["scheduled", "scheduled"]


def test_five_starts_make_one_row_and_only_a_lasting_worker_retires_it(site):
    other = scheduler.every(days=1).run("note")
    starts = [site.start("run_scheduler", "--once", env={"TEST_DECLARE_MINUTES": "5"}) for _ in range(5)]
    assert [start.wait() for start in starts] == [0] * 5
    assert (Schedule.objects.count(), actions()) == (2, ["create"])

    Schedule.objects.filter(job_id="declared").update(undeclared_since=timezone.now() - timedelta(minutes=11))
    site.once()
    assert declared().status == "scheduled"
    site.worker()
    wait_until(lambda: declared().status == "cancelled")
    assert fresh(other) == other


def test_a_rolling_deploy_changes_the_row_once_when_the_last_old_worker_has_gone(site):
    old = site.worker(env={"TEST_DECLARE_MINUTES": "5"}, LEASE=6)
    wait_until(declared)
    site.worker(env={"TEST_DECLARE_MINUTES": "7"}, LEASE=3)
    site.once(env={"TEST_DECLARE_MINUTES": "7"})
    assert declared().description == "Every 5 minutes"
    assert old.stop() == 0
    wait_until(lambda: declared().description == "Every 7 minutes")
    assert actions() == ["create", "update"]
