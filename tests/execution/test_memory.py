import gc
import logging
import weakref
from datetime import UTC, datetime

import pytest

from django_chronis import PollingScheduler
from tests.history import statuses
from tests.processes import wait_until

held = []


class Large:
    def __init__(self):
        held.append(weakref.ref(self))


def fail():
    raise RuntimeError(Large())


async def afail():
    fail()


@pytest.mark.once
@pytest.mark.parametrize("function", [fail, afail])
def test_what_a_failed_job_held_is_freed_without_a_full_collection(transactional_db, function, monkeypatch):
    monkeypatch.setattr(logging.getLogger("django_chronis"), "propagate", False)  # pytest keeps every record.
    held.clear()
    gc.disable()
    try:
        with PollingScheduler(polling_interval_seconds=0.05) as own:
            job = own.once(when=datetime.now(UTC)).run(function)
            wait_until(lambda: statuses(job) == ["failed"])
            (large,) = held
            wait_until(lambda: large() is None, 10)
    finally:
        gc.enable()
