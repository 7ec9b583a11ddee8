import pytest

from django_chronis.errors import InvalidScheduleError
from django_chronis.timing import Arguments, read_arguments

from .notation import make

HOURLY = ("interval", {"hours": 1})
MORNINGS = ("cron", {"hour": 9, "minute": 30})
CRONTAB = ("cron", {"cron": "30 9 * * *"})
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
    ],
)
def test_fields_choose_a_kind_and_merge_with_what_is_stored(stored, fields, type, args):
    assert read_arguments(fields, *stored) == Arguments(type, args, None)


def test_a_time_beside_an_interval_is_its_next_slot():
    assert read_arguments({"hours": 1, "when": "2027-03-01"}) == Arguments(*HOURLY, "2027-03-01")
    assert read_arguments({"when": "2027-03-01"}, *HOURLY) == Arguments(*HOURLY, "2027-03-01")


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
