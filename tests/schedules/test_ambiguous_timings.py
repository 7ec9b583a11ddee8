"""A new schedule is refused for these timings, and a stored one goes on. It is Monday 4 January 2027."""

import pytest
from django.core.checks import run_checks

from django_chronis import InvalidScheduleError, SchedulerWarning, operations, scheduler
from django_chronis.models import Schedule
from django_chronis.testing import simulate
from tests.conftest import START
from tests.history import fresh, history
from tests.importers.sources import carry
from tests.schedules.earlier import stored
from tests.site.jobs import note

EVENT = "BEGIN:VEVENT\nDTSTART:20270108T090000Z\nRRULE:FREQ=WEEKLY\nSTATUS:CANCELLED\nEND:VEVENT"
FIRST_BUSINESS_DAY = {"months": 1, "business_day": 1, "at": "09:00"}
CASES = [
    ({"cron": "0 9 * * FRI/2"}, "cron", r"every\(weeks=2, on='fri'.*write 'fri,sun'", "01-08"),
    ({"day_of_week": "fri/2", "hour": 9}, "day_of_week", "write 'fri,sun'", "01-08"),
    ({"cron": "0 9 ? * 2"}, "cron", r"write 'mon'. If not, write \* for", "01-05"),
    ({"rrule": EVENT}, "rrule", "is cancelled", "01-08"),
    (FIRST_BUSINESS_DAY | {"exclude": ["fri", "sat"]}, "workdays", "workdays='sun-thu'", "02-01"),
    (FIRST_BUSINESS_DAY | {"exclude": ["sun"]}, "workdays", "workdays='mon-sat'", "02-01"),
]


def days(builder, count, after):
    return [f"{slot:%a %m-%d}" for slot in builder.preview(count, after)]


@pytest.mark.parametrize(("args", "field", "mend", "day"), CASES)
def test_a_new_one_is_refused_and_so_is_a_change_to_it(clock, args, field, mend, day):
    with pytest.raises(InvalidScheduleError, match=mend) as caught:
        operations.create(scheduler.gateway.caller(), {"function": "note", "trigger_args": args})
    assert (caught.value.field, Schedule.objects.count()) == (field, 0)
    job = scheduler.cron("0 9 * * tue").run("note")
    with pytest.raises(InvalidScheduleError, match=mend):
        scheduler.update_job(job.job_id, trigger_args=args)
    assert fresh(job).trigger_args == {"cron": "0 9 * * tue"}


@pytest.mark.parametrize(("args", "field", "mend", "day"), CASES)
def test_a_stored_one_goes_on_through_an_import_and_edits(clock, args, field, mend, day):
    job = stored(args, f"2027-{day}T09:00:00Z")
    scheduler.update_job("old", name="Renamed")
    with pytest.warns(SchedulerWarning, match=mend):
        scheduler.update_job("old", max_runs=1, timezone="Europe/London")
    clock.advance(days=30)
    assert history(job) == [f"{day} 09:00 succeeded"]


def test_a_declaration_that_is_stored_goes_on_and_does_not_stop_the_site(db):
    with simulate(START):
        job = stored({"cron": "0 9 * * fri/2"}, "2027-01-08T09:00:00Z")
    scheduler.cron("0 9 * * fri/2").config(job_id="old", retry=2)(note)
    assert [each.id for each in run_checks() if "ambiguous" in each.msg] == ["django_chronis.W004"]
    with simulate(START) as clock:
        clock.advance(days=7)
    assert (fresh(job).max_retries, history(job)) == (2, ["01-08 09:00 succeeded", "01-10 09:00 succeeded"])


@pytest.mark.parametrize("timing", ["0 9 * * fri/2", "0 9 ? * 2"])
@pytest.mark.parametrize("dry_run", [True, False])
def test_an_importer_refuses_one(clock, timing, dry_run):
    (line,) = carry("crontab", text=f"{timing} python manage.py check", dry_run=dry_run).values()
    assert (line["outcome"], "is ambiguous" in line["note"]) == ("refused", True)


@pytest.mark.parametrize("text", [EVENT.lower(), "METHOD:CANCEL\nRRULE:FREQ=DAILY"])
def test_a_cancelled_event_is_refused_in_any_spelling(clock, text):
    with pytest.raises(InvalidScheduleError, match="is cancelled"):
        scheduler.rrule(text).preview()
    assert scheduler.rrule(EVENT.replace("CANCELLED", "CONFIRMED")).preview()


def test_workdays_are_the_days_that_business_days_count(clock):
    gulf = scheduler.every(**FIRST_BUSINESS_DAY, workdays="sun-thu")
    assert days(gulf, 3, "2027-07-15") == ["Sun 08-01", "Wed 09-01", "Sun 10-03"]
    assert days(gulf.config(exclude=["fri", "sat", "2027-08-01"]), 1, "2027-07-15") == ["Mon 08-02"]
    assert days(scheduler.every(months=1, business_day=26, workdays="mon-sat"), 1, "2027-03-01") == ["Tue 03-30"]
    job = gulf.run("note")
    assert job.description == "Every month on the 1st business day at 09:00, counting Sunday to Thursday (UTC)"
    assert f"{scheduler.update_job(job.job_id, business_day=-1).next_run_time:%a %d}" == "Sun 31"
    assert f"{scheduler.update_job(job.job_id, workdays=None).next_run_time:%a %d}" == "Fri 29"
    scheduler.update_job(job.job_id, workdays="mon-sat")
    assert "workdays" not in scheduler.update_job(job.job_id, on=5).trigger_args


@pytest.mark.parametrize("args", [{"on": 1, "workdays": "sun-thu"}, {"business_day": 1, "workdays": "sunday-ish"}])
def test_workdays_that_cannot_be_used_are_refused(clock, args):
    with pytest.raises(InvalidScheduleError) as caught:
        scheduler.every(months=1, **args).preview()
    assert caught.value.field == "workdays"
