"""Reading another app's tables by name, so that the app need not be installed any more."""

from datetime import UTC, datetime
from typing import Any

from django.apps import apps
from django.db import connections, router
from django.db.backends.base.base import BaseDatabaseWrapper
from django.utils.timezone import is_naive, make_aware

from django_chronis.errors import SchedulerError

Row = dict[str, Any]


class NoTable(SchedulerError):
    pass


def database_with(table: str) -> BaseDatabaseWrapper:
    """Where the routers send the table's model, or with its app gone, the first database that has the table."""
    routed = [router.db_for_write(model) for model in apps.get_models() if model._meta.db_table == table]
    aliases = routed or sorted(connections, key=lambda alias: alias != "default")
    for alias in aliases:
        if connections[alias].settings_dict["NAME"] and table in connections[alias].introspection.table_names():
            return connections[alias]
    raise NoTable(
        f"There is no table {table} to import from (looked in: {', '.join(aliases)}). "
        "Run this with the settings of the site that used that scheduler."
    )


def read_table(connection: BaseDatabaseWrapper, table: str) -> list[Row]:
    """Every row in id order, with whichever columns that release of the app had."""

    def in_utc(value: object) -> object:
        if not isinstance(value, datetime):
            return value
        return (make_aware(value, connection.timezone) if is_naive(value) else value).astimezone(UTC)

    with connection.cursor() as cursor:
        cursor.execute(f"SELECT * FROM {connection.ops.quote_name(table)} ORDER BY id")
        names = [column[0] for column in cursor.description]
        return [dict(zip(names, map(in_utc, row), strict=True)) for row in cursor.fetchall()]
