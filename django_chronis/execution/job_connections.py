"""The database connections of a thread that calls user code: each call finds them as a request would."""

import functools
import threading
import time
from contextlib import suppress
from typing import Any

from django.db import connections
from django.db.backends.base.base import BaseDatabaseWrapper
from django.utils.functional import cached_property

from django_chronis.execution.open_transactions import in_transaction

_TENANTS_CACHE = "search_path_set_schemas"  # django-tenants fills it from the schema at each query.
# These change in ordinary use. A name that is missing here costs a reconnection, and never lets state through.
_DJANGOS_OWN = frozenset(
    {
        *("connection", "close_at", "errors_occurred", "health_check_done", "health_check_enabled"),
        *("isolation_level", "transaction_mode", "init_commands"),
        *("autocommit", "atomic_blocks", "in_atomic_block", "closed_in_transaction", "commit_on_exit"),
        *("needs_rollback", "rollback_exc", "run_on_commit", "run_commit_hooks_on_set_autocommit_on"),
        *("savepoint_ids", "savepoint_state", "queries_log", "_named_cursor_idx", _TENANTS_CACHE),
    }
)
_ABSENT = object()


class Snapshot:
    """A connection object's attributes at one moment."""

    __slots__ = ("_saved", "connection")

    def __init__(self, connection: BaseDatabaseWrapper) -> None:
        self.connection = connection
        self._saved: dict[str, Any] = {
            # Every thread shares the one settings_dict, so a change inside it is not this thread's to undo.
            name: value.copy() if type(value) in (list, set, dict) and name != "settings_dict" else value
            for name, value in vars(connection).items()
        }

    def is_current(self) -> bool:
        """Whether nothing at all has changed, which is far quicker to tell than what has."""
        return _equal(vars(self.connection), self._saved)

    def changes(self) -> list[str]:
        """The attributes that have changed, apart from those that using the connection changes."""
        now, kind = vars(self.connection), type(self.connection)
        return [
            name
            for name in (now.keys() | self._saved.keys()) - _DJANGOS_OWN
            if not _equal(now.get(name, _ABSENT), self._saved.get(name, _ABSENT))
            and not isinstance(getattr(kind, name, None), cached_property | functools.cached_property)
        ]

    def restore(self) -> None:
        now = vars(self.connection)
        for name in self.changes():
            if name in self._saved:
                now[name] = self._saved[name]
            else:
                del now[name]
        if _TENANTS_CACHE in now:
            now[_TENANTS_CACHE] = None


def _equal(one: object, other: object) -> bool:
    try:
        return one is other or bool(one == other)
    except Exception:
        return False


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
