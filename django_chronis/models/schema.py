"""Columns and indexes that behave alike on every database. Migrations refer to this module."""

from datetime import datetime
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.core.checks import CheckMessage
from django.db import models
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.backends.ddl_references import Statement
from django.db.models import lookups
from django.db.models.sql.compiler import SQLCompiler

from django_chronis.dialects import dialect_of

if TYPE_CHECKING:
    _CharField = models.CharField[Any, Any]
    _TextField = models.TextField[Any, Any]
else:
    _CharField = models.CharField
    _TextField = models.TextField

_LONGEST_MYSQL_KEY = 768  # InnoDB's 3,072 bytes, at four to a character.


class _Unicode:
    """Holds any character, even in a database that was created as latin1. Else one emoji would fail a whole batch."""

    def db_parameters(self, connection: BaseDatabaseWrapper) -> Any:
        inherited = super().db_parameters(connection)  # type: ignore[misc]
        return {**inherited, "collation": dialect_of(connection).unicode_collation}


class UnicodeCharField(_Unicode, _CharField):
    pass


class UnicodeTextField(_Unicode, _TextField):
    pass


class ExactField(_CharField):
    """Text that compares byte for byte: `Ab1` is not `ab1`, nor `a ` `a`."""

    def check(self, **kwargs: Any) -> list[CheckMessage]:
        """Django warns of a unique key over 255 characters, the limit of a row format that is no longer the default."""
        fits = (self.max_length or 0) <= _LONGEST_MYSQL_KEY
        return [each for each in super().check(**kwargs) if not (fits and each.id == "mysql.W003")]

    def db_type(self, connection: BaseDatabaseWrapper) -> str | None:
        return f"{dialect_of(connection).varchar}({self.max_length})"

    def db_parameters(self, connection: BaseDatabaseWrapper) -> Any:
        return {
            **super().db_parameters(connection),
            "collation": dialect_of(connection).exact_collation(connection),
        }


class _ExactValues:
    def process_rhs(self: Any, compiler: SQLCompiler, connection: BaseDatabaseWrapper) -> Any:
        sql, params = super().process_rhs(compiler, connection)  # type: ignore[misc]
        if self.rhs_is_direct_value():
            sql = sql.replace("%s", dialect_of(connection).exact_value(connection))
        return sql, params


@ExactField.register_lookup
class _Exact(_ExactValues, lookups.Exact):
    pass


@ExactField.register_lookup
class _In(_ExactValues, lookups.In):
    pass


class InstantField(models.DateTimeField):
    """An aware time, also where USE_TZ is off. Django would then store wall time, which repeats an hour each year."""

    def get_db_prep_value(self, value: Any, connection: BaseDatabaseWrapper, prepared: bool = False) -> Any:
        value = value if prepared else self.get_prep_value(value)
        return dialect_of(connection).time_for(connection, value) if isinstance(value, datetime) else value

    def select_format(self, compiler: SQLCompiler, sql: str, params: Any) -> Any:
        if settings.USE_TZ or compiler.query.subquery:
            return sql, params
        return dialect_of(compiler.connection).in_utc.format(sql), params

    def get_db_converters(self, connection: BaseDatabaseWrapper) -> list[Any]:
        return [] if settings.USE_TZ else [_aware]


def _aware(value: datetime | None, expression: object, connection: BaseDatabaseWrapper) -> datetime | None:
    return value and dialect_of(connection).time_from(connection, value)


class SparseIndex(models.Index):
    """Leaves out rows whose `present` column is NULL, where the database can; elsewhere a plain index.

    With `among`, it leaves out every row whose `present` column holds none of those values.
    With `Index(condition=...)` MySQL would get a warning and no index at all.
    """

    def __init__(
        self, *, fields: list[str], name: str, present: str, among: list[str] | None = None, unique: bool = False
    ) -> None:
        super().__init__(fields=fields, name=name)
        self.present, self.among, self.unique = present, among, unique

    def create_sql(
        self,
        model: type[models.Model],
        schema_editor: BaseDatabaseSchemaEditor,
        using: str = "",
        **kwargs: Any,
    ) -> Statement:
        partial = schema_editor.connection.features.supports_partial_indexes
        lookup = (f"{self.present}__in", self.among) if self.among else (f"{self.present}__isnull", False)
        condition = models.Q(lookup) if partial else None
        index = models.Index(fields=self.fields, name=self.name, condition=condition)
        statement = index.create_sql(model, schema_editor, using, **kwargs)
        if self.unique:
            statement.template = statement.template.replace("CREATE INDEX", "CREATE UNIQUE INDEX")
        return statement

    def deconstruct(self) -> Any:
        path, args, kwargs = super().deconstruct()
        given = {name: value for name, value in (("among", self.among), ("unique", self.unique)) if value}
        return path, args, {**kwargs, "present": self.present, **given}
