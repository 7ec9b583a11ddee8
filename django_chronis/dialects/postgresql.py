import inspect
import json
from collections.abc import Sequence
from datetime import datetime, timezone
from functools import cache
from typing import Any

from django.db import DatabaseError
from django.db.backends.base.base import BaseDatabaseWrapper as Connection
from django.db.models import Model

from django_chronis.dialects.portable import (
    CHANGES,
    OTHER_NEWS,
    READ_COMMITTED,
    RUN_LINE,
    SCHEDULE_LINE,
    SCHEDULES,
    Among,
    Columns,
    Condition,
    Dialect,
    Line,
    Locked,
    Row,
    Share,
    uniform,
)

_SERIALIZATION_FAILURE, _DEADLOCK = "40001", "40P01"
_OFF_IN_A_WORKER = ("enable_seqscan", "enable_bitmapscan", "enable_sort", "jit")
_TYPES = {
    "CharField": "text",
    "TextField": "text",
    "BigAutoField": "bigint",
    "BigIntegerField": "bigint",
    "BooleanField": "boolean",
    "DateTimeField": "timestamptz",
    "FloatField": "float8",
    "IntegerField": "integer",
    "SmallIntegerField": "smallint",
}
# A skip scan: one index probe finds the next lane with its head.
_HEAD = "SELECT lane, {1.at} AS at FROM {1.table} WHERE {1.at} IS NOT NULL%s ORDER BY lane, {1.at} LIMIT 1"
_HEADS = f"({_HEAD % ''}) UNION ALL SELECT head.* FROM {{0}}, LATERAL ({_HEAD % ' AND lane > {0}.lane'}) AS head"
_AMONG = {
    Among.ALL: "",
    Among.ONE: "owner = share.owners[1]",
    Among.THESE: "COALESCE(owner, '') = ANY(share.owners)",
    Among.OTHERS: "COALESCE(owner, '') <> ALL(share.owners)",
}
_encode = json.JSONEncoder(default=datetime.isoformat, ensure_ascii=False, separators=(",", ":")).encode


class PostgreSQL(Dialect):
    # Django gives a key spelled "varchar" a second index for LIKE, which the C collation makes needless.
    varchar = "character varying"
    naive_times = False
    in_utc = "({}) AT TIME ZONE 'UTC'"
    notifies = True
    length = "octet_length({})"
    heads_sql = (
        f"WITH RECURSIVE due AS ({_HEADS.format('due', SCHEDULE_LINE)}), ready AS ({_HEADS.format('ready', RUN_LINE)}) "
        f"SELECT 0, lane, at FROM due UNION ALL SELECT 1, lane, at FROM ready{OTHER_NEWS}"
    )
    lock_clause = " FOR NO KEY UPDATE SKIP LOCKED"
    share_clause = " FOR SHARE"
    bounded_idling = " AND set_config('idle_in_transaction_session_timeout', '30s', true) IS NOT NULL"
    clock_sql = "SELECT clock_timestamp() AT TIME ZONE 'UTC'"

    def exact_collation(self, connection: Connection) -> str | None:
        return "C"

    def begin(self, connection: Connection, idle_limit: float | None, *, is_own: bool) -> None:
        statements = [READ_COMMITTED] if is_own else []
        if idle_limit:
            # LOCAL, so that nothing leaks through a transaction pooler. A burst always outruns the statistics,
            # and the planner would then sort every due row for each batch.
            statements.append(f"SET LOCAL idle_in_transaction_session_timeout = {int(idle_limit * 1000)}")
            statements += [f"SET LOCAL {name} = off" for name in _OFF_IN_A_WORKER]
        if statements:
            with connection.cursor() as cursor:
                cursor.execute("; ".join(statements))

    def keep_offsets(self, cursor: Any) -> None:
        # Django's own reading drops the offset where USE_TZ is off, and takes several times as long.
        if adapters := getattr(cursor, "adapters", None):
            adapters.register_loader("timestamptz", _time_loader())
        else:  # psycopg2
            cursor.cursor.tzinfo_factory = timezone

    def lock_options(self, connection: Connection) -> dict[str, Any]:
        return {"no_key": True, "of": ("self",)}  # A full lock would block inserts that refer to the row.

    def is_contention(self, error: DatabaseError) -> bool:
        code = getattr(error.__cause__, "sqlstate", None) or getattr(error.__cause__, "pgcode", None)
        return code in (_SERIALIZATION_FAILURE, _DEADLOCK)

    def notify(self, connection: Connection) -> None:
        with connection.cursor() as cursor:
            cursor.execute("NOTIFY django_chronis")

    def listen(self, connection: Connection) -> bool:
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_backend_pid()")
            # A pooler gives out process ids of its own. Behind one, the notices would go to its other clients.
            is_direct = cursor.fetchone()[0] == connection.connection.info.backend_pid
            notifies = connection.connection.notifies  # A list in psycopg2, and with no timeout before psycopg 3.2.
            if can_listen := is_direct and callable(notifies) and "timeout" in inspect.signature(notifies).parameters:
                cursor.execute("LISTEN django_chronis")
        return bool(can_listen)

    def wait_for_notice(self, connection: Connection, seconds: float) -> bool:
        with connection.wrap_database_errors:
            return bool(list(connection.connection.notifies(timeout=seconds, stop_after=1)))

    def uptime(self, connection: Connection) -> float:
        with connection.cursor() as cursor:
            cursor.execute("SELECT EXTRACT(EPOCH FROM clock_timestamp() - pg_postmaster_start_time())")
            return float(cursor.fetchone()[0])

    def among(self, ids: list[Any]) -> tuple[str, list[Any]]:
        kind = "bigint" if isinstance(ids[0], int) else "text"
        return f"id = ANY(ARRAY(SELECT json_array_elements_text(%s::json)::{kind}))", [_encode(ids)]

    def lock_shares(
        self, connection: Connection, line: Line, shares: Sequence[Share], among: Among, also: Condition
    ) -> list[Locked]:
        conditions = f"lane = share.lane AND {line.at} > share.after", also.sql, _AMONG[among]
        listed = [
            {"n": n, "lane": each.lane, "most": each.most, "after": each.after or "-infinity", "owners": each.owners}
            for n, each in enumerate(shares)
        ]
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT share.n, found.* FROM json_to_recordset(%s::json) "
                "AS share(n integer, lane text, most integer, after timestamptz, owners text[]), "
                f"LATERAL (SELECT id, {self.weight(line)} FROM {line.table} "
                f"WHERE {' AND '.join(filter(None, conditions))} "
                f"ORDER BY {line.at} LIMIT share.most{self.lock_clause}) AS found",
                [_encode(listed), *also.times],
            )
            return list(cursor.fetchall())

    def insert(self, connection: Connection, model: type[Model], columns: Columns) -> None:
        batch = _Batch(model, columns)
        names = ", ".join(f'"{name}"' for name in columns)
        with connection.cursor() as cursor:
            cursor.execute(
                f"INSERT INTO {model._meta.db_table} ({names}) SELECT {', '.join(batch.values)} FROM {batch.rows}",
                batch.params,
            )

    def insert_schedule(self, connection: Connection, schedule: Row, change: Row) -> int:
        # One statement, since a round trip is a fifth of what a new schedule costs.
        new = f"WITH new AS ({self.insert_sql(SCHEDULES, tuple(schedule))} RETURNING id)"
        noted = self.insert_sql(CHANGES, ("schedule_id", *change)).replace("%s", "(SELECT id FROM new)", 1)
        with connection.cursor() as cursor:
            cursor.execute(f"{new} {noted} RETURNING schedule_id", [*schedule.values(), *change.values()])
            return int(cursor.fetchone()[0])

    def update(self, connection: Connection, model: type[Model], keys: list[Any], columns: Columns) -> None:
        batch = _Batch(model, {**columns, "id": keys})
        *values, key = batch.values
        assignments = ", ".join(f'"{name}" = {value}' for name, value in zip(columns, values, strict=True))
        table = model._meta.db_table
        with connection.cursor() as cursor:
            cursor.execute(f"UPDATE {table} SET {assignments} FROM {batch.rows} WHERE {table}.id = {key}", batch.params)


class _Batch:
    """Rows as SQL. The columns that vary travel as JSON arrays, which Python encodes fastest."""

    def __init__(self, model: type[Model], columns: Columns) -> None:
        types = _column_types(model)
        self.values: list[str] = []
        constants: list[Any] = []
        arrays: list[str] = []
        for name, values in columns.items():
            # One column always varies, so that the batch has the right number of rows.
            last_chance = not arrays and len(self.values) == len(columns) - 1
            if uniform(values) and not last_chance:
                self.values.append("NULL" if values[0] is None else f"%s::{types[name]}")
                constants += [] if values[0] is None else [values[0]]
            else:
                self.values.append(f"batch.c{len(arrays)}::{types[name]}")
                arrays.append(_encode(values))
        sources = ", ".join(["json_array_elements_text(%s::json)"] * len(arrays))
        self.rows = f"ROWS FROM ({sources}) AS batch({', '.join(f'c{n}' for n in range(len(arrays)))})"
        self.params = constants + arrays


@cache
def _column_types(model: type[Model]) -> dict[str, str]:
    fields = {field.attname: getattr(field, "target_field", field) for field in model._meta.concrete_fields}
    return {name: _TYPES[field.get_internal_type()] for name, field in fields.items()}


@cache
def _time_loader() -> Any:
    from psycopg import adapters, pq

    return adapters.get_loader(adapters.types["timestamptz"].oid, pq.Format.TEXT)
