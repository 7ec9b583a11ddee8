"""Calling a job on the caller's connections and inside its transactions, as `simulate` does in a TestCase."""

import re
from collections.abc import Callable
from contextlib import suppress
from contextvars import Context
from typing import Any, TypeVar, cast

from django.db import DatabaseError, connections
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.transaction import TransactionManagementError

from django_chronis.errors import RolledBack
from django_chronis.execution.forks import ending_forks
from django_chronis.execution.invocation import judged_failure
from django_chronis.execution.job_connections import Snapshot
from django_chronis.execution.open_transactions import OUTER_BLOCKS, in_transaction, left_open, with_rollback
from django_chronis.logs import logger
from django_chronis.runs.outcome import Outcome
from django_chronis.statuses import FAILURES

T = TypeVar("T")

_BEGIN = re.compile(r"\s*(BEGIN(?!\s+NOT\s+ATOMIC)|START\s+TRANSACTION)\b", re.IGNORECASE)


def under_savepoints(work: Callable[..., T], *args: Any) -> T:
    """As `as_request`, but the caller's connections are put back as they were, instead of being replaced.

    A failed query undoes the job's writes instead of breaking the transaction. Any other failure keeps them.
    """
    for alias in connections:
        with suppress(Exception):  # An alias whose driver is missing is a problem only for those who use it.
            connections[alias]
    marks = [_Mark(connection) for connection in connections.all(initialized_only=True)]
    try:
        return _undo(cast(T, Context().run(ending_forks, _with_commits, marks, work, *args)), marks)
    except BaseException:
        _undo(None, marks)
        raise


def _with_commits(marks: list["_Mark"], work: Callable[..., T], *args: Any) -> T:
    """What the function's own `atomic` blocks have left to do on commit is done as it returns."""
    result = work(*args)
    try:
        for mark in marks:
            mark.call_commit_hooks()
    except Exception as error:
        if not isinstance(result, Outcome):
            raise
        return cast(T, judged_failure(error))
    return result


def _undo(result: T, marks: list["_Mark"]) -> T:
    open_on, broken_on = [], []
    while marks:
        mark = marks.pop()
        if mark.roll_back_left_open():
            open_on.append(mark.connection.alias)
        if not mark.release():
            broken_on.append(mark.connection.alias)
    if open_on or not broken_on or (isinstance(result, Outcome) and result.status in FAILURES):
        return with_rollback(result, left_open(open_on))
    error = RolledBack(
        f"A query failed inside the test's transaction on the database {broken_on[0]!r}, so the function's work there "
        "was rolled back. Put `with transaction.atomic():` around a query whose error it catches."
    )
    return with_rollback(result, error)


class _Mark:
    """Where one of the caller's connections stood before the call."""

    def __init__(self, connection: BaseDatabaseWrapper) -> None:
        self.connection = connection
        self._depth = len(connection.atomic_blocks)
        self._in_callers_transaction = in_transaction(connection)
        # Not `atomic`, in which a job's own `atomic(durable=True)` would raise.
        self._savepoint = connection.savepoint() if connection.in_atomic_block else None
        self._snapshot = Snapshot(connection)
        if connection.in_atomic_block:
            connection.execute_wrappers.append(_refuse_begin)
            vars(connection)[OUTER_BLOCKS] = self._depth
        self._hooks_before = len(connection.run_on_commit)
        self._never_commits = bool(self._depth) and all(
            getattr(each, "_from_testcase", False) for each in connection.atomic_blocks
        )
        if self._never_commits:
            vars(connection)["on_commit"] = self._on_commit

    def _on_commit(self, func: Callable[[], object], robust: bool = False) -> None:
        """A test's transaction is not there in production, so outside any other a hook is called at once."""
        type(self.connection).on_commit(self.connection, func, robust)
        self.call_commit_hooks()

    def call_commit_hooks(self) -> None:
        connection = self.connection
        is_settled = (
            self._never_commits and len(connection.atomic_blocks) == self._depth and not connection.needs_rollback
        )
        while is_settled and len(connection.run_on_commit) > self._hooks_before:
            hook: Any = connection.run_on_commit.pop(self._hooks_before)
            _, func, robust = hook
            try:
                func()
            except Exception:
                if not robust:
                    raise
                logger.exception("An on_commit callback raised.")

    def roll_back_left_open(self) -> bool:
        """Also undoes the call's changes to the connection object. True if it left a transaction open."""
        connection = self.connection
        self._snapshot.restore()
        blocks = connection.atomic_blocks[self._depth :]
        for block in reversed(blocks):
            connection.set_rollback(True)
            block.__exit__(None, None, None)
        if self._in_callers_transaction or connection.connection is None:
            return bool(blocks)
        if was_open := in_transaction(connection):
            connection.rollback()
        if connection.autocommit != connection.settings_dict["AUTOCOMMIT"]:
            connection.set_autocommit(connection.settings_dict["AUTOCOMMIT"])
        return was_open or bool(blocks)

    def release(self) -> bool:
        """False if the call broke the caller's transaction, so that its writes had to be undone."""
        if self._savepoint is None:
            return True
        if not self.connection.needs_rollback:
            with suppress(DatabaseError):  # PostgreSQL refuses it after a failed query.
                self.connection.savepoint_commit(self._savepoint)
                return True
        self.connection.set_rollback(False)
        self.connection.savepoint_rollback(self._savepoint)
        return False


def _refuse_begin(execute: Callable[..., Any], sql: Any, *others: Any) -> Any:
    """PostgreSQL would ignore it, and MySQL would commit the test's transaction."""
    if isinstance(sql, str) and _BEGIN.match(sql):
        raise TransactionManagementError(
            f"{sql.strip()[:40]!r} cannot open a transaction inside the test's own. "
            "Use `with transaction.atomic():`, or a TransactionTestCase."
        )
    return execute(sql, *others)
