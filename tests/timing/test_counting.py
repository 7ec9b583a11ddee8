import random
from datetime import timedelta

import pytest

from django_chronis.timing import COUNT_CAP, Interval, SlotRange, slot_range, split_range

from .notation import CLOCK_CHANGES, NOW, assert_counts_agree, cron, make, utc


def test_a_lone_slot_is_a_range_of_one():
    assert split_range(cron("0 12 * * *"), NOW, utc("01-02 11:59:59"), keep=5) == (None, SlotRange(NOW, NOW, 1))


def test_a_weekend_of_minutes_is_counted_exactly():
    assert split_range(cron("* * * * *"), utc("01-08 18:01"), utc("01-11 08:00:30"), keep=2) == (
        SlotRange(utc("01-08 18:01"), utc("01-11 07:58"), 3718),
        SlotRange(utc("01-11 07:59"), utc("01-11 08:00"), 2),
    )


def test_the_count_stops_at_the_cap_but_the_last_slot_is_exact():
    found = slot_range(cron("* * * 1 *"), NOW, utc("2037-12-01 00:00"))
    assert found == SlotRange(NOW, utc("2037-01-31 23:59"), COUNT_CAP)


def test_an_interval_is_counted_exactly_however_far_behind():
    found = slot_range(Interval(1, NOW), NOW, utc("2037-01-01 12:00"))
    assert found == SlotRange(NOW, utc("2037-01-01 12:00"), 315_619_201)


def test_a_first_slot_off_the_grid_counts():
    assert split_range(Interval(3600, NOW), utc("01-01 12:20"), utc("01-01 14:00"), keep=2) == (
        SlotRange(utc("01-01 12:20"), utc("01-01 12:20"), 1),
        SlotRange(utc("01-01 13:00"), utc("01-01 14:00"), 2),
    )


@pytest.mark.parametrize(
    ("keep", "last_earlier", "first_kept"), [(1, "01-02 11:59", "01-02 12:00"), (1000, "01-01 19:20", "01-01 19:21")]
)
def test_a_range_splits_into_its_latest_slots_and_the_earlier_ones(keep, last_earlier, first_kept):
    assert split_range(cron("* * * * *"), NOW, utc("01-02 12:00:30"), keep) == (
        SlotRange(NOW, utc(last_earlier), 1441 - keep),
        SlotRange(utc(first_kept), utc("01-02 12:00"), keep),
    )


@pytest.mark.parametrize(("zone", "change"), CLOCK_CHANGES)
def test_counting_agrees_with_stepping_through_the_slots(zone, change):
    rng = random.Random(zone + change)
    triggers = [
        *(
            cron(text, zone)
            for text in ("*/20 * * * *", "0,30 0-3,23 * * *", "30 23 * * *", "0 * * * sun", "0,30 0,23 * * *")
        ),
        make("interval", minutes=97.3),
        make("date", when=utc(change)),
        make("random_daytime", zone, window="22:00-03:00", count="1-5", now=utc(change)),
        make("random_daytime", zone, window="00:00-24:00", count=4),
    ]
    for trigger in triggers * 6:
        first = utc(change) - timedelta(minutes=rng.randrange(-60, 9000))
        until = first + timedelta(minutes=rng.randrange(18_000))
        assert_counts_agree(trigger, first, until, keep=rng.choice([1, 2, 30, 1001]))
