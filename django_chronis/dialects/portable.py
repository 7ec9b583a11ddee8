from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from datetime import UTC, datetime
from enum import Enum
from functools import partial
from typing import Any, NamedTuple

from django.conf import settings
from django.db import DatabaseError
from django.db.backends.base.base import BaseDatabaseWrapper as Connection
from django.db.models import Model

Columns = dict[str, list[Any]]
"""The values of a batch of rows, by column."""
Row = dict[str, Any]

SCHEDULES = "django_chronis_schedule"
RUNS = "django_chronis_run"
CHANGES = "django_chronis_change"
PAUSES_SINCE = "django_chronis_queuepause WHERE paused_until IS NULL OR paused_until >= %s"
READ_COMMITTED = "SET TRANSACTION ISOLATION LEVEL READ COMMITTED"

# A skip scan: one index probe finds the next lane, and another its head.
_LANES = """{name}(lane) AS (
    SELECT (SELECT lane FROM {table} WHERE {at} IS NOT NULL ORDER BY lane LIMIT 1)
    UNION ALL
    SELECT (SELECT lane FROM {table} WHERE {at} IS NOT NULL AND lane > {name}.lane ORDER BY lane LIMIT 1)
    FROM {name} WHERE lane IS NOT NULL)"""
_HEADS = """SELECT {pending}, lane,
    (SELECT {at} FROM {table} WHERE {at} IS NOT NULL AND lane = {name}.lane ORDER BY {at} LIMIT 1)
    FROM {name} WHERE lane IS NOT NULL"""
# Beside the heads of the lanes, a poll learns of pauses that end after a time (2), whether any run is blocked (3),
# and whether there are notes on children (4).
OTHER_NEWS = (
    f" UNION ALL SELECT 2, queue, paused_until FROM {PAUSES_SINCE}"
    " UNION ALL SELECT 3, NULL, NULL FROM (SELECT MIN(id) AS id FROM django_chronis_blockedrun) AS blocked"
    " WHERE id IS NOT NULL"
    " UNION ALL SELECT 4, NULL, NULL FROM (SELECT MIN(id) AS id FROM django_chronis_childnote) AS notes"
    " WHERE id IS NOT NULL"
)
_DUE = {"name": "due", "table": SCHEDULES, "at": "due_at", "pending": 0}
_READY = {"name": "ready", "table": RUNS, "at": "ready_at", "pending": 1}
_SHARES_A_STATEMENT = 200  # SQLite joins at most 500 queries.


class Line(NamedTuple):
    """A table in which work waits: its column of times, its index on lanes, and the columns that may be large."""

    table: str
    at: str
    index_name: str
    bulky: tuple[str, ...]


SCHEDULE_LINE = Line(SCHEDULES, "due_at", "chronis_due", ("args_json", "kwargs_json", "payload_json", "metadata_json"))
RUN_LINE = Line(
    RUNS, "ready_at", "chronis_ready", ("args_json", "kwargs_json", "metadata_json", "event_json", "checkpoint_json")
)


class Share(NamedTuple):
    """The oldest rows of one lane: at most so many, and only those that came due `after` a time, if one is given."""

    lane: str
    most: int
    after: datetime | None = None
    owners: tuple[str, ...] | None = None  # "" is no owner.


class Among(Enum):
    """How a statement uses the `owners` of its shares."""

    ALL = ""
    ONE = "owner = {}"
    THESE = "COALESCE(owner, '') IN ({})"
    OTHERS = "COALESCE(owner, '') NOT IN ({})"


class Condition(NamedTuple):
    sql: str
    times: list[datetime]  # Its parameters.


Locked = tuple[int, Any, int]
"""The position of a share, and the key and the weight in bytes of a row in it."""


class Dialect:
    """The way that works on any database. Subclasses hold the exceptions."""

    quote = '"'
    varchar = "varchar"
    naive_times = True
    in_utc = "{}"  # Selects a time so that, read without a zone, it is in UTC.
    single_writer = False
    notifies = False  # Whether it can wake a worker.
    length = "LENGTH({})"  # Of a text, without reading it where that can be.
    lock_clause = ""
    share_clause = ""
    bounded_idling = ""  # A condition that is true, and limits how long the transaction may then sit idle.
    index_hint = ""
    unicode_collation: str | None = None
    clock_sql: str | None = None
    heads_sql = (
        f"WITH RECURSIVE {_LANES.format(**_DUE)}, {_LANES.format(**_READY)} "
        f"{_HEADS.format(**_DUE)} UNION ALL {_HEADS.format(**_READY)}{OTHER_NEWS}"
    )
    mark_started_sql = "UPDATE django_chronis_worker SET started_through = %s WHERE id = %s"
    blocked_keys_sql = """WITH RECURSIVE found(name) AS (
        SELECT MIN("key") FROM django_chronis_blockedrun
        UNION ALL
        SELECT (SELECT MIN("key") FROM django_chronis_blockedrun WHERE "key" > name) FROM found WHERE name IS NOT NULL)
        SELECT name FROM found WHERE name IS NOT NULL"""

    def exact_collation(self, connection: Connection) -> str | None:
        return None

    def exact_value(self, connection: Connection) -> str:
        """The placeholder for a value that is compared with a column of that collation."""
        return "%s"

    def idle_bound(self, connection: Connection, idle_limit: float | None) -> AbstractContextManager[None]:
        """Goes around a transaction, where `begin` cannot limit its idling from inside."""
        return nullcontext()

    def begin(self, connection: Connection, idle_limit: float | None, *, is_own: bool) -> None:
        """The first statement of a transaction. A worker gives the seconds that it may sit idle in it.

        One that `is_own`, and not part of a caller's, reads what others have committed, whatever the site's level.
        """

    def lock_options(self, connection: Connection) -> dict[str, Any]:
        return {}

    def is_contention(self, error: DatabaseError) -> bool:
        """Whether the same transaction may well succeed if it is tried again at once."""
        return False

    def notify(self, connection: Connection) -> None:
        """Wake the workers that listen."""

    def listen(self, connection: Connection) -> bool:
        """Have this connection woken from now on. False if it cannot be."""
        return False

    def wait_for_notice(self, connection: Connection, seconds: float) -> bool:
        return False

    def uptime(self, connection: Connection) -> float:
        return float("inf")

    def now(self, connection: Connection) -> datetime:
        if self.clock_sql is None:
            return datetime.now(UTC)
        with connection.cursor() as cursor:
            cursor.execute(self.clock_sql)
            moment: datetime = cursor.fetchone()[0]
        return moment.replace(tzinfo=UTC)

    def time_from(self, connection: Connection, value: Any) -> datetime:
        moment = datetime.fromisoformat(value) if isinstance(value, str) else value
        if moment.tzinfo is None:
            moment = moment.replace(tzinfo=connection.timezone or UTC)
        return moment.astimezone(UTC)

    def time_for(self, connection: Connection, moment: datetime) -> Any:
        """An instant as a query's parameter."""
        if self.naive_times and not settings.USE_TZ:
            moment = moment.astimezone(UTC).replace(tzinfo=None)
        return connection.ops.adapt_datetimefield_value(moment)

    def keep_offsets(self, cursor: Any) -> None:
        """Have this cursor give times as the server sent them, if it sends an offset."""

    def adapted(self, connection: Connection, values: list[Any]) -> list[Any]:
        if not isinstance(next(filter(None, values), None), datetime):
            return values
        text = {moment: moment and self.time_for(connection, moment) for moment in set(values)}
        return list(map(text.get, values))

    def by_id(
        self, connection: Connection, model: type[Model], names: Sequence[str], ids: list[Any], *, lock: bool
    ) -> tuple[str, list[Any]]:
        """A query for rows by their keys. With `lock` it skips those that others have locked."""
        quoted = _listed(names, self.quote)
        condition, params = self.among(ids)
        table = f"{model._meta.db_table}{self.index_hint.format('PRIMARY')}"
        return f"SELECT {quoted} FROM {table} WHERE {condition}{self.lock_clause if lock else ''}", params

    def lock_shares(
        self, connection: Connection, line: Line, shares: Sequence[Share], among: Among, also: Condition
    ) -> list[Locked]:
        """Lock the first rows of many lanes, skipping what others have locked. `also` holds for all of them."""
        found, adapt = [], partial(self.time_for, connection)
        table = line.table + ("" if among is Among.ONE else self.index_hint.format(line.index_name))
        for start in range(0, len(shares), _SHARES_A_STATEMENT):
            queries, params = [], []
            for number, share in enumerate(shares[start : start + _SHARES_A_STATEMENT], start):
                owners = share.owners or ()
                conditions = [
                    f"lane = %s AND {also.sql}",
                    f"{line.at} > %s" if share.after else "",
                    among.value.format(", ".join([self.exact_value(connection)] * len(owners))),
                ]
                queries.append(
                    f"SELECT * FROM (SELECT {number}, id, {self.weight(line)} FROM {table} "
                    f"WHERE {' AND '.join(filter(None, conditions))} "
                    f"ORDER BY {line.at} LIMIT {share.most:d}{self.lock_clause}) AS share"
                )
                params += [share.lane, *map(adapt, also.times), *([adapt(share.after)] if share.after else []), *owners]
            with connection.cursor() as cursor:
                cursor.execute(" UNION ALL ".join(queries), params)
                found += cursor.fetchall()
        return found

    def weight(self, line: Line) -> str:
        return " + ".join(f"COALESCE({self.length.format(name)}, 0)" for name in line.bulky) + " AS weight"

    def runs_in_ranges_sql(self, names: Sequence[str], count: int) -> str:
        """A query for unfinished runs. Each range's parameters are a schedule and two sequence numbers."""
        ranges = " OR ".join(["(schedule_id = %s AND sequence BETWEEN %s AND %s)"] * count)
        return f"SELECT {_listed(names, self.quote)} FROM {RUNS} WHERE finished_at IS NULL AND ({ranges})"

    def among(self, ids: list[Any]) -> tuple[str, list[Any]]:
        return f"id IN ({', '.join(['%s'] * len(ids))})", ids

    def insert(self, connection: Connection, model: type[Model], columns: Columns) -> None:
        rows = zip(*(self.adapted(connection, values) for values in columns.values()), strict=True)
        with connection.cursor() as cursor:
            cursor.executemany(self.insert_sql(model._meta.db_table, tuple(columns)), list(rows))

    def insert_row(self, connection: Connection, table: str, row: Row) -> int:
        """Returns its key, if the database made that and has no need of RETURNING to tell it."""
        values = [self.time_for(connection, value) if isinstance(value, datetime) else value for value in row.values()]
        with connection.cursor() as cursor:
            cursor.execute(self.insert_sql(table, tuple(row)), values)
            return int(getattr(cursor, "lastrowid", 0) or 0)

    def fenced(
        self, connection: Connection, attempt: Row, table: str = "", row: Row | None = None, *, is_bounded: bool = False
    ) -> bool:
        """Whether the run is as `attempt` says. If so it stays so until the commit, and any `row` is inserted."""
        values = [
            self.time_for(connection, each) if isinstance(each, datetime) else each
            for each in (*(row or {}).values(), attempt["id"], *attempt.values())
        ]
        # IS TRUE hides these from the planner, which might else read every running run by the index of statuses.
        same = " AND ".join(f"{name} = %s" for name in attempt)
        owned = f"id = %s AND ({same}) IS TRUE{self.bounded_idling if is_bounded else ''}"
        found = f"FROM {RUNS}{self.index_hint.format('PRIMARY')} WHERE {owned}{self.share_clause}"
        with connection.cursor() as cursor:
            if row is None:
                cursor.execute(f"SELECT 1 {found}", values)
                return cursor.fetchone() is not None
            listed, marks = _listed(tuple(row), self.quote), ", ".join(["%s"] * len(row))
            cursor.execute(f"INSERT INTO {table} ({listed}) SELECT {marks} {found}", values)
            return bool(cursor.rowcount)

    def insert_schedule(self, connection: Connection, schedule: Row, change: Row) -> int:
        """Insert a schedule and the Change that refers to it. Returns its key."""
        key = self.insert_row(connection, SCHEDULES, schedule)
        self.insert_row(connection, CHANGES, {**change, "schedule_id": key})
        return key

    def insert_sql(self, table: str, names: tuple[str, ...]) -> str:
        return f"INSERT INTO {table} ({_listed(names, self.quote)}) VALUES ({', '.join(['%s'] * len(names))})"

    def update(self, connection: Connection, model: type[Model], keys: list[Any], columns: Columns) -> None:
        assignments = ", ".join(f"{self.quote}{name}{self.quote} = %s" for name in columns)
        rows = zip(*(self.adapted(connection, values) for values in columns.values()), keys, strict=True)
        with connection.cursor() as cursor:
            cursor.executemany(f"UPDATE {model._meta.db_table} SET {assignments} WHERE id = %s", list(rows))


def _listed(names: Sequence[str], quote: str) -> str:
    return quote + f"{quote}, {quote}".join(names) + quote


def uniform(values: Sequence[Any]) -> bool:
    """Most columns of a batch hold one value, which then needs sending only once."""
    return values.count(values[0]) == len(values)
