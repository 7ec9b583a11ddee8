"""Reading and writing the rows of a unit of work, with the ORM."""

from collections import defaultdict
from collections.abc import Sequence
from functools import reduce
from operator import or_
from typing import Any, NamedTuple

from django.db.models import Model, Q

from django_chronis.db.rows import M
from django_chronis.models import Run
from django_chronis.store.store import Store

Changed = Sequence[tuple[Model, dict[str, Any]]]
"""Rows of one model, each with the attributes that it had when it was read."""

_KEYS_A_STATEMENT = 500


class SequenceRange(NamedTuple):
    """The runs of one schedule from `first` through `last`."""

    schedule_id: int
    first: int
    last: int


class Tracked:
    """Rows that were read, each with its attributes as they were then."""

    def __init__(self) -> None:
        self._before: dict[type[Model], list[tuple[Model, dict[str, Any]]]] = defaultdict(list)

    def add(self, rows: Sequence[Model]) -> None:
        if rows:
            self._before[type(rows[0])] += [(row, row.__dict__.copy()) for row in rows]

    def take_changes(self) -> list[Changed]:
        """For each model, the rows that have changed. They are tracked no longer."""
        tracked, self._before = self._before, defaultdict(list)
        return [[(row, before) for row, before in rows if row.__dict__ != before] for rows in tracked.values()]


class Rows:
    def __init__(self, store: Store) -> None:
        self.store = store

    def new(self, model: type[M], **values: Any) -> M:
        return model(**values)

    def unfinished_runs(self, ranges: Sequence[SequenceRange]) -> list[Run]:
        within = (Q(schedule_id=key, sequence__range=(first, last)) for key, first, last in ranges)
        return list(self.store.runs.filter(reduce(or_, within), finished_at=None))

    def insert(self, rows: Sequence[Model]) -> None:
        """Insert rows of one model. Keys that the database makes may not be read back."""
        if rows:
            self.store.all(type(rows[0])).bulk_create(rows, batch_size=_KEYS_A_STATEMENT)

    def update(self, changed: Changed) -> None:
        """Write the columns that changed. Rows that changed alike share a statement."""
        groups: dict[str, tuple[dict[str, Any], list[Any]]] = {}
        for row, before in changed:
            names = [field.attname for field in row._meta.concrete_fields]
            values = {name: getattr(row, name) for name in names if getattr(row, name) != before[name]}
            groups.setdefault(repr(values), (values, []))[1].append(row.pk)
        for values, keys in groups.values():
            for start in range(0, len(keys) if values else 0, _KEYS_A_STATEMENT):
                self.store.all(type(changed[0][0])).filter(pk__in=keys[start : start + _KEYS_A_STATEMENT]).update(
                    **values
                )
