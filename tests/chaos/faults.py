"""Cutting the workers off from the test database."""

import time
from contextlib import suppress

from django.db import OperationalError, connection, transaction

from django_chronis.models import Schedule


def cut_connections():
    """End every other connection to the test database, and return how many. SQLite is locked for a while instead."""
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute(
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
                "WHERE datname = current_database() AND pid <> pg_backend_pid() AND backend_type = 'client backend'"
            )
            return len(cursor.fetchall())
        if connection.vendor == "mysql":
            cursor.execute(
                "SELECT id FROM information_schema.processlist WHERE db = DATABASE() AND id <> CONNECTION_ID()"
            )
            others = cursor.fetchall()
            for (other,) in others:
                with suppress(OperationalError):  # It has gone by itself.
                    cursor.execute(f"KILL {other:d}")
            return len(others)
    with transaction.atomic():
        Schedule.objects.filter(id=-1).update(priority=0)
        time.sleep(1)
    return 0
