"""Workflows for the chaos run. Each pass writes down what its steps and waits gave it, and each step that it ran."""

import secrets
import time

from django.contrib.auth.models import Group
from django.db import connection

from django_chronis import current_run
from django_chronis.workflows import ChildFailed, gather, receive, sleep, step
from tests.chaos import jobs
from tests.site import journal
from tests.tasks.library import task

MESSAGES = 3
CHILDREN = 4


def _call(name, seconds, gated):
    """Its value is another at each call."""
    journal.write("step", name=name)
    time.sleep(seconds)
    if gated:
        journal.wait_at(f"attempt-{current_run().attempt}")
    return secrets.token_hex(4)


@step
def call(name):
    return _call(name, 0.1, False)


@step(atomic=True)
def book(name, gated=False):
    # It lingers so that faults find it, but not while it holds the whole of SQLite.
    token = _call(name, 0 if connection.vendor == "sqlite" else 0.3, gated)
    Group.objects.create(name=f"step/{current_run().run_id}/{name}/{token}")
    return token


@step(atomic=True, retry=1, retry_delay=0.1)
def book_on_retry(name, gated=False):
    """Its first try leaves a record, so that only the fence, and no primary key, refuses a second commit."""
    if journal.is_first(current_run().step_id):
        Group.objects.create(name=f"lost by {current_run().step_id}")
        raise RuntimeError("Failing on purpose.")
    return book(name, gated)


def take(function, name, **arguments):
    journal.write("passed", name=name, value=function(name, **arguments), atomic=function is not call)


@task
def line(parent=None, position=None, gated=False):
    take(book_on_retry, "line", gated=gated)
    journal.write("child", parent=parent, position=position)
    return jobs.end()


@task
def order(limit=None):
    take(book_on_retry, "stock")
    take(call, "charge")
    for position in range(MESSAGES):
        journal.write("received", position=position, payload=receive("note"))
        take(book_on_retry if position % 2 else book, f"note {position}")
    sleep(0.1)
    found = gather((line.prepare(current_run().run_id, n) for n in range(CHILDREN)), limit, errors="return")
    # Nothing follows that could replay it, so an attempt that gets here twice was woken twice.
    journal.write("went on", values=[None if isinstance(each, ChildFailed) else each for each in found])
    return jobs.end()
