"""Calling a job inside the caller's transactions, as `simulate` does in a TestCase."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from django.db import DatabaseError, connections
from django.db.backends.base.base import BaseDatabaseWrapper

T = TypeVar("T")


def under_savepoints(work: Callable[..., T], *args: Any) -> T:
    """A failed query undoes the job's writes instead of breaking the transaction. Any other failure keeps them."""
    # Not `atomic`, in which a job's own `atomic(durable=True)` would raise.
    marks = [(each, each.savepoint()) for each in connections.all(initialized_only=True) if each.in_atomic_block]
    try:
        return work(*args)
    finally:
        for connection, mark in marks:
            if mark is not None:
                _leave(connection, mark)


def _leave(connection: BaseDatabaseWrapper, mark: str) -> None:
    if not connection.needs_rollback:
        with suppress(DatabaseError):  # PostgreSQL refuses it after a failed query.
            connection.savepoint_commit(mark)
            return
    connection.set_rollback(False)
    connection.savepoint_rollback(mark)
