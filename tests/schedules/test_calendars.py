"""Calendar timings, recurrence rules and exclusions, from the builder through the engine."""

from datetime import date, time

import pytest

from django_chronis import InvalidScheduleError, SchedulerWarning, scheduler
from django_chronis.models import Schedule
from tests.history import at, fresh, history

BERLIN = scheduler.config(timezone="Europe/Berlin")


def previewed(builder, count=3):
    return [f"{slot:%Y-%m-%d %H:%M}" for slot in builder.preview(count)]


@pytest.mark.parametrize(
    ("builder", "kind", "expected"),
    [
        (
            BERLIN.every(weeks=2, on="fri", at="09:00").config(start_at="2027-03-12"),
            "calendar",
            ["2027-03-12 09:00", "2027-03-26 09:00", "2027-04-09 09:00"],
        ),
        (
            BERLIN.every(days=3, at=["08:00", time(20)]),
            "calendar",
            ["2027-01-04 20:00", "2027-01-07 08:00", "2027-01-07 20:00"],
        ),
        (
            BERLIN.every(months=1, on=30, at="09:00"),
            "calendar",
            ["2027-01-30 09:00", "2027-02-28 09:00", "2027-03-30 09:00"],
        ),
        (
            BERLIN.every(months=1, business_day=3, at="10:00").config(exclude=["holidays:DE-BY"]),
            "calendar",
            ["2027-01-07 10:00", "2027-02-03 10:00", "2027-03-03 10:00"],
        ),
        (
            BERLIN.every(years=1, at="09:00").config(start_at="2028-02-29"),
            "calendar",
            ["2028-02-29 09:00", "2029-02-28 09:00", "2030-02-28 09:00"],
        ),
        (
            BERLIN.rrule("FREQ=MONTHLY;BYDAY=2WE,4WE;BYHOUR=19"),
            "rrule",
            ["2027-01-13 19:00", "2027-01-27 19:00", "2027-02-10 19:00"],
        ),
        (
            BERLIN.on(day="last", hour=17).config(exclude=["weekends", "holidays:US"], if_excluded="before"),
            "cron",
            ["2027-01-29 17:00", "2027-02-26 17:00", "2027-03-31 17:00"],
        ),
        (
            BERLIN.every(hours=8).config(exclude=["22:00-07:00", date(2027, 1, 5)], if_excluded="after"),
            "interval",
            ["2027-01-04 19:00", "2027-01-06 07:00", "2027-01-06 11:00"],
        ),
    ],
)
def test_a_timing_fires_when_its_preview_says(clock, builder, kind, expected):
    assert previewed(builder) == expected
    slots, job = builder.preview(3), builder.config(max_runs=3).run("note")
    assert job.trigger_type == kind
    clock.advance(days=1200)
    assert [(run.scheduled_for, run.status) for run in scheduler.get_runs(job.job_id)][::-1] == [
        (slot, "succeeded") for slot in slots
    ]


def test_if_missed_counts_only_the_slots_that_are_not_excluded(clock):
    job = scheduler.every(days=1, at="09:00").config(exclude=["weekends"], if_missed="run_once").run("note")
    clock.jump(days=14)
    clock.advance()
    assert history(job) == ["01-05 09:00 missed x9", "01-18 09:00 succeeded"]


def test_an_excluded_instant_leaves_no_run_and_explain_names_the_cause(clock):
    job = scheduler.on(hour=9).config(exclude=["holidays:US"], start_at="2027-12-23").run("note")
    told = scheduler.explain(job.job_id, at="2027-12-25 09:00")
    assert (told.code, told.message[:31]) == ("not_a_slot", "Not a slot: Christmas Day (US).")
    clock.advance(days=356)
    assert history(job) == ["12-23 09:00 succeeded", "12-26 09:00 succeeded"]  # The 24th is its observed day.


def test_an_update_changes_one_part_and_keeps_the_anchor_and_the_exclusions(clock):
    job = scheduler.every(weeks=2, on="fri", at="09:00").config(exclude=["2027-01-22"]).run("note")
    clock.advance(days=7)
    changed = scheduler.update_job(job.job_id, at="10:30")
    assert (changed.next_run_time, changed.exclude) == (at("02-05 10:30"), ["2027-01-22"])
    cleared = scheduler.update_job(job.job_id, exclude=None)
    assert (cleared.next_run_time, cleared.exclude) == (at("01-22 10:30"), [])


def test_a_definition_that_is_repeated_in_an_off_week_keeps_its_weeks(clock):
    builder = scheduler.every(weeks=2, on="fri", at="09:00").config(job_id="payday", replace=True)
    builder.run("note")
    clock.advance(days=7)
    assert builder.run("note").next_run_time == at("01-22 09:00")


def test_new_exclusions_do_not_revive_what_has_ended(clock):
    job = scheduler.on(hour=9).run("note")
    scheduler.cancel_job(job.job_id)
    assert scheduler.update_job(job.job_id, exclude=["sat"]).status == "cancelled"


def test_a_one_shot_on_an_excluded_day_moves_and_is_still_a_one_shot(clock):
    job = scheduler.once("2027-01-09 09:00").config(exclude=["weekends"], if_excluded="after").run("fail")
    clock.advance(days=10)
    assert (history(job), fresh(job).status, job.trigger_type) == (["01-11 09:00 failed"], "failed", "date")


@pytest.mark.parametrize(
    "builder",
    [
        scheduler.on(day_of_week="sat").config(exclude=["weekends"]),
        scheduler.once("2027-01-09 09:00").config(exclude=["sat"]),
        scheduler.on(hour=9).config(exclude=["holidays:Narnia"]),
        scheduler.on(hour=9).config(if_excluded="later"),
        scheduler.rrule("FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=30"),
    ],
)
def test_a_refused_timing_stores_nothing(clock, builder):
    with pytest.raises(InvalidScheduleError):
        builder.run("note")
    assert not Schedule.objects.exists()


def test_the_zone_of_dtstart_is_the_schedules_and_its_bounds_are_read_in_it(clock):
    rule = scheduler.rrule("DTSTART;TZID=America/Denver:20270308T081500\r\nRRULE:FREQ=DAILY")
    job = rule.config(end_at="2027-03-09 08:15").run("note")
    assert (job.timezone, job.end_at) == ("America/Denver", at("03-09 15:15"))
    with pytest.warns(SchedulerWarning, match="names the zone America/Denver"):
        rule.config(timezone="Asia/Tokyo").run("note")


def test_an_update_that_names_no_timing_keeps_the_kind(clock):
    job = scheduler.every(hours=1).run("note")
    scheduler.update_job(job.job_id, trigger_type="calendar", trigger_args={"days": 3})
    assert scheduler.update_job(job.job_id, max_runs=5).trigger_type == "calendar"
