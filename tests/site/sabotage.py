"""Faults that a test can plant in a worker process, by naming one in TEST_SABOTAGE."""

import os
import signal
import sys

from django.db import OperationalError

from django_chronis.db.dialects.postgresql import PostgreSQL
from django_chronis.engine import claim, finish
from django_chronis.state import transitions
from django_chronis.store.store import Store
from tests.site import journal


def fence():
    finish.still_owns = lambda claimed, stored: stored is not None


def pause_before_claiming():
    """A worker that has read pending runs waits at a gate before it claims them."""
    lock_pending = claim.lock_pending

    def read_and_wait(*args):
        schedules, owners = lock_pending(*args)
        journal.append({"what": "read", "pid": os.getpid()})
        if schedules:
            journal.wait_at("claim")
        return schedules, owners

    claim.lock_pending = read_and_wait


def lock():
    pause_before_claiming()
    Store.locking = lambda self, rows, skip_locked=False: rows
    PostgreSQL.lock_clause = ""


def freeze():
    """Stop this process inside its first transaction that starts a run."""
    start_run = transitions.start_run

    def start_and_freeze(*args, **kwargs):
        transitions.start_run = start_run
        print("freezing", file=sys.stderr, flush=True)
        signal.raise_signal(signal.SIGSTOP)  # After os.kill, this thread could run on and commit.
        start_run(*args, **kwargs)

    transitions.start_run = start_and_freeze


def unanswered_commit():
    """The first claim commits, but the worker is told that the connection broke."""
    atomically = Store.atomically

    def commit_and_fail(self, work, **options):
        result = atomically(self, work, **options)
        if self.runs.running().exists():
            Store.atomically = atomically
            raise OperationalError("server closed the connection unexpectedly")
        return result

    Store.atomically = commit_and_fail


def dying_thread():
    from django_chronis.worker.maintenance import Maintenance

    Maintenance.pass_on_stops = lambda self: sys.exit()


def places():
    """Count no running run against any limit."""
    from django_chronis.state import limits

    limits.holders = lambda store, queue_limits: {}


def taken_for_quick():
    """The worker has learnt that `wait` ends at once."""
    from django_chronis.runners.runner import Runner

    make = Runner.__init__

    def make_with_experience(self, *args):
        make(self, *args)
        self._usual_seconds["wait"] = 0.001

    Runner.__init__ = make_with_experience


def keep_the_reserve():
    from django_chronis.engine.reserve import Reserve

    taken_for_quick()
    Reserve._may_start = lambda self, claimed_at: self._is_open


def kill_with_a_reserve():
    from django_chronis.engine.reserve import Reserve

    taken_for_quick()
    Reserve.add = lambda self, executions, claimed_at: executions and signal.raise_signal(signal.SIGKILL)
