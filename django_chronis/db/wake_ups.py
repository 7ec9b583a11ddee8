"""Telling workers that something has just come due. It is only a hint: polling finds the same work a moment later."""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from functools import partial

from django.db import Error

from django_chronis.conf import site_settings
from django_chronis.db.clock import elapsed
from django_chronis.db.store import Store

_QUIET_SECONDS = 0.01  # A process sends no second notice within this time, so a worker looks once more after it.
_WAIT_SECONDS = 0.25
_CHECK_SECONDS = 30
_RETRY_SECONDS = 5
_sent_at: dict[str, float] = {}


def wake_workers(store: Store, due_at: datetime | None) -> None:
    # A caller who commits by hand gets no hook, and a notice that failed would abort the caller's transaction.
    if due_at and store.dialect.notifies and not store.commits_by_hand:
        # After the commit, since PostgreSQL lets only one transaction that holds a notice commit at a time.
        store.connection.on_commit(partial(_send, store, due_at))


def _send(store: Store, due_at: datetime) -> None:
    if elapsed() - _sent_at.get(store.alias, 0) < _QUIET_SECONDS:
        return
    settings = site_settings()
    if settings.notify and (due_at - store.clock.estimate()).total_seconds() < settings.poll_interval:
        _sent_at[store.alias] = elapsed()
        with suppress(Error):
            store.dialect.notify(store.connection)


class Listener:
    """The step of a thread with a connection of its own. Trouble here is no trouble of the worker's."""

    def __init__(self, store: Store, wake: Callable[[], object]) -> None:
        self._store, self._wake = store, wake
        self._checked_at = float("-inf")
        self._was_woken = False

    def step(self) -> float | None:
        store, dialect = self._store, self._store.dialect
        try:
            if elapsed() - self._checked_at > _CHECK_SECONDS:  # Also shows whether the link is alive.
                if not dialect.listen(store.connection):
                    store.disconnect()
                    return None
                self._checked_at = elapsed()
            woken = dialect.wait_for_notice(store.connection, 2 * _QUIET_SECONDS if self._was_woken else _WAIT_SECONDS)
        except Error:
            store.disconnect()
            self._checked_at = float("-inf")
            return _RETRY_SECONDS
        if woken or self._was_woken:
            self._wake()
        self._was_woken = woken
        return 0
