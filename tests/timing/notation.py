"""Short ways to write instants and triggers, so that expectations stay literal."""

import json
from datetime import UTC, datetime, timedelta

from django_chronis.timing import (
    SlotRange,
    Start,
    load_trigger,
    make_trigger,
    parse_time,
    parse_zone,
    slot_range,
    split_range,
)

NOW = datetime(2027, 1, 1, 12, tzinfo=UTC)  # A Friday.

# Nuuk's gap ends at midnight, Havana's starts at it, and Lord Howe's is half an hour.
CLOCK_CHANGES = [
    ("Europe/Berlin", "03-28 01:00"),
    ("Europe/Berlin", "10-31 01:00"),
    ("America/Nuuk", "03-28 01:00"),
    ("America/Nuuk", "10-31 01:00"),
    ("America/Havana", "03-14 05:00"),
    ("America/Havana", "11-07 05:00"),
    ("Australia/Lord_Howe", "10-02 15:30"),
]


def utc(text):
    """`03-14 07:00` is in 2027."""
    return datetime.fromisoformat(text if text[4] == "-" else f"2027-{text}").replace(tzinfo=UTC)


def make(type, zone="UTC", now=NOW, seed=7, start_at=None, previous=None, state=None, start=None, **args):
    """`start_at` is wall time in the zone."""
    start = start or (Start.NEW if start_at else Start.KEPT)
    zone = parse_zone(zone)
    start_at = start_at and parse_time(start_at, zone)
    return make_trigger(
        type, args, zone, now=now, seed=seed, start_at=start_at, previous=previous, state=state, start=start
    )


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


def local_slots(trigger, count, now=NOW, start_at=None):
    """The first slots as a new schedule has them, once stored, as wall time. The year 2027 is left out."""
    trigger, found = reloaded(trigger, trigger.zone.key), []
    slot = trigger.first_slot(now, start_at and parse_time(start_at, trigger.zone), from_start=True)
    while slot and len(found) < count:
        found.append(f"{slot.astimezone(trigger.zone):%Y-%m-%d %H:%M}".removeprefix("2027-"))
        slot = trigger.next_after(slot)
    return ", ".join(found)


def slots_through(trigger, after, until):
    found = []
    while (after := trigger.next_after(after)) and after <= until:
        found.append(after)
    return found


def fixed_time(wall, zone):
    """The rule for clock changes, by brute force: the first minute at which the clocks show this time or later."""
    moment = min(wall.replace(tzinfo=zone, fold=fold).astimezone(UTC) for fold in (0, 1))
    while moment.astimezone(zone).replace(tzinfo=None) < wall:
        moment += timedelta(minutes=1)
    return moment


RARE = [f"FREQ=DAILY;INTERVAL={36500 - n}" for n in range(8)]


ENDLESS = {
    "rrule": "\n".join(f"RRULE:{rule}" for rule in ["FREQ=MINUTELY;COUNT=4", "FREQ=DAILY;BYHOUR=13", *RARE]),
    "exclude": ["13:00-14:00"],
}
