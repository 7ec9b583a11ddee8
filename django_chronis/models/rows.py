"""Model instances made and read at the speed that a batch needs, without `Model.__init__`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import Model
from django.db.models.base import ModelState

from django_chronis.models.dialects import dialect_of

M = TypeVar("M", bound=Model)


@dataclass(frozen=True)
class _Shape:
    defaults: dict[str, Any]
    times: frozenset[str]
    flags: frozenset[str]


@cache
def _shape(model: type[Model]) -> _Shape:
    fields = model._meta.concrete_fields
    return _Shape(
        defaults={field.attname: field.get_default() for field in fields},
        times=frozenset(field.attname for field in fields if field.get_internal_type() == "DateTimeField"),
        flags=frozenset(field.attname for field in fields if field.get_internal_type() == "BooleanField"),
    )


def column_names(model: type[Model], *, without: Sequence[str] = ()) -> tuple[str, ...]:
    return tuple(name for name in _shape(model).defaults if name not in without)


def instance(model: type[M], alias: str, values: dict[str, Any]) -> M:
    """An instance that takes `values` as its own attributes."""
    row = model.__new__(model)
    state = values["_state"] = ModelState()
    state.db, state.adding = alias, False
    row.__dict__ = values
    return row


def new_row(model: type[M], alias: str, **values: Any) -> M:
    return instance(model, alias, _shape(model).defaults | values)


def copied(row: M) -> M:
    return instance(type(row), row._state.db or "", row.__dict__.copy())


def fetch(
    connection: BaseDatabaseWrapper, model: type[M], names: Sequence[str], sql: str, params: Sequence[Any]
) -> list[M]:
    with connection.cursor() as cursor:
        cursor.execute(sql, params)
        records = [dict(zip(names, values, strict=True)) for values in cursor.fetchall()]
    dialect, shape = dialect_of(connection), _shape(model)
    if dialect.naive_times or connection.timezone_name != "UTC":
        times, flags = shape.times.intersection(names), shape.flags.intersection(names)
        for record in records:
            for name in times:
                if record[name] is not None:
                    record[name] = dialect.time_from(connection, record[name])
            for name in flags:
                record[name] = bool(record[name])
    return [instance(model, connection.alias, record) for record in records]
