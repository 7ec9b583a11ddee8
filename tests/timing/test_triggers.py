import json
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from django_chronis.errors import InvalidScheduleError
from django_chronis.timing import Interval, export_state, load_trigger

from .notation import NOW, cron, make, reloaded, slots, utc


def test_a_one_shot_has_one_slot():
    trigger = reloaded(make("date", "Asia/Seoul", when="2027-03-01 09:00"), "Asia/Seoul")
    assert slots(trigger, NOW, 2) == [utc("03-01 00:00"), None]
    assert trigger.spec() == {"at": "2027-03-01T00:00:00Z", "wall": "2027-03-01T09:00:00", "zone": "Asia/Seoul"}
    assert trigger.describe() == "Once, at 2027-03-01 09:00 (Asia/Seoul)"
    assert trigger.shortest_gap(NOW) is None
    assert trigger.same_timing(make("date", when="2027-03-01T00:00Z"))


def test_a_one_shot_in_a_repeated_hour_says_which_pass():
    trigger = make("date", "America/New_York", when="2027-11-07T06:30Z")
    assert trigger.describe() == "Once, at 2027-11-07 01:30-05:00 (America/New_York)"


def test_an_interval_starts_one_interval_from_now():
    trigger = make("interval", hours=1, minutes=30)
    assert slots(trigger, utc("2020-01-01 00:00"), 2) == [utc("01-01 13:30"), utc("01-01 15:00")]
    assert trigger.spec() == {"seconds": 5400}
    assert trigger.describe() == "Every 1 hour 30 minutes"
    assert make("interval", minutes=60).describe() == "Every hour"
    assert trigger.same_timing(Interval(5400.0, utc("06-01 00:00")))


def test_an_interval_does_not_drift():
    trigger = reloaded(make("interval", seconds=1.1), anchor=NOW)
    far = NOW + timedelta(seconds=1_100_000_000)
    assert trigger.next_after(far) == far + timedelta(microseconds=1_100_000)


def test_an_interval_is_elapsed_time_across_a_clock_change():
    noon = datetime(2027, 3, 13, 12, tzinfo=ZoneInfo("America/New_York"))
    assert slots(make("interval", now=noon, days=1), noon, 2) == [utc("03-14 17:00"), utc("03-15 17:00")]


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ({"seconds": 0}, "at least 1 second"),
        ({"seconds": 0.5}, "at least 1 second"),
        ({"hours": 1, "minutes": -5}, "negative"),
        ({"weeks": 10**400}, "100 years"),
        ({"seconds": True}, "not a number"),
        ({"seconds": float("nan")}, "not a number"),
        ({"minutes": "5"}, "not a number"),
        ({"months": 1}, "Unknown timing argument"),
        ({}, "needs a length"),
    ],
)
def test_a_bad_interval_is_refused_with_the_cause(args, cause):
    with pytest.raises(InvalidScheduleError, match=cause):
        make("interval", **args)


@pytest.mark.parametrize(
    ("type", "spec", "zone", "cause"),
    [
        ("lunar", "{}", "UTC", "Unknown type"),
        ("date", '{"at": "2027-03-01T00:00:00Z"}', "Mars/Olympus", "Unknown time zone"),
        ("interval", '{"seconds": 60}', "Mars/Olympus", "Unknown time zone"),
        ("interval", '{"seconds": 0}', "UTC", "damaged"),
        ("date", "{", "UTC", "damaged"),
        ("cron", "[]", "UTC", "damaged"),
        ("cron", '{"cron": "0 0 30 2 *"}', "UTC", "damaged.*never fire"),
        ("random_daytime", '{"window": "09:00-10:00", "count": [1, 1]}', "UTC", "damaged"),
    ],
)
def test_an_unreadable_row_is_refused_with_the_cause(type, spec, zone, cause):
    with pytest.raises(InvalidScheduleError, match=cause):
        load_trigger(type, spec, zone, NOW)


@pytest.mark.parametrize(
    ("type", "spec"),
    [
        ("date", '{"at": "2027-03-01T00:00:00Z"}'),
        ("interval", '{"seconds": 1.5}'),
        ("cron", '{"cron": "0 * 1-7 * 6", "either_day": true, "real_clock": true}'),
        (
            "random_daytime",
            '{"window": "09:00-17:00", "count": [1, 2], "seed": 7, '
            '"pinned": {"date": "2027-01-01", "times": ["2027-01-01T13:00:00Z"]}}',
        ),
    ],
)
def test_a_spec_of_the_first_release_is_read_and_written_unchanged(type, spec):
    trigger = load_trigger(type, spec, "Europe/Berlin", NOW)
    assert (trigger.stored_type, json.dumps(trigger.spec()), trigger.zone.key) == (type, spec, "Europe/Berlin")


def test_each_kind_has_its_own_first_slot():
    past, hourly = utc("01-01 09:20"), make("interval", hours=1)
    assert hourly.first_slot(NOW, None, from_start=True) == utc("01-01 13:00")
    assert hourly.first_slot(NOW, past, from_start=True) == past
    assert hourly.first_slot(NOW, past, from_start=False) == utc("01-01 12:20")
    assert make("date", run_date=past).first_slot(NOW, None, from_start=True) == past
    assert cron("0 9 * * *").first_slot(NOW, past, from_start=True) == utc("01-02 09:00")
    assert cron("0 9 * * *").first_slot(NOW, utc("02-01 09:00"), from_start=True) == utc("02-01 09:00")


def test_after_a_snooze_an_interval_counts_on_a_one_shot_has_moved_and_a_cron_stays():
    moved = utc("01-01 12:20")
    assert make("interval", hours=1).continued_from(moved).next_after(moved) == utc("01-01 13:20")
    assert slots(make("date", when="2027-03-01").continued_from(moved), NOW, 2) == [moved, None]
    assert cron("0 * * * *").continued_from(moved).next_after(moved) == utc("01-01 13:00")


def test_a_random_plan_outlives_an_export_and_a_repeated_definition():
    args = {"window": "09:00-17:00", "count": 3}
    drawn = make("random_daytime", **args)
    assert make("random_daytime", seed=8, now=utc("02-01 10:00"), state=export_state(drawn), **args) == drawn
    assert make("random_daytime", seed=8, previous=drawn, **args) == drawn
    assert export_state(cron("0 9 * * *")) == {}
    with pytest.raises(InvalidScheduleError, match="not the state of a cron timing"):
        make("cron", hour=9, state={"seed": 1})
