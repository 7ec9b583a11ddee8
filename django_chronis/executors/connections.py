"""The database connections of a thread that calls user code: each call finds them as a new thread would."""

import threading
import time
from contextlib import suppress

from django.db import connections
from django.db.backends.base.base import BaseDatabaseWrapper

from django_chronis.executors.snapshots import Snapshot
from django_chronis.executors.transactions import in_transaction


class _ThreadState(threading.local):
    def __init__(self) -> None:
        self.clean: dict[BaseDatabaseWrapper, Snapshot] = {}
        self.has_every_alias = False


_thread = _ThreadState()


def prepare_connections() -> None:
    """Before a call: note how each connection object looks, and close the connections that are too old."""
    clean = _thread.clean
    if not _thread.has_every_alias:
        _thread.has_every_alias = True
        for alias in connections:
            with suppress(Exception):  # An alias whose driver is missing is a problem only for those who use it.
                if (connection := connections[alias]) not in clean:  # This makes the object, and does not connect.
                    clean[connection] = Snapshot(connection)
    for connection in clean:
        if connection.connection is not None:
            _close_if_unfit(connection)


def reset_connections() -> list[str]:
    """After a call: discard each connection that it changed. Returns the aliases that had a transaction open."""
    clean, rolled_back = _thread.clean, []
    current = connections.all(initialized_only=True)
    for connection in {*current, *clean}:  # The call may have put another object under an alias.
        snapshot = clean.get(connection) if connection in current else None
        connection.queries_log.clear()
        untouched = snapshot is not None and snapshot.is_current()
        if untouched and connection.connection is None:
            continue
        if was_open := in_transaction(connection):
            rolled_back.append(connection.alias)
        if was_open or snapshot is None or (not untouched and snapshot.changes()):
            _discard(connection)
            continue
        _close_if_unfit(connection)
        if not untouched:
            clean[connection] = Snapshot(connection)
    return rolled_back


def discard_connections() -> list[str]:
    """Close all of this thread's connections. Returns the aliases that had a transaction open."""
    current = connections.all(initialized_only=True)
    rolled_back = [connection.alias for connection in current if in_transaction(connection)]
    for connection in current:
        _discard(connection)
    return rolled_back


def close_expired_connections() -> float | None:
    """Close this thread's connections that are past CONN_MAX_AGE. Returns the seconds until the next one is."""
    waits = []
    for connection in connections.all(initialized_only=True):
        if connection.connection is None or connection.close_at is None:
            continue
        if (left := connection.close_at - time.monotonic()) > 0:
            waits.append(min(left, threading.TIMEOUT_MAX))
        else:
            with suppress(Exception):
                connection.close()
    return min(waits, default=None)


def _close_if_unfit(connection: BaseDatabaseWrapper) -> None:
    try:
        connection.close_if_unusable_or_obsolete()
    except Exception:
        connection.connection = None


def _discard(connection: BaseDatabaseWrapper) -> None:
    """The object goes with its connection, since only the backend's constructor knows what a clean one holds."""
    if connection.vendor == "sqlite" and connection.connection is not None:
        with suppress(Exception):  # Closing would not do it for a database in memory, or while a cursor is alive.
            connection.connection.rollback()
    with suppress(Exception):
        connection.close()
    if connection in connections.all(initialized_only=True):
        with suppress(AttributeError):  # It was put under an alias that is not its own.
            del connections[connection.alias]
    _thread.clean.pop(connection, None)
    _thread.has_every_alias = False
