from datetime import timedelta

from django.utils import timezone

from django_chronis import scheduler
from django_chronis.models import Run
from tests.history import at, fresh, history, runs, statuses
from tests.processes import wait_until


def test_higher_priority_goes_first_and_then_the_oldest(clock, journal):
    for name, priority, age, function in [
        ("low", 0, 50, "note"),
        ("third", 5, 10, "note"),
        ("first", 5, 30, "note"),
        ("second", 5, 20, "anote"),
        ("high", 10, 0, "note"),
    ]:
        scheduler.once(when=clock.now - timedelta(seconds=age)).config(job_id=name, priority=priority).run(function)
    clock.advance()
    assert [entry["job_id"] for entry in journal()] == ["high", "first", "second", "third", "low"]


def test_a_due_retry_takes_its_place_by_priority_among_new_slots(clock, journal):
    scheduler.once(when=clock.now).config(job_id="retry", retry=1).run("fail", times=1)
    scheduler.once(when="2027-01-04T10:01").config(job_id="high", priority=6).run("note")
    scheduler.once(when="2027-01-04T10:01").config(job_id="low", priority=4).run("note")
    clock.advance(minutes=1)
    assert [entry["job_id"] for entry in journal()] == ["retry", "high", "retry", "low"]


def test_start_at_end_at_and_max_runs_bound_the_slots(clock):
    bounded = scheduler.every(hours=1).config(start_at="2027-01-04T12:30", end_at="2027-01-04T13:30").run("note")
    counted = scheduler.on(minute=0).config(max_runs=2).run("note")
    clock.advance(days=1)
    assert history(bounded) == ["12:30 succeeded", "13:30 succeeded"]
    assert history(counted) == ["11:00 succeeded", "12:00 succeeded"]
    assert {(fresh(job).status, fresh(job).next_run_time) for job in (bounded, counted)} == {("completed", None)}


def test_missed_slots_do_not_use_up_max_runs(clock):
    job = scheduler.every(hours=1).config(max_runs=1).run("note")
    clock.jump(hours=2, minutes=30)
    clock.advance(hours=3)
    assert history(job) == ["11:00 missed x2", "13:00 succeeded"]


def test_jitter_delays_a_slot_without_moving_the_grid_or_missing_it(clock):
    job = scheduler.every(minutes=10).config(jitter=3600, misfire_threshold=0, max_runs=20).run("note")
    clock.advance(hours=5)
    assert [run.scheduled_for for run in runs(job)] == [at("10:10") + timedelta(minutes=10 * n) for n in range(20)]
    assert statuses(job) == ["succeeded"] * 20
    delays = {(run.started_at - run.scheduled_for).total_seconds() for run in runs(job)}
    assert len(delays) > 10
    assert all(0 <= delay < 600 for delay in delays)


def test_a_worker_takes_only_its_queues_and_functions(site, journal, monkeypatch):
    scheduler.register_job_function("elsewhere", print)
    now = scheduler.once(when=timezone.now())
    reports = now.config(queue="reports").run("note")
    plain, unknown = now.run("note"), now.config(queue="reports").run("elsewhere")
    site.once("--queue", "reports")
    assert [statuses(job) for job in (reports, plain, unknown)] == [["succeeded"], [], []]
    site.once()
    assert [statuses(job) for job in (reports, plain, unknown)] == [["succeeded"], ["succeeded"], []]


def test_a_backlog_runs_past_its_grace_and_no_more_is_claimed_than_can_start(site, journal):
    site.worker("--concurrency", "1")
    scheduler.once(when=timezone.now()).run("wait")
    wait_until(lambda: journal("start"))
    soon = scheduler.once(when=timezone.now() + timedelta(seconds=0.5)).config(misfire_threshold=0.5)
    low, high = soon.run("note"), soon.config(priority=9).run("note")
    wait_until(lambda: statuses(low) == statuses(high) == ["pending"])
    wait_until(lambda: timezone.now() > low.next_run_time + timedelta(seconds=0.6))
    assert Run.objects.running().count() == 1
    journal.open("go")
    wait_until(lambda: statuses(low) == ["succeeded"])
    assert [entry["job_id"] for entry in journal("call")] == [high.job_id, low.job_id]


def test_a_long_poll_interval_causes_no_miss(site):
    site.worker("--poll-interval", "2.5")
    job = scheduler.once(when=timezone.now() + timedelta(seconds=0.3)).config(misfire_threshold=0).run("note")
    assert wait_until(lambda: fresh(job).last_run_status) == "succeeded"
