"""Rows as earlier releases wrote them, through the migration that gives them today's shape."""

import json
import zlib
from datetime import date, timedelta
from importlib import import_module

import pytest
from django.apps import apps

from django_chronis import scheduler
from django_chronis.models import Change, Run, Schedule
from tests.history import at, fresh, history


@pytest.fixture
def migrate(clock):
    reshape = import_module("django_chronis.migrations.0015_one_shape_for_every_row").reshape
    return lambda: reshape(lambda name: apps.get_model("django_chronis", name)._base_manager.all())


def snooze_as_the_first_release(clock, job, until, slots):
    """It wrote the skipped run at once, and no window."""
    schedule, was = Schedule.objects.get(job_id=job.job_id), job.next_run_time
    if slots:
        times = {"created_at": clock.now, "finished_at": clock.now, "scheduled_for": was}
        last = was + timedelta(hours=slots - 1)
        Run.objects.create(
            id="old", schedule=schedule, sequence=1, status="skipped", slots=slots, last_slot=last, **times
        )
        Schedule.objects.update(last_sequence=1, last_run_status="skipped")
    Schedule.objects.update(next_slot=until, due_at=until)
    detail = json.dumps({"until": until.isoformat(), "was": was.isoformat()})
    Change.objects.create(schedule=schedule, at=clock.now, action="snooze", detail_json=detail)


def test_a_snooze_goes_on_and_its_slots_are_recorded_once(clock, migrate):
    rule = scheduler.every(hours=1).emit({})
    snooze_as_the_first_release(clock, rule, at("13:30"), slots=3)
    clock.advance(minutes=90)
    migrate()
    assert fresh(rule).snoozed_until == at("13:30")
    clock.advance(hours=3)
    assert history(rule) == ["11:00 skipped x3", "13:30 emitted", "14:30 emitted"]


@pytest.mark.filterwarnings("ignore:.* adds an earlier fire")
def test_a_snooze_can_be_shortened(clock, migrate):
    rule = scheduler.every(hours=1).emit({})
    snooze_as_the_first_release(clock, rule, at("15:30"), slots=5)
    migrate()
    clock.advance(minutes=90)
    scheduler.snooze_job(rule.job_id, until=at("12:10"))
    clock.advance(hours=2)
    assert history(rule) == ["11:00 skipped", "12:00 skipped", "12:10 emitted", "13:10 emitted"]


@pytest.mark.parametrize("timing", [scheduler.every(hours=1), scheduler.on(minute=0)])
@pytest.mark.parametrize(("until", "slots"), [("15:30", 5), ("11:45", 1)])
def test_a_snooze_is_explained_and_undone(clock, migrate, timing, until, slots):
    rule = timing.emit({})
    snooze_as_the_first_release(clock, rule, at(until), slots=slots)
    migrate()
    clock.advance(minutes=90)
    assert scheduler.explain(rule.job_id).message.startswith("Snoozed until")
    scheduler.unsnooze_job(rule.job_id)
    clock.advance(minutes=90)
    assert history(rule) == ["11:00 skipped", "12:00 emitted", "13:00 emitted"]


def test_a_snoozed_one_shot_can_be_put_back(clock, migrate):
    job = scheduler.once(at("11:00")).run("note")
    snooze_as_the_first_release(clock, job, at("15:00"), slots=0)
    migrate()
    assert scheduler.unsnooze_job(job.job_id).next_run_time == at("11:00")


def test_a_snooze_whose_fire_an_old_worker_took_does_not_fire_again(clock, migrate):
    job = scheduler.every(hours=1).run("note")
    scheduler.snooze_job(job.job_id, until=at("12:30"))
    clock.jump(hours=3)
    Schedule.objects.update(next_slot=at("13:30"), due_at=at("13:30"))
    migrate()
    clock.advance(minutes=30)
    assert (history(job), fresh(job).next_run_time) == (["13:30 succeeded"], at("14:30"))


def test_a_schedule_that_an_old_worker_could_not_read_goes_on_unless_it_is_damaged(clock, migrate):
    job, damaged = scheduler.every(days=1, at="11:00").run("note"), scheduler.on(hour=11).run("note")
    reason = "The stored schedule cannot be read: Unknown type of schedule 'calendar'."
    Schedule.objects.update(status="broken", reason=reason, due_at=None)
    Schedule.objects.filter(job_id=damaged.job_id).update(trigger_type="lunar")
    migrate()
    clock.advance(hours=1)
    assert (history(job), fresh(damaged).status) == (["11:00 succeeded"], "broken")


def test_types_are_kept_only_for_the_arguments_that_they_were_stored_with(clock, migrate):
    job = scheduler.once(at("11:00")).run("note", "2027-03-01", day="2027-03-02")
    stored = {
        "args": {"types": {"0": "date"}, "of": zlib.crc32(Schedule.objects.get().args_json.encode())},
        "kwargs": {"types": {"day": "date"}, "of": 1},
    }
    Schedule.objects.update(argument_types_json=json.dumps(stored))
    migrate()
    assert (fresh(job).args, fresh(job).kwargs) == ([date(2027, 3, 1)], {"day": "2027-03-02"})


def test_a_missed_event_that_is_undelivered_ends_as_missed(clock, migrate):
    rule = scheduler.once(at("11:00")).emit({})
    event = json.dumps({"type": "scheduler.missed"})
    Run.objects.filter(id=scheduler.run_now(rule.job_id).run_id).update(event_json=event, reason="No worker was up.")
    migrate()
    clock.advance(minutes=1)
    assert history(rule) == ["10:00 missed"]
