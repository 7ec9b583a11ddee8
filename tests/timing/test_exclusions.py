import random
import sys
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest

from django_chronis.errors import InvalidScheduleError
from django_chronis.timing import (
    SearchTooLongError,
    export_state,
    make_trigger,
    public_type,
    slot_range,
    type_repeats,
    why_excluded,
    without_exclusions,
)
from django_chronis.timing.exclusions import holiday_calendars

from .notation import (
    CLOCK_CHANGES,
    NOW,
    assert_counts_agree,
    fixed_time,
    local_slots,
    make,
    reloaded,
    slots_through,
    utc,
)

EVERYTHING = ["2027-03-24", "2027-08-02..2027-08-13", "sat", "sun", "22:00-07:00", "holidays:DE-BY"]
MONTH_END = {"day": "last", "hour": 17, "exclude": ["weekends", "holidays:US"]}
NIGHT = "22:00-07:00"


def berlin(type="cron", **args):
    return make(type, "Europe/Berlin", **args)


@pytest.mark.parametrize(
    ("type", "args", "start", "expected"),
    [
        ("cron", {"hour": 9, "exclude": EVERYTHING}, "03-23", "03-23 09:00, 03-25 09:00, 03-30 09:00"),
        ("cron", {"hour": 9, "exclude": EVERYTHING}, "07-30", "07-30 09:00, 08-16 09:00"),
        ("cron", {"hour": "7,21,22", "exclude": EVERYTHING}, "01-05", "01-05 07:00, 01-05 21:00, 01-07 07:00"),
        ("cron", MONTH_END, "09-01", "09-30 17:00, 11-30 17:00, 2028-01-31 17:00"),
        ("cron", MONTH_END | {"if_excluded": "before"}, "10-01", "10-29 17:00, 11-30 17:00, 12-30 17:00"),
        ("cron", MONTH_END | {"if_excluded": "after"}, "10-01", "11-01 17:00, 11-30 17:00, 2028-01-03 17:00"),
        (
            "cron",
            {"hour": 9, "exclude": "weekends", "if_excluded": "after"},
            "01-08",
            "01-08 09:00, 01-11 09:00, 01-12 09:00",
        ),
        (
            "interval",
            {"hours": 5, "exclude": NIGHT, "if_excluded": "after"},
            "01-04",
            "01-04 07:00, 01-04 10:00, 01-04 15:00, 01-04 20:00, 01-05 07:00, 01-05 11:00",
        ),
        (
            "interval",
            {"hours": 9, "exclude": NIGHT, "if_excluded": "before"},
            "01-04",
            "01-04 09:00, 01-04 18:00, 01-05 12:00",
        ),
        (
            "cron",
            {"cron": "0 23 * * fri,sat", "exclude": ["weekends", NIGHT], "if_excluded": "after"},
            "01-05",
            "01-11 07:00, 01-18 07:00",
        ),
        ("rrule", {"rrule": "FREQ=DAILY;COUNT=4", "exclude": "weekends"}, "01-08", "01-08 00:00, 01-11 00:00"),
        ("calendar", {"years": 1, "exclude": "2027-02-01..2080-12-31"}, "03-01", "2081-03-01 00:00"),
    ],
)
def test_exclusions_leave_these_slots(type, args, start, expected):
    trigger = berlin(type, start_at=f"2027-{start}", **args)
    assert local_slots(trigger, expected.count(",") + 1, start_at=f"2027-{start}") == expected


def test_a_one_shot_moves_and_can_still_be_snoozed():
    trigger = berlin("date", when="2027-12-25 09:00", exclude="holidays:DE", if_excluded="after")
    assert local_slots(trigger, 2) == "12-27 09:00"
    assert not trigger.repeats
    assert not type_repeats(trigger.stored_type)
    assert trigger.continued_from(utc("12-27 08:00")) == trigger
    assert local_slots(trigger.continued_from(utc("12-26 08:00")), 2) == "12-26 09:00"


@pytest.mark.parametrize(
    ("typed", "entries"),
    [
        ("Sat, SUN", ["sat", "sun"]),
        (["weekend", "Saturdays", ""], ["sat", "sun"]),
        ("Fri to Mon", ["mon", "fri", "sat", "sun"]),
        (["tues", "thurs"], ["tue", "thu"]),
        ([date(2027, 3, 24), "2027/3/25"], ["2027-03-24..2027-03-25"]),
        (["2027-08-02 - 2027-08-13", "2027-08-10/2027-08-20"], ["2027-08-02..2027-08-20"]),
        ("10pm – 6:30 AM", ["22:00-06:30"]),
        (["22:00-24:00", "midnight to 7am", "12:00..13:00"], ["12:00-13:00", "22:00-07:00"]),
        ("20:00-00:00", ["20:00-24:00"]),
        (["Holidays: de_by", "holidays:DE-Bayern"], ["holidays:DE-BY"]),
        (["holiday:uk", "holidays:United States", "holidays:nyse"], ["holidays:GB", "holidays:NYSE", "holidays:US"]),
    ],
)
def test_exclusions_are_read_as_people_type_them(typed, entries):
    trigger = berlin(minute=0, exclude=typed)
    assert trigger.spec()["exclude"] == entries
    assert reloaded(trigger, "Europe/Berlin") == trigger


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ({"exclude": "holidays:Germny"}, "Did you mean 'holidays:DE'"),
        ({"exclude": "holidays:NYSEE"}, "Did you mean 'holidays:NYSE'"),
        ({"exclude": "holidays:DE-BAY"}, "Did you mean 'holidays:DE-BY'"),
        ({"exclude": "holidays"}, "as in 'holidays:US'"),
        ({"exclude": "wekends"}, "Did you mean 'weekends'"),
        ({"exclude": "12-24"}, "ambiguous"),
        ({"exclude": "03/04/2027"}, "Cannot read"),
        ({"exclude": "2027-02-30"}, "does not exist"),
        ({"exclude": "2027-08-13..2027-08-02"}, "runs backwards"),
        ({"exclude": "09:00-09:00"}, "end when they start"),
        ({"exclude": [5]}, "cannot be excluded"),
        ({"exclude": ["sat"] * 1001}, "over 1,000 entries"),
        ({"exclude": ["weekdays", "weekends"]}, "every day of the week"),
        ({"exclude": "00:00-24:00"}, "every hour of the day"),
        ({"exclude": "08:00-10:00"}, "leaves nothing"),
        ({"exclude": "08:00-10:00, sat", "if_excluded": "before"}, "leaves nothing"),
        ({"exclude": "weekends", "day_of_week": "sat"}, "leaves nothing"),
        ({"exclude": "holidays:US", "day": 25, "month": 12}, "leaves nothing"),
        ({"exclude": "2027-01-01..9000-12-31", "if_excluded": "after"}, "leaves nothing"),
        ({"if_excluded": "later"}, "'skip', 'before' or 'after'"),
    ],
)
def test_bad_exclusions_are_refused_with_the_cause(args, cause):
    with pytest.raises(InvalidScheduleError, match=cause):
        berlin(hour=9, **args)


def test_too_many_slots_are_not_moved_to_another_day():
    with pytest.raises(InvalidScheduleError, match="at most one slot a minute"):
        berlin("interval", seconds=7, exclude="weekends", if_excluded="after")
    assert berlin("interval", seconds=7, exclude=NIGHT, if_excluded="after").shortest_gap(NOW) == 1


def test_holidays_say_how_to_install_their_package(monkeypatch):
    monkeypatch.setitem(sys.modules, "holidays.registry", None)
    holiday_calendars._codes.cache_clear()
    with pytest.raises(InvalidScheduleError, match=r"django-chronis\[holidays\]"):
        berlin(hour=9, exclude="holidays:IS")


def test_an_excluded_instant_or_day_has_a_cause():
    trigger = berlin(hour=9, exclude=[*EVERYTHING[:5], "holidays:US", "holidays:NYSE"])
    assert why_excluded(trigger, date(2028, 12, 25)) == "Christmas Day (NYSE)"
    assert why_excluded(trigger, utc("12-31 08:00")) == "New Year's Day (observed) (US)"
    assert why_excluded(trigger, utc("03-23 23:00")) == "2027-03-24 is excluded"
    assert why_excluded(trigger, date(2027, 8, 13)) == "2027-08-02 to 2027-08-13 is excluded"
    assert why_excluded(trigger, date(2027, 1, 9)) == "Saturdays are excluded"
    assert why_excluded(trigger, utc("01-05 05:59")) == "22:00 to 07:00 is excluded"
    assert why_excluded(trigger, utc("01-05 06:00")) is None
    assert why_excluded(without_exclusions(trigger), date(2027, 1, 9)) is None


def test_exclusions_are_described():
    assert berlin(**MONTH_END, if_excluded="before").describe() == (
        "At 17:00 on the last day of the month, except on weekends and on holidays (US); "
        "those move to the day before (Europe/Berlin)"
    )
    assert berlin("interval", hours=1, exclude=NIGHT).describe() == (
        "Every hour, except from 22:00 to 07:00 (Europe/Berlin)"
    )


def test_exclusions_are_stored_under_a_type_of_their_own():
    trigger = berlin("random_daytime", window="09:00-17:00", exclude="sat")
    assert (trigger.type, trigger.stored_type) == ("random_daytime", "random_daytime+exclude")
    assert public_type(trigger.stored_type) == "random_daytime"
    assert berlin(hour=9, exclude=[], if_excluded="after").stored_type == "cron"


def test_an_interval_keeps_its_grid():
    args, later = {"hours": 5, "exclude": NIGHT, "if_excluded": "after"}, utc("01-02 06:00")
    trigger = berlin("interval", **args)
    for same in (
        reloaded(trigger, "Europe/Berlin", anchor=later).continued_from(later),
        berlin("interval", now=later, previous=trigger, **args),
        berlin("interval", now=later, previous=berlin("interval", hours=5), **args),
        berlin("interval", now=later, state=export_state(trigger), **args),
    ):
        assert same.next_after(later) == utc("01-02 08:00")
    assert berlin("interval", now=later, **args).same_timing(trigger)
    assert not berlin("interval", start_at="2027-02-01", previous=trigger, **args).same_timing(trigger)
    moved = make_trigger("interval", args, trigger.zone, now=NOW, seed=1, previous=trigger, first=utc("01-01 13:00"))
    assert not moved.same_timing(trigger)
    assert local_slots(moved, 2) == "01-01 14:00, 01-01 19:00"


def test_a_long_outage_is_counted():
    trigger = berlin("interval", seconds=30, exclude=["weekends", NIGHT])
    assert slot_range(trigger, utc("01-04 06:00"), utc("02-01 00:00")).count == 20 * 15 * 120


@pytest.mark.parametrize(
    ("type", "args", "minutes"),
    [
        ("cron", {"hour": "9,23", "exclude": NIGHT}, 24 * 60),
        ("cron", {"cron": "5 6,7 * * *", "exclude": NIGHT, "if_excluded": "after"}, 5),
        ("cron", {"hour": 9, "exclude": "weekends", "if_excluded": "before"}, 24 * 60),
        ("cron", {"day": 1, "month": "4,5", "exclude": "weekends", "if_excluded": "after"}, 28 * 24 * 60),
        ("interval", {"hours": 25, "exclude": "weekends", "if_excluded": "after"}, 60),
        ("random_daytime", {"window": "09:00-15:00", "count": 2, "exclude": "weekends"}, 180),
        ("random_daytime", {"window": "09:00-15:00", "count": 2, "exclude": "weekends", "if_excluded": "after"}, 60),
    ],
)
def test_the_shortest_gap_counts_moved_slots(type, args, minutes):
    assert make(type, "Asia/Seoul", **args).shortest_gap(NOW) == minutes * 60


def moved(slot, zone, days, hours, direction):
    """Where one slot ends up, by plain date arithmetic."""

    def at_night(wall):
        start, end = hours or (time(), time())
        return start <= wall.time() < end if start <= end else not end <= wall.time() < start

    def wall_of(moment):
        return moment.astimezone(zone).replace(tzinfo=None, fold=0)

    wall = wall_of(slot)
    if not at_night(wall) and wall.date() not in days:
        return slot
    if not direction or (at_night(wall) and direction < 0):
        return None
    if at_night(wall):
        wall = datetime.combine(wall.date() + timedelta(wall.time() >= hours[1]), hours[1])
    while wall.date() in days:
        wall += timedelta(direction)
    result = fixed_time(wall, zone)
    if direction > 0 and result < slot:
        result = wall.replace(tzinfo=zone, fold=1).astimezone(slot.tzinfo)
    return None if at_night(wall_of(result)) or wall_of(result).date() in days else result


@pytest.mark.parametrize(("name", "change"), CLOCK_CHANGES)
def test_slots_agree_with_moving_each_by_itself(name, change):
    rng, zone, middle = random.Random(name + change), ZoneInfo(name), utc(change)
    for _ in range(25):
        type, args = rng.choice(
            [
                ("cron", {"cron": "*/30 0-3,23 * * *"}),
                ("cron", {"cron": "15 0,2,23 */2 * *"}),
                ("interval", {"minutes": rng.choice([197, 1500])}),
                ("calendar", {"days": 3, "at": ["02:30", "23:30"]}),
                ("rrule", {"rrule": "FREQ=HOURLY;INTERVAL=5"}),
            ]
        )
        days = {middle.date() + timedelta(n) for n in rng.sample(range(-4, 4), 4)}
        hours = rng.choice([None, (time(22), time(2, 30)), (time(0), time(0, 30)), (time(3), time(23, 30))])
        exclude = [*days, *([f"{hours[0]}-{hours[1]}"] if hours else [])]
        mode, direction = rng.choice([("skip", 0), ("before", -1), ("after", 1)])
        trigger = make(type, name, exclude=exclude, if_excluded=mode, state={}, **args)
        start = middle - timedelta(minutes=rng.randrange(6000))
        end = middle + timedelta(minutes=rng.randrange(6000))
        sources = slots_through(without_exclusions(trigger), start - timedelta(7), end + timedelta(7))
        results = {moved(slot, zone, days, hours, direction) for slot in sources} - {None}
        expected = sorted(slot for slot in results if start < slot <= end)
        try:
            trigger.next_after(start)
        except SearchTooLongError:  # Only where the hours leave nothing, ever.
            assert (expected, args, hours) == ([], {"cron": "15 0,2,23 */2 * *"}, (time(22), time(2, 30)))
            continue
        assert slots_through(trigger, start, end) == expected, (args, exclude, mode)
        assert_counts_agree(trigger, start, end, keep=2)
