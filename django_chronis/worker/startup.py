"""What can go wrong as a worker starts: a database that is not migrated, or one that hangs."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django.db.backends.base.base import BaseDatabaseWrapper

from django_chronis import models
from django_chronis.db.clock import elapsed
from django_chronis.db.store import Store
from django_chronis.errors import SchedulerError
from django_chronis.logs import logger

_LEAST_SECONDS = 20


@contextmanager
def exiting_if_stuck(connection: BaseDatabaseWrapper, lease: float) -> Iterator[None]:
    """A start may take any time, as long as it keeps making queries."""
    limit, progressed_at, ended = max(lease, _LEAST_SECONDS), elapsed(), threading.Event()

    def note_progress(execute: Callable[..., Any], *args: Any) -> Any:
        nonlocal progressed_at
        progressed_at = elapsed()
        return execute(*args)

    def watch() -> None:
        while elapsed() - progressed_at < limit:
            if ended.wait(1):
                return
        threading.Timer(1, os._exit, [1]).start()  # First, since it may be the log that is stuck.
        logger.error(
            "The worker's start made no progress for %.0f s, so it exits. The link to the database may be dead, "
            "or a table locked.",
            limit,
        )

    threading.Thread(target=watch, name="chronis-starting", daemon=True).start()
    # Not `execute_wrapper`, which on leaving would remove whichever wrapper a connection_created receiver had added.
    connection.execute_wrappers.append(note_progress)
    try:
        yield
    finally:
        ended.set()
        connection.execute_wrappers.remove(note_progress)


def check_migrated(store: Store) -> None:
    """Raises SchedulerError, with the command to run."""
    needed = {getattr(models, name)._meta for name in models.__all__}
    if not {each.db_table for each in needed if each.managed} <= set(store.connection.introspection.table_names()):
        which = "" if store.alias == "default" else f" --database {store.alias}"
        raise SchedulerError(f"The scheduler's tables are missing. Run: manage.py migrate{which}")
