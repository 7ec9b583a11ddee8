"""Counts of ended runs, gathered in memory and added to the Tally table every few seconds."""

import threading
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from django.db.models import F, Value
from django.db.models.functions import Greatest

from django_chronis.models import Run, Tally
from django_chronis.store.store import Store


@dataclass(slots=True)
class _Count:
    runs: int = 0
    timed: int = 0
    late_seconds: float = 0
    latest_seconds: float = 0


_Counts = dict[tuple[datetime, str], _Count]


class Tallies:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._lock = threading.Lock()
        self._counts: _Counts = {}
        self._unsaved: _Counts = {}

    def count(self, runs: Iterable[Run], now: datetime) -> None:
        hour = now.replace(minute=0, second=0, microsecond=0)
        with self._lock:
            for run in runs:
                count = self._counts.get((hour, run.status)) or self._counts.setdefault((hour, run.status), _Count())
                count.runs += 1
                if run.attempt == 1 and run.started_at and not run.manual:
                    late = max((run.started_at - run.scheduled_for).total_seconds(), 0)
                    count.timed += 1
                    count.late_seconds += late
                    count.latest_seconds = max(count.latest_seconds, late)

    def save(self) -> None:
        if not self._unsaved:
            with self._lock:
                self._unsaved, self._counts = self._counts, {}
        if self._unsaved:
            self._store.atomically(self._write)
            self._unsaved = {}

    def _write(self) -> None:
        tallies = self._store.all(Tally)
        for (hour, status), count in sorted(self._unsaved.items()):
            row = tallies.filter(hour=hour, status=status).values_list("id", flat=True).first()
            if row is None:
                sums = {name: getattr(count, name) for name in _Count.__slots__}
                self._store.insert([Tally(hour=hour, status=status, **sums)])
            else:
                tallies.filter(id=row).update(
                    runs=F("runs") + count.runs,
                    timed=F("timed") + count.timed,
                    late_seconds=F("late_seconds") + count.late_seconds,
                    latest_seconds=Greatest("latest_seconds", Value(float(count.latest_seconds))),
                )
