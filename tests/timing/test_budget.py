"""No timing can make a search long. Work is measured here apart from the budget, as the calls that Python makes."""

import random
import sys
from contextlib import suppress
from datetime import timedelta

import pytest

from django_chronis import InvalidScheduleError
from django_chronis.timing import SearchTooLongError, slot_range
from django_chronis.timing.exclusions.holiday_calendars import holidays_in
from django_chronis.timing.rrule import recurrence
from django_chronis.timing.rrule import rrule_trigger as rrule
from tests.timing.notation import ENDLESS, NOW, RARE, local_slots, make, reloaded, utc

MOST_CALLS = 2_000_000
RULES = [
    *RARE[:2],
    "FREQ=MINUTELY;COUNT=4",
    "FREQ=DAILY;BYHOUR=13",
    "FREQ=SECONDLY;INTERVAL=7;BYHOUR=13",
    "FREQ=SECONDLY;INTERVAL=86399;BYHOUR=13",
    "FREQ=HOURLY;INTERVAL=24000",
    "FREQ=WEEKLY;BYDAY=SA;BYHOUR=13",
    "FREQ=MONTHLY;BYDAY=MO,TU,WE;BYSETPOS=-1;BYHOUR=13",
    "FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=29;BYDAY=SA",
    "FREQ=YEARLY;BYMONTH=12;BYMONTHDAY=25",
]
OTHERS = [
    ("cron", {"cron": "* 13 * * *"}),
    ("cron", {"cron": "0 13 29 2 */6"}),
    ("interval", {"days": 7}),
    ("calendar", {"months": 1, "business_day": -1, "at": "13:30"}),
    ("random_daytime", {"window": "13:00-14:00", "count": 100}),
    ("date", {"when": "2027-01-09 13:00"}),
]
EXCLUDED = ["13:00-14:00", "11:00-15:00", "23:00-01:00", "weekends", "holidays:US", "2027-01-05..2029-01-01"]


def outcome(search):
    """The slot or "gave up". Fails as soon as the search has made too many calls."""
    calls = 0

    def count(frame, event, arg):
        nonlocal calls
        calls += event in ("call", "c_call")
        assert calls <= MOST_CALLS

    before = sys.getprofile()
    sys.setprofile(count)
    try:
        return search()
    except SearchTooLongError:
        return "gave up"
    finally:
        sys.setprofile(before)


@pytest.mark.parametrize("seed", range(4))
def test_every_search_is_short_and_ends_alike_with_cold_caches_and_warm(seed):
    rng, ends = random.Random(seed), []
    for _ in range(6):
        rules = "\n".join(f"RRULE:{rule}" for rule in rng.choices(RULES, k=rng.choice([1, 2, 10])))
        type, args = rng.choice([("rrule", {"rrule": rules}), rng.choice(OTHERS)])
        args = args | {"exclude": rng.sample(EXCLUDED, 3), "if_excluded": rng.choice(["skip", "before", "after"])}
        zone, moment = rng.choice(["UTC", "America/Havana"]), NOW + timedelta(days=rng.randrange(2000))
        trigger = reloaded(make(type, zone, state={}, **args), zone)
        holidays_in.cache_clear()
        recurrence._days_of_year.cache_clear()
        rrule._load.cache_clear()
        ends.append(outcome(lambda: trigger.next_after(moment)))  # noqa: B023
        warm = "gave up"
        with suppress(SearchTooLongError):
            warm = trigger.next_after(moment)
        assert warm == ends[-1], args
        assert warm in (None, "gave up") or warm > moment
    assert "gave up" in ends
    assert set(ends) != {"gave up"}


def test_a_timing_that_becomes_hard_only_later_is_refused_at_once():
    with pytest.raises(InvalidScheduleError, match=r"too much work.*Exclude less") as caught:
        make("rrule", now=utc("01-01 00:00"), **ENDLESS | {"rrule": ENDLESS["rrule"].replace("COUNT=4", "COUNT=400")})
    assert caught.value.field == "exclude"


def test_counting_slots_has_a_budget_too():
    rare = make("rrule", rrule="\n".join(f"RRULE:{rule}" for rule in RARE), state={})
    with pytest.raises(SearchTooLongError):
        slot_range(rare, NOW, utc("8000-01-01 00:00"))


@pytest.mark.parametrize(
    ("type", "args", "first"),
    [
        ("rrule", {"rrule": "FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=29;BYDAY=MO"}, "2044-02-29 00:00"),
        ("rrule", {"rrule": "FREQ=DAILY;COUNT=100000"}, "01-02 00:00"),
        ("rrule", {"rrule": "FREQ=DAILY;INTERVAL=36500"}, "2126-12-08 00:00"),
        ("rrule", {"rrule": "FREQ=SECONDLY;BYHOUR=9", "exclude": "weekends"}, "01-04 09:00"),
        ("cron", {"cron": "0 9 * * *", "exclude": "2027-01-01..2999-12-31"}, "3000-01-01 09:00"),
        ("cron", {"cron": "* * * * *", "exclude": "2027-01-01..2027-11-30", "if_excluded": "after"}, "12-01 00:00"),
    ],
)
def test_a_sensible_timing_is_within_the_budget_however_far_its_slot(type, args, first):
    assert local_slots(make(type, **args), 1) == first
