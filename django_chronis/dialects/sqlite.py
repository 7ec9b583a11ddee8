from django.db import DatabaseError
from django.db.backends.base.base import BaseDatabaseWrapper as Connection

from django_chronis.dialects.portable import SCHEDULES, Dialect


class SQLite(Dialect):
    single_writer = True

    def begin(self, connection: Connection, idle_limit: float | None, *, is_own: bool) -> None:
        # SQLite has no row locks, and fails at once a transaction that reads before it must wait to write.
        # A write that touches nothing takes the write lock, whatever the site's transaction mode.
        with connection.cursor() as cursor:
            cursor.execute(f"UPDATE {SCHEDULES} SET priority = priority WHERE id = -1")

    def is_contention(self, error: DatabaseError) -> bool:
        return "is locked" in str(error)
