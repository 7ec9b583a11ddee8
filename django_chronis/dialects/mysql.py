import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from django.db import DatabaseError, Error
from django.db.backends.base.base import BaseDatabaseWrapper as Connection
from django.db.models import Model

from django_chronis.dialects.portable import OTHER_NEWS, READ_COMMITTED, RUNS, SCHEDULES, Columns, Dialect, uniform

_LOCK_WAIT_TIMEOUT, _DEADLOCK, _RECORD_CHANGED = 1205, 1213, 1020
_HEADS = "SELECT {0}, lane, MIN({1}) FROM {2} FORCE INDEX ({3}) WHERE {1} IS NOT NULL GROUP BY lane"


class MySQL(Dialect):
    quote = "`"
    lock_clause = " FOR UPDATE SKIP LOCKED"
    share_clause = " LOCK IN SHARE MODE"
    # On a small table the planner would scan, and so lock, or wait for, rows that belong to other workers.
    index_hint = " FORCE INDEX ({})"
    unicode_collation = "utf8mb4_general_ci"
    clock_sql = "SELECT UTC_TIMESTAMP(6)"  # NOW() follows the server's zone.
    # MySQL skips from lane to lane by itself, but cannot use an index for a correlated range.
    heads_sql = (
        f"{_HEADS.format(0, 'due_at', SCHEDULES, 'chronis_due')} UNION ALL "
        f"{_HEADS.format(1, 'ready_at', RUNS, 'chronis_ready')}{OTHER_NEWS}"
    )
    blocked_keys_sql = "SELECT `key` FROM django_chronis_blockedrun FORCE INDEX (chronis_blocked) GROUP BY `key`"

    def exact_collation(self, connection: Connection) -> str | None:
        return "utf8mb4_nopad_bin" if _is_mariadb(connection) else "utf8mb4_0900_bin"  # Plain _bin pads spaces.

    def exact_value(self, connection: Connection) -> str:
        # Given `owner = 'a' AND owner = 'A'`, MySQL compares the two values by the connection's collation, finds
        # them equal and drops one condition: the one that kept a tenant in, perhaps.
        if _is_mariadb(connection):
            return "%s"
        return f"CONVERT(%s USING utf8mb4) COLLATE {self.exact_collation(connection)}"

    @contextmanager
    def idle_bound(self, connection: Connection, idle_limit: float | None) -> Iterator[None]:
        # MySQL can only limit idling of any kind, so the limit is lifted between transactions.
        if not idle_limit or _is_mariadb(connection) or connection.in_atomic_block:
            yield
            return
        with connection.cursor() as cursor:
            cursor.execute("SET SESSION wait_timeout = %s", [math.ceil(idle_limit)])
        try:
            yield
        finally:
            with suppress(Error), connection.cursor() as cursor:
                cursor.execute("SET SESSION wait_timeout = DEFAULT")

    def begin(self, connection: Connection, idle_limit: float | None, *, is_own: bool) -> None:
        if is_own and getattr(connection, "isolation_level", None) != "read committed":
            with connection.cursor() as cursor:
                cursor.execute(READ_COMMITTED)
        # There is no per-transaction form, so this is set once on each connection of a worker's own threads.
        is_set = getattr(connection.connection, "chronis_idle_limit", None) == idle_limit
        if idle_limit and not is_set and _is_mariadb(connection):
            with connection.cursor() as cursor:
                cursor.execute("SET SESSION idle_transaction_timeout = %s", [math.ceil(idle_limit)])
            connection.connection.chronis_idle_limit = idle_limit

    def is_contention(self, error: DatabaseError) -> bool:
        return bool(error.args) and error.args[0] in (_LOCK_WAIT_TIMEOUT, _DEADLOCK, _RECORD_CHANGED)

    def uptime(self, connection: Connection) -> float:
        with connection.cursor() as cursor:
            cursor.execute("SHOW GLOBAL STATUS LIKE 'Uptime'")
            return float(cursor.fetchone()[1])

    def update(self, connection: Connection, model: type[Model], keys: list[Any], columns: Columns) -> None:
        # The driver sends an executemany of updates one row at a time.
        assignments, params = [], []
        for name, given in columns.items():
            values = self.adapted(connection, given)
            if uniform(values):
                assignments.append(f"`{name}` = %s")
                params.append(values[0])
            else:
                assignments.append(f"`{name}` = CASE id {'WHEN %s THEN %s ' * len(keys)}END")
                params += [each for pair in zip(keys, values, strict=True) for each in pair]
        condition, ids = self.among(keys)
        table = f"{model._meta.db_table}{self.index_hint.format('PRIMARY')}"
        with connection.cursor() as cursor:
            cursor.execute(f"UPDATE {table} SET {', '.join(assignments)} WHERE {condition}", params + ids)


def _is_mariadb(connection: Connection) -> bool:
    return bool(getattr(connection, "mysql_is_mariadb", False))
