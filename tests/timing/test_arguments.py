import pytest

from django_chronis.errors import InvalidScheduleError
from django_chronis.timing import Arguments, every_type, read_arguments

from .notation import make

HOURLY = ("interval", {"hours": 1})
MORNINGS = ("cron", {"hour": 9, "minute": 30})
CRONTAB = ("cron", {"cron": "30 9 * * *"})
FRIDAYS = ("calendar", {"weeks": 2, "on": "fri", "at": "09:00"})
QUIET = ("cron+exclude", {"hour": 9, "exclude": ["sat"], "if_excluded": "after"})
RANDOM = ("random_daytime", {"window": "09:00-17:00", "count": 2})


@pytest.mark.parametrize(
    ("stored", "fields", "type", "args"),
    [
        ((), {"minutes": 5, "name": "Ignored", "cron": None}, "interval", {"minutes": 5}),
        ((), {"run_date": "2027-03-01"}, "date", {"run_date": "2027-03-01"}),
        ((), {"trigger_type": "cron", "trigger_args": {"hour": 9}}, "cron", {"hour": 9}),
        (HOURLY, {"minutes": 5}, "interval", {"minutes": 5}),
        (HOURLY, {"timezone": "UTC"}, *HOURLY),
        (HOURLY, {"trigger_type": "date", "when": "2027-03-01"}, "date", {"when": "2027-03-01"}),
        (MORNINGS, {"hour": 10}, "cron", {"hour": 10, "minute": 30}),
        (MORNINGS, {"minute": None}, "cron", {"hour": 9}),
        (MORNINGS, {"trigger_args": {"hour": 10}}, "cron", {"hour": 10}),
        (MORNINGS, {"cron": "0 0 * * *"}, "cron", {"cron": "0 0 * * *"}),
        (MORNINGS, {"when": "2027-03-01"}, "date", {"when": "2027-03-01"}),
        (CRONTAB, {"hour": 10}, "cron", {"hour": 10}),
        (RANDOM, {"count": 3}, "random_daytime", {"window": "09:00-17:00", "count": 3}),
        ((), {"days": 3, "at": "08:00"}, "calendar", {"days": 3, "at": "08:00"}),
        ((), {"months": 1}, "calendar", {"months": 1}),
        ((), {"rrule": "FREQ=DAILY", "exclude": "sat"}, "rrule", {"rrule": "FREQ=DAILY", "exclude": "sat"}),
        (("interval", {"days": 1}), {"at": "09:00"}, "calendar", {"days": 1, "at": "09:00"}),
        (FRIDAYS, {"at": "10:00"}, "calendar", {"weeks": 2, "on": "fri", "at": "10:00"}),
        (FRIDAYS, {"weeks": 3}, "calendar", {"weeks": 3, "on": "fri", "at": "09:00"}),
        (FRIDAYS, {"months": 1}, "calendar", {"months": 1, "at": "09:00"}),
        (FRIDAYS, {"on": None, "at": None}, "interval", {"weeks": 2}),
        (FRIDAYS, {"hours": 1}, *HOURLY),
        (FRIDAYS, {"trigger_type": "interval", "trigger_args": {"days": 1}}, "interval", {"days": 1}),
        (FRIDAYS, {"timezone": "UTC"}, *FRIDAYS),
        (("calendar", {"months": 1, "on": 3}), {"business_day": 3}, "calendar", {"months": 1, "business_day": 3}),
        (HOURLY, {"exclude": ["sat"]}, "interval", {"hours": 1, "exclude": ["sat"]}),
        (QUIET, {"hours": 1}, "interval", {"hours": 1, "exclude": ["sat"], "if_excluded": "after"}),
        (QUIET, {"exclude": None, "if_excluded": None}, "cron", {"hour": 9}),
    ],
)
def test_fields_choose_a_kind_and_merge_with_what_is_stored(stored, fields, type, args):
    assert read_arguments(fields, *stored) == Arguments(type, args, None)


def test_a_time_beside_an_interval_is_its_next_slot():
    expected = Arguments(*HOURLY, "2027-03-01", first_name="when")
    assert read_arguments({"hours": 1, "when": "2027-03-01"}) == expected
    assert read_arguments({"when": "2027-03-01"}, *HOURLY) == expected


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({}, "no timing"),
        ({"hours": 1, "hour": 9}, "different kinds"),
        ({"trigger_type": "lunar"}, "Unknown type"),
        ({"trigger_args": [1]}, "Make it a dict"),
    ],
)
def test_fields_that_name_no_one_kind_are_refused(fields, cause):
    with pytest.raises(InvalidScheduleError, match=cause):
        read_arguments(fields)


def test_a_field_that_replaces_a_crontab_line_is_warned_of():
    [note] = make("cron", hour=10).notes({"hour": 10}, CRONTAB[1])
    assert note.warning
    assert note.text.startswith("hour replaces the whole of '30 9 * * *', so the schedule is now: At 10:00 every day")


def test_every_follows_the_wall_clock_only_if_an_argument_says_so():
    assert every_type({"weeks": 2, "at": None}) == "interval"
    assert {every_type({name: 1}) for name in ("at", "on", "business_day", "months", "years")} == {"calendar"}


@pytest.mark.parametrize(
    ("type", "args", "warning", "words"),
    [
        ("cron", {"day_of_week": "fri/2"}, True, "every Friday and Sunday. For every other Friday, use every(weeks=2"),
        ("cron", {"cron": "0 9 * * FRI/2"}, True, "every Friday and Sunday"),
        ("cron", {"cron": "0 9 1-7 * mon"}, False, "match either of them"),
        ("interval", {"weeks": 2}, False, "shifts when the clocks change"),
        ("cron", {"hour": 9, "exclude": "22:00-07:00", "if_excluded": "before"}, True, "excluded hours are skipped"),
    ],
)
def test_a_timing_that_is_likely_not_what_was_meant_says_so(type, args, warning, words):
    [note] = make(type, **args).notes(args, {})
    assert note.warning == warning
    assert words in note.text


@pytest.mark.parametrize(
    ("type", "args"),
    [
        ("cron", {"day_of_week": "mon-fri/2"}),
        ("cron", {"cron": "5/2 9 * * */2"}),
        ("cron", {"cron": "@daily"}),
        ("cron", {"day": "1-7", "day_of_week": "mon"}),
        ("interval", {"hours": 25}),
    ],
)
def test_a_clear_timing_has_no_notes(type, args):
    assert make(type, **args).notes(args, {}) == []
