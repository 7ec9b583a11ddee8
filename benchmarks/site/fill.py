"""Storing more work than the public calls can. Every row is one that the product built, or a copy of one."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from functools import cache
from typing import Any

from django.db import connection, transaction
from django.db.models import Model

from benchmarks.order import WAITING_FOR_EACH_DUE, Order
from benchmarks.site import due as jobs
from django_chronis import scheduler
from django_chronis.db.row_access import Rows
from django_chronis.models import BlockedRun, Run, Schedule, Step
from django_chronis.models.instances import column_names, copied, new_row
from django_chronis.schedules.definition import build

STORED_FOR_EACH_DUE = 10


def fill(order: Order) -> None:
    match order.work:
        case "stock":
            _stock(order.size)
        case "among-stored":
            _bring_forward(order.choose_due_times()[0])
        case "unserved":
            overdue = scheduler.gateway.caller().store.now() - timedelta(hours=1)
            _clone_schedules(_draft(function="job", when=overdue, queue="elsewhere"), order.size, "0")
        case "future":
            _clone_schedules(_draft(function="job", when=_in_a_week()), order.size, "n")
        case "future-owners":
            _clone_schedules(
                _draft(function="job", when=_in_a_week(), owner="user"), order.size, "n", owner="'user:' || n"
            )
        case "rules":
            rows = [_rule(number, due) for number, due in enumerate(order.choose_due_times())]
            with transaction.atomic():
                Rows(scheduler.gateway.caller().store).insert(rows)
        case "beside-limit" | "beside-lock":
            _clone_waiting(WAITING_FOR_EACH_DUE * order.size - 1)
            jobs.store(order)


def _rule(number: int, due: datetime) -> Schedule:
    row = copied(_draft(when=due))
    row.job_id, row.payload_json = f"r_{secrets.token_hex(8)}", f'{{"number": {number}}}'
    return row


@cache
def _draft(**fields: Any) -> Schedule:
    caller = scheduler.gateway.caller()
    return build(caller, fields | ({"args": [0]} if "function" in fields else {}), caller.store.now())


def _in_a_week() -> datetime:
    return scheduler.gateway.caller().store.now() + timedelta(days=7)


def _stock(size: int) -> None:
    """One-shots to come, each with one old run that is too young to be pruned."""
    now, done = scheduler.gateway.caller().store.now(), {"last_sequence": "1", "open_from": "1"}
    run = new_row(Run, "default", sequence=1, status="succeeded", attempt=1, worker="gone", created_at=now)
    run.id, run.schedule_id, run.scheduled_for, run.finished_at = "run_", 1, now, now
    then = f"now() - interval '1 day' - ({size} - n) * interval '1 second' * {min(1, 1e6 / size)}"
    times = dict.fromkeys(("scheduled_for", "created_at", "due_at", "started_at", "finished_at"), then)
    with _indexed_afterwards(Schedule, Run):
        _clone_schedules(_draft(function="job", when=_in_a_week()), size, "n", **done)
        _clone(run, size, id="'run_' || lpad(to_hex(n), 26, '0')", schedule_id="n + 1", **times)


def clone_sleeper(size: int) -> None:
    """Copies of the one workflow that sleeps, each with its step, and each to wake a second after the last."""
    run, step = Run.objects.get(), Step.objects.get()
    run_id = "'run_' || lpad(to_hex(n), 26, '0')"
    step_id, later = f"{run_id} || '{step.id.removeprefix(run.id)}'", " + n * interval '1 second'"
    with _indexed_afterwards(Run, Step):
        _clone(run, size, id=run_id, at_steps=step_id, due_at=f"due_at{later}", ready_at=f"ready_at{later}")
        _clone(step, size, id=step_id, run_id=run_id, wake_at=f"wake_at{later}")


@contextmanager
def _indexed_afterwards(*models: type[Model]) -> Iterator[None]:
    """Building an index or checking a key once is several times faster than doing so for each row."""
    tables = [model._meta.db_table for model in models]
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(_DETACHABLE, [tables, tables])
        detachable = cursor.fetchall()
        for drop, _ in detachable:
            cursor.execute(drop)
        yield
        for _, restore in detachable:
            cursor.execute(restore)


_DETACHABLE = """
SELECT format('DROP INDEX %%s', indexrelid::regclass), pg_get_indexdef(indexrelid)
FROM pg_index WHERE indrelid::regclass::text = ANY(%s) AND NOT indisunique
UNION ALL
SELECT format('ALTER TABLE %%s DROP CONSTRAINT %%I', conrelid::regclass, conname),
       format('ALTER TABLE %%s ADD CONSTRAINT %%I %%s', conrelid::regclass, conname, pg_get_constraintdef(oid))
FROM pg_constraint WHERE conrelid::regclass::text = ANY(%s) AND contype IN ('f', 'u')
"""


def _clone_schedules(draft: Schedule, size: int, seconds_later: str, **columns: str) -> None:
    slot = f"next_slot + {seconds_later} * interval '1 second'"
    args = f"'[' || n / {STORED_FOR_EACH_DUE} || ']'"
    job_id = "'j_' || left(md5(n::text), 16)"
    _clone(draft, size, id="n + 1", job_id=job_id, args_json=args, next_slot=slot, due_at=slot, **columns)


def _clone_waiting(size: int) -> None:
    """Copies of the one run that the worker has made to wait, each with its schedule."""
    run = Run.objects.select_related("schedule").get(status="pending")
    run_id, schedule_id = "'run_' || lpad(to_hex(n), 26, '0')", f"{Schedule.objects.latest('id').id} + 1 + n"
    schedules = Schedule._meta.db_table
    with connection.cursor() as cursor:
        with transaction.atomic():
            _clone(run.schedule, size, id=schedule_id, job_id="'j_' || left(md5(n::text), 16)")
            _clone(run, size, id=run_id, schedule_id=schedule_id)
            if run.waits_for:
                _clone(BlockedRun.objects.get(), size, id=run_id)
            cursor.execute(f"SELECT setval(pg_get_serial_sequence(%s, 'id'), max(id)) FROM {schedules}", [schedules])
        cursor.execute(f"VACUUM ANALYZE {schedules}, {Run._meta.db_table}, {BlockedRun._meta.db_table}")


def _clone(row: Model, size: int, **columns: str) -> None:
    """Insert copies of a row, numbered `n` from 0, with the SQL in `columns` in place of its own values."""
    fields, quote = row._meta.concrete_fields, connection.ops.quote_name
    names = column_names(type(row))
    original = ", ".join(f"%s::{field.cast_db_type(connection)} AS {quote(field.column)}" for field in fields)
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO {row._meta.db_table} ({', '.join(map(quote, names))}) "
            f"SELECT {', '.join(columns.get(name, quote(name)) for name in names)} "
            f"FROM (SELECT {original}) original, generate_series(0, {size - 1}) n",
            [getattr(row, name) for name in names],
        )


def _bring_forward(due: datetime) -> None:
    """Snooze every tenth stored schedule to `due`: each time another tenth, so that none is warm in the cache."""
    with connection.cursor() as cursor:
        cursor.execute(
            f"SELECT id FROM {Schedule._meta.db_table} WHERE id <= %s ORDER BY last_sequence, id LIMIT 1",
            [STORED_FOR_EACH_DUE],
        )
        cursor.execute(
            f"UPDATE {Schedule._meta.db_table} "
            "SET next_slot = %s, due_at = %s, armed_at = now(), status = 'scheduled', ended_at = NULL "
            "WHERE mod(id - %s, %s) = 0",
            [due, due, cursor.fetchone()[0], STORED_FOR_EACH_DUE],
        )
