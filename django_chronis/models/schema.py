"""Columns and indexes that behave alike on every database. Migrations refer to this module."""

from typing import TYPE_CHECKING, Any

from django.db import models
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.backends.ddl_references import Statement

from django_chronis.models.dialects import dialect_of

if TYPE_CHECKING:
    _CharField = models.CharField[Any, Any]
else:
    _CharField = models.CharField


class ExactField(_CharField):
    """Text that compares byte for byte: `Ab1` is not `ab1`, nor `a ` `a`."""

    def db_type(self, connection: BaseDatabaseWrapper) -> str | None:
        return f"{dialect_of(connection).varchar}({self.max_length})"

    def db_parameters(self, connection: BaseDatabaseWrapper) -> Any:
        return {
            **super().db_parameters(connection),
            "collation": dialect_of(connection).exact_collation(connection),
        }


class SparseIndex(models.Index):
    """Leaves out rows whose `present` column is NULL, where the database can; elsewhere a plain index.

    With `among`, it leaves out every row whose `present` column holds none of those values.
    With `Index(condition=...)` MySQL would get a warning and no index at all.
    """

    def __init__(self, *, fields: list[str], name: str, present: str, among: list[str] | None = None) -> None:
        super().__init__(fields=fields, name=name)
        self.present, self.among = present, among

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
        return index.create_sql(model, schema_editor, using, **kwargs)

    def deconstruct(self) -> Any:
        path, args, kwargs = super().deconstruct()
        return path, args, {**kwargs, "present": self.present, **({"among": self.among} if self.among else {})}
