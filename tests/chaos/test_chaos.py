"""CHAOS_SEED, CHAOS_SLOTS, CHAOS_FAULTS and CHAOS_SCHEDULES make this test as long as you like."""

import os
from collections import Counter

import pytest

from django_chronis.models import Run
from tests.chaos.checker import check
from tests.chaos.settings import TASKS
from tests.chaos.storm import Storm


def asked(name, default):
    return int(os.environ.get(f"CHAOS_{name}", default))


@pytest.mark.timeout(120 + 3 * asked("FAULTS", 12) + 3 * asked("SLOTS", 300) // asked("SCHEDULES", 40))
def test_every_promise_holds_through_a_storm_of_faults(site, tmp_path, journal, settings):
    settings.TASKS = TASKS
    storm = Storm(site, tmp_path, asked("SEED", 1), asked("SCHEDULES", 40))
    storm.rage(asked("SLOTS", 300), asked("FAULTS", 12))
    storm.calm()
    outcomes = Counter(Run.objects.values_list("status", flat=True))
    print(
        f"\nCHAOS {storm.slots()} slots; faults {dict(storm.faults)}; edits {dict(storm.edits)}; runs {dict(outcomes)}"
        f"; {len(storm.workflows)} workflows"
    )
    assert check(storm, journal) == []
    assert journal("went on")
    assert {"succeeded", "emitted", "failed", "timed_out", "skipped"} <= outcomes.keys()
