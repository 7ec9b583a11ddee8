"""One database that holds schedules: its connection, its clock and its transactions."""

import random
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from datetime import datetime
from functools import lru_cache
from typing import Any, TypeVar

from django.db import DatabaseError, Error, connections, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import Model, Q, QuerySet
from django.db.utils import ConnectionHandler

from django_chronis.db.clock import Clock
from django_chronis.db.dialects import supported_dialect
from django_chronis.db.rows import M, batches, column_names, fetch, filled
from django_chronis.logs import logger
from django_chronis.models.run import Run, RunQuerySet
from django_chronis.models.schedule import Schedule, ScheduleQuerySet
from django_chronis.models.worker import Worker, WorkerQuerySet
from django_chronis.statuses import RunStatus

T = TypeVar("T")

_TRIES = 4
_ANY_LIMIT = "LIMIT 1"


class Store:
    """`handler` makes the store private: its alias is then unknown to the site's DATABASES."""

    def __init__(self, alias: str, handler: ConnectionHandler | None = None) -> None:
        self.alias = alias
        self.private = handler is not None
        self._handler = handler
        self._thread = threading.local()
        self._due_sql = lru_cache(256)(self._compile_due)  # Compiling it costs more than running it.
        self.dialect = supported_dialect(self.connection)
        self.clock = Clock((lambda: self.dialect.now(self.connection)) if self.dialect.clock_sql else None)
        # SQLite's busy handler sleeps and polls. A worker's own threads can queue for their turn instead.
        self._turn: AbstractContextManager[Any] = threading.RLock() if self.dialect.single_writer else nullcontext()

    @property
    def connection(self) -> BaseDatabaseWrapper:
        if self._handler is None:
            return connections[self.alias]
        if not hasattr(self._thread, "bound"):
            connection = self._handler.create_connection("default")
            connection.alias = self.alias
            connections[self.alias] = connection
            self._thread.bound = True
        connection = connections[self.alias]
        # No request's end ever recycles a private connection.
        if connection.errors_occurred and not connection.in_atomic_block and connection.connection is not None:
            connection.errors_occurred = False
            if not connection.is_usable():
                with suppress(Error):
                    connection.close()
        return connection

    def now(self) -> datetime:
        return self.clock.now()

    def all(self, model: type[M]) -> QuerySet[M]:
        return model._base_manager.using(self.connection.alias)

    @property
    def schedules(self) -> ScheduleQuerySet:
        return ScheduleQuerySet(Schedule, using=self.connection.alias)

    @property
    def runs(self) -> RunQuerySet:
        return RunQuerySet(Run, using=self.connection.alias)

    @property
    def workers(self) -> WorkerQuerySet:
        return WorkerQuerySet(Worker, using=self.connection.alias)

    def adopt_thread(self, idle_limit: float) -> None:
        """Mark this thread as a worker's own, whose transactions the server may cut short if it freezes."""
        self._thread.idle_limit = idle_limit

    def atomically(self, work: Callable[[], T], *, savepoint: bool = True) -> T:
        """Run `work` in a transaction, and again after a deadlock unless the transaction is the caller's."""
        connection = self.connection
        idle_limit = getattr(self._thread, "idle_limit", None)
        tries = 1 if connection.in_atomic_block else _TRIES
        while True:
            try:
                with (
                    self._turn if idle_limit else nullcontext(),
                    self.dialect.idle_bound(connection, idle_limit),
                    transaction.atomic(self.alias, savepoint),
                ):
                    self.dialect.begin(connection, idle_limit)
                    return work()
            except DatabaseError as error:
                tries -= 1
                if not tries or not self.dialect.is_contention(error):
                    raise
                logger.debug("Trying a transaction again after: %s", error)
                time.sleep(random.uniform(0, 0.05))

    def locking(self, rows: QuerySet[M], *, skip_locked: bool = False) -> QuerySet[M]:
        return rows.select_for_update(skip_locked=skip_locked, **self.dialect.lock_options(self.connection))

    def load(self, rows: QuerySet[M]) -> list[M]:
        """`list(rows)`, only faster."""
        names = column_names(rows.model)
        return fetch(self.connection, rows.model, names, *self._compile(rows, names))

    def _compile(self, rows: QuerySet[Any], names: Sequence[str]) -> tuple[str, Sequence[Any]]:
        sql, params = rows.values_list(*names).query.get_compiler(connection=self.connection).as_sql()
        return sql, params

    def due(self, model: type[M], part: Q, due_by: datetime, limit: int, *, across_lanes: bool) -> list[M]:
        """Lock the oldest due schedules, or ready runs, that nobody else has locked."""
        connection = self.connection
        sql, params = self._due_sql(model, part, across_lanes)
        values = [connection.ops.adapt_datetimefield_value(due_by), *params]
        return fetch(connection, model, column_names(model), sql.replace(_ANY_LIMIT, f"LIMIT {limit:d}"), values)

    def _compile_due(self, model: type[Model], part: Q, across_lanes: bool) -> tuple[str, Sequence[Any]]:
        column = "due_at" if model is Schedule else "ready_at"
        rows = self.all(model).filter(**{f"{column}__lte": self.clock.estimate()}).filter(part)
        # The order is the index's own. Under any other, MariaDB would lock every due row.
        rows = rows.order_by("lane", column) if across_lanes else rows.order_by(column)
        sql, (_, *params) = self._compile(self.locking(rows, skip_locked=True)[:1], column_names(model))
        return sql, params

    def lock_free(self, ids: list[int]) -> list[Schedule]:
        """Lock those of the schedules that nobody else has locked."""
        return self._by_id(Schedule, column_names(Schedule), ids, lock=True)

    def lock_stamps(self, ids: list[int]) -> dict[int, int]:
        """`lock_free`, reading nothing but the stamps."""
        connection = self.connection
        with connection.cursor() as cursor:
            cursor.execute(*self.dialect.by_id(connection, Schedule, ("id", "stamp"), ids, lock=True))
            return dict(cursor.fetchall())

    def running_attempts(self, ids: list[str]) -> dict[str, Run]:
        """Those of the runs that are running, with no more columns than say whose attempt it is."""
        found = self._by_id(Run, ("id", "status", "worker", "attempt", "started_at"), ids, lock=False)
        return {run.id: run for run in found if run.status == RunStatus.RUNNING}

    def _by_id(self, model: type[M], names: Sequence[str], ids: list[Any], *, lock: bool) -> list[M]:
        if not ids:
            return []
        connection = self.connection
        return fetch(connection, model, names, *self.dialect.by_id(connection, model, names, ids, lock=lock))

    def heads(self) -> list[tuple[bool, str, datetime]]:
        """For each lane of schedules (False) and of pending runs (True), the earliest time in it."""
        connection = self.connection
        with connection.cursor() as cursor:
            cursor.execute(self.dialect.heads_sql)
            found = cursor.fetchall()
        return [(bool(pending), lane, self.dialect.time_from(connection, at)) for pending, lane, at in found]

    def insert(self, rows: Sequence[Model]) -> None:
        """Insert rows of one model. Keys that the database makes are not read back."""
        if rows:
            names = column_names(type(rows[0]), without=("id",) if rows[0].pk is None else ())
            for columns in batches(rows, names):
                self.dialect.insert(self.connection, type(rows[0]), columns)

    def insert_schedule(self, schedule: Schedule, change: Model) -> None:
        """Insert a schedule with the Change that tells of its creation, and set its key."""
        schedule.id = self.dialect.insert_schedule(self.connection, filled(schedule), filled(change))

    def update(self, rows: Sequence[Model], names: Sequence[str]) -> None:
        for columns in batches(rows, ["id", *names]):
            self.dialect.update(self.connection, type(rows[0]), columns.pop("id"), columns)

    def delete(self, rows: QuerySet[Any]) -> int:
        """One DELETE, with no cascade: Django's would load every row, and needs the app to be installed."""
        return rows._raw_delete(self.alias) or 0

    def disconnect(self) -> None:
        """Drop this thread's connection. The next query makes a new one."""
        with suppress(Error):
            self.connection.close()
