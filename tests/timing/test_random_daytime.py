from datetime import date

import pytest

from django_chronis.errors import InvalidScheduleError

from .notation import NOW, make, reloaded, slots, utc

BERLIN = "Europe/Berlin"


def daytime(window="09:00-17:00", zone=BERLIN, **args):
    return make("random_daytime", zone, window=window, **args)


def test_a_seed_gives_the_same_plan_for_ever():
    assert slots(daytime(count=(2, 3)), utc("02-01 00:00"), 3) == [
        utc("02-01 09:25:01"),
        utc("02-01 11:08:02"),
        utc("02-01 11:51:04"),
    ]


@pytest.mark.parametrize("seed", range(10))
def test_the_window_follows_the_local_clock_and_survives_a_restart(seed):
    trigger = daytime(seed=seed)
    first, second = slots(trigger, utc("03-27 00:00"), 2)
    assert utc("03-27 08:00") <= first < utc("03-27 16:00")
    assert utc("03-28 07:00") <= second < utc("03-28 15:00")
    assert slots(reloaded(trigger, BERLIN), utc("03-27 00:00"), 2) == [first, second]


def test_each_day_draws_its_count_from_the_range():
    trigger = daytime(count="2-4")
    assert {len(trigger.slots_on(date(2027, 5, day))) for day in range(1, 32)} == {2, 3, 4}


def test_a_full_window_uses_each_second_once():
    found = slots(daytime("09:00-09:01", "UTC", count=60), NOW, 60)
    assert found == [utc(f"01-02 09:00:{second:02}") for second in range(60)]


def test_a_window_may_cross_midnight():
    found = slots(daytime("23:00-01:00", "UTC", count=20), NOW, 21)
    assert utc("01-01 23:00") <= found[0] < utc("01-02 00:00") < found[19] < utc("01-02 01:00")
    assert found[20] >= utc("01-02 23:00")


def test_a_window_that_the_clock_skips_fires_once_when_the_gap_ends():
    first, second = slots(daytime("02:10-02:50", count=3), utc("03-27 12:00"), 2)
    assert first == utc("03-28 01:00")
    assert second >= utc("03-29 00:10")


@pytest.mark.parametrize(("window", "now"), [("09:00-17:00", "16:50"), ("22:00-02:00", "01:50")])
def test_made_in_mid_window_it_draws_from_what_is_left(window, now):
    now = utc(f"01-05 {now}")
    found = slots(reloaded(daytime(window, "UTC", count=3, now=now)), now, 4)
    assert [(slot - now).total_seconds() < 600 for slot in found] == [True, True, True, False]


def test_made_outside_the_window_it_pins_nothing():
    assert daytime(now=utc("01-05 20:00")).spec() == {"window": "09:00-17:00", "count": [1, 1], "seed": 7}


def test_an_adopted_plan_replaces_its_day():
    times = [utc("02-01 08:27:44"), utc("02-01 15:41:09"), utc("02-01 16:58:30")]
    trigger = reloaded(daytime("09:00-18:00", count=[2, 3]).with_plan(date(2027, 2, 1), times), BERLIN)
    assert slots(trigger, utc("02-01 00:00"), 3) == times
    assert trigger.random_config(times[1]) == {
        "window_start": "09:00",
        "window_end": "18:00",
        "timezone": "Europe/Berlin",
        "count_min": 2,
        "count_max": 3,
        "count_per_day": 3,
        "period_date": "2027-02-01",
        "fire_index": 1,
        "fire_times": ["2027-02-01T08:27:44Z", "2027-02-01T15:41:09Z", "2027-02-01T16:58:30Z"],
    }
    assert trigger.random_config(utc("02-01 17:00"))["period_date"] == "2027-02-02"
    assert trigger.random_config(None)["fire_index"] == 3


def test_a_plan_with_another_days_time_is_refused():
    with pytest.raises(InvalidScheduleError, match="does not belong to 2027-02-01"):
        daytime().with_plan(date(2027, 2, 1), [utc("02-02 12:00")])


def test_the_seed_and_the_pinned_plan_are_not_part_of_the_timing():
    assert daytime(count=2).same_timing(daytime(count="2", seed=8, now=utc("01-05 20:00")))
    assert not daytime().same_timing(daytime(zone="UTC"))


def test_it_is_described_and_measured_by_its_window_and_count():
    trigger = daytime("22:00-1:00", count=(2, 3))
    assert trigger.describe() == ("2 to 3 times a day, at random between 22:00 and 01:00 the next day (Europe/Berlin)")
    assert trigger.shortest_gap(NOW) == 3600


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ({"window": "9-17"}, "09:00-22:30"),
        ({"window": "09:00-25:00"}, "09:00-22:30"),
        ({"window": "09:00-09:00"}, "empty"),
        ({"count": 0}, "1 to 100"),
        ({"count": 101}, "1 to 100"),
        ({"count": "3-2"}, "backwards"),
        ({"count": True}, "whole number"),
        ({"window": "09:00-09:01", "count": 61}, "does not fit"),
    ],
)
def test_a_bad_window_or_count_is_refused_with_the_cause(args, cause):
    with pytest.raises(InvalidScheduleError, match=cause):
        daytime(**args)
