"""Reading and writing the rows of a unit of work, in SQL of our own.

The ORM's work on each value would cost more than all the rest of a claim, and makes a create 2.5 times as slow.
"""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import Model

from django_chronis.db.store import Store
from django_chronis.db.wake_ups import wake_workers
from django_chronis.dialects.portable import PAUSES_SINCE, RUNS
from django_chronis.models import Change, QueuePause, Run
from django_chronis.models.instances import M, batches, column_names, fetch, filled, new_row
from django_chronis.models.schedule import Schedule

Changed = Sequence[tuple[Model, dict[str, Any]]]
"""Rows of one model, each with the attributes that it had when it was read."""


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
        return new_row(model, self.store.alias, **values)

    def unfinished_runs(self, ranges: Sequence[SequenceRange]) -> list[Run]:
        sql = self.store.dialect.runs_in_ranges_sql(column_names(Run), len(ranges))
        return self._fetch(Run, sql, [value for each in ranges for value in each])

    def insert(self, rows: Sequence[Model]) -> None:
        if rows:
            model, connection = type(rows[0]), self.store.connection
            for columns in batches(rows, column_names(model, without=() if rows[0].pk else ("id",))):
                self.store.dialect.insert(connection, model, columns)

    def insert_schedule(self, schedule: Schedule, created: Change) -> None:
        """Insert a schedule with the Change that tells of its creation, and set its key."""
        connection = self.store.connection
        schedule.id = self.store.dialect.insert_schedule(connection, filled(schedule), filled(created))
        wake_workers(self.store, schedule.due_at)

    def insert_run(self, run: Run) -> None:
        """One statement, which needs no transaction."""
        connection = self.store.connection
        self.store.dialect.insert_row(connection, RUNS, filled(run))

    def update(self, changed: Changed) -> None:
        """One statement writes, in every row, the columns that changed in any of them."""
        if names := changed and _changed_columns(changed):
            self.write([row for row, _ in changed], names)

    def write(self, rows: Sequence[Model], names: Sequence[str]) -> None:
        for columns in batches(rows, ["id", *names]):
            self.store.dialect.update(self.store.connection, type(rows[0]), columns.pop("id"), columns)

    def read(self, model: type[M], ids: list[Any]) -> list[M]:
        return self._by_id(model, ids, lock=False)

    def lock_free(self, model: type[M], ids: list[Any]) -> list[M]:
        """Lock those of the rows that nobody else has locked."""
        return self._by_id(model, ids, lock=True)

    def lock_values(self, model: type[Model], names: Sequence[str], ids: list[Any]) -> list[tuple[Any, ...]]:
        """`lock_free`, reading only these columns, as the driver gives them."""
        if not ids:
            return []
        connection = self.store.connection
        with connection.cursor() as cursor:
            self.store.dialect.keep_offsets(cursor)
            cursor.execute(*self.store.dialect.by_id(connection, model, names, ids, lock=True))
            return list(cursor.fetchall())

    def queue_pauses(self, since: datetime) -> list[QueuePause]:
        """Those that last, or ended then or later."""
        sql = f"SELECT {', '.join(column_names(QueuePause))} FROM {PAUSES_SINCE}"
        return self._fetch(QueuePause, sql, [self.store.dialect.time_for(self.store.connection, since)])

    def _by_id(self, model: type[M], ids: list[Any], *, lock: bool) -> list[M]:
        if not ids:
            return []
        return self._fetch(
            model, *self.store.dialect.by_id(self.store.connection, model, column_names(model), ids, lock=lock)
        )

    def _fetch(self, model: type[M], sql: str, params: Sequence[Any]) -> list[M]:
        return fetch(self.store.connection, model, column_names(model), sql, params)


def _changed_columns(changed: Changed) -> list[str]:
    names: list[str] = []
    columns = column_names(type(changed[0][0]))
    for row, before in changed:
        after = row.__dict__
        # The rows of a batch mostly change alike, and comparing whole dicts is far faster than comparing items.
        for name in names:
            before[name] = after[name]
        if after != before:
            names += [name for name, old in before.items() if after[name] != old and name in columns]
    return sorted(names)
