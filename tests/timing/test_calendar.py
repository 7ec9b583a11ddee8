import random
from calendar import monthrange
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest

from django_chronis.errors import InvalidScheduleError
from django_chronis.timing import TICK, Start, export_state

from .notation import CLOCK_CHANGES, NOW, assert_counts_agree, fixed_time, local_slots, make, slots_through, utc

FORTNIGHTLY = {"weeks": 2, "on": "fri", "at": "09:00"}


def every(zone="Europe/Berlin", **args):
    return make("calendar", zone, **args)


@pytest.mark.parametrize(
    ("args", "expected", "description"),
    [
        (
            FORTNIGHTLY | {"start_at": "2027-03-12"},
            "03-12 09:00, 03-26 09:00, 04-09 09:00",
            "Every 2 weeks on Friday at 09:00",
        ),
        (
            {"days": 3, "at": ["08:00", "20:00"]},
            "01-01 20:00, 01-04 08:00, 01-04 20:00",
            "Every 3 days at 08:00 and 20:00",
        ),
        (
            {"months": 1, "on": 30, "at": "09:00"},
            "01-30 09:00, 02-28 09:00, 03-30 09:00",
            "Every month on the 30th day (or the last, in a shorter month) at 09:00",
        ),
        ({"months": 1, "on": -1}, "01-31 00:00, 02-28 00:00, 03-31 00:00", "Every month on the last day at 00:00"),
        (
            {"months": 1, "business_day": 3, "at": "10:00"},
            "01-05 10:00, 02-03 10:00, 03-03 10:00",
            "Every month on the 3rd business day at 10:00",
        ),
        (
            {"months": 1, "business_day": 3, "at": "10:00", "exclude": ["holidays:DE-BY"]},
            "01-07 10:00, 02-03 10:00, 03-03 10:00",
            "Every month on the 3rd business day at 10:00, except on holidays (DE-BY)",
        ),
        (
            {"months": 1, "business_day": -1, "at": "5pm", "exclude": "holidays:US", "start_at": "2027-11-01"},
            "11-30 17:00, 12-30 17:00, 2028-01-31 17:00",
            "Every month on the last business day at 17:00, except on holidays (US)",
        ),
        (
            {"years": 1, "at": "09:00", "start_at": "2028-02-29"},
            "2028-02-29 09:00, 2029-02-28 09:00, 2030-02-28 09:00, 2031-02-28 09:00, 2032-02-29 09:00",
            "Every year on 29 February (28 February in other years) at 09:00",
        ),
        (
            {"weeks": 2, "on": ["Monday", "FRI"], "start_at": "2027-03-10 07:30"},
            "03-12 07:30, 03-22 07:30, 03-26 07:30",
            "Every 2 weeks on Monday and Friday at 07:30",
        ),
        (
            {"weeks": 2, "on": "mon", "at": time(9)},
            "01-04 09:00, 01-18 09:00",
            "Every 2 weeks on Monday at 09:00",
        ),
        (
            {"months": 3, "on": "1st, 15th", "start_at": "2027-01-20"},
            "02-01 00:00, 02-15 00:00, 05-01 00:00",
            "Every 3 months on the 1st and 15th day at 00:00",
        ),
        (
            {"days": 1, "at": "02:30", "start_at": "2027-03-27"},
            "03-27 02:30, 03-28 03:00, 03-29 02:30",
            "Every day at 02:30",
        ),
    ],
)
def test_a_calendar_timing_has_these_slots(args, expected, description):
    trigger = every(**args)
    assert local_slots(trigger, expected.count(",") + 1, start_at=args.get("start_at")) == expected
    assert (trigger.type, trigger.describe()) == ("calendar", f"{description} (Europe/Berlin)")


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ({"at": "09:00"}, "Give days, weeks, months or years"),
        ({"hours": 2, "at": "09:00"}, "no shorter unit"),
        ({"days": 1.5, "at": "09:00"}, "not a whole number"),
        ({"months": 1, "days": 1}, "vary in length"),
        ({"years": 101}, "100 years"),
        ({"days": 1, "on": "fri"}, "on needs weeks"),
        ({"weeks": 1, "on": 15}, "not a weekday"),
        ({"months": 1, "on": "fri"}, "fri#2"),
        ({"months": 1, "on": 32}, "1 to 31"),
        ({"months": 1, "on": []}, "1 to 100 values"),
        ({"months": 1, "business_day": 0}, "1 to 23"),
        ({"weeks": 1, "business_day": 1}, "within a month"),
        ({"months": 1, "on": 1, "business_day": 1}, "either on or business_day"),
        ({"days": 1, "at": "24:00"}, "not a time of day"),
        ({"days": 1, "at": "2027-03-01 09:00"}, "A date belongs in start_at"),
        ({"months": 1, "business_day": 1, "exclude": "weekdays"}, "no business day"),
    ],
)
def test_a_bad_calendar_timing_is_refused_with_the_cause(args, cause):
    with pytest.raises(InvalidScheduleError, match=cause):
        every(**args)


def test_a_definition_that_is_repeated_later_is_the_same_timing():
    first, later = every(**FORTNIGHTLY), utc("01-05 12:00")
    assert every(now=later, **FORTNIGHTLY).same_timing(first)
    assert every(now=later, months=1).same_timing(every(months=1))
    assert not every(start_at="2027-01-08", **FORTNIGHTLY).same_timing(first)
    assert not every("Asia/Seoul", **FORTNIGHTLY).same_timing(first)


def test_the_weeks_stay_through_an_export_or_a_new_time_zone_or_exclusion():
    first, later = every(**FORTNIGHTLY), utc("01-05 12:00")
    assert every(now=later, state=export_state(first), **FORTNIGHTLY) == first
    changed = every("Asia/Seoul", now=later, previous=first, exclude="sat", **FORTNIGHTLY | {"at": "10:00"})
    assert local_slots(changed, 2, later) == "01-15 10:00, 01-29 10:00"


def test_a_new_zone_keeps_the_day_and_time_that_the_start_gave():
    first = every(months=1, start_at="2027-03-01 00:30")
    moved = every("America/New_York", months=1, start_at="2027-02-28 23:30Z", previous=first, start=Start.KEPT)
    assert local_slots(moved, 2) == "03-01 00:30, 04-01 00:30"


@pytest.mark.parametrize(
    ("args", "hours"),
    [
        ({"days": 1, "at": "02:30"}, 24),
        ({"days": 1, "at": ["01:00", "23:00"]}, 2),
        ({"weeks": 1, "on": ["mon", "sun"]}, 24),
        ({"months": 1, "on": [1, 28]}, 24),
        ({"months": 1}, 28 * 24),
        ({"years": 1}, 365 * 24),
    ],
)
def test_the_shortest_gap_leaves_clock_changes_aside(args, hours):
    assert every(now=utc("03-20 12:00"), **args).shortest_gap(utc("03-20 12:00")) == hours * 3600


def fits(day, args):
    length = monthrange(day.year, day.month)[1]
    if "business_day" in args:
        workdays = [n for n in range(1, length + 1) if day.replace(day=n).weekday() < 5]
        return day.day == workdays[args["business_day"] - (args["business_day"] > 0)]
    if "months" in args:
        return day.day in [length if n == -1 else min(n, length) for n in args["on"]]
    return "days" in args or day.weekday() in args["on"]


def periods_between(first, day, args):
    if "months" in args:
        return (day.year - first.year) * 12 + day.month - first.month
    return (day - first).days if "days" in args else ((day - first).days + first.weekday()) // 7


def test_slots_agree_with_plain_date_arithmetic():
    rng = random.Random(1)
    for _ in range(80):
        zone, step = ZoneInfo(rng.choice(CLOCK_CHANGES)[0]), rng.choice([1, 1, 2, 3, 5])
        args = rng.choice(
            [
                {"days": step},
                {"weeks": step, "on": rng.sample([0, 2, 4, 5, 6], 2)},
                {"months": step, "on": rng.sample([1, 14, 28, 29, 30, 31, -1], 2)},
                {"months": step, "business_day": rng.choice([1, 3, 20, -1, -2])},
            ]
        )
        times = rng.sample([time(0), time(0, 30), time(2), time(2, 15), time(3), time(9), time(23, 30)], 2)
        start = date(2027, 1, 2) + timedelta(rng.randrange(300))
        days = [day for n in range(500) if fits(day := start + timedelta(n), args)]
        due = [day for day in days if periods_between(days[0], day, args) % step == 0]
        expected = sorted({fixed_time(datetime.combine(day, each), zone) for day in due for each in times})
        trigger = every(zone.key, start_at=start.isoformat(), at=times, **args)
        assert slots_through(trigger, NOW, expected[-1]) == expected, (args, times, start, zone)
        assert_counts_agree(trigger, expected[0], expected[-1] - TICK, keep=3)
