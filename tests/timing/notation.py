"""Short ways to write instants and triggers, so that expectations stay literal."""

import json
from datetime import UTC, datetime

from django_chronis.timing import load_trigger, make_trigger, parse_zone

NOW = datetime(2027, 1, 1, 12, tzinfo=UTC)  # A Friday.


def utc(text):
    """`03-14 07:00` is in 2027."""
    return datetime.fromisoformat(text if text[4] == "-" else f"2027-{text}").replace(tzinfo=UTC)


def make(type, zone="UTC", now=NOW, seed=7, **args):
    return make_trigger(type, args, parse_zone(zone), now=now, seed=seed)


def cron(expression, zone="UTC"):
    return make("cron", zone, cron=expression)


def reloaded(trigger, zone="UTC", anchor=NOW):
    return load_trigger(trigger.type, json.dumps(trigger.spec()), zone, anchor)


def slots(trigger, after, count):
    found = []
    for _ in range(count):
        after = trigger.next_after(after)
        found.append(after)
    return found
