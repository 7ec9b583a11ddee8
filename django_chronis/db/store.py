"""One database that holds schedules: its connection, its clock and its transactions."""

import random
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from datetime import datetime, timedelta
from typing import Any, NamedTuple, Self, TypeVar

from django.db import DatabaseError, Error, connections, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import QuerySet
from django.db.utils import ConnectionHandler

from django_chronis.db.clock import Clock, DatabaseClock
from django_chronis.db.worker_connections import dedicate_connection
from django_chronis.dialects import supported_dialect
from django_chronis.logs import logger
from django_chronis.models.instances import M
from django_chronis.models.lanes import Lane, LaneHead, parse_lane
from django_chronis.models.queue import QueuePause, pauses_over
from django_chronis.models.run import Run, RunQuerySet
from django_chronis.models.schedule import Schedule, ScheduleQuerySet
from django_chronis.models.worker import Worker, WorkerQuerySet

T = TypeVar("T")

_TRIES = 4
JUST_ENDED = timedelta(hours=1)  # A survey has the pauses that ended within this time.


class Survey(NamedTuple):
    heads: list[LaneHead]  # The earliest time in each lane.
    pauses: list[QueuePause]  # Those that last or have just ended, each with only its queue and its end.
    any_blocked: bool  # Whether BlockedRun has a row.
    any_child_notes: bool = False

    def is_paused(self, lane: Lane, now: datetime) -> bool:
        return any(each.lasts(now) for each in pauses_over(lane, self.pauses))

    def unpaused(self, now: datetime) -> list[LaneHead]:
        """What a pause has just let go counts as due since then."""
        return [
            LaneHead(lane, pending, max([at, *(each.paused_until or at for each in pauses_over(lane, self.pauses))]))
            for lane, pending, at in self.heads
            if not self.is_paused(lane, now)
        ]


class Store:
    """`handler` makes the store private: its alias is then unknown to the site's DATABASES."""

    def __init__(self, alias: str, handler: ConnectionHandler | None = None) -> None:
        self.alias = alias
        self.private = handler is not None
        self._handler = handler
        self._thread = threading.local()
        self.dialect = supported_dialect(self.connection)
        self.clock: Clock = DatabaseClock(
            (lambda: self.dialect.now(self.connection)) if self.dialect.clock_sql else None
        )
        # SQLite's busy handler sleeps and polls. A worker's own threads can queue for their turn instead.
        self._turn: AbstractContextManager[Any] = threading.RLock() if self.dialect.single_writer else nullcontext()

    @property
    def address(self) -> tuple[str, Any]:
        """What `at` needs to open it in another process."""
        return self.alias, self._handler and self._handler.settings

    @classmethod
    def at(cls, address: tuple[str, Any]) -> Self:
        alias, databases = address
        return cls(alias, databases and ConnectionHandler(databases))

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

    def adopt_thread(self, idle_limit: float) -> BaseDatabaseWrapper:
        """Mark this thread as a worker's own, and return the connection that it has from now on.

        The server may end a transaction of this thread that sits idle for `idle_limit` seconds.
        """
        self._thread.idle_limit = idle_limit
        return dedicate_connection(self.connection)

    def atomically(self, work: Callable[[], T], *, savepoint: bool = True) -> T:
        """Run `work` in a transaction, and again after a deadlock unless the transaction is the caller's."""
        connection = self.connection
        idle_limit = getattr(self._thread, "idle_limit", None)
        tries = 1 if connection.in_atomic_block or self.commits_by_hand else _TRIES
        while True:
            try:
                is_own = not connection.in_atomic_block and connection.get_autocommit()
                if not (is_own or connection.in_atomic_block):  # Else SQLite takes our savepoint's end for a commit.
                    self.dialect.begin(connection, None, is_own=False)
                with (
                    self._turn if idle_limit else nullcontext(),
                    self.dialect.idle_bound(connection, idle_limit),
                    transaction.atomic(self.alias, savepoint),
                ):
                    self.dialect.begin(connection, idle_limit, is_own=is_own)
                    return work()
            except DatabaseError as error:
                tries -= 1
                if not tries or not self.dialect.is_contention(error):
                    raise
                logger.debug("Trying a transaction again after: %s", error)
                time.sleep(random.uniform(0, 0.05))

    def locking(self, rows: QuerySet[M], *, skip_locked: bool = False) -> QuerySet[M]:
        return rows.select_for_update(skip_locked=skip_locked, **self.dialect.lock_options(self.connection))

    @property
    def commits_by_hand(self) -> bool:
        """Whether the caller has turned autocommit off. Django then tells nobody of a commit."""
        connection = self.connection
        return not (connection.commit_on_exit if connection.in_atomic_block else connection.get_autocommit())

    def after_commit(self, work: Callable[[], object]) -> None:
        """Call `work` once what has been written so far is committed. If the caller commits by hand, call it now."""
        connection = self.connection
        # A TestCase's own transaction never commits. Django overlooks it in the same way for `durable`.
        if self.commits_by_hand or all(getattr(block, "_from_testcase", False) for block in connection.atomic_blocks):
            work()
        else:
            connection.on_commit(work)

    def heads(self) -> list[LaneHead]:
        """Of the lanes that are not paused."""
        now = self.now()
        return self.survey(now).unpaused(now)

    def survey(self, now: datetime) -> Survey:
        """One query, which is the whole of an idle poll."""
        connection, dialect = self.connection, self.dialect
        with connection.cursor() as cursor:
            dialect.keep_offsets(cursor)
            cursor.execute(dialect.heads_sql, [dialect.time_for(connection, now - JUST_ENDED)])
            found = [(kind, text, at and dialect.time_from(connection, at)) for kind, text, at in cursor.fetchall()]
        return Survey(
            [
                LaneHead(lane, bool(kind), at)
                for kind, text, at in found
                if kind < 2 and (lane := parse_lane(text or ""))
            ],
            [QueuePause(queue=text, paused_until=at) for kind, text, at in found if kind == 2],
            any(kind == 3 for kind, _, _ in found),
            any(kind == 4 for kind, _, _ in found),
        )

    def blocked_keys(self) -> list[str]:
        """The keys that runs wait for, at the cost of one index probe each."""
        with self.connection.cursor() as cursor:
            cursor.execute(self.dialect.blocked_keys_sql)
            return [key for (key,) in cursor.fetchall()]

    def mark_started(self, worker: str, ticket: int) -> None:
        """One statement, which commits by itself."""
        with self._turn, self.connection.cursor() as cursor:
            cursor.execute(self.dialect.mark_started_sql, [ticket, worker])

    def delete(self, rows: QuerySet[Any]) -> int:
        """One DELETE, with no cascade: Django's would load every row, and needs the app to be installed."""
        return rows._raw_delete(self.alias) or 0

    def disconnect(self) -> None:
        """Drop this thread's connection. The next query makes a new one."""
        with suppress(Error):
            self.connection.close()
