"""Istanbul stands in for a Berlin that has moved its clocks on, and Lagos for one that has dropped summer time."""

import json

import pytest

from django_chronis.timing import corrected_slot, load_trigger, slot_offset

from .notation import NOW, make, utc


def corrected(type, args, new_zone, after=NOW):
    """The slot that was stored under the old rules, and the same slot under the new ones."""
    old = make(type, "Europe/Berlin", **args)
    slot = old.next_after(after)
    new = load_trigger(old.stored_type, json.dumps(old.spec()).replace("Europe/Berlin", new_zone), new_zone, slot)
    return slot, corrected_slot(new, slot, slot_offset(old, slot))


@pytest.mark.parametrize(
    ("type", "args", "stored", "right"),
    [
        ("cron", {"cron": "0 9 * * *"}, "01-02 08:00", "01-02 06:00"),
        ("cron", {"cron": "0 9,11 * * *"}, "01-02 08:00", "01-02 06:00"),
        ("calendar", {"days": 1, "at": "09:00"}, "01-02 08:00", "01-02 06:00"),
        ("rrule", {"rrule": "FREQ=DAILY;BYHOUR=9;COUNT=2"}, "01-02 08:00", "01-02 06:00"),
        ("date", {"when": "2027-01-02 09:00"}, "01-02 08:00", "01-02 06:00"),
        ("interval", {"hours": 12, "exclude": "22:00-09:00", "if_excluded": "after"}, "01-02 08:00", "01-02 06:00"),
        ("date", {"when": "2027-01-02 09:00+01:00"}, "01-02 08:00", "01-02 08:00"),
        ("interval", {"hours": 20}, "01-02 08:00", "01-02 08:00"),
        ("interval", {"hours": 20, "exclude": "sun"}, "01-02 08:00", "01-02 08:00"),
        ("cron", {"cron": "*/5 * * * *"}, "01-01 12:05", "01-01 12:05"),
    ],
)
def test_a_slot_given_in_wall_time_keeps_it_and_any_other_stays(type, args, stored, right):
    assert corrected(type, args, "Europe/Istanbul") == (utc(stored), utc(right))
    assert corrected(type, args, "Europe/Berlin") == (utc(stored), utc(stored))


def test_a_time_that_is_no_longer_skipped_is_due_at_its_own_time():
    found = corrected("cron", {"cron": "30 2 * * *"}, "Africa/Lagos", after=utc("03-27 12:00"))
    assert found == (utc("03-28 01:00"), utc("03-28 01:30"))


def test_a_slot_that_was_set_by_hand_stays():
    assert corrected_slot(make("cron", hour=9), utc("01-02 10:20"), None) == utc("01-02 10:20")
