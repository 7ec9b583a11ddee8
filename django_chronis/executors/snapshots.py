"""What user code changed on a connection object, such as the schema that django-tenants keeps there."""

import functools
from typing import Any

from django.db.backends.base.base import BaseDatabaseWrapper
from django.utils.functional import cached_property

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
