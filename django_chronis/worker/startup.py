"""What can go wrong as a worker starts: a database that is not migrated, or one that hangs."""

import os
import pkgutil
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from django.conf import settings
from django.db.backends.base.base import BaseDatabaseWrapper

from django_chronis import models
from django_chronis.db.clock import elapsed
from django_chronis.db.store import Store
from django_chronis.errors import SchedulerError
from django_chronis.logs import logger

_LEAST_SECONDS = 20
_APP = "django_chronis"
_RECORD = "django_migrations"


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
    tables = set(store.connection.introspection.table_names())
    mend = "Run: manage.py migrate" + ("" if store.alias == "default" else f" --database {store.alias}")
    if _RECORD in tables and (wanted := _unapplied_migrations(store)):
        later = f", and {len(wanted) - 1} after it" if wanted[1:] else ""
        raise SchedulerError(f"The database lacks the migration {_APP}.{wanted[0]}{later}. {mend}")
    needed = {getattr(models, name)._meta for name in models.__all__}
    if not {each.db_table for each in needed if each.managed} <= tables:
        raise SchedulerError(f"The scheduler's tables are missing. {mend}")


def _unapplied_migrations(store: Store) -> list[str]:
    """Empty if the tables did not come from the package's migrations, as in a test run that turns migrations off."""
    if _APP in settings.MIGRATION_MODULES:
        return []
    with store.connection.cursor() as cursor:
        cursor.execute(f"SELECT name FROM {_RECORD} WHERE app = %s", [_APP])
        applied = {name for (name,) in cursor.fetchall()}
    known = {each.name for each in pkgutil.iter_modules(import_module(f"{_APP}.migrations").__path__)}
    return sorted(name for name in known - applied if not name.startswith("_")) if applied else []
