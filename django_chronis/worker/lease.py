"""A worker's row: the proof that it is alive, and the notice of what it serves."""

import json
import os
import secrets
import socket
from collections.abc import Callable
from dataclasses import asdict
from datetime import datetime, timedelta
from typing import Any

from django_chronis.conf import Settings
from django_chronis.db.clock import elapsed
from django_chronis.models import Worker
from django_chronis.models.capabilities import Capabilities
from django_chronis.store.store import Store

# Fractions of the lease.
RENEW_AFTER = 0.25
_SHAKY_AFTER = 0.5
_GIVE_UP_AFTER = 0.85  # Leaves time to stop what can be stopped before another worker may start it again.
_KILL_AFTER = 0.93


class Lease:
    def __init__(self, store: Store, settings: Settings, capabilities: Callable[[], Capabilities]) -> None:
        self._store, self._settings, self._offer = store, settings, capabilities
        self._host = socket.gethostname()
        self.id = f"{self._host[:150]}:{os.getpid()}:{secrets.token_hex(3)}"
        self.seconds = settings.lease
        self.problem: str | None = None
        self.polling_since: datetime | None = None
        self.polled_at: datetime | None = None
        self._published: Capabilities | None = None
        self._renewed = float("-inf")
        self._doubt_until = 0.0

    def is_held(self) -> bool:
        return elapsed() - self._renewed < self.seconds * _GIVE_UP_AFTER

    @property
    def safe_until(self) -> float:
        """A little after `is_held` ends, so that the worker, if it can, stops its jobs itself and says why."""
        return self._renewed + self.seconds * _KILL_AFTER

    def may_judge_others(self) -> bool:
        """After an outage the others need a lease's time to show that they are alive."""
        now = elapsed()
        return now - self._renewed < self.seconds * _SHAKY_AFTER and now >= self._doubt_until

    def doubt(self) -> None:
        self._doubt_until = elapsed() + self.seconds

    def polled(self, now: datetime, *, after_break: bool = False) -> datetime:
        """Note a poll, and return since when there has been no break in them."""
        longest = timedelta(seconds=self._settings.poll_interval + self.seconds)
        away = self.polled_at is None or now - self.polled_at > longest
        if after_break or self.polling_since is None or (away and self._store.clock.manual is None):
            self.polling_since = now
        self.polled_at = now
        return self.polling_since

    def join(self) -> None:
        store = self._store
        self._doubt_until = elapsed() + self.seconds - store.dialect.uptime(store.connection)
        self._renewed = elapsed()
        self.polled(store.now())
        self.renew()

    def renew(self) -> None:
        """Also brings back a row that others have marked lost: the fence on each run keeps that safe."""
        capabilities = self._offer()
        asked = self._store.atomically(lambda: self._write(capabilities))
        if elapsed() - self._renewed > self.seconds * _SHAKY_AFTER:
            self.doubt()
        self._renewed, self._published = asked, capabilities

    def _write(self, capabilities: Capabilities) -> float:
        asked, now = elapsed(), self._store.now()
        values: dict[str, Any] = {
            "lease_until": now + timedelta(seconds=self.seconds),
            "polled_at": self.polled_at or now,
            "polling_since": self.polling_since,
            "problem": self.problem,
            "ended_at": None,
            "lost": False,
        }
        row = self._store.workers.filter(id=self.id)
        if capabilities != self._published:
            values["offer_json"] = json.dumps(asdict(capabilities))
        if self._published is None or not row.update(**values):
            self._store.delete(row)
            values["offer_json"] = json.dumps(asdict(capabilities))
            sizes = {"concurrency": self._settings.concurrency, "poll_interval": self._settings.poll_interval}
            place = {"id": self.id, "host": self._host, "pid": os.getpid()}
            self._store.insert([Worker(started_at=now, lease=self.seconds, **place, **sizes, **values)])
        return asked

    def leave(self, *, keep_row: bool) -> None:
        store, row = self._store, self._store.workers.filter(id=self.id)
        store.atomically(
            lambda: row.update(ended_at=store.now(), polling_since=None) if keep_row else store.delete(row)
        )
