"""A worker's row: the proof that it is making progress, and the notice of what it serves."""

import json
import os
import secrets
import socket
from dataclasses import asdict
from datetime import datetime, timedelta
from typing import Any

from django_chronis.conf import Settings
from django_chronis.db.store import Store
from django_chronis.models import PollingSpan
from django_chronis.models.capabilities import Capabilities
from django_chronis.schedules.coverage import Coverage

# Fractions of the lease.
RENEW_AFTER = 0.25
SHAKY_AFTER = 0.5
_GIVE_UP_AFTER = 0.85  # Leaves time to stop what can be stopped before another worker may start it again.
_KILL_AFTER = 0.93
_LONGEST_RENEWAL = 5  # Seconds.


def renewal_interval(lease_seconds: float) -> float:
    return min(lease_seconds * RENEW_AFTER, _LONGEST_RENEWAL)


class Lease:
    def __init__(self, store: Store, settings: Settings) -> None:
        self._store, self._settings, self._elapsed = store, settings, store.clock.elapsed
        self._host = socket.gethostname()
        self.id = f"{self._host[:150]}:{os.getpid()}:{secrets.token_hex(3)}"
        self.seconds = settings.lease
        self._coverage: Coverage | None = None  # None while it is not polling.
        self._polled_at: datetime | None = None
        self._stopped: tuple[datetime, datetime] | None = None  # The two ends of the last span that is over.
        self._published: Capabilities | None = None
        self._counts_from = float("-inf")
        self._doubt_until = 0.0

    def is_held(self) -> bool:
        return self._elapsed() - self._counts_from < self.seconds * _GIVE_UP_AFTER

    @property
    def safe_until(self) -> float:
        """A little after `is_held` ends, so that the worker, if it can, stops its jobs itself and says why."""
        return self._counts_from + self.seconds * _KILL_AFTER

    def may_judge_others(self) -> bool:
        """After an outage the others need a lease's time to show that they are alive."""
        now = self._elapsed()
        return now - self._counts_from < self.seconds * SHAKY_AFTER and now >= self._doubt_until

    def doubt(self) -> None:
        self._doubt_until = self._elapsed() + self.seconds

    def polled(self, now: datetime) -> Coverage:
        """Note a poll. Returns since when this worker has had no break, and when workers were up before that."""
        longest = timedelta(seconds=self._settings.poll_interval + self.seconds)
        coverage = self._coverage
        if coverage is None or self._polled_at is None or now - self._polled_at > longest:
            coverage = self._coverage = Coverage(now, self._store)
        self._polled_at = now
        return coverage

    @property
    def is_polling(self) -> bool:
        return self._coverage is not None

    def stop_polling(self) -> None:
        """A later poll, if there is one, comes after a break. It makes no query."""
        if coverage := self._coverage:
            self._stopped, self._coverage = (coverage.since, self._covered_until()), None

    def _covered_until(self) -> datetime:
        now = self._store.clock.estimate()
        return min(now, (self._polled_at or now) + timedelta(seconds=self._settings.poll_interval))

    def store_end_of_span(self) -> None:
        if stopped := self._stopped:
            self._store.all(PollingSpan).filter(worker=self.id, since=stopped[0]).update(until=stopped[1])

    def _store_span(self, since: datetime, offer_json: str) -> None:
        """A worker that crashes counts as up until its next renewal was due: better a late run than a lost one."""
        until = self._covered_until() + timedelta(seconds=renewal_interval(self.seconds))
        spans = self._store.all(PollingSpan)
        if not spans.filter(worker=self.id, since=since).update(until=until):
            spans.create(worker=self.id, since=since, until=until, offer_json=offer_json)

    def join(self, served: Capabilities) -> None:
        store = self._store
        self._doubt_until = self._elapsed() + self.seconds - store.dialect.uptime(store.connection)
        self._counts_from = self._elapsed()
        self.polled(store.now())
        self.renew(served)

    def renew(self, served: Capabilities, *, problem: str | None = None, stalled_for: float = 0) -> None:
        """Let the lease count from the worker's latest progress, which was `stalled_for` seconds ago."""
        asked = self._store.atomically(lambda: self._write(served, problem, stalled_for))
        if self._elapsed() - self._counts_from > self.seconds * SHAKY_AFTER:
            self.doubt()
        self._counts_from, self._published = asked - stalled_for, served

    def _write(self, served: Capabilities, problem: str | None, stalled_for: float) -> float:
        asked, now, coverage = self._elapsed(), self._store.now(), self._coverage
        values: dict[str, Any] = {
            "lease_until": now + timedelta(seconds=self.seconds - stalled_for),
            "polled_at": self._polled_at or now,
            "polling_since": coverage and coverage.since,
            "problem": problem,
        }
        if stalled_for < self.seconds:  # Brings back a row that was marked lost: the fence on each run keeps that safe.
            values |= {"ended_at": None, "lost": False}
        published = {"offer_json": json.dumps(asdict(served))}
        row = self._store.workers.filter(id=self.id)
        if self._published is None or not row.update(**values, **({} if served == self._published else published)):
            self._store.delete(row)
            sizes = {"concurrency": self._settings.concurrency, "poll_interval": self._settings.poll_interval}
            place = {"id": self.id, "host": self._host, "pid": os.getpid()}
            values["started_through"] = 0 if self._published is None else None
            self._store.workers.create(started_at=now, lease=self.seconds, **place, **sizes, **values, **published)
        if coverage:
            self._store_span(coverage.since, published["offer_json"])
        else:
            self.store_end_of_span()
        return asked

    def leave(self, *, keep_row: bool) -> None:
        store, row = self._store, self._store.workers.filter(id=self.id)

        def sign_off() -> None:
            if keep_row:
                row.update(ended_at=store.now(), polling_since=None)
                self.store_end_of_span()
            else:
                store.delete(row)
                store.delete(store.all(PollingSpan).filter(worker=self.id))

        self.stop_polling()
        store.atomically(sign_off)
