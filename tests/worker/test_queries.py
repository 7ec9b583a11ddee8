"""The cost of a poll and of a batch, counted in queries and read from query plans."""

import json
import re
from dataclasses import replace
from datetime import timedelta

import pytest
from django.db import connection
from django.db.models import F

from django_chronis import current_run, scheduler
from django_chronis.api.worker_configs import event_stream
from django_chronis.execution.executor import InlineExecutor
from django_chronis.models import Run
from django_chronis.models.routes import ADDRESSED_TO_NOBODY
from django_chronis.worker.inline import inline_engine, store_outcomes
from tests.queries import queries_of, store_many


@pytest.fixture
def engine(clock, monkeypatch):
    monkeypatch.setattr(InlineExecutor, "capacity", lambda self, concurrency: 500)
    caller = scheduler.gateway.caller()
    stream = event_stream(caller, print, ADDRESSED_TO_NOBODY)
    with inline_engine(replace(scheduler.gateway.worker_config(caller), stream=stream)) as engine:
        yield engine


def rows_read(sql):
    """Rows that the query reads; on SQLite, tens of virtual machine steps."""
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute(f"EXPLAIN (ANALYZE, FORMAT JSON) {sql}")
            plan = json.dumps(cursor.fetchone()[0])
            return sum(map(float, re.findall(r'"(?:Actual Rows|Rows Removed by Filter)": ([\d.]+)', plan)))
        if connection.vendor == "mysql":
            cursor.execute("ANALYZE TABLE django_chronis_schedule")  # As InnoDB does by itself within seconds.
            cursor.execute("FLUSH STATUS")
            cursor.execute(sql)
            cursor.execute("SHOW SESSION STATUS LIKE 'Handler_read%%'")
            return sum(int(count) for _, count in cursor.fetchall())
        ticks = []
        connection.connection.set_progress_handler(lambda: ticks.append(1), 10)
        cursor.execute(sql).fetchall()
        connection.connection.set_progress_handler(None, 0)
        return len(ticks)


@pytest.mark.django_db(transaction=True)
def test_an_idle_poll_is_one_indexed_query_however_much_is_stored_or_unserved(engine, clock):
    overdue = clock.now - timedelta(hours=1)
    store_many(1000, function="note", hours=1)
    store_many(1000, function="unserved", when=overdue)
    store_many(1000, owner="user:7", when=overdue)
    (sql,) = queries_of(engine.poll)
    assert rows_read(sql) < 100
    assert not Run.objects.exists()


@pytest.mark.parametrize("function", ["note", "fail"])
def test_a_batch_makes_as_many_queries_for_two_hundred_as_for_two(engine, clock, function):
    def cycle(count):
        store_many(
            count, function=function, seconds=3600, next_run_time=clock.now, max_retries=1, retry_delay_seconds=0
        )
        steps = [engine.poll, engine.completer.store_batch] * (2 if function == "fail" else 1)
        return [len(queries_of(step)) for step in steps]

    cycle(1)
    few, many = cycle(2), cycle(200)
    assert few == many
    assert max(many) <= 7
    assert Run.objects.filter(finished_at__isnull=False).count() == 203


def test_a_batch_of_large_outcomes_is_split_to_fit_the_databases_packets(engine, clock):
    scheduler.register_job_function("large", lambda: current_run().run_id + "x" * 65_000)
    store_many(300, function="large", when=clock.now)
    engine.poll()
    store_outcomes(engine)
    assert Run.objects.filter(status="succeeded", result_json__contains=F("id")).count() == 300
