"""Waiting until the runs that a worker has reserved have started or been given back."""

import threading
from datetime import datetime, timedelta

from django.db.models import Max

from django_chronis.db.store import Store
from django_chronis.models.run import RunQuerySet

LONGEST_WAIT = 0.3
_TO_CALL_SECONDS = 0.1  # From leaving the reserve until the function is called.


def reserved_until(runs: RunQuerySet) -> datetime | None:
    """By when each of these runs that a worker has reserved will have started, or have been given back."""
    claimed_at: datetime | None = runs.running().filter(ticket__isnull=False).aggregate(at=Max("started_at"))["at"]
    return claimed_at and claimed_at + timedelta(seconds=LONGEST_WAIT + _TO_CALL_SECONDS)


def wait_out(store: Store, until: datetime | None) -> None:
    """For a caller who has deleted or called off reserved runs, and promises that none starts afterwards."""
    if until:
        threading.Event().wait(min((until - store.now()).total_seconds(), LONGEST_WAIT + _TO_CALL_SECONDS))
