"""Storing many schedules, and counting the queries that they cost."""

from django.db import connection
from django.test.utils import CaptureQueriesContext

from django_chronis import scheduler
from django_chronis.db.row_access import Rows
from django_chronis.schedules.definition import build


def store_many(count, **fields):
    caller = scheduler.gateway.caller(warn=lambda message: None)
    Rows(caller.store).insert([build(caller, fields, caller.store.now()) for _ in range(count)])


def queries_of(step):
    with CaptureQueriesContext(connection) as captured:
        step()
    return [query["sql"] for query in captured if "SAVEPOINT" not in query["sql"]]
