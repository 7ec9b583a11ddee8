from datetime import date

import pytest
from asgiref.sync import async_to_sync

from django_chronis import InvalidJobStateError, InvalidScheduleError, SchedulerWarning, Skip, operations, scheduler
from django_chronis.models import Change
from tests.history import at, fresh, history, runs

DAILY = scheduler.on(hour=12)


def test_a_skip_of_the_next_slot_is_shown_audited_and_recorded_when_its_time_comes(clock):
    job = DAILY.run("note")
    skipped = scheduler.skip_job(job.job_id)
    assert (skipped.skips, skipped.next_run_time) == ([Skip(at("12:00"), at("12:00"))], at("01-05 12:00"))
    assert (history(job), Change.objects.latest("id").action) == ([], "skip")
    assert "will be skipped. Skipped through python. It is due at 2027-01-05" in scheduler.explain(job.job_id).message

    clock.advance(hours=2)
    assert (history(job), runs(job)[0].reason, fresh(job).skips) == (["12:00 skipped"], "Skipped through python.", [])
    clock.advance(days=1)
    assert history(job)[1:] == ["01-05 12:00 succeeded"]


def test_skipping_twice_skips_two_and_none_of_them_counts_towards_max_runs(clock):
    job = DAILY.config(max_runs=1).run("note")
    scheduler.skip_job(job.job_id)
    async_to_sync(scheduler.askip_job)(job.job_id)
    clock.advance(days=5)
    assert history(job) == ["12:00 skipped", "01-05 12:00 skipped", "01-06 12:00 succeeded"]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"at": "2027-01-05 21:00"}, ["01-05 12:00"]),
        ({"at": "2027-01-05"}, ["01-05 00:00", "01-05 12:00"]),
        ({"at": date(2027, 1, 6)}, ["01-06 00:00", "01-06 12:00"]),
        ({"at": "2027-01-05 21:00", "until": "2027-01-06 09:00"}, ["01-05 12:00", "01-06 00:00"]),
        ({"at": "2027-01-05", "until": "2027-01-06"}, ["01-05 00:00", "01-05 12:00", "01-06 00:00", "01-06 12:00"]),
        ({"until": "2027-01-05 09:00"}, ["12:00", "01-05 00:00"]),
    ],
)
def test_a_skip_is_read_in_the_schedules_zone_and_includes_both_ends(clock, given, expected):
    rule = scheduler.on(hour=[9, 21]).config(timezone="Asia/Seoul").emit({})
    scheduler.skip_job(rule.job_id, **given)
    clock.advance(days=4)
    assert [line.removesuffix(" skipped") for line in history(rule) if "emitted" not in line] == expected


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"at": "2027-01-05 11:00"}, "is not a slot of .* The next one is 2027-01-05 12:00"),
        ({"at": "2027-01-03"}, "in the past"),
        ({"at": "2027-01-08", "until": "2027-01-06"}, "Make it later"),
        ({"at": "2027-02-30"}, "does not exist"),
        ({"at": "05/01/2027"}, "ambiguous"),
    ],
)
def test_a_skip_that_cannot_be_meant_is_refused(clock, given, cause):
    job = DAILY.run("note")
    with pytest.raises(InvalidScheduleError, match=cause):
        scheduler.skip_job(job.job_id, **given)
    assert fresh(job).skips == []


def test_a_skip_outlasts_an_edit_and_a_deploy(clock):
    builder = scheduler.config(job_id="report", replace=True)
    builder.on(day_of_week="mon", hour=9).run("note")
    with pytest.warns(SchedulerWarning, match="no slot in that time"):
        scheduler.skip_job("report", at="2027-01-05")
    scheduler.update_job("report", cron="0 8 * * *")
    job = builder.on(hour=7).run("note")
    clock.advance(days=2)
    assert history(job) == ["01-05 07:00 skipped", "01-06 07:00 succeeded"]


def test_skipped_slots_are_not_missed_or_caught_up_when_no_worker_was_there(clock):
    job = DAILY.config(if_missed="run_all").run("note")
    scheduler.skip_job(job.job_id, at="2027-01-05", until="2027-01-06")
    clock.jump(days=4)
    clock.advance()
    assert history(job) == ["12:00 succeeded", "01-05 12:00 skipped x2", "01-07 12:00 succeeded"]


def test_unskip_takes_one_back_or_all_but_not_the_slots_that_passed(clock):
    job = DAILY.config(if_missed="run_all").run("note")
    for day in "2027-01-08", "2027-01-09":
        scheduler.skip_job(job.job_id, at=day)
    scheduler.skip_job(job.job_id, until="2027-01-06")
    assert len(scheduler.unskip_job(job.job_id, at="2027-01-09 12:00").skips) == 2
    clock.jump(days=1)
    scheduler.unskip_job(job.job_id)
    clock.advance(days=4)
    assert history(job) == ["12:00 skipped", *(f"01-0{day} 12:00 succeeded" for day in range(5, 9))]


def test_a_skipped_one_shot_ends_with_its_record(clock):
    job = scheduler.once(at("11:00")).run("note")
    assert scheduler.skip_job(job.job_id).next_run_time is None
    with pytest.raises(InvalidJobStateError, match="skipped already"):
        scheduler.skip_job(job.job_id)
    clock.advance(hours=2)
    assert (history(job), fresh(job).status) == (["11:00 skipped"], "completed")


def test_an_owner_cannot_take_back_an_operators_skip(clock):
    rule, owner = DAILY.config(owner="ada").emit({}), scheduler.gateway.caller(owner="ada")
    operations.skip(owner, rule.job_id)
    scheduler.skip_job(rule.job_id, at="2027-01-04 12:00")
    assert len(operations.unskip(owner, rule.job_id).schedule.skips) == 1
    with pytest.raises(InvalidJobStateError, match="operators"):
        operations.unskip(owner, rule.job_id)


def test_unskip_of_one_slot_leaves_the_other_skips_of_its_minute(clock):
    job = scheduler.every(seconds=10).run("note")
    for time in "10:01:00", "10:01:10":
        scheduler.skip_job(job.job_id, at=at(time))
    assert scheduler.unskip_job(job.job_id, at=at("10:01:00")).skips == [Skip(at("10:01:10"), at("10:01:10"))]


def test_a_span_that_runs_backwards_is_told_in_the_schedules_zone(clock):
    job = scheduler.on(hour=9).config(timezone="Europe/Berlin").run("note")
    with pytest.raises(InvalidScheduleError, match="2027-01-10 23:59:59, which is before 2027-01-20 00:00:00"):
        scheduler.skip_job(job.job_id, at="2027-01-20", until="2027-01-10")
