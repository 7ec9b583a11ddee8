import random
import subprocess
import sys
from datetime import datetime, timedelta
from itertools import islice
from zoneinfo import ZoneInfo

import pytest
from dateutil.rrule import rrulestr

from django_chronis.errors import InvalidScheduleError
from django_chronis.timing import export_state, make_trigger, slot_range

from .notation import (
    CLOCK_CHANGES,
    NOW,
    assert_counts_agree,
    cron,
    fixed_time,
    local_slots,
    make,
    reloaded,
    slots,
    slots_through,
    utc,
)

CUSTOM_ZONE = "DTSTART;TZID=Customized Time Zone:20270105T103500\nRRULE:FREQ=WEEKLY"
EVENT = """BEGIN:VCALENDAR
BEGIN:VTIMEZONE
TZID:Europe/Madrid
BEGIN:STANDARD
DTSTART:19701025T030000
RRULE:FREQ=YEARLY;BYMONTH=10;BYDAY=-1SU
END:STANDARD
END:VTIMEZONE
BEGIN:VEVENT
SUMMARY:Stand-up
DTSTART;TZID=Europe/Madrid:20270106T140000
RRULE:FREQ=WEEKLY;COUNT=2
SEQUENCE:0
END:VEVENT
END:VCALENDAR"""


def rule(text, zone="Europe/Rome", **options):
    return make("rrule", zone, rrule=text, **options)


@pytest.mark.parametrize(
    ("text", "zone", "expected"),
    [
        (
            "DTSTART;TZID=America/Denver:20270308T081500\nRRULE:FREQ=WEEKLY;BYDAY=MO,FR\n"
            "EXDATE;TZID=America/Denver:20270319T081500\nEXDATE;TZID=America/Denver:20270312T081500",
            "America/Denver",
            "03-08 08:15, 03-15 08:15, 03-22 08:15, 03-26 08:15",
        ),
        (
            'RRULE:FREQ=MONTHLY;BYDAY=-1FR\nDTSTART;TZID="W. Europe Standard Time":20270226T213000',
            "Europe/Berlin",
            "02-26 21:30, 03-26 21:30, 04-30 21:30",
        ),
        ("DTSTART;VALUE=DATE:20270119\nRRULE:FREQ=YEARLY;BYDAY=-1SU;BYMONTH=10", None, "10-31 00:00, 2028-10-29 00:00"),
        ("FREQ=MONTHLY;BYDAY=2WE,4WE;BYHOUR=19", None, "01-13 19:00, 01-27 19:00, 02-10 19:00"),
        ("FREQ=MONTHLY;BYMONTHDAY=31", None, "01-31 00:00, 03-31 00:00, 05-31 00:00"),
        ("FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-1", None, "01-29 00:00, 02-26 00:00"),
        ("FREQ=MONTHLY;BYDAY=MO,1SA", None, "01-02 00:00, 01-04 00:00, 01-11 00:00"),
        ("FREQ=YEARLY;BYWEEKNO=20", None, "05-21 00:00, 2028-05-19 00:00"),
        ("FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=29;BYDAY=TU", None, "2028-02-29 00:00, 2056-02-29 00:00"),
        ("DTSTART:19650704\nRRULE:FREQ=YEARLY", None, "07-04 00:00"),
        (
            "dtstart;tzid=asia/seoul:20270104t100000\r\nrrule:freq=weekly;by\r\n day=tu;\r\n",
            "Asia/Seoul",
            "01-05 10:00",
        ),
        ("DTSTART:20270104T100000Z\n        RRULE:FREQ=DAILY\n    ", "UTC", "01-04 10:00"),
        ("DTSTART:20270104T100000Z RRULE:FREQ=DAILY", "UTC", "01-04 10:00"),
        ("DTSTART:20270104T100000Z\\nRRULE:FREQ=DAILY", "UTC", "01-04 10:00"),
        ("DTSTART:20270327T023000\nRRULE:FREQ=DAILY", None, "03-27 02:30, 03-28 03:00, 03-29 02:30"),
        (
            "DTSTART:20270104T100000\nRRULE:FREQ=WEEKLY\nRRULE:FREQ=DAILY;INTERVAL=7;BYHOUR=10,12\n"
            "RDATE:20270102,20270104T090000Z,20270106T080000/PT1H\nEXDATE;TZID=Asia/Seoul:20270111T180000",
            None,
            "01-02 10:00, 01-04 10:00, 01-04 12:00, 01-06 08:00, 01-11 12:00",
        ),
    ],
)
def test_a_rule_begins_with_these_slots(text, zone, expected):
    trigger = rule(text)
    assert trigger.zone.key == (zone or "Europe/Rome")
    assert local_slots(trigger, expected.count(",") + 1) == expected
    assert reloaded(trigger, trigger.zone.key) == trigger
    assert_counts_agree(trigger, NOW, utc("06-01 00:00"), keep=2)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "DTSTART;TZID=Europe/Madrid:20270106T140000\nRRULE:FREQ=WEEKLY;UNTIL=20270120T130000Z",
            "01-06 14:00, 01-13 14:00, 01-20 14:00",
        ),
        (
            "DTSTART;TZID=Europe/Madrid:20270106T140000\nRRULE:FREQ=DAILY;UNTIL=20270108T000000",
            "01-06 14:00, 01-07 14:00",
        ),
        (
            "DTSTART:20270104T100000\nRRULE:FREQ=WEEKLY;INTERVAL=2;UNTIL=20270201T090000Z",
            "01-04 10:00, 01-18 10:00, 02-01 10:00",
        ),
        ("DTSTART:20270104T140000Z\nRRULE:FREQ=DAILY;COUNT=3\nEXDATE:20270105", "01-04 14:00, 01-06 14:00"),
        ("FREQ=DAILY;BYHOUR=20;UNTIL=20270102", "01-01 20:00, 01-02 20:00"),
        ("DTSTART:20271031T010000\nRRULE:FREQ=HOURLY;COUNT=3", "10-31 01:00, 10-31 02:00, 10-31 02:00"),
        ("DTSTART:20200101T010000\nRRULE:FREQ=DAILY;COUNT=3", ""),
        (EVENT, "01-06 14:00, 01-13 14:00"),
    ],
)
def test_a_rule_with_an_end_has_only_these_slots(text, expected):
    assert local_slots(rule(text), 9) == expected
    assert_counts_agree(rule(text), NOW, utc("12-01 00:00"), keep=2)


def test_an_unknown_zone_stands_for_the_one_that_is_given():
    args, zone = {"rrule": CUSTOM_ZONE}, ZoneInfo("Asia/Seoul")
    trigger = make_trigger("rrule", args, zone, now=NOW, seed=1, zone_given=True)
    assert slots(trigger, NOW, 2) == [utc("01-05 01:35"), utc("01-12 01:35")]
    assert rule(CUSTOM_ZONE, "Asia/Seoul", previous=reloaded(trigger, "Asia/Seoul")) == trigger


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CUSTOM_ZONE, "'Customized Time Zone', is unknown.*timezone="),
        ("FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=30", "would never fire"),
        ("FREQ=DAILY;INTERVAL=0", "INTERVAL=0 is out of range"),
        ("FREQ=DAILY;COUNT=3;UNTIL=20270601", "both COUNT and UNTIL"),
        ("FREQ=SECONDLY;INTERVAL=2;BYSECOND=1", "would never fire"),
        ("FREQ=DAILY;INTERVAL=7;BYDAY=MO", "would never fire"),
        ("FREQ=WEEKLY;BYSETPOS=2", "would never fire"),
        ("FREQ=DAILY;UNTIL=20260101", "UNTIL is before its first slot"),
        ("FREQ=DAILY;COUNT=1\nEXDATE:20270102", "EXDATE leaves out every slot"),
        ("FREQ=DAILY;COUNT=100001", "1 to 100,000"),
        ("FREQ=FORTNIGHTLY", "Use one of YEARLY"),
        ("BYDAY=MO", "no FREQ"),
        ("FREQ=DAILY;BYHOURS=9", "Did you mean BYHOUR"),
        ("FREQ=DAILY;BYHOUR=24", "0 to 23"),
        ("FREQ=DAILY;BYHOUR=1;BYHOUR=2", "twice"),
        ("FREQ=WEEKLY;BYDAY=2WE", "Use FREQ=MONTHLY"),
        ("FREQ=MONTHLY;BYDAY=6WE", "never comes"),
        ("DTSTART:20270104T100000", "no RRULE"),
        ("DTSTART:20270230\nRRULE:FREQ=DAILY", "Cannot read DTSTART"),
        ("RRULE:FREQ=DAILY\nEXRULE:FREQ=WEEKLY", "no EXRULE"),
        ("RRULE:FREQ=DAILY\nEXDAET:20270105", "Cannot read the line"),
        (f"{EVENT}\n{EVENT}", "more than one DTSTART"),
        ("RRULE:FREQ=DAILY\n" * 11, "at most 10 rules"),
    ],
)
def test_a_bad_rule_is_refused_with_the_cause(text, cause):
    with pytest.raises(InvalidScheduleError, match=cause):
        rule(text)


@pytest.mark.parametrize(
    ("text", "description"),
    [
        ("FREQ=MONTHLY;BYDAY=2WE,4WE;BYHOUR=19", "Every month on the 2nd Wednesday and the 4th Wednesday at 19:00"),
        ("FREQ=WEEKLY;INTERVAL=2;COUNT=3", "Every 2 weeks on Friday at 00:00, 3 times"),
        ("FREQ=YEARLY;UNTIL=20300101", "Every year on the 1st day in January at 00:00, until 2030-01-01"),
        ("FREQ=MONTHLY;BYDAY=FR;BYMONTHDAY=13", "Every month on the 13th day if it is Friday at 00:00"),
        ("FREQ=MINUTELY;INTERVAL=15;BYHOUR=9,10,11", "Every 15 minutes in hours 9 to 11"),
        ("FREQ=HOURLY;BYMINUTE=5\nEXDATE:20270105", "Every hour at minute 5, not on 2027-01-05"),
        (
            "FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-1",
            "Every month on Monday to Friday at 00:00, but only the last of those in each month",
        ),
    ],
)
def test_a_rule_is_described_in_plain_english(text, description):
    assert rule(text).describe() == f"{description} (Europe/Rome)"


def test_without_dtstart_a_rule_counts_from_start_at():
    trigger = rule("FREQ=DAILY;INTERVAL=3;COUNT=2", start_at="2027-03-01 09:30")
    assert local_slots(trigger, 9, start_at="2027-03-01 09:30") == "03-01 09:30, 03-04 09:30"
    assert not trigger.same_timing(rule("FREQ=DAILY;INTERVAL=3;COUNT=2"))


def test_a_repeated_or_imported_rule_does_not_start_again():
    text, later = "FREQ=DAILY;INTERVAL=7;BYDAY=FR;COUNT=3", utc("01-12 12:00")
    first = rule(text)
    assert rule(text, now=utc("01-08 12:00")).same_timing(first)
    assert rule(text, now=later, previous=first) == first
    assert rule(text, now=later, state=export_state(first)) == first


def test_an_old_rule_is_not_walked_from_its_start():
    trigger = rule("DTSTART:19700101T000000Z\nRRULE:FREQ=SECONDLY;INTERVAL=45")
    assert trigger.next_after(utc("8000-01-01 00:00")) == utc("8000-01-01 00:00:45")
    assert slot_range(trigger, utc("8000-01-01 00:00"), utc("8000-01-31 00:00")).count == 57_601


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("FREQ=DAILY;BYHOUR=2;BYMINUTE=30", 86_400),
        ("FREQ=MINUTELY;INTERVAL=45", 2700),
        ("FREQ=HOURLY;INTERVAL=2", 7200),
        ("FREQ=YEARLY;BYSECOND=0,5", 5),
        ("FREQ=MONTHLY;BYMONTHDAY=1,31", 86_400),
        ("FREQ=DAILY\nRRULE:FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=29;BYMINUTE=1", 60),
        ("FREQ=DAILY\nRDATE:20300101T000010", 10),
        ("FREQ=DAILY;BYHOUR=20;COUNT=1", None),
    ],
)
def test_the_shortest_gap_is_found_across_all_parts(text, seconds):
    assert rule(text).shortest_gap(NOW) == seconds


@pytest.mark.parametrize(("zone", "change"), CLOCK_CHANGES)
def test_clock_changes_are_met_as_cron_meets_them(zone, change):
    start, end = utc(change) - timedelta(days=1), utc(change) + timedelta(days=1)
    for text, line in [
        ("FREQ=MINUTELY;INTERVAL=20", "*/20 * * * *"),
        ("FREQ=HOURLY;INTERVAL=2", "0 */2 * * *"),
        ("FREQ=HOURLY;BYHOUR=0,1,2,23;BYMINUTE=0,15", "0,15 0-2,23 * * *"),
    ]:
        assert slots_through(rule(text, zone), start, end) == slots_through(cron(line, zone), start, end)
        assert_counts_agree(rule(text, zone), start, end, keep=30)


def random_rule(rng):
    def some(name, values, chance):
        return [f"{name}={','.join(map(str, rng.sample(values, 2)))}"] if rng.random() < chance else []

    frequency = rng.choice(["YEARLY", "MONTHLY", "WEEKLY", "DAILY", "HOURLY", "MINUTELY"])
    by_clock = frequency in ("HOURLY", "MINUTELY")
    parts = [f"FREQ={frequency}", f"INTERVAL={rng.choice([1, 11, 13] if by_clock else [1, 2, 3])}"]
    numbered = frequency in ("YEARLY", "MONTHLY") and rng.random() < 0.4
    days = some("BYDAY", ["1MO", "-1FR", "2WE", "4SU"] if numbered else ["MO", "WE", "SA", "SU"], 0.5)
    if days and frequency == "YEARLY" and not numbered and rng.random() < 0.5:
        days += some("BYWEEKNO", [1, 9, 52, 53, -1], 1)
    else:
        days += some("BYMONTH", [2, 3, 10, 11], 0.3) if days else some("BYMONTHDAY", [1, 28, 29, 31, -1], 0.4)
    parts += [*days, *some("BYHOUR", [0, 2, 3, 9, 23], 0.5), *some("BYMINUTE", [0, 15, 30], 0.3)]
    # In a rule's first week, dateutil counts positions from DTSTART, and not from the start of the week.
    if frequency != "WEEKLY":
        parts += some("BYSETPOS", [1, -1, 2], 0.3)
    return ";".join([*parts, f"WKST={rng.choice(['MO', 'SU'])}"]), by_clock


def test_slots_agree_with_dateutil_walking_from_the_start():
    rng = random.Random(1)
    for _ in range(200):
        (text, by_clock), (name, change) = random_rule(rng), rng.choice(CLOCK_CHANGES)
        zone = ZoneInfo("Asia/Kolkata" if by_clock else name)
        start = datetime.fromisoformat(f"2027-{change}") - timedelta(minutes=15 * rng.randrange(300, 3000))
        expected = sorted({fixed_time(wall, zone) for wall in islice(rrulestr(text, dtstart=start), 25)})
        lines = f"DTSTART:{start:%Y%m%dT%H%M%S}\nRRULE:{text};COUNT={len(expected) or 1}"
        if not expected:
            with pytest.raises(InvalidScheduleError, match="would never fire"):
                rule(lines, zone.key)
            continue
        trigger = rule(lines, zone.key)
        assert slots(trigger, NOW, len(expected) + 1) == [*expected, None], (text, start, zone)
        assert_counts_agree(trigger, NOW, expected[-1], keep=3)


def test_the_libraries_are_imported_only_when_they_are_needed():
    code = "import sys, django_chronis.timing; sys.exit(len({'icalendar', 'dateutil', 'holidays'} & {*sys.modules}))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("FREQ=DAILY;BYHOUR=9;COUNT=3", "01-02 09:00, 01-03 09:00, 01-04 09:00"),
        ("FREQ=WEEKLY;INTERVAL=2;COUNT=2", "01-15 00:00, 01-29 00:00"),
        ("FREQ=MINUTELY;INTERVAL=25;COUNT=2", "01-01 13:20, 01-01 13:45"),
    ],
)
def test_times_that_passed_earlier_today_use_up_none_of_a_count(text, expected):
    assert local_slots(rule(text), 5) == expected
