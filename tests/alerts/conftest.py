from contextlib import ExitStack

import pytest

from django_chronis.testing import simulate
from tests.conftest import START
from tests.events.conftest import endpoint

__all__ = ["endpoint"]

EMAIL = {"EMAIL": ["ops@example.com"]}


@pytest.fixture
def alerting(db, settings):
    """Call it with ALERTS, by default mail, and with other settings, for a clock."""
    with ExitStack() as stack:

        def start(alerts=EMAIL, **others):
            settings.CHRONIS = {"ALERTS": alerts, **others}
            return stack.enter_context(simulate(START))

        yield start


def told(clock):
    """The time and the title of each alert so far."""
    return [(each["raised_at"][11:19], each["title"]) for each in clock.events if each["type"] == "scheduler.alert"]
