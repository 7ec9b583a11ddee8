import json

import pytest

from django_chronis import scheduler
from tests.compatibility.surface import SNAPSHOT, facts

pytestmark = pytest.mark.once


def test_nothing_that_a_release_offered_has_gone_or_changed():
    assert sorted(set(json.loads(SNAPSHOT.read_text())) - set(facts())) == []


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
