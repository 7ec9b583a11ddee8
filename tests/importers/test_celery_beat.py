import json
import random
import sys
from datetime import UTC, timedelta

import pytest
from django.test import modify_settings

from django_chronis import scheduler
from django_chronis.models import Change
from tests.history import at, history
from tests.importers.sources import carry, installed, job_named, recorder, slots

pytestmark = [pytest.mark.services, pytest.mark.once]


@pytest.fixture(scope="module")
def beat(django_db_setup, django_db_blocker):
    if sys.version_info >= (3, 12):
        pytest.skip("django-celery-beat does not support Django 6.1, so it is installed with Python 3.11 only.")
    with installed("django_celery_beat", django_db_blocker) as models:
        yield models


@pytest.fixture
def task(beat, clock):
    """Makes a periodic task as beat's admin does, saved at the clock's time."""

    def make(name="it", *, every=None, crontab=None, zone="UTC", clocked=None, saved=None, **fields):
        if every:
            fields["interval"] = beat.IntervalSchedule.objects.create(every=every[0], period=every[1])
        if crontab:
            columns = ("minute", "hour", "day_of_month", "month_of_year", "day_of_week")
            parts = dict(zip(columns, crontab.split() if isinstance(crontab, str) else crontab, strict=True))
            fields["crontab"] = beat.CrontabSchedule.objects.create(**parts, timezone=zone)
        if clocked:
            fields |= {"clocked": beat.ClockedSchedule.objects.create(clocked_time=clocked), "one_off": True}
        row = beat.PeriodicTask.objects.create(name=name, **{"task": "shop.tasks.sync", **fields})
        beat.PeriodicTask.objects.filter(pk=row.pk).update(date_changed=saved or clock.now)
        return row

    return make


def celerys_fires(row, after, count):
    row.refresh_from_db()
    fires = []
    for _ in range(count):
        start, delta, _ = row.schedule.remaining_delta(after)
        fires.append(after := (start + delta).astimezone(UTC))
    return fires


@pytest.mark.parametrize(
    ("crontab", "zone"),
    [
        ("30 7 * * 0", "UTC"),
        ("0 9 * * 1-5", "Europe/Berlin"),
        ("0 22 1-7 * 6", "UTC"),
        ("0 0 13 * fri", "UTC"),
        ("0 16 */2 * Monday,thursday", "America/New_York"),
        ("*/20 22-2/2 * * *", "Asia/Kolkata"),
        ("*/90 9-9 * nov-feb fri-mon", "Asia/Seoul"),
        ("5 4 29 2 *", "UTC"),
        ("0 12 1 */3 */2", "UTC"),
        (("0, 30", " 8", "*", "*", "*"), "UTC"),
    ],
)
def test_a_crontab_fires_when_celery_would_fire_it(task, clock, crontab, zone):
    row = task(crontab=crontab, zone=zone)
    line = carry("celery-beat")["it"]
    expected = celerys_fires(row, clock.now, 12)
    assert slots("it", 12) == expected
    assert line["old_next"] == line["new_next"] == f"{expected[0]:%Y-%m-%dT%H:%M:%SZ}"
    assert job_named("it").timezone == zone


def test_random_crontabs_fire_when_celery_would_fire_them(task, clock):
    draw = random.Random(8)

    def field(low, high):
        first, last, step = draw.randint(low, high), draw.randint(low, high), draw.randint(1, 5)
        return draw.choice(["*", f"*/{step}", f"{first},{last}", f"{first}-{last}", f"{first}-{last}/{step}"])

    bounds = (0, 59), (0, 23), (1, 28), (1, 12), (0, 6)
    rows = [task(f"row {number}", crontab=[field(*each) for each in bounds]) for number in range(60)]
    carry("celery-beat")
    for row in rows:
        assert slots(row.name, 6) == celerys_fires(row, clock.now, 6), row.crontab


def test_both_day_fields_must_match(task):
    task(crontab="0 22 1-7 * 6")
    carry("celery-beat")
    assert slots("it", 2) == [at("02-06 22:00"), at("03-06 22:00")]


def test_a_crontab_is_in_celerys_own_zone_when_beat_ignores_zones(task, settings):
    task(crontab="0 21 * * *", zone="Europe/Berlin")
    settings.DJANGO_CELERY_BEAT_TZ_AWARE, settings.TIME_ZONE = False, "America/New_York"
    assert "Set CELERY_TIMEZONE" in carry("celery-beat")["it"]["note"]
    settings.CELERY_TIMEZONE = "Asia/Seoul"
    assert carry("celery-beat")["it"]["new_next"] == "2027-01-04T12:00:00Z"


def test_an_interval_keeps_its_next_fire_and_its_arguments(task, clock):
    calls = recorder("shop.tasks.sync")
    task("Sync / größer", every=(2, "hours"), last_run_at=at("08:20"), args='[7, "x"]', kwargs='{"full": true}')
    assert carry("celery-beat")["Sync / größer"] == {
        "name": "Sync / größer",
        "outcome": "imported",
        "old_next": "2027-01-04T10:20:00Z",
        "new_next": "2027-01-04T10:20:00Z",
        "note": "",
    }
    clock.advance(hours=3)
    assert history(job_named("Sync / größer")) == ["10:20 succeeded", "12:20 succeeded"]
    assert calls == [((7, "x"), {"full": True})] * 2
    assert [change.door for change in Change.objects.all()] == ["import-from celery-beat"]


def test_a_fire_that_came_after_beat_stopped_runs_once(task, clock):
    recorder("shop.tasks.sync")
    task(crontab="55 9 * * *", last_run_at=at("01-03 09:55"))
    assert carry("celery-beat")["it"]["note"] == "Overdue: it runs once as soon as a worker starts."
    clock.advance()
    assert history(job_named("it")) == ["09:55 succeeded"]
    assert job_named("it").next_run_time == at("01-05 09:55")


@pytest.mark.parametrize("timing", [{"every": (1, "hours")}, {"crontab": "30 * * * *"}])
def test_a_disabled_task_is_paused_and_owes_nothing(task, clock, timing):
    calls = recorder("shop.tasks.sync")
    task(enabled=False, saved=at("01-01 00:30"), **timing)
    carry("celery-beat")
    assert (job_named("it").status, job_named("it").next_run_time) == ("paused", at("10:30"))
    clock.advance(hours=1)
    assert not calls
    scheduler.resume_job(job_named("it").job_id)
    clock.advance(hours=1)
    assert history(job_named("it")) == ["10:30 skipped", "11:30 succeeded"]


def test_start_times_expiry_and_one_offs_bound_the_runs(task, clock):
    recorder("shop.tasks.sync")
    task("starts", every=(1, "hours"), start_time=at("12:10"))
    task("cron starts", crontab="0 * * * *", start_time=at("13:00"))
    task("expires", every=(1, "hours"), expires=at("12:00"))
    task("one-off", crontab="15 * * * *", one_off=True)
    task("clocked", clocked=at("11:11"))
    carry("celery-beat")
    clock.advance(hours=4)
    assert {job.name: [line[:5] for line in history(job)] for job in scheduler.query_jobs()} == {
        "starts": ["12:10", "13:10"],
        "cron starts": ["13:00", "14:00"],
        "expires": ["11:00"],
        "one-off": ["10:15"],
        "clocked": ["11:11"],
    }


def test_tasks_that_will_never_fire_again_are_left_behind(task):
    task("ran", clocked=at("09:00"), total_run_count=1)
    task("ran and was disabled", clocked=at("09:00"), enabled=False)
    task("expired", every=(1, "hours"), expires=at("09:00"))
    task("expires first", every=(1, "hours"), expires=at("10:30"))
    assert [line["outcome"] for line in carry("celery-beat").values()] == ["ended"] * 4
    assert scheduler.query_jobs() == []


def test_celerys_routing_goes_into_the_metadata(task):
    task(every=(1, "days"), queue="slow", priority=0, expire_seconds=60, headers='{"a": 1}', description="Why")
    carry("celery-beat")
    celery = {"queue": "slow", "priority": 0, "expires": 60, "headers": {"a": 1, "periodic_task_name": "it"}}
    assert job_named("it").metadata == {"celery": celery, "description": "Why"}
    assert job_named("it").queue == "default"


@pytest.mark.parametrize("dry_run", [False, True])
def test_rows_that_cannot_be_carried_over_say_why_and_stop_no_other(task, beat, dry_run):
    scheduler.register_job_function("strict", lambda order_id: None)
    hourly = {"every": (1, "hours")}
    task("follows the sun", solar=beat.SolarSchedule.objects.create(event="sunset", latitude=1, longitude=2))
    task("too short", every=(500, "microseconds"))
    task("too long", every=(2_000_000_000, "days"))
    task("not JSON", args="['x']", **hourly)
    task("a JSON object", kwargs="[1]", **hourly)
    task("headers", headers="[1]", **hourly)
    task("do not fit", task="strict", **hourly)
    task("'25' in hour", crontab="0 25 * * *")
    task("'*/0' in minute", crontab="*/0 * * * *")
    task("never fire", crontab="0 0 30 2 *", enabled=False)
    task("fine", **hourly)
    report = carry("celery-beat", dry_run=dry_run)
    assert report.pop("fine")["outcome"] == ("would_import" if dry_run else "imported")
    for cause, line in report.items():
        assert (line["outcome"], cause in line["note"]) == ("refused", True), line
    assert [job.name for job in scheduler.query_jobs()] == ([] if dry_run else ["fine"])


def test_an_unregistered_task_is_not_imported_as_python_and_waits(task, clock):
    task(every=(1, "hours"), task="this.s")
    assert "scheduler.register_job_function('this.s', ...)" in carry("celery-beat")["it"]["note"]
    clock.advance(hours=2)
    assert "this" not in sys.modules
    calls = recorder("this.s")
    clock.advance()
    assert len(calls) == 1


def test_importing_twice_adds_nothing_and_leaves_edits_and_the_source_alone(task, beat, clock):
    row = task(every=(1, "hours"))
    task("off", crontab="0 3 * * *", enabled=False)

    def source():
        return [list(model.objects.values()) for model in (beat.PeriodicTask, beat.PeriodicTasks, beat.CrontabSchedule)]

    before = source()
    rehearsal, first = carry("celery-beat", dry_run=True), carry("celery-beat")
    assert json.dumps(rehearsal).replace("would_import", "imported") == json.dumps(first)
    assert source() == before
    scheduler.snooze_job(job_named("it").job_id, duration=timedelta(hours=5))
    row.name = "renamed"
    row.save()
    jobs = scheduler.query_jobs()
    assert [line["outcome"] for line in carry("celery-beat").values()] == ["exists", "exists"]
    assert scheduler.query_jobs() == jobs


def test_the_tables_are_read_after_the_app_is_removed(task):
    task(crontab="0 3 * * *", zone="Europe/Berlin")
    with modify_settings(INSTALLED_APPS={"remove": "django_celery_beat"}):
        assert carry("celery-beat")["it"]["new_next"] == "2027-01-05T02:00:00Z"


def test_an_entry_that_beat_has_copied_to_its_table_is_imported_once(task, settings):
    task("both", every=(2, "hours"), last_run_at=at("08:20"))
    entry = {"task": "shop.tasks.sync", "schedule": 7200}
    settings.CELERY_BEAT_SCHEDULE = {"both": entry, "only here": entry}
    carry("celery-beat")
    assert {job.name: job.next_run_time for job in scheduler.query_jobs()} == {
        "both": at("10:20"),
        "only here": at("12:00"),
    }


def test_the_starting_deadline_applies_to_an_overdue_crontab_and_not_to_an_interval(task, settings, clock):
    settings.CELERY_BEAT_CRON_STARTING_DEADLINE = 600
    recorder("shop.tasks.sync")
    task("within", crontab="55 9 * * *", last_run_at=at("01-03 09:55"))
    task("past", crontab="45 9 * * *", last_run_at=at("01-03 09:45"))
    task("interval", every=(1, "days"), last_run_at=at("01-03 09:00"))
    assert "unless its starting deadline has passed" in carry("celery-beat")["past"]["note"]
    clock.advance()
    found = [history(job_named(name)) for name in ("within", "past", "interval")]
    assert found == [["09:55 succeeded"], ["09:45 missed"], ["09:00 succeeded"]]


def test_typed_arguments_keep_their_types(task, clock):
    from kombu.utils.json import dumps

    task(every=(1, "hours"), args=dumps([clock.now.date()]), kwargs=dumps({"at": clock.now}))
    carry("celery-beat")
    assert (job_named("it").args, job_named("it").kwargs) == ([clock.now.date()], {"at": clock.now})
