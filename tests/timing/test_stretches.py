import random
from datetime import timedelta

import pytest

from django_chronis.timing import COUNT_CAP, Interval, Stretch, stretch

from .notation import NOW, cron, make, utc


def test_a_lone_slot_is_a_stretch_of_one():
    assert stretch(cron("0 12 * * *"), NOW, utc("01-02 11:59:59"), keep=5) == Stretch(1, (NOW,))


def test_a_weekend_of_minutes_is_counted_exactly():
    found = stretch(cron("* * * * *"), utc("01-08 18:01"), utc("01-11 08:00:30"), keep=2)
    assert found == Stretch(3720, (utc("01-11 07:59"), utc("01-11 08:00")))


def test_the_count_stops_at_the_cap_but_the_last_slot_is_exact():
    found = stretch(cron("* * * 1 *"), NOW, utc("2037-12-01 00:00"))
    assert found == Stretch(COUNT_CAP, (utc("2037-01-31 23:59"),))


def test_an_interval_is_counted_exactly_however_far_behind():
    found = stretch(Interval(1, NOW), NOW, utc("2037-01-01 12:00"))
    assert found == Stretch(315_619_201, (utc("2037-01-01 12:00"),))


def test_a_first_slot_off_the_grid_counts():
    found = stretch(Interval(3600, NOW), utc("01-01 12:20"), utc("01-01 14:00"), keep=9)
    assert found == Stretch(3, (utc("01-01 12:20"), utc("01-01 13:00"), utc("01-01 14:00")))


# Nuuk's gap ends at midnight, Havana's starts at it, and Lord Howe's is half an hour.
@pytest.mark.parametrize(
    ("zone", "change"),
    [
        ("Europe/Berlin", "03-28 01:00"),
        ("Europe/Berlin", "10-31 01:00"),
        ("America/Nuuk", "03-28 01:00"),
        ("America/Nuuk", "10-31 01:00"),
        ("America/Havana", "03-14 05:00"),
        ("America/Havana", "11-07 05:00"),
        ("Australia/Lord_Howe", "10-02 15:30"),
    ],
)
def test_a_stretch_agrees_with_stepping_through_the_slots(zone, change):
    rng = random.Random(zone + change)
    triggers = [
        *(cron(text, zone) for text in ("*/20 * * * *", "0,30 0-3,23 * * *", "30 23 * * *", "0 * * * sun")),
        make("interval", minutes=97.3),
        make("date", when=utc(change)),
        make("random_daytime", zone, window="22:00-03:00", count="1-5", now=utc(change)),
        make("random_daytime", zone, window="00:00-24:00", count=4),
    ]
    for trigger in triggers * 6:
        first = utc(change) - timedelta(minutes=rng.randrange(-60, 9000))
        until = first + timedelta(minutes=rng.randrange(18_000))
        keep = rng.choice([1, 2, 30, 1001])
        stepped = [first]
        while (slot := trigger.next_after(stepped[-1])) and slot <= until:
            assert slot > stepped[-1]
            stepped.append(slot)
        assert stretch(trigger, first, until, keep) == Stretch(len(stepped), tuple(stepped[-keep:]))
