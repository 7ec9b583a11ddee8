"""Faults that a test can plant in a worker process, by naming one in TEST_SABOTAGE."""

import os
import signal
import sys

from django.db import OperationalError

from django_chronis.db.store import Store
from django_chronis.dialects.postgresql import PostgreSQL
from django_chronis.worker import claim, finish
from tests.site import journal


def fence():
    finish.still_owns = lambda claimed, stored: True


def step_fence():
    """A step is recorded whoever owns its run."""
    fenced = PostgreSQL.fenced

    def for_any_attempt(self, connection, attempt, *args, **options):
        return fenced(self, connection, {"id": attempt["id"]}, *args, **options)

    PostgreSQL.fenced = for_any_attempt


def forget_steps():
    """A step that has succeeded is called again on replay."""
    from django_chronis.workflows import step_calls

    open_step = step_calls._open

    def open_as_unfinished(journal, place):
        step = open_step(journal, place)
        step.status = "waiting"
        return step

    step_calls._open = open_as_unfinished


def reread_messages():
    from django_chronis.models import Message
    from django_chronis.workflows import wait_records

    wait_records.unread_messages = lambda store, step: Message.objects.filter(run_id=step.run_id).order_by("id")


def wake_twice():
    """A workflow that has gone on from its gather is resumed once more."""
    from django_chronis.runs.outcome import Outcome
    from django_chronis.statuses import RunStatus
    from django_chronis.workflows.replay import Replay

    conclude = Replay.conclude

    def conclude_or_wait(self, outcome):
        has_gone_on = any(each["run_id"] == self.run.run_id for each in journal.read("went on"))
        is_again = has_gone_on and journal.is_first("woken")
        return Outcome(RunStatus.PENDING, at_steps=()) if is_again else conclude(self, outcome)

    Replay.conclude = conclude_or_wait


def pause_before_claiming():
    """A worker that has read pending runs waits at a gate before it claims them."""
    with_definitions = claim.with_definitions

    def read_and_wait(*args):
        found = with_definitions(*args)
        journal.append({"what": "read", "pid": os.getpid()})
        if found:
            journal.wait_at("claim")
        return found

    claim.with_definitions = read_and_wait


def lock():
    pause_before_claiming()
    Store.locking = lambda self, rows, skip_locked=False: rows
    PostgreSQL.lock_clause = ""


def freeze():
    """Stop this process inside its first transaction that starts a run."""
    start_run = claim.start_attempt

    def start_and_freeze(*args, **kwargs):
        claim.start_attempt = start_run
        print("freezing", file=sys.stderr, flush=True)
        signal.raise_signal(signal.SIGSTOP)  # After os.kill, this thread could run on and commit.
        start_run(*args, **kwargs)

    claim.start_attempt = start_and_freeze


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
    from django_chronis.worker import admission

    admission.holders = lambda store, queue_limits: {}


def taken_for_quick():
    """The worker has learnt that `wait` ends at once."""
    from django_chronis.execution.runner import Runner

    make = Runner.__init__

    def make_with_experience(self, *args):
        make(self, *args)
        self.usual_seconds = 0.001

    Runner.__init__ = make_with_experience


def keep_the_reserve():
    from django_chronis.worker.reserve import Reserve

    taken_for_quick()
    Reserve._may_start = lambda self, claimed_at: self._is_open


def kill_with_a_reserve():
    from django_chronis.worker.reserve import Reserve

    taken_for_quick()
    Reserve.add = lambda self, executions, claimed_at: executions and signal.raise_signal(signal.SIGKILL)


def taken_for_quick_always():
    from django_chronis.worker.reserve import Reserve

    Reserve.size = lambda self: 250 if self._is_open else 0


def give_back_unstored():
    """No outcome is stored. The worker gives its reserve back, reserves more, finds threads for those, and dies."""
    from django_chronis.worker.finish import Completer
    from django_chronis.worker.reserve import Reserve

    mark_started = Reserve._mark_started

    def mark_and_die(self, executions):
        mark_started(self, executions)
        signal.raise_signal(signal.SIGKILL)

    Completer.store_batch = lambda self: False
    Reserve.size = lambda self: 0 if len(self) else 60
    Reserve._room = lambda self: 20 if self._given_back else 0
    Reserve._mark_started = mark_and_die
