"""Totals of ended runs. Each transaction adds rows of its own, so none waits for another; workers merge them.

A row stands for five minutes at first and then for its hour. After a day it drops its figures for each function.
"""

import json
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any

from django.db.models import Count

from django_chronis.db.store import Store
from django_chronis.models import Run, Tally
from django_chronis.models.lanes import parse_lane
from django_chronis.statuses import FAILURES, SUCCESSES

PERIOD = timedelta(minutes=5)
_PERIODS_KEPT = timedelta(hours=2)
_FUNCTIONS_KEPT = timedelta(hours=25)
_MERGED_AT_ONCE = 1000
_RAN = frozenset((*SUCCESSES, *FAILURES))
# Stored rows name a bucket by its place here. Each is a tenth wider than the last, from a millisecond to years.
_GROWTH = 1.1
_BOUNDS = [0.001 * _GROWTH**number for number in range(280)]


@dataclass
class FunctionTotal:
    """The runs of one function, and how many of their durations and waits fell into each bucket."""

    runs: int = 0
    durations: dict[int, int] = field(default_factory=partial(defaultdict, int))
    waits: dict[int, int] = field(default_factory=partial(defaultdict, int))

    def add(self, runs: int, durations: Iterable[list[int]], waits: Iterable[list[int]]) -> None:
        self.runs += runs
        for bucket, count in durations:
            self.durations[bucket] += count
        for bucket, count in waits:
            self.waits[bucket] += count


def percentile(buckets: dict[int, int], share: float) -> float | None:
    """In seconds, and right to within 5 % or a millisecond."""
    left = share * sum(buckets.values())
    for bucket, count in sorted(buckets.items()):
        if (left := left - count) <= 0:
            return _BOUNDS[bucket - 1] * _GROWTH**0.5 if bucket else 0
    return None


def _dump(functions: dict[str, FunctionTotal]) -> str | None:
    stored = {name: [each.runs, [*each.durations.items()], [*each.waits.items()]] for name, each in functions.items()}
    return json.dumps(stored, separators=(",", ":")) if stored else None


def totals_of(ended: Iterable[Run]) -> list[dict[str, Any]]:
    """The values of the Tally rows that count these runs."""
    alike: dict[tuple[datetime, str], list[Run]] = defaultdict(list)
    start = until = datetime.min.replace(tzinfo=UTC)
    for run in ended:
        assert run.finished_at is not None
        if not start <= run.finished_at < until:
            start = period_of(run.finished_at)
            until = start + PERIOD
        alike[start, run.status].append(run)
    return [
        {"hour": start.replace(minute=0), "minute": start.minute, "status": status, **_figures(runs, status in _RAN)}
        for (start, status), runs in alike.items()
    ]


def period_of(moment: datetime) -> datetime:
    moment = moment.astimezone(UTC)
    return moment.replace(minute=moment.minute // 5 * 5, second=0, microsecond=0)


def _figures(runs: list[Run], have_run: bool) -> dict[str, Any]:
    lateness: list[float] = []
    functions: dict[str, FunctionTotal] = defaultdict(FunctionTotal)
    for run in runs:
        lane = parse_lane(run.lane or "")
        total = functions[lane.work] if have_run and lane and lane.queue else FunctionTotal()
        total.runs += 1
        if not (run.started_at and run.finished_at):
            continue
        total.durations[bisect(_BOUNDS, (run.finished_at - run.started_at).total_seconds())] += 1
        if run.attempt == 1 and not (run.put_off or run.waits or run.manual):
            lateness.append(late := max((run.started_at - run.due_since).total_seconds(), 0))
            total.waits[bisect(_BOUNDS, late)] += 1
    return {
        "runs": len(runs),
        "timed": len(lateness),
        "late_seconds": sum(lateness),
        "latest_seconds": max(lateness, default=0),
        "functions_json": _dump(functions),
    }


def merge_totals(store: Store, since: datetime | None) -> None:
    """Leave one row for each period and outcome, among those that may have changed since then or among all."""
    now, rows = store.clock.estimate(), store.all(Tally)
    if since:
        rows = rows.filter(hour__gt=since - _FUNCTIONS_KEPT - timedelta(hours=1))
    counts: Counter[tuple[datetime, int | None, str]] = Counter()
    outdated = set()
    for hour, minute, status, count, detailed in rows.values_list("hour", "minute", "status").annotate(
        Count("id"), Count("functions_json")
    ):
        counts[key := (hour, minute if now - hour < _PERIODS_KEPT else None, status)] += count
        if detailed and now - hour >= _FUNCTIONS_KEPT:
            outdated.add(key)
    for key, count in counts.items():
        if count > 1 or key in outdated:
            while store.atomically(partial(_merge, store, *key, now)) == _MERGED_AT_ONCE:
                pass


def _merge(store: Store, hour: datetime, minute: int | None, status: str, now: datetime) -> int:
    """With no minute, the whole hour."""
    alike = store.all(Tally).filter(hour=hour, status=status).order_by("id")
    alike = alike if minute is None else alike.filter(minute=minute)
    if not (rows := list(store.locking(alike, skip_locked=True)[:_MERGED_AT_ONCE])):
        return 0
    functions: dict[str, FunctionTotal] = defaultdict(FunctionTotal)
    for row in rows if now - hour < _FUNCTIONS_KEPT else ():
        for name, stored in json.loads(row.functions_json or "{}").items():
            functions[name].add(*stored)
    store.all(Tally).filter(id=rows[0].id).update(
        **{name: sum(getattr(row, name) for row in rows) for name in ("runs", "timed", "late_seconds")},
        latest_seconds=max(row.latest_seconds for row in rows),
        minute=minute,
        functions_json=_dump(functions),
    )
    if rows[1:]:
        store.delete(store.all(Tally).filter(id__in=[row.id for row in rows[1:]]))
    return len(rows)
