"""How each function has fared lately. It reads the totals and what waits now, and never the runs that have ended."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta

from django_chronis.db.store import Store
from django_chronis.models import Tally
from django_chronis.monitoring.queue_states import backlog
from django_chronis.runs.totals import PERIOD, FunctionTotal, percentile, period_of
from django_chronis.statuses import FAILURES

WINDOWS = {"hour": (12, PERIOD), "day": (24, timedelta(hours=1))}  # How many periods, and how long each is.


@dataclass(frozen=True)
class FunctionState:
    """Durations and waits are in seconds, and None where no run had one."""

    name: str
    runs: int
    failed: int
    runs_a_minute: float
    median_duration: float | None
    p95_duration: float | None
    median_wait: float | None
    p95_wait: float | None
    waiting: int
    periods: list[tuple[datetime, int, int]]  # The start of each, its runs, and how many of them failed.


def function_states(store: Store, window: str, now: datetime) -> list[FunctionState]:
    """The busiest first. The window ends with the period that is under way."""
    count, length = WINDOWS[window]
    latest = period_of(now) if length == PERIOD else period_of(now).replace(minute=0)
    start = latest - (count - 1) * length
    totals: dict[str, FunctionTotal] = defaultdict(FunctionTotal)
    runs: dict[str, Counter[int]] = defaultdict(Counter)
    failed: dict[str, Counter[int]] = defaultdict(Counter)
    rows = store.all(Tally).filter(hour__range=(start.replace(minute=0), now)).exclude(functions_json=None)
    for hour, minute, status, text in rows.values_list("hour", "minute", "status", "functions_json"):
        if 0 <= (period := (hour + timedelta(minutes=minute or 0) - start) // length) < count:
            for name, stored in json.loads(text or "").items():
                totals[name].add(*stored)
                runs[name][period] += stored[0]
                failed[name][period] += stored[0] if status in FAILURES else 0
    waiting = Counter[str]()
    for each in backlog(store, now):
        waiting[each.lane.work] += each.count

    def state(name: str) -> FunctionState:
        total = totals[name]
        return FunctionState(
            name,
            total.runs,
            failed[name].total(),
            total.runs / ((now - start) / timedelta(minutes=1)),
            percentile(total.durations, 0.5),
            percentile(total.durations, 0.95),
            percentile(total.waits, 0.5),
            percentile(total.waits, 0.95),
            waiting[name],
            [(start + each * length, runs[name][each], failed[name][each]) for each in range(count)],
        )

    return sorted(map(state, {*totals, *waiting}), key=lambda each: (-each.runs, -each.waiting, each.name))
