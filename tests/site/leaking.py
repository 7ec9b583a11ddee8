"""Jobs that leave something behind for the next one, and jobs that look at what they find."""

import asyncio
import os
import sys
import threading
import uuid
from contextvars import ContextVar

from asgiref.sync import sync_to_async
from django.apps import apps
from django.db import connections, transaction
from django.utils import timezone, translation

from django_chronis import scheduler
from tests.site import journal

customer = ContextVar("customer", default=None)


@scheduler.function("write_row")
def write_row(name=None, alias="default"):
    apps.get_model("auth", "Group").objects.using(alias).create(name=name or uuid.uuid4().hex)


@scheduler.function("leave_transaction")
def leave_transaction(how="atomic", alias="default", then_raise=False):
    """Writes a group whose name starts with "lost", and does not commit it."""
    if how in ("atomic", "nested", "closed"):
        for _ in range(1 + (how == "nested")):
            transaction.atomic(alias).__enter__()
    elif how == "autocommit":
        transaction.set_autocommit(False, alias)
    elif how == "driver":
        connections[alias].ensure_connection()
        connections[alias].connection.cursor().execute("BEGIN")
    else:
        connections[alias].cursor().execute("BEGIN")
    write_row(f"lost {uuid.uuid4().hex}", alias)
    if how == "closed":
        connections[alias].close()
    if then_raise:
        raise RuntimeError("It broke.")


@scheduler.function("commit_by_hand")
def commit_by_hand(name):
    """Commits its work, but leaves autocommit off."""
    transaction.set_autocommit(False)
    write_row(name)
    transaction.commit()


@scheduler.function("leave_state")
def leave_state():
    translation.activate("de")
    timezone.activate("Asia/Tokyo")
    customer.set("acme")
    connections["default"].customer = "acme"
    connections["default"].execute_wrappers.append(_refuse_query)


def _refuse_query(*args):
    raise RuntimeError("A wrapper of an earlier job is still on the connection.")


@scheduler.function("read_state")
def read_state():
    on_connection = getattr(connections["default"], "customer", None)
    apps.get_model("auth", "Group").objects.count()
    return [translation.get_language(), timezone.get_current_timezone_name(), customer.get(), on_connection]


@scheduler.function("read_schema")
def read_schema(then_set=None):
    """For django-tenants."""
    connection = connections["default"]
    if then_set:
        connection.set_schema(then_set)
    with connection.cursor() as cursor:
        cursor.execute("SELECT current_setting('search_path'), pg_backend_pid()")
        return cursor.fetchone()


@scheduler.function("session_id")
def session_id():
    """Opens a connection, and returns what the server calls it."""
    connection = connections["default"]
    with transaction.atomic(), connection.cursor() as cursor:
        if connection.vendor == "sqlite":  # A temporary table lasts as long as its connection.
            cursor.execute("CREATE TEMP TABLE IF NOT EXISTS session AS SELECT random() AS id")
        asked = {"sqlite": "id FROM session", "mysql": "connection_id()", "postgresql": "pg_backend_pid()"}
        cursor.execute(f"SELECT {asked[connection.vendor]}")
        return cursor.fetchone()[0]


@scheduler.function("exit_process")
def exit_process():
    """Only for a job with a timeout or `isolate`: in a thread it would end the worker."""
    journal.write("call")
    os._exit(7)


@scheduler.function("fork")
def fork(how="exit"):
    """Returns the fork's exit status: 3 if it exits, 1 if it raises and 0 if it returns."""
    if pid := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    if how == "exit":
        sys.exit(3)
    if how == "raise":
        raise RuntimeError("The fork broke.")
    return "from the fork"


class Unshowable(Exception):
    def __str__(self):
        sys.exit(1)

    @property
    def __notes__(self):
        sys.exit(1)


class ExitsWhenPickled(Exception):
    def __reduce__(self):
        sys.exit(1)


class ExitsWhenUnpickled(Exception):
    def __reduce__(self):
        return sys.exit, (1,)


@scheduler.function("raise_odd")
def raise_odd(how="bytes"):
    raise {
        "bytes": SyntaxError("bad", ("file.py", 1, 1, b"text")),
        "unshowable": Unshowable(),
        "lock": RuntimeError(threading.Lock()),
        "pickling": ExitsWhenPickled(),
        "unpickling": ExitsWhenUnpickled(),
    }[how]


@scheduler.function("in_task")
async def in_task(name, *args):
    """This and the next two call one of the functions above, each in one of the ways that an async job can."""
    return globals()[name](*args)


@scheduler.function("in_sync_thread")
async def in_sync_thread(name, *args):
    return await sync_to_async(globals()[name])(*args)


@scheduler.function("in_shared_thread")
async def in_shared_thread(name, *args):
    return await asyncio.to_thread(globals()[name], *args)


@scheduler.callback("leaky_callback")
def leaky_callback(job_id, job_info):
    journal.append({"what": "callback", "found": read_state()})
    leave_transaction()
    leave_state()


def deliver(event):
    """For a function adapter. The payload names one of the functions above."""
    journal.append({"what": "event", "result": globals()[event["payload"]["call"]]()})
