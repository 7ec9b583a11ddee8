"""The same rows, read and written in SQL of our own: for fire, claim and finish, and to insert new schedules.

There the ORM's work on each value would cost more than all the rest. A schedule has sixty columns, and saving one
with the ORM makes a create two and a half times as slow.
"""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from django.db.models import Model, QuerySet

from django_chronis.db.rows import M, batches, column_names, fetch, filled, new_row
from django_chronis.models import Change, Run
from django_chronis.models.lanes import Lane
from django_chronis.models.schedule import Schedule
from django_chronis.store.rows import Changed, Rows, SequenceRange
from django_chronis.store.wake_ups import wake_workers


class BatchRows(Rows):
    def new(self, model: type[M], **values: Any) -> M:
        return new_row(model, self.store.alias, **values)

    def unfinished_runs(self, ranges: Sequence[SequenceRange]) -> list[Run]:
        sql = self.store.dialect.runs_in_ranges_sql(column_names(Run), len(ranges))
        return self._fetch(Run, sql, [value for each in ranges for value in each])

    def insert(self, rows: Sequence[Model]) -> None:
        if rows:
            model, connection = type(rows[0]), self.store.connection
            for columns in batches(connection, rows, column_names(model, without=() if rows[0].pk else ("id",))):
                self.store.dialect.insert(connection, model, columns)

    def insert_schedule(self, schedule: Schedule, created: Change) -> bool:
        """Insert a schedule with the Change that tells of its creation, and set its key.

        Returns whether any queue is paused, which spares nearly every create a query.
        """
        connection = self.store.connection
        schedule.id, any_pause = self.store.dialect.insert_schedule(
            connection, filled(connection, schedule), filled(connection, created)
        )
        wake_workers(self.store, schedule.due_at)
        return any_pause

    def update(self, changed: Changed) -> None:
        """One statement writes, in every row, the columns that changed in any of them."""
        rows, connection = [row for row, _ in changed], self.store.connection
        for columns in batches(connection, rows, ["id", *_changed_columns(changed)]):
            self.store.dialect.update(connection, type(rows[0]), columns.pop("id"), columns)

    def load(self, rows: QuerySet[M]) -> list[M]:
        compiler = rows.query.get_compiler(connection=self.store.connection)
        return self._fetch(rows.model, *compiler.as_sql())

    def lock_due(self, model: type[M], lane: Lane, after: datetime | None, due_by: datetime, limit: int) -> list[M]:
        """Lock a lane's oldest due schedules, or ready runs, that nobody else has locked."""
        times = [self.store.dialect.time_for(self.store.connection, each) for each in (due_by, after) if each]
        sql = self.store.dialect.due_sql(model, column_names(model), " AND {at} > %s" if after else "", limit)
        return self._fetch(model, sql, [lane.text, *times])

    def lock_free(self, ids: list[int]) -> list[Schedule]:
        """Lock those of the schedules that nobody else has locked."""
        return self._by_id(Schedule, ids, lock=True)

    def lock_stamps(self, ids: list[int]) -> dict[int, int]:
        """`lock_free`, reading nothing but the stamps."""
        connection = self.store.connection
        with connection.cursor() as cursor:
            cursor.execute(*self.store.dialect.by_id(connection, Schedule, ("id", "stamp"), ids, lock=True))
            return dict(cursor.fetchall())

    def runs(self, ids: list[str]) -> list[Run]:
        return self._by_id(Run, ids, lock=False)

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
    for row, before in changed:
        after = row.__dict__
        # The rows of a batch mostly change alike, and comparing whole dicts is far faster than comparing items.
        for name in names:
            before[name] = after[name]
        if after != before:
            names += [name for name, old in before.items() if after[name] != old]
    return sorted(names)
