"""A timing's day changes only when somebody changes it. Each is made on Monday 4 January, and edited on 20 May."""

import pytest

from django_chronis import scheduler
from django_chronis.models import Schedule
from django_chronis.transfer.bulk_import import import_records
from django_chronis.transfer.export import export_records

BERLIN = scheduler.config(timezone="Europe/Berlin", job_id="it")
STARTED = BERLIN.config(start_at="2026-05-01")  # A Friday, which in London began on Thursday 30 April.


def fires(count=2):
    schedule = Schedule.objects.get()
    return ", ".join(
        f"{schedule.local(slot):%Y-%m-%d %H:%M}".removeprefix("2027-") for slot in schedule.upcoming(count)
    )


def later(clock, builder):
    builder.run("note")
    clock.jump(days=136)


@pytest.mark.parametrize(
    ("builder", "expected"),
    [
        (STARTED.every(weeks=1, at="09:00"), "05-21 09:00, 05-28 09:00"),
        (STARTED.every(days=14, at="09:00"), "05-28 09:00, 06-11 09:00"),
        (STARTED.every(months=1), "06-01 00:00, 07-01 00:00"),
        (STARTED.every(years=1, at="09:00"), "2028-05-01 09:00, 2029-05-01 09:00"),
        (STARTED.rrule("FREQ=WEEKLY;BYHOUR=9"), "05-21 09:00, 05-28 09:00"),
        (STARTED.rrule("FREQ=MONTHLY"), "06-01 00:00, 07-01 00:00"),
    ],
)
def test_a_new_zone_and_whatever_follows_it_keep_the_day(clock, builder, expected):
    later(clock, builder)
    for change in {"timezone": "Europe/London"}, {"max_runs": 500}, {"exclude": "2030-01-01"}, {"timezone": "UTC"}:
        scheduler.update_job("it", **change)
        assert fires() == expected, change
    records = list(enumerate(export_records(scheduler.gateway.caller())))
    scheduler.delete_job("it")
    import_records(scheduler.gateway.caller(), lambda: iter(records))
    for change in {"jitter": 1}, {"start_at": None}, {"end_at": "2040-01-01"}:
        scheduler.update_job("it", **change)
        assert fires() == expected, change


@pytest.mark.parametrize(
    ("builder", "change", "expected"),
    [
        (BERLIN.every(weeks=1, at="09:00"), {"weeks": 2}, "05-24 09:00, 06-07 09:00"),
        (BERLIN.every(days=7, at="09:00"), {"weeks": 2}, "05-24 09:00, 06-07 09:00"),
        (BERLIN.every(months=1, at="09:00"), {"months": 2}, "06-04 09:00, 08-04 09:00"),
        (BERLIN.every(years=1, at="09:00"), {"years": 2}, "2029-01-04 09:00, 2031-01-04 09:00"),
        (BERLIN.every(years=1, on=10), {"on": 25}, "2028-01-25 00:00, 2029-01-25 00:00"),
        (BERLIN.every(months=3, on=10), {"on": 25}, "07-25 00:00, 10-25 00:00"),
        (BERLIN.every(months=3, business_day=3), {"workdays": "sun-thu"}, "07-05 00:00, 10-05 00:00"),
        (BERLIN.every(weeks=2, on="tue"), {"on": "fri"}, "05-28 00:00, 06-11 00:00"),
        (BERLIN.every(months=1, on=10), {"on": 25}, "05-25 00:00, 06-25 00:00"),
        (BERLIN.rrule("FREQ=WEEKLY;BYHOUR=9"), {"rrule": "FREQ=WEEKLY;BYHOUR=8"}, "05-24 08:00, 05-31 08:00"),
        (BERLIN.rrule("FREQ=MONTHLY"), {"rrule": "FREQ=MONTHLY;INTERVAL=2"}, "06-04 00:00, 08-04 00:00"),
        (BERLIN.rrule("FREQ=WEEKLY"), {"rrule": "FREQ=WEEKLY;COUNT=1"}, "05-24 00:00"),
        (STARTED.every(weeks=1, at="09:00"), {"start_at": "2026-05-02"}, "05-22 09:00, 05-29 09:00"),
    ],
)
def test_an_edit_changes_only_the_part_that_it_names(clock, builder, change, expected):
    later(clock, builder)
    scheduler.update_job("it", **change)
    assert fires() == expected


def test_mending_a_damaged_zone_keeps_the_day(clock):
    later(clock, BERLIN.every(weeks=1, at="09:00"))
    Schedule.objects.update(timezone="Europe/Atlantis")
    scheduler.update_job("it", timezone="Europe/Berlin")
    assert fires() == "05-24 09:00, 05-31 09:00"
