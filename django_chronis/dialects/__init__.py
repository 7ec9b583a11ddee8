"""Everything that differs between the databases, and the SQL of the engine's batches."""

from django.core.exceptions import ImproperlyConfigured
from django.db.backends.base.base import BaseDatabaseWrapper

from django_chronis.dialects.mysql import MySQL
from django_chronis.dialects.portable import Dialect
from django_chronis.dialects.postgresql import PostgreSQL
from django_chronis.dialects.sqlite import SQLite

__all__ = ["Dialect", "dialect_of", "supported_dialect"]

_DIALECTS: dict[str, Dialect] = {"postgresql": PostgreSQL(), "mysql": MySQL(), "sqlite": SQLite()}


def dialect_of(connection: BaseDatabaseWrapper) -> Dialect:
    """Lenient, since Django asks every database of a site about column types, not only ours."""
    return _DIALECTS.get(connection.vendor, _DIALECTS["sqlite"])


def supported_dialect(connection: BaseDatabaseWrapper) -> Dialect:
    if connection.vendor not in _DIALECTS:
        raise ImproperlyConfigured(
            f"The database {connection.alias!r} is {connection.display_name}. "
            "django-chronis stores its schedules in PostgreSQL, MySQL, MariaDB or SQLite."
        )
    return _DIALECTS[connection.vendor]
