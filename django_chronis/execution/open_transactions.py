"""Finding a transaction that user code left open, and saying so in its outcome."""

from contextlib import closing
from dataclasses import replace
from typing import Any, TypeVar, cast

from django.db.backends.base.base import BaseDatabaseWrapper

from django_chronis.errors import RolledBack
from django_chronis.logs import logger
from django_chronis.runs.outcome import Outcome, failure
from django_chronis.statuses import FAILURES

T = TypeVar("T")
_POSTGRESQL_IDLE, _POSTGRESQL_DISCONNECTED = 0, 4
_MYSQL_IN_TRANSACTION = 1568


OUTER_BLOCKS = "chronis_outer_blocks"  # On a connection: how many of its atomic blocks are a simulation's caller's.


def in_own_atomic_block(connection: BaseDatabaseWrapper) -> bool:
    """Whether the job has opened one."""
    return len(connection.atomic_blocks) > getattr(connection, OUTER_BLOCKS, 0)


def left_open(aliases: list[str]) -> RolledBack | None:
    if not aliases:
        return None
    return RolledBack(
        f"The function left a transaction open on the database {' and '.join(map(repr, sorted(set(aliases))))}, "
        "so its work there was rolled back. Use `with transaction.atomic():`, or commit before it returns."
    )


def with_rollback(result: T, error: RolledBack | None) -> T:
    """An outcome becomes a failure, unless it is one already. Other results cannot carry the error, so it is logged."""
    if error is None:
        return result
    if not isinstance(result, Outcome) or result.status is None:
        logger.error("A callback, a signal receiver or the lock adapter lost its work. %s", error)
        return result
    if result.status in FAILURES:
        return cast(T, replace(result, error=f"{result.error}\n{error}"))
    return cast(T, replace(failure(error), log=result.log))


def in_transaction(connection: BaseDatabaseWrapper) -> bool:
    """Asks the driver too, since Django knows nothing of a raw BEGIN. Marks a connection that cannot answer."""
    if connection.in_atomic_block:
        return True
    if connection.connection is None:
        return False
    try:
        if connection.vendor == "sqlite":
            return bool(connection.connection.in_transaction)
        if connection.vendor == "mysql":
            return _mysql_in_transaction(connection)
        if connection.vendor == "postgresql":
            if (status := connection.connection.info.transaction_status) != _POSTGRESQL_DISCONNECTED:
                return bool(status != _POSTGRESQL_IDLE)
            connection.errors_occurred = True
    except Exception:
        connection.errors_occurred = True
    return not connection.autocommit


def _mysql_in_transaction(connection: Any) -> bool:
    """mysqlclient hides the server's flag, and only MariaDB has @@in_transaction. Both refuse this statement in one."""
    try:
        with closing(connection.connection.cursor()) as cursor:
            cursor.execute(f"SET TRANSACTION ISOLATION LEVEL {connection.isolation_level or 'READ COMMITTED'}")
    except connection.Database.Error as error:
        if error.args[0] == _MYSQL_IN_TRANSACTION:
            return True
        raise
    if not connection.isolation_level:
        connection.connection.rollback()  # Or that level would replace the server's own for the next transaction.
    return False
