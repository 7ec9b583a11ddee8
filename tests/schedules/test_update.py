import pytest

from django_chronis import InvalidScheduleError, JobAlreadyExistsError, SchedulerWarning, scheduler
from django_chronis.models import Schedule
from tests.history import at, fresh, history
from tests.schedules.trail import actions, everything, last_detail

HOURLY = scheduler.every(hours=1)
MONDAYS = scheduler.on(day_of_week="mon", hour=8, minute=30)
NOON = scheduler.once("2027-01-04 12:00")


def test_an_update_keeps_the_id_the_history_and_the_next_slot(clock, journal):
    job = scheduler.every(minutes=5).run("note", 1)
    clock.advance(minutes=7)
    updated = scheduler.update_job(job.job_id, args=[2], retry=3)
    assert (updated.next_run_time, updated.max_retries, updated.updated_at) == (at("10:10"), 3, at("10:07"))
    assert last_detail(job) == {"changed": {"args": ["[1]", "[2]"], "max_retries": [0, 3]}}
    clock.advance(minutes=3)
    assert [entry["args"] for entry in journal("call")] == [[1], [2]]


@pytest.mark.parametrize(
    ("builder", "changes", "kind", "slot"),
    [
        (HOURLY, {"minutes": 60}, "interval", "11:00"),
        (HOURLY, {"minutes": 10}, "interval", "10:17"),
        (HOURLY, {"timezone": "Asia/Seoul"}, "interval", "11:00"),
        (HOURLY, {"when": at("10:30")}, "interval", "10:30"),
        (HOURLY, {"start_at": at("15:00")}, "interval", "15:00"),
        (HOURLY, {"trigger_type": "date", "when": at("10:30")}, "date", "10:30"),
        (HOURLY, {"cron": "0 15 * * *"}, "cron", "15:00"),
        (MONDAYS, {"hour": 15}, "cron", "15:30"),
        (MONDAYS, {"day_of_week": None}, "cron", "01-05 08:30"),
        (MONDAYS, {"trigger_args": {"hour": 9}}, "cron", "01-05 09:00"),
        (MONDAYS, {"timezone": "America/New_York"}, "cron", "13:30"),
        (MONDAYS, {"hours": 2}, "interval", "12:07"),
        (MONDAYS, {"run_date": at("10:30")}, "date", "10:30"),
        (NOON, {"when": "2027-01-04 13:00"}, "date", "13:00"),
        (NOON, {"timezone": "Europe/Berlin"}, "date", "11:00"),
        (scheduler.once(at("12:00")), {"timezone": "Europe/Berlin"}, "date", "12:00"),
    ],
)
def test_the_next_slot_changes_only_if_the_timing_did(clock, builder, changes, kind, slot):
    job = builder.run("note")
    clock.jump(minutes=7)
    updated = scheduler.update_job(job.job_id, **changes)
    assert (updated.trigger_type, updated.next_run_time) == (kind, at(slot))


def test_an_update_that_changes_nothing_records_nothing(clock):
    job = scheduler.random_daytime("11:00-23:00", 3).run("note")
    before = everything()
    clock.jump(minutes=7)
    scheduler.update_job(job.job_id)
    scheduler.update_job(job.job_id, window="11:00-23:00", priority=5, timezone="utc")
    assert everything() == before


def test_a_new_count_keeps_the_window(clock):
    rule = scheduler.random_daytime("11:00-12:00").emit()
    assert scheduler.update_job(rule.job_id, count=3).trigger_args == {"window": "11:00-12:00", "count": 3}
    clock.advance(hours=2)
    assert len(clock.events) == 3


def test_one_field_in_place_of_a_whole_crontab_line_is_warned_of(clock):
    job = scheduler.cron("30 8 * * mon-fri").run("note")
    with pytest.warns(SchedulerWarning, match="mon-fri"):
        assert scheduler.update_job(job.job_id, hour=15).next_run_time == at("15:00")


def test_a_past_start_does_not_bring_back_slots_that_ran(clock):
    job = HOURLY.config(if_missed="run_all").run("note")
    clock.advance(minutes=150)
    with pytest.warns(SchedulerWarning, match="does not run slots from before it was set"):
        scheduler.update_job(job.job_id, start_at=at("08:00"))
    clock.advance(minutes=30)
    assert history(job) == ["11:00 succeeded", "12:00 succeeded", "13:00 succeeded"]


def test_a_new_zone_neither_runs_a_one_shot_again_nor_undoes_its_snooze(clock):
    ended, snoozed = NOON.run("note"), NOON.run("note")
    scheduler.snooze_job(snoozed.job_id, until=at("20:00"))
    clock.advance(hours=3)
    for changes in {"timezone": "America/New_York"}, {"jitter": 0}:
        assert scheduler.update_job(ended.job_id, **changes).status == "completed"
        assert scheduler.update_job(snoozed.job_id, **changes).next_run_time == at("20:00")


@pytest.mark.filterwarnings("ignore:.* drops that snooze")
def test_a_new_timing_takes_back_a_snooze_but_not_slots_that_passed(clock):
    job = HOURLY.run("note")
    scheduler.snooze_job(job.job_id, until=at("18:00"))
    clock.advance(hours=2)
    scheduler.update_job(job.job_id, minutes=30)
    clock.advance(minutes=30)
    assert history(job) == ["11:00 skipped x2", "12:30 succeeded"]


def test_a_slot_that_was_due_when_the_timing_changed_does_not_vanish(clock):
    job = HOURLY.run("note")
    clock.jump(minutes=150)
    scheduler.update_job(job.job_id, minutes=30)
    assert history(job) == ["11:00 missed x2"]


@pytest.mark.parametrize(("bound", "wider"), [({"max_runs": 1}, {"max_runs": 2}), ({"end_at": at("11:00")}, None)])
def test_a_bound_ends_a_schedule_and_a_wider_one_arms_it_again(clock, bound, wider):
    job = scheduler.on(minute=0).run("note")
    clock.advance(hours=1)
    assert scheduler.update_job(job.job_id, **bound).status == "completed"
    clock.advance(minutes=90)
    assert scheduler.update_job(job.job_id, **wider or {"end_at": None}).next_run_time == at("13:00")


def test_a_paused_job_stays_paused_and_only_a_timing_revives_a_cancelled_one(clock):
    job = HOURLY.run("note")
    scheduler.pause_job(job.job_id)
    assert scheduler.update_job(job.job_id, hours=2).status == "paused"
    scheduler.cancel_job(job.job_id)
    assert scheduler.update_job(job.job_id, priority=1, timezone="Asia/Seoul", max_runs=9).status == "cancelled"
    assert scheduler.update_job(job.job_id, hours=2).status == "scheduled"
    clock.advance(hours=2)
    assert history(job) == ["12:00 succeeded"]


def test_none_puts_an_option_back_and_a_default_name_follows_the_function(clock):
    job = HOURLY.config(timeout=5, priority=9, on_failure="failed").run("anote")
    job = scheduler.update_job(job.job_id, timeout=None, priority=None, on_failure=None, payload=None, func="note")
    assert (job.timeout_seconds, job.priority, job.on_failure, job.payload, job.name) == (None, 5, None, None, "note")


def test_a_broken_schedule_is_mended_by_an_update(clock):
    job = scheduler.on(minute=0).run("note")
    Schedule.objects.update(timezone="Mars/Olympus")
    clock.advance(minutes=61)
    assert fresh(job).status == "broken"
    assert scheduler.update_job(job.job_id, timezone="UTC").status == "scheduled"
    clock.advance(hours=1)
    assert history(job)[-1] == "12:00 succeeded"


@pytest.mark.parametrize(
    ("changes", "told"),
    [
        ({"prioirty": 1}, "Did you mean 'priority'"),
        ({"metadata": {"a": 2}, "when": "soon"}, "'soon'"),
        ({"owner": "other"}, "cannot be changed"),
        ({"payload": {"a": 1}}, "A job takes no payload"),
        ({"hours": 1, "hour": 1}, "different kinds"),
        ({"end_at": at("11:00")}, "never fire"),
        ({"start_at": at("13:00")}, "before start_at"),
    ],
)
def test_a_refused_update_changes_nothing(clock, changes, told):
    job = NOON.config(metadata={"a": 1}).run("note")
    before = everything()
    with pytest.raises(InvalidScheduleError, match=told):
        scheduler.update_job(job.job_id, **changes)
    assert everything() == before


def test_replace_with_the_same_definition_keeps_the_slot_the_snooze_and_the_pause(clock):
    builder = HOURLY.config(job_id="sync", replace=True)
    job = builder.run("note")
    scheduler.snooze_job("sync", until=at("15:00"))
    scheduler.pause_job("sync")
    again = builder.run("note")
    assert (again.status, again.next_run_time) == ("paused", at("15:00"))
    assert actions(job) == ["create", "snooze", "pause"]


def test_replace_resets_what_it_leaves_out_but_never_the_owner(clock):
    HOURLY.config(job_id="sync", retry=3, owner="a", metadata={"a": 1}, timezone="Asia/Seoul").run("note", 1)
    job = scheduler.on(hour=15).config(job_id="sync", replace=True).run("anote")
    assert (job.max_retries, job.metadata, job.args, job.owner, job.next_run_time) == (0, {}, [], "a", at("15:00"))
    assert scheduler.query_jobs({"metadata.a": 1}) == []
    with pytest.raises(JobAlreadyExistsError, match="owner"):
        HOURLY.config(job_id="sync", replace=True, owner="b").run("note")
    with pytest.raises(JobAlreadyExistsError, match="kind"):
        HOURLY.config(job_id="sync", replace=True).emit()


def test_repeating_a_one_shot_that_has_run_does_not_run_it_again(clock):
    builder = NOON.config(job_id="launch", replace=True, if_missed="run_once")
    builder.run("note")
    clock.advance(hours=3)
    assert builder.run("note").status == "completed"


def test_replace_without_an_id_is_warned_of(clock):
    with pytest.warns(SchedulerWarning, match="job_id"):
        HOURLY.config(replace=True).run("note")
