"""Short ways to write instants and triggers, so that expectations stay literal."""

import json
from datetime import UTC, datetime

from django_chronis.timing import SlotRange, load_trigger, make_trigger, parse_time, parse_zone, slot_range, split_range

NOW = datetime(2027, 1, 1, 12, tzinfo=UTC)  # A Friday.


def utc(text):
    """`03-14 07:00` is in 2027."""
    return datetime.fromisoformat(text if text[4] == "-" else f"2027-{text}").replace(tzinfo=UTC)


def make(type, zone="UTC", now=NOW, seed=7, start_at=None, previous=None, state=None, **args):
    """`start_at` is wall time in the zone."""
    zone = parse_zone(zone)
    start_at = start_at and parse_time(start_at, zone)
    return make_trigger(type, args, zone, now=now, seed=seed, start_at=start_at, previous=previous, state=state)


def cron(expression, zone="UTC"):
    return make("cron", zone, cron=expression)


def reloaded(trigger, zone="UTC", anchor=NOW):
    return load_trigger(trigger.stored_type, json.dumps(trigger.spec()), zone, anchor)


def slots(trigger, after, count):
    found = []
    for _ in range(count):
        after = trigger.next_after(after)
        found.append(after)
    return found


def assert_counts_agree(trigger, first, until, keep):
    """Counting gives what stepping from slot to slot gives."""
    stepped = [first]
    while (slot := trigger.next_after(stepped[-1])) and slot <= until:
        assert slot > stepped[-1]
        stepped.append(slot)
    parts = (stepped[:-keep], stepped[-keep:])
    assert slot_range(trigger, first, until) == SlotRange(first, stepped[-1], len(stepped))
    assert split_range(trigger, first, until, keep) == tuple(
        SlotRange(part[0], part[-1], len(part)) if part else None for part in parts
    )
