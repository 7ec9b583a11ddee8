"""Calendar timings, pasted rules and exclusions in the forms. It is Monday 4 January 2027, 10:00 UTC."""

import pytest

from django_chronis import scheduler
from django_chronis.models import Change, Schedule
from tests.admin.pages import ROOT, Page, add, opened, row, save, told, url
from tests.history import at, fresh
from tests.schedules.earlier import stored
from tests.timing.notation import ENDLESS

pytestmark = pytest.mark.once

CALENDAR = {"trigger_type": "calendar", "times": "09:00"}
DAILY = {"trigger_type": "cron", "cron": "0 9 * * *"}
PAYDAY = scheduler.every(weeks=2, on="fri", at="09:00")
EVENT = "BEGIN:VEVENT\r\nDTSTART;TZID=Asia/Seoul:20270113T190000\r\nRRULE:FREQ=MONTHLY;BYDAY=2WE,4WE\r\nEND:VEVENT"


def previewed(client, address, form):
    return [each[4:].partition(" (")[0] for each in client.post(address, form).json()["times"]]


@pytest.mark.parametrize("kind", ["job", "rule"])
@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        (CALENDAR | {"step": "3", "times": "8:00, 8pm", "weekdays": ["sun"]}, ["01-04 20:00", "01-07 08:00"]),
        (
            CALENDAR | {"step": "2", "unit": "weeks", "weekdays": ["fri"], "start_at": "2027-03-12"},
            ["03-12 09:00", "03-26 09:00"],
        ),
        (CALENDAR | {"unit": "months", "month_days": ["15", "-1"]}, ["01-15 09:00", "01-31 09:00"]),
        (
            CALENDAR | {"unit": "months", "business_days": "3, last", "excluded_holidays": "de-by"},
            ["01-07 09:00", "01-29 09:00"],
        ),
        (CALENDAR | {"unit": "years", "start_at": "2028-02-29"}, ["02-29 09:00", "02-28 09:00"]),
        ({"trigger_type": "rrule", "rrule": EVENT}, ["01-13 10:00", "01-27 10:00"]),
        (
            DAILY | {"excluded_weekdays": ["sat", "sun"], "excluded_dates": "2027-01-05..2027-01-07\r\n2027-01-11"},
            ["01-08 09:00", "01-12 09:00"],
        ),
        ({"every": "7h", "excluded_hours": "22:00-06:00", "if_excluded": "after"}, ["01-04 17:00", "01-05 06:00"]),
        (
            {"trigger_type": "date", "when": "2027-01-09 09:00", "excluded_weekdays": ["sat"], "if_excluded": "before"},
            ["01-08 09:00"],
        ),
    ],
)
def test_a_timing_is_added_and_has_the_fires_of_its_preview(clock, ada, kind, typed, expected):
    form = Page(ada.get(f"{ROOT}{kind}/add/")).forms[f"{kind}_form"] | typed
    shown = previewed(ada, f"{ROOT}{kind}/preview/", form)
    assert add(ada, kind, name="New", function="note", **typed).status_code == 302

    schedule = Schedule.objects.get()
    assert [f"{slot:%m-%d %H:%M}" for slot in schedule.upcoming(2)] == expected
    assert shown == [f"{schedule.local(slot):%-d %b %Y, %H:%M %Z}" for slot in schedule.upcoming(5)]


@pytest.mark.parametrize(
    ("typed", "box", "cause"),
    [
        (CALENDAR | {"times": "25:00"}, "times", "not a time of day"),
        (CALENDAR | {"times": ""}, "times", "required"),
        (CALENDAR | {"step": ""}, "step", "required"),
        (CALENDAR | {"step": "101", "unit": "years"}, "step", "at most 100 years"),
        (CALENDAR | {"unit": "hours"}, "unit", "valid choice"),
        (CALENDAR | {"unit": "months", "business_days": "24"}, "business_days", "Use 1 to 23"),
        (CALENDAR | {"unit": "months", "business_days": "1", "month_days": ["1"]}, "business_days", "not both"),
        ({"trigger_type": "rrule", "rrule": "FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=30"}, "rrule", "never"),
        ({"trigger_type": "rrule", "rrule": EVENT.replace("Asia/Seoul", "Office")}, "rrule", "is unknown"),
        (DAILY | {"cron": "61 * * * *"}, "cron", "61"),
        (DAILY | {"excluded_dates": "2027-02-30"}, "excluded_dates", "does not exist"),
        (DAILY | {"excluded_holidays": "Germny"}, "excluded_holidays", "Did you mean"),
        (DAILY | {"excluded_hours": "08:00-10:00", "excluded_weekdays": ["sun"]}, "excluded_hours", "leaves nothing"),
        (
            DAILY | {"cron": "0 9 * * sat", "excluded_weekdays": ["sat"], "excluded_holidays": "US"},
            "excluded_weekdays",
            "leaves nothing",
        ),
        (DAILY | {"start_at": "soon"}, "start_at", "soon"),
        (DAILY | {"end_at": "2020-01-01"}, "end_at", "never fire"),
        (DAILY | {"function": "greet"}, "kwargs", "missing a required argument"),
    ],
)
def test_a_refusal_shows_beside_its_box(clock, ada, typed, box, cause):
    errors = add(ada, "job", **{"function": "note", **typed}).context["form"].errors
    assert list(errors) == [box]
    assert cause in errors[box][0]
    assert not Schedule.objects.exists()


@pytest.mark.parametrize(
    ("builder", "shown"),
    [
        (PAYDAY, {"trigger_type": "calendar", "step": "2", "unit": "weeks", "weekdays": ["fri"], "times": "09:00"}),
        (scheduler.every(weeks=1, days=3, at=["8pm", "08:00:30"]), {"step": "10", "times": "08:00:30, 20:00"}),
        (scheduler.every(months=3, on=[1, "last", -3]), {"month_days": ["1", "-1", "-3"], "times": ""}),
        (scheduler.every(years=2, business_day=[-1, 2]), {"step": "2", "unit": "years", "business_days": "last, 2"}),
        (scheduler.rrule(EVENT), {"trigger_type": "rrule", "rrule": EVENT, "timezone": "Asia/Seoul"}),
        (
            scheduler.on(hour=9).config(
                exclude=["weekends", "2027-08-02 to 2027-08-13", "10pm-7am", "holidays:de_by"], if_excluded="after"
            ),
            {
                "trigger_type": "cron",
                "excluded_weekdays": ["sat", "sun"],
                "excluded_dates": "2027-08-02..2027-08-13",
                "excluded_hours": "22:00-07:00",
                "excluded_holidays": "DE-BY",
                "if_excluded": "after",
            },
        ),
        (scheduler.every(hours=1).config(exclude="sun"), {"every": "1 hour", "excluded_weekdays": ["sun"]}),
        (scheduler.once("2027-01-09 09:00").config(exclude="sat", if_excluded="after"), {"when": "2027-01-09 09:00"}),
    ],
)
def test_a_schedule_made_in_code_shows_its_values_and_an_untouched_form_changes_nothing(clock, ada, builder, shown):
    job = builder.run("note")
    form, before = opened(ada, job), Schedule.objects.values().get()
    assert {name: form[name] for name in shown} == shown
    save(ada, job, form)
    assert Schedule.objects.values().get() | {"stamp": 0} == before | {"stamp": 0}
    assert Change.objects.count() == 1


def test_an_edit_in_an_off_week_keeps_the_weeks_and_its_preview_says_so(clock, ada):
    job = PAYDAY.run("note")
    clock.advance(days=7)
    scheduler.skip_job(job.job_id, at="2027-02-05")
    form = opened(ada, job) | {"times": "10:30"}
    assert previewed(ada, url(job, "preview"), form)[:2] == ["22 Jan 2027, 10:30 UTC", "19 Feb 2027, 10:30 UTC"]
    save(ada, job, form)
    assert row(job).upcoming(2) == [at("01-22 10:30"), at("02-19 10:30")]


def test_an_edit_of_one_box_undoes_no_edit_of_another(clock, ada):
    job = PAYDAY.config(exclude=["2027-03-05"]).run("note")
    form = opened(ada, job)
    scheduler.update_job(job.job_id, at="07:00", exclude=["holidays:US"])
    save(ada, job, form, weekdays=["thu"], excluded_weekdays=["sun"])
    assert fresh(job).trigger_args == {"weeks": 2, "on": ["thu"], "at": "07:00", "exclude": ["sun", "holidays:US"]}


def test_a_box_that_began_empty_is_still_changed_after_the_form_is_drawn_again(clock, ada):
    job = scheduler.on(hour=9).run("note")
    again = Page(ada.post(url(job), opened(ada, job) | {"excluded_weekdays": ["tue"], "_preview": "1"}))
    save(ada, job, again.forms["job_form"])
    assert fresh(job).exclude == ["tue"]
    save(ada, job, opened(ada, job), excluded_weekdays=[])
    assert (fresh(job).exclude, row(job).trigger_type) == ([], "cron")


def test_a_new_unit_or_kind_drops_the_days_and_keeps_the_exclusions(clock, ada):
    job = PAYDAY.config(exclude=["sun"]).run("note")
    save(ada, job, opened(ada, job), unit="months", business_days="1", workdays=["mon"])
    expected = {"months": 2, "business_day": [1], "workdays": ["mon"], "at": "09:00", "exclude": ["sun"]}
    assert fresh(job).trigger_args == expected
    save(ada, job, opened(ada, job), unit="days")
    assert fresh(job).trigger_args == {"days": 2, "at": "09:00", "exclude": ["sun"]}
    save(ada, job, opened(ada, job), trigger_type="interval", every="1h")
    assert (fresh(job).trigger_type, fresh(job).trigger_args) == ("interval", {"seconds": 3600, "exclude": ["sun"]})


def test_a_cancelled_schedule_with_exclusions_starts_again(clock, ada):
    job = PAYDAY.config(exclude=["sun"]).run("note")
    scheduler.cancel_job(job.job_id)
    save(ada, job, opened(ada, job), restart="on")
    assert fresh(job).next_run_time == job.next_run_time


def test_the_preview_shows_a_warning_and_leaves_no_message_behind(clock, ada):
    response = ada.post(f"{ROOT}job/preview/", {"trigger_type": "rrule", "rrule": EVENT, "timezone": "UTC"})
    assert "names the zone Asia/Seoul" in response.json()["warning"]
    assert not told(response)


def test_workdays_are_asked_for_shown_and_kept(clock, ada):
    typed = CALENDAR | {"unit": "months", "business_days": "last", "excluded_weekdays": ["fri", "sat"]}
    assert "is ambiguous" in add(ada, "job", name="New", function="note", **typed).context["form"].errors["workdays"][0]
    add(ada, "job", name="New", function="note", workdays=["sun", "mon", "tue", "wed", "thu"], **typed)
    job = Schedule.objects.get()
    assert job.next_slot == at("01-31 09:00")
    save(ada, job, opened(ada, job), business_days="-2")
    assert fresh(job).next_run_time == at("01-28 09:00")


@pytest.mark.parametrize("start", ["2027-01-01", "2027-01-08"])
def test_new_zones_and_other_edits_keep_the_weekday_of_the_start(clock, ada, start):
    job = scheduler.every(weeks=1, at="09:00").config(timezone="Europe/Berlin", start_at=start).run("note")
    scheduler.update_job(job.job_id, timezone="Europe/London")
    for typed in {"timezone": "UTC"}, {"max_runs": "9"}, {"times": "10:00"}:
        save(ada, job, opened(ada, job), **typed)
        assert f"{fresh(job).next_run_time:%a %d}" == "Fri 08"


def test_a_timing_that_cannot_be_searched_is_shown_and_mended(clock, ada):
    job = stored(ENDLESS, "2027-01-04T11:00:00Z", timing_state={"start": "2027-01-04T11:00:00"})
    clock.advance(hours=2)
    assert ada.get(f"{ROOT}job/").status_code == 200
    save(ada, job, opened(ada, job), excluded_hours="")
    assert (fresh(job).status, fresh(job).next_run_time) == ("scheduled", at("13:00"))
