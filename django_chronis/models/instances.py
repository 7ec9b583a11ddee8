"""Model instances made and read at the speed that a batch needs, without `Model.__init__`.

Values go to and from the driver as they are, so a model's fields must be texts, numbers, flags and times.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC
from functools import cache
from operator import itemgetter
from typing import Any, TypeVar

from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import Model
from django.db.models.base import ModelState

from django_chronis.dialects import dialect_of
from django_chronis.dialects.portable import Columns, uniform

M = TypeVar("M", bound=Model)

_MOST_ROWS = 1000
_MOST_CHARACTERS = 2_000_000


@dataclass(frozen=True)
class _Shape:
    defaults: dict[str, Any]
    times: frozenset[str]
    flags: frozenset[str]
    texts: frozenset[str]


@cache
def _shape(model: type[Model]) -> _Shape:
    fields = model._meta.concrete_fields

    def of_type(kind: str) -> frozenset[str]:
        return frozenset(field.attname for field in fields if field.get_internal_type() == kind)

    defaults = {field.attname: field.get_default() for field in fields}
    return _Shape(defaults, of_type("DateTimeField"), of_type("BooleanField"), of_type("TextField"))


@cache
def column_names(model: type[Model], *, without: tuple[str, ...] = ()) -> tuple[str, ...]:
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
    """`copy.copy` is slower, and needs the app to be installed."""
    twin = type(row).__new__(type(row))
    twin.__dict__ = row.__dict__.copy()
    return twin


def filled(row: Model) -> dict[str, Any]:
    """The values of the columns that are not NULL."""
    values = row.__dict__
    return {name: values[name] for name in _shape(type(row)).defaults if values[name] is not None}


def fetch(
    connection: BaseDatabaseWrapper, model: type[M], names: Sequence[str], sql: str, params: Sequence[Any]
) -> list[M]:
    dialect, shape = dialect_of(connection), _shape(model)
    with connection.cursor() as cursor:
        dialect.keep_offsets(cursor)
        cursor.execute(sql, params)
        found = cursor.fetchall()
    if not found:
        return []
    # Rows share the values that they all have. Each later pass over the batch then stays in the processor's cache.
    shared, varying = dict.fromkeys((*names, "_state")), {}
    converts = dialect.naive_times or connection.timezone is not UTC
    for name, values in zip(names, zip(*found, strict=True), strict=True):
        is_shared = uniform(values)
        column: Sequence[Any] = values[:1] if is_shared else values
        if converts and name in shape.times:
            aware = {value: value and dialect.time_from(connection, value) for value in set(column)}
            column = [aware[value] for value in column]
        elif converts and name in shape.flags:
            column = list(map(bool, column))
        if is_shared:
            shared[name] = column[0]
        else:
            varying[name] = column
    records = [shared.copy() for _ in found]
    for name, column in varying.items():
        for record, value in zip(records, column, strict=True):
            record[name] = value
    return [instance(model, connection.alias, record) for record in records]


def batches(rows: Sequence[Model], names: Sequence[str]) -> Iterator[Columns]:
    """The rows' values by column, in parts that one statement can carry. MariaDB's limit is 16 MiB."""
    for start in range(0, len(rows), _MOST_ROWS):
        part = rows[start : start + _MOST_ROWS]
        records = list(map(vars, part))
        columns = {name: list(map(itemgetter(name), records)) for name in names}
        shape = _shape(type(part[0]))
        texts = shape.texts.intersection(names)
        if len(part) > 1 and sum(sum(map(len, filter(None, columns[name]))) for name in texts) > _MOST_CHARACTERS:
            yield from batches(part[: len(part) // 2], names)
            yield from batches(part[len(part) // 2 :], names)
        else:
            yield columns
