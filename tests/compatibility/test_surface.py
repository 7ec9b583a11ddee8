import json
import re

import pytest

from django_chronis import scheduler
from tests.compatibility.surface import SNAPSHOT, facts

pytestmark = pytest.mark.once

BREAKS = {  # Each has its upgrade step in CHANGELOG.md.
    "setting IF_MISSED = 'skip'",
    "django_chronis.RetryLater is a Exception",
    "django_chronis.RetryLater is a SchedulerError",
}


def still_holds(fact, today):
    """A required parameter may gain a default: every call that worked still does."""
    if fact in today:
        return True
    if required := re.fullmatch(r"(\S+) requires \((.+)\)", fact):
        names = required[2].split(", ")
        return any(f"{required[1]} requires ({', '.join(names[:count])})" in today for count in range(len(names)))
    return bool(re.fullmatch(r"\S+\(\w+\)", fact)) and any(each.startswith(f"{fact[:-1]}=") for each in today)


def test_nothing_that_a_release_offered_has_gone_or_changed():
    today = set(facts())
    assert {fact for fact in json.loads(SNAPSHOT.read_text()) if not still_holds(fact, today)} == BREAKS


def test_nothing_has_become_public_by_accident():
    added = sorted(set(facts()) - set(json.loads(SNAPSHOT.read_text())))
    assert added == [], "If these are meant to be supported for ever: python -m tests.compatibility.surface"


def test_the_events_keep_their_fields(clock):
    labels = {"title": "a", "namespace": "b", "target": "c"}
    scheduler.every(hours=1).config(owner="d").emit({}, **labels)
    clock.advance(hours=1)
    clock.jump(hours=1, minutes=30)
    clock.advance()
    common = {"type", "rule_id", "scheduled_for", "payload", "owner", *labels}
    assert [event.keys() for event in clock.events] == [
        common | {"run_id", "fired_at"},
        common | {"detected_at", "missed_by_seconds"},
    ]
