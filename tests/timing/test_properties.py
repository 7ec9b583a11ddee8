import json
import random
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import islice
from zoneinfo import ZoneInfo

import pytest
from cronsim import CronSim, CronSimError

from django_chronis.errors import InvalidScheduleError
from django_chronis.timing import load_trigger, make_trigger, parse_duration, parse_time, parse_zone

from .notation import NOW, cron, reloaded, slots, utc

ROUNDS = 600
BERLIN = ZoneInfo("Europe/Berlin")
ODD_VALUES = [
    *(None, True, -1, 0, 1.5, 10**5000, float("nan"), float("inf"), 1j, b"1", object(), {}, {1: 2}),
    *([], [[]], [None], (1, "2"), (1, 10**5000), {3, "x"}, range(10**30), "", "\0", "\ud800", "²", "٣"),
    *("9" * 1_000_000, "1," * 499 + "1", datetime.min, datetime.max.replace(tzinfo=UTC), timedelta.max),
]
GOOD_ARGUMENTS = [
    ("date", {"when": "2027-07-01T09:00:00.5+02:00"}),
    ("interval", {"seconds": 5, "weeks": 1}),
    ("cron", {"cron": "*/5 1-3 L,15W jan-mar 5#2,L1"}),
    ("cron", {"minute": "0-30/5", "hour": "22-2", "day": "1,last", "month": "dec", "day_of_week": "mon-fri"}),
    ("random_daytime", {"window": "09:00-22:30", "count": "2-3"}),
    ("calendar", {"weeks": 2, "on": "mon,fri", "at": "09:00"}),
    ("calendar", {"months": 1, "business_day": -1, "exclude": "2027-01-29..2027-02-02", "if_excluded": "before"}),
    ("interval", {"hours": 5, "exclude": "sat-sun, 22:00-07:00, holidays:DE-BY", "if_excluded": "after"}),
    ("rrule", {"rrule": "FREQ=MONTHLY;INTERVAL=2;BYDAY=2WE,-1FR;BYHOUR=19;BYSETPOS=1;COUNT=9"}),
    (
        "rrule",
        {
            "rrule": "DTSTART;TZID=Europe/Berlin:20270308T081500\nRRULE:FREQ=HOURLY;UNTIL=20280101T000000Z\n"
            "EXDATE:20270309\nRDATE:20270301T090000Z"
        },
    ),
]


def random_field(rng, low, high, extras=()):
    first, last = sorted(rng.randint(low, high) for _ in range(2))
    step = rng.randint(1, high)
    forms = [f"*/{step}", f"{first}", f"{first},{last}", f"{first}-{last}", f"{first}-{last}/{step}"]
    return rng.choice(["*", "*", "*", f"{first}/{step}", *forms, *extras])


def mangled(rng, text):
    at = rng.randrange(len(text))
    return text[:at] + rng.choice(["", "999", "{}", *'0179*/,-#lwLW?: .+"[']) + text[at + rng.randrange(3) :]


def test_slots_agree_with_cronsim():
    rng = random.Random(1)
    # cronsim errs on Lord Howe and when it starts in the second pass of a repeated hour.
    changes = [
        ("America/New_York", "03-14 07:00"),
        ("America/New_York", "11-07 06:00"),
        ("Europe/Berlin", "03-28 01:00"),
        ("Europe/Berlin", "10-31 01:00"),
        ("Asia/Kolkata", "12-31 18:30"),
    ]
    for _ in range(ROUNDS):
        fields = [random_field(rng, 0, 59), random_field(rng, 0, rng.choice([3, 23])), "*", "*", "*"]
        if rng.random() < 0.6:
            fields[2] = random_field(rng, 1, 31, ["L", "LW"])
            fields[3] = random_field(rng, 1, 12)
            fields[4] = random_field(rng, 0, 7, ["5L", "1#2", "7#5"])
        expression, (zone, change) = " ".join(fields), rng.choice(changes)
        after = utc(change) - timedelta(seconds=rng.randrange(1, 10_000))
        with suppress(CronSimError):
            oracle = CronSim(expression, after.astimezone(ZoneInfo(zone)))
            expected = [slot.astimezone(UTC) for slot in islice(oracle, 6)]
            if not expected:
                with pytest.raises(InvalidScheduleError, match="never fire"):
                    cron(expression, zone)
                continue
            trigger = cron(expression, zone)
            assert slots(trigger, after, 6) == expected, (expression, zone, after)
            assert reloaded(trigger, zone) == trigger
            assert trigger.describe().startswith(("At ", "Every "))


def test_odd_values_are_taken_or_refused_but_never_crash():
    for value in ODD_VALUES:
        for parse in (parse_zone, parse_duration, lambda value: parse_time(value, BERLIN)):
            with suppress(InvalidScheduleError):
                parse(value)
        for type, args in GOOD_ARGUMENTS:
            for call in ((value, args), (type, value), *((type, args | {name: value}) for name in args)):
                with suppress(InvalidScheduleError):
                    make_trigger(*call, BERLIN, now=NOW, seed=1)


def test_mistyped_text_is_taken_or_refused_but_never_crashes():
    rng = random.Random(2)
    for _ in range(ROUNDS * 6):
        type, args = rng.choice(GOOD_ARGUMENTS)
        name = rng.choice(list(args))
        with suppress(InvalidScheduleError):
            parse_duration(mangled(rng, rng.choice(["1h 30m", "P1DT2.5H"])))
        with suppress(InvalidScheduleError):
            trigger = make_trigger(type, args | {name: mangled(rng, str(args[name]))}, BERLIN, now=NOW, seed=1)
            assert trigger.describe()
            assert (trigger.next_after(NOW) or datetime.max.replace(tzinfo=UTC)) > NOW


def test_a_damaged_spec_is_loaded_or_refused_but_never_crashes():
    rng = random.Random(3)
    triggers = [make_trigger(type, args, BERLIN, now=NOW, seed=1) for type, args in GOOD_ARGUMENTS]
    for trigger in triggers * ROUNDS:
        with suppress(InvalidScheduleError):
            spec = mangled(rng, json.dumps(trigger.spec()))
            load_trigger(trigger.stored_type, spec, "Europe/Berlin", NOW).next_after(NOW)
