import json
from datetime import datetime
from pathlib import Path

import pytest

from django_chronis.errors import InvalidScheduleError

from .notation import NOW, cron, make, reloaded, slots, utc

DST_CASES = [json.loads(line) for line in Path(__file__).with_name("dst.jsonl").read_text().splitlines()]


def test_clock_changes_follow_debian_cron():
    for case in DST_CASES:
        trigger = reloaded(cron(case["cron"], case["timezone"]), case["timezone"])
        found = slots(trigger, datetime.fromisoformat(case["after"]), 4)
        assert found == [datetime.fromisoformat(text) for text in case["next"]], case


@pytest.mark.parametrize(
    ("expression", "zone", "after", "expected"),
    [
        ("0 16 * * *", "America/New_York", "03-13 00:00", ["03-13 21:00", "03-14 20:00"]),
        ("0 16 * * *", "America/New_York", "11-06 00:00", ["11-06 20:00", "11-07 21:00"]),
        ("30 7 * * 0", "UTC", "01-01 12:00", ["01-03 07:30"]),
        ("30 7 * * 7", "UTC", "01-01 12:00", ["01-03 07:30"]),
        ("30 7 * * sun", "UTC", "01-01 12:00", ["01-03 07:30"]),
        ("30 7 * * SUN", "UTC", "01-01 12:00", ["01-03 07:30"]),
        ("30 7 * * 1", "UTC", "01-01 12:00", ["01-04 07:30"]),
        ("0 22 1-7 * 6", "UTC", "02-06 23:00", ["02-07 22:00", "02-13 22:00"]),
        ("0 22 * * 6#1", "UTC", "02-06 23:00", ["03-06 22:00", "04-03 22:00"]),
        ("0 0 13 * fri#1", "UTC", "02-01 00:00", ["02-05 00:00", "02-13 00:00"]),
        ("0 0 */2 * mon", "UTC", "01-01 12:00", ["01-11 00:00", "01-25 00:00"]),
        ("0 9 L * *", "Europe/Berlin", "01-01 12:00", ["01-31 08:00", "02-28 08:00", "03-31 07:00"]),
        ("0 9 29 2 *", "Europe/Berlin", "01-01 12:00", ["2028-02-29 08:00"]),
        ("0 9-9 * * *", "UTC", "01-01 12:00", ["01-02 09:00", "01-03 09:00"]),
        ("0 23-1 * * ?", "UTC", "01-01 12:00", ["01-01 23:00", "01-02 00:00", "01-02 01:00", "01-02 23:00"]),
        ("0 0 * * L5", "UTC", "01-01 12:00", ["01-29 00:00", "02-26 00:00"]),
        ("0 0 1W * *", "UTC", "04-15 00:00", ["05-03 00:00", "06-01 00:00"]),
        ("0 0 LW * *", "UTC", "01-01 12:00", ["01-29 00:00", "02-26 00:00", "03-31 00:00"]),
        ("@weekly", "UTC", "01-01 12:00", ["01-03 00:00", "01-10 00:00"]),
        ("*/30 1 7 11 *", "America/New_York", "11-07 05:45", ["11-07 06:00", "11-07 06:30"]),
    ],
)
def test_a_crontab_string_follows_unix(expression, zone, after, expected):
    assert slots(cron(expression, zone), utc(after), len(expected)) == [utc(text) for text in expected]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"minute": 5}, ["01-01 12:05", "01-01 13:05"]),
        ({"minute": "*/15"}, ["01-01 12:15", "01-01 12:30"]),
        ({"hour": 9, "minute": None}, ["01-02 09:00", "01-03 09:00"]),
        ({"hour": [9, "17"]}, ["01-01 17:00", "01-02 09:00"]),
        ({"day_of_week": 0, "hour": 7, "minute": 30}, ["01-04 07:30", "01-11 07:30"]),
        ({"day_of_week": "Monday, wed"}, ["01-04 00:00", "01-06 00:00"]),
        ({"day_of_week": "5-6"}, ["01-02 00:00", "01-03 00:00", "01-09 00:00"]),
        ({"day_of_week": "sun-mon"}, ["01-03 00:00", "01-04 00:00", "01-10 00:00"]),
        ({"day": "1-7", "day_of_week": "sat", "hour": 22}, ["01-02 22:00", "02-06 22:00", "03-06 22:00"]),
        ({"day": "last"}, ["01-31 00:00", "02-28 00:00"]),
        ({"month": "march"}, ["03-01 00:00", "2028-03-01 00:00"]),
        ({"month": 3, "hour": 9}, ["03-01 09:00", "03-02 09:00"]),
        ({"month": 3, "day_of_week": "tue"}, ["03-02 00:00", "03-09 00:00"]),
        ({"month": 2, "day": 29, "day_of_week": "mon"}, ["2044-02-29 00:00", "2072-02-29 00:00"]),
    ],
)
def test_on_fields_must_all_match_and_finer_ones_take_their_lowest_value(fields, expected):
    assert slots(reloaded(make("cron", **fields)), NOW, len(expected)) == [utc(text) for text in expected]


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ({"cron": "0 0 30 2 *"}, "never fire"),
        ({"cron": "*/90 * * * *"}, "step.*interval"),
        ({"cron": "*/0 * * * *"}, "step"),
        ({"cron": "0 0 9 * * *"}, "6 fields"),
        ({"cron": "@reboot"}, "not a time"),
        ({"cron": "@often"}, "no such alias"),
        ({"cron": "R * * * *"}, "not a valid minute"),
        ({"cron": "0 0 0 * *"}, "1 to 31"),
        ({"cron": "0 0 * * 5#6"}, "1 to 5"),
        ({"cron": "* 2 * 3 sun#2", "zone": "America/New_York"}, "never fire.*skip"),
        ({"cron": "* * * * *", "hour": 1}, "one or the other"),
        ({"hour": 24}, "hour=24.*0 to 23"),
        ({"hour": True}, "not a cron field"),
        ({"hour": []}, "not a cron field"),
        ({"day_of_week": 7}, "0 is Monday"),
        ({"day": "1-7", "day_of_week": "mon#2"}, "never fire"),
        ({"second": 5}, "Unknown timing argument 'second'"),
        ({}, "at least one"),
    ],
)
def test_a_bad_schedule_is_refused_with_the_cause(args, cause):
    with pytest.raises(InvalidScheduleError, match=cause):
        make("cron", **args)


@pytest.mark.parametrize(
    ("expression", "text"),
    [
        ("30 9 * * mon-fri", "At 09:30 on Monday to Friday"),
        ("0 9,17 * * *", "At 09:00 and 17:00 every day"),
        ("* * * * *", "Every minute"),
        ("5 * * * *", "At minute 5 of every hour"),
        ("*/45 * * * *", "At minutes 0 and 45 of every hour"),
        ("0 */2 * * *", "Every 2 hours"),
        ("*/15 9-17 * * 6,0", "Every 15 minutes from 09:00 to 17:45 on Saturday and Sunday"),
        ("* 9,17 * 6-8 *", "Every minute of hours 9 and 17 every day in June to August"),
        ("0 0 1 1 *", "At 00:00 on day 1 of January"),
        ("0 9 15,L * *", "At 09:00 on day 15 and the last day of the month"),
        ("0 22 1-7 * 6", "At 22:00 on days 1 to 7 of the month and also on Saturday"),
        ("0 22 */15 * 6", "At 22:00 on days 1, 16 and 31 of the month, if it is Saturday"),
        ("0 22 * * 6#1", "At 22:00 on the first Saturday of the month"),
    ],
)
def test_a_schedule_is_described_exactly(expression, text):
    assert cron(expression, "Europe/Berlin").describe() == f"{text} (Europe/Berlin)"


@pytest.mark.parametrize(
    ("expression", "seconds"),
    [
        ("0,1 0 1 1 *", 60),
        ("*/45 * * * *", 900),
        ("0 0,23 1,31 * *", 3600),
        ("0 9 * * mon,thu", 3 * 86_400),
        ("0 0 29 2 *", 1461 * 86_400),
    ],
)
def test_the_shortest_gap_is_found_wherever_it_is(expression, seconds):
    assert cron(expression).shortest_gap(NOW) == seconds


def test_equal_timing_has_one_spec():
    by_fields = make("cron", day_of_week=range(5), hour=8, minute=30)
    assert cron("30 8 ? * MON-FRI").spec() == by_fields.spec() == {"cron": "30 8 * * 1-5"}
    assert cron("*/15 * 1 * 7").spec() == {"cron": "0-45/15 * 1 * 0", "either_day": True, "real_clock": True}


def test_the_zone_is_part_of_the_timing_only_where_it_moves_slots():
    assert not cron("0 9 * * *").same_timing(cron("0 9 * * *", "Asia/Seoul"))
    assert not cron("0 * * * *").same_timing(cron("0 * * * *", "Asia/Kolkata"))
    assert cron("*/5 * * * *").same_timing(cron("*/5 * * * *", "Asia/Kathmandu"))
