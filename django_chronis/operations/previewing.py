"""Trying an edit without keeping it."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction

from django_chronis.models import Schedule
from django_chronis.operations.caller import Caller
from django_chronis.operations.updating import update


def try_update(caller: Caller, job_id: str, changes: Mapping[str, Any], *, restart: bool) -> Schedule:
    """The schedule as `update` would leave it. It warns and raises as that would.

    The edit is made and rolled back, so that no second set of rules can drift from the real one.
    """

    def work() -> Schedule:
        schedule = update(caller, job_id, changes, restart=restart)
        transaction.set_rollback(True, caller.store.alias)
        return schedule

    return caller.store.atomically(work)
