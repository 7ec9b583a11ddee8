"""Which past slots a backfill runs."""

import warnings
from datetime import date, timedelta

import pytest
from asgiref.sync import async_to_sync

from django_chronis import InvalidJobStateError, InvalidScheduleError, SchedulerWarning, operations, scheduler
from django_chronis.models import Change, Run, Schedule, Tally
from django_chronis.runs.retention import prune
from tests.history import at, fresh, history, runs, statuses


def hourly(function="note", **options):
    return scheduler.on(minute=0).config(**options).run(function)


def planned(job, start, end):
    plan = operations.plan_backfill(scheduler.gateway.caller(), job.job_id, start, end)
    return [f"{slot:%Y-%m-%d %H:%M}".removesuffix(" 00:00") for slot in plan.slots]


def test_slots_from_before_the_schedule_was_made_run_oldest_first_and_move_nothing(clock, journal):
    job = hourly(max_runs=1)
    assert scheduler.backfill(job.job_id, at("07:00"), at("09:00")) == 3
    clock.advance()
    assert [entry["slot"] for entry in journal()] == [f"2027-01-04T0{hour}:00:00+00:00" for hour in (7, 8, 9)]
    assert (fresh(job).next_run_time, fresh(job).last_run_time, fresh(job).last_run_status) == (at("11:00"), None, None)
    assert sum(Tally.objects.values_list("timed", flat=True)) == 0
    clock.advance(hours=1)
    assert (history(job)[-1], fresh(job).status) == ("11:00 succeeded", "completed")


def test_the_async_twins_add_and_cancel(clock):
    job = hourly()

    async def both():
        return await scheduler.abackfill(job.job_id, "2027-01-03", date(2027, 1, 3)), await scheduler.acancel_backfill(
            job.job_id
        )

    assert async_to_sync(both)() == (24, 24)
    assert set(statuses(job)) == {"cancelled"}
    changes = Change.objects.order_by("id").values_list("action", "detail_json")
    assert list(changes)[1:] == [
        ("backfill", '{"runs": 24, "first": "2027-01-03T00:00:00+00:00", "last": "2027-01-03T23:00:00+00:00"}'),
        ("cancel_backfill", '{"runs": 24}'),
    ]


def test_a_repeated_call_doubles_nothing_and_again_repeats_only_what_is_over(clock):
    job = hourly()
    span = job.job_id, at("08:00"), at("09:00")
    assert [scheduler.backfill(*span), scheduler.backfill(*span), scheduler.backfill(*span, again=True)] == [2, 0, 0]
    clock.advance()
    assert [scheduler.backfill(*span), scheduler.backfill(*span, again=True)] == [0, 2]


def test_missed_and_skipped_slots_run_but_those_that_a_worker_has_yet_to_see_do_not(clock):
    job = hourly()
    scheduler.skip_job(job.job_id, at("12:00"))
    clock.advance(hours=2)
    clock.jump(hours=2, minutes=30)
    assert planned(job, at("11:00"), at("23:00")) == ["2027-01-04 12:00"]
    clock.advance()
    assert scheduler.backfill(job.job_id, at("11:00"), at("23:00")) == 3
    clock.advance()
    assert history(job)[-3:] == ["12:00 succeeded", "13:00 succeeded", "14:00 succeeded"]


@pytest.mark.parametrize(
    ("timing", "start", "slots"),
    [
        (lambda: scheduler.every(hours=7), "2026-12-31", ["2026-12-31 01:00", "2026-12-31 08:00"]),
        (lambda: scheduler.every(weeks=2, on="fri"), "2026-12-01", ["2026-12-11", "2026-12-25"]),
        (lambda: scheduler.every(months=2), "2026-08-01", ["2026-09-04", "2026-11-04"]),
        (lambda: scheduler.rrule("FREQ=DAILY;INTERVAL=3"), "2026-12-25", ["2026-12-26", "2026-12-29"]),
        (lambda: scheduler.rrule("FREQ=MONTHLY;INTERVAL=5"), "2026-01-01", ["2026-03-04", "2026-08-04"]),
        (lambda: scheduler.rrule("DTSTART:20261231T000000Z\nRRULE:FREQ=DAILY"), "2026-12-01", ["2026-12-31"]),
        (lambda: scheduler.rrule("FREQ=DAILY;COUNT=5"), "2026-12-01", []),
        (
            lambda: scheduler.every(hours=24).config(exclude=["2026-12-29", "wed"]),
            "2026-12-28",
            ["2026-12-28 10:00", "2026-12-31 10:00"],
        ),
    ],
)
def test_a_timing_counts_back_in_step_with_its_coming_slots(clock, timing, start, slots):
    assert planned(timing().run("note"), start, "2026-12-31T12:00") == slots


def test_a_clock_change_neither_drops_nor_doubles_a_daily_slot(clock):
    job = scheduler.on(hour=2, minute=30).config(timezone="Europe/Berlin").run("note")
    assert planned(job, "2026-10-24", "2026-10-26") == ["2026-10-24 00:30", "2026-10-25 00:30", "2026-10-26 01:30"]
    assert len(planned(job, "2026-03-28", "2026-03-30")) == 3


def test_random_times_are_the_same_at_each_call(clock):
    job = scheduler.random_daytime(window="09:00-17:00", count=2).run("note")
    assert scheduler.backfill(job.job_id, "2026-12-01", "2026-12-03") == 6
    assert scheduler.backfill(job.job_id, "2026-12-02", "2026-12-04") == 2


def test_an_interval_keeps_the_slots_that_it_had_before_a_snooze(clock):
    job = scheduler.every(hours=1).run("note")
    clock.advance(hours=2)
    scheduler.snooze_job(job.job_id, until=at("13:20"))
    clock.advance(hours=2)
    assert planned(job, at("10:00"), at("12:30")) == ["2027-01-04 10:00"]


def test_a_one_shot_that_was_missed_runs_once(clock):
    job = scheduler.once(at("10:30")).config(if_missed="skip").run("note")
    clock.jump(hours=1)
    clock.advance()
    assert scheduler.backfill(job.job_id, "2027-01-04", "2027-01-04") == 1
    clock.advance()
    assert (history(job), fresh(job).status) == (["10:30 missed", "10:30 succeeded"], "completed")
    assert scheduler.backfill(job.job_id, "2027-01-04", "2027-01-04") == 0


def test_a_rule_emits_an_event_for_each_slot(clock):
    rule = scheduler.on(minute=0).emit({})
    scheduler.backfill(rule.job_id, at("08:00"), at("09:00"))
    clock.advance()
    assert [(event["type"], event["scheduled_for"]) for event in clock.events] == [
        ("scheduler.fire", "2027-01-04T08:00:00Z"),
        ("scheduler.fire", "2027-01-04T09:00:00Z"),
    ]
    assert scheduler.backfill(rule.job_id, at("08:00"), at("09:00")) == 0


def test_a_backfill_waits_out_a_pause_and_can_cover_its_slots(clock):
    job = hourly()
    scheduler.pause_job(job.job_id)
    clock.advance(hours=2)
    with pytest.warns(SchedulerWarning, match="is paused, so the backfill waits"):
        assert scheduler.backfill(job.job_id, at("11:00"), at("12:00")) == 2
    clock.advance(minutes=30)
    assert statuses(job) == ["pending", "pending"]
    scheduler.resume_job(job.job_id)
    clock.advance()
    assert history(job) == ["11:00 succeeded", "12:00 succeeded", "11:00 skipped x2"]


def test_a_span_whose_history_is_pruned_is_refused_unless_it_is_to_run_again(clock):
    job = hourly()
    clock.advance(hours=12)
    list(prune(scheduler.gateway.caller().store, clock.now))
    with pytest.raises(InvalidScheduleError, match=r"pruned.*T11:00:00Z to .*T12:00:00Z.*again=True"):
        scheduler.backfill(job.job_id, at("11:00"), at("22:00"))
    assert scheduler.backfill(job.job_id, at("13:00"), at("22:00")) == 0
    assert scheduler.backfill(job.job_id, at("11:00"), at("12:00"), again=True) == 2


def test_a_span_that_succeeded_under_an_earlier_timing_is_refused_unless_it_is_to_run_again(clock):
    job = hourly()
    clock.advance(hours=2, minutes=10)
    scheduler.update_job(job.job_id, minute=5)
    with pytest.raises(InvalidScheduleError, match=r"earlier times, up to .*T12:00:00Z.*again=True"):
        scheduler.backfill(job.job_id, at("11:00"), at("12:10"))
    assert scheduler.backfill(job.job_id, at("08:00"), at("09:10")) == 2
    assert scheduler.backfill(job.job_id, at("11:00"), at("12:10"), again=True) == 2


def test_retry_run_refuses_a_slot_that_a_later_run_makes_good_but_not_one_whose_later_run_failed(clock):
    job = hourly("fail")
    clock.advance(hours=1)
    (failed,) = runs(job)
    scheduler.backfill(job.job_id, at("11:00"), at("11:00"))
    with pytest.raises(InvalidJobStateError, match="run again already"):
        scheduler.retry_run(failed.run_id)
    clock.advance()
    scheduler.update_job(job.job_id, function="note")
    good = scheduler.retry_run(failed.run_id)
    clock.advance()
    assert statuses(job) == ["failed", "failed", "succeeded"]
    for run in runs(job)[:2]:
        with pytest.raises(InvalidJobStateError, match=good.run_id):
            scheduler.retry_run(run.run_id)


@pytest.mark.parametrize(
    ("start", "end", "message"),
    [
        ("1990-01-01", "2027-01-01", "more than 10,000 slots from 1990-01-01T00:00:00Z"),
        ("2027-01-03", "2027-01-01", "before its start"),
        ("2027-02-01", "2027-02-02", "in the future"),
        (None, "2027-01-01", "None"),
    ],
)
def test_a_bad_span_is_refused_and_nothing_is_stored(clock, start, end, message):
    job = hourly()
    with pytest.raises(InvalidScheduleError, match=message):
        scheduler.backfill(job.job_id, start, end)
    assert (Run.objects.count(), Change.objects.count()) == (0, 1)


def test_the_limit_is_ten_thousand_slots(clock):
    job = scheduler.every(seconds=1).run("note")
    assert len(planned(job, clock.now - timedelta(seconds=9999), clock.now)) == 10_000
    with pytest.raises(InvalidScheduleError, match="more than 10,000"):
        planned(job, clock.now - timedelta(seconds=10_000), clock.now)


def test_an_owner_and_a_cancelled_schedule_are_refused(clock):
    rule = scheduler.on(minute=0).config(owner="ada").emit({})
    with pytest.raises(InvalidJobStateError, match="Only the site's operators"):
        operations.backfill(scheduler.gateway.caller(owner="ada"), rule.job_id, "2027-01-01", "2027-01-02")
    scheduler.cancel_job(rule.job_id)
    with pytest.raises(InvalidJobStateError, match="is cancelled, so it cannot be backfilled"):
        scheduler.backfill(rule.job_id, "2027-01-01", "2027-01-02")


def test_a_completed_schedule_is_completed_again_afterwards(clock):
    job = hourly(max_runs=1)
    clock.advance(hours=1)
    scheduler.backfill(job.job_id, at("09:00"), at("09:00"))
    assert scheduler.explain(job.job_id).message.startswith("It has no slot to come.")
    clock.advance(hours=2)
    assert (history(job), fresh(job).status) == (["11:00 succeeded", "09:00 succeeded"], "completed")


def test_explain_tells_of_the_slot_and_then_of_its_backfill(clock):
    job = hourly()
    clock.jump(minutes=90)
    clock.advance()
    scheduler.backfill(job.job_id, at("09:00"), at("11:00"))
    now = scheduler.explain(job.job_id)
    assert (now.code, now.message.endswith("A backfill has 3 runs left.")) == ("scheduled", True)
    assert "waiting behind another run" in scheduler.explain(job.job_id, at("10:00")).message
    clock.advance()
    told = scheduler.explain(job.job_id, at("11:00"))
    assert (told.code, told.run.run_id) == ("succeeded", runs(job)[-1].run_id)
    assert "was missed" in told.message
    assert told.message.endswith("succeeded. Backfilled through python.")


def test_a_failing_backfill_is_not_the_last_outcome_of_the_schedule(clock):
    job = hourly("fail")
    scheduler.backfill(job.job_id, at("08:00"), at("09:00"))
    clock.advance()
    assert (statuses(job), fresh(job).last_run_status) == (["failed", "failed"], None)


def test_a_failing_backfill_does_not_pause_the_schedule(clock):
    job = hourly("fail", pause_after_failures=2)
    scheduler.backfill(job.job_id, at("07:00"), at("09:00"))
    clock.advance()
    assert (statuses(job), fresh(job).status, Schedule.objects.get().failures) == (["failed"] * 3, "scheduled", 0)


def test_a_past_start_with_run_all_warns_once_and_points_to_backfill(clock):
    with pytest.warns(SchedulerWarning, match=r"scheduler.backfill\('etl', '2027-01-01T00:00:00Z', '2027-01-04T10"):
        job = hourly(job_id="etl", start_at="2027-01-01T00:00", if_missed="run_all")
    with warnings.catch_warnings(action="error"):
        scheduler.update_job(job.job_id, minute=5)
        hourly(start_at="2027-01-01T00:00")
        scheduler.on(hour=2).config(start_at=at("09:00"), if_missed="run_all").run("note")
        scheduler.every(hours=1).config(start_at=at("05:00"), if_missed="run_all").run("note")
    with pytest.warns(SchedulerWarning, match="scheduler.backfill"):
        scheduler.update_job(job.job_id, start_at="2026-12-01T00:00")


def test_a_declared_job_with_a_past_start_is_warned_of_in_the_log(clock, caplog):
    @scheduler.on(hour=2).config(job_id="etl", start_at="2027-01-01T00:00", if_missed="run_all")
    def etl():
        pass

    clock.advance(minutes=1)
    assert caplog.text.count("scheduler.backfill('etl'") == 1
