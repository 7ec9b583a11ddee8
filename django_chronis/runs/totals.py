"""Hourly totals of ended runs. Each transaction adds rows of its own, so none waits for another; workers merge them."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any

from django.db.models import Count

from django_chronis.db.store import Store
from django_chronis.models import Run, Tally

_MERGED_AT_ONCE = 5000


@dataclass
class _Total:
    runs: int = 0
    timed: int = 0
    late_seconds: float = 0
    latest_seconds: float = 0


def totals_of(ended: Iterable[Run]) -> list[dict[str, Any]]:
    """The values of the Tally rows that count these runs."""
    totals: dict[tuple[datetime, str], _Total] = {}
    hour = until = datetime.min.replace(tzinfo=UTC)
    for run in ended:
        assert run.finished_at is not None
        if not hour <= run.finished_at < until:
            hour = run.finished_at.astimezone(UTC).replace(minute=0, second=0, microsecond=0)
            until = hour + timedelta(hours=1)
        total = totals.get(key := (hour, run.status)) or totals.setdefault(key, _Total())
        total.runs += 1
        if run.attempt == 1 and run.started_at and not (run.put_off or run.waits or run.manual):
            total.timed += 1
            if (late := (run.started_at - run.due_since).total_seconds()) > 0:
                total.late_seconds += late
                total.latest_seconds = max(total.latest_seconds, late)
    return [{"hour": hour, "status": status, **vars(total)} for (hour, status), total in totals.items()]


def merge_totals(store: Store, since: datetime | None) -> None:
    """Leave one row for each hour and outcome, among the hours since then or among all."""
    rows = store.all(Tally).filter(hour__gt=since - timedelta(hours=2)) if since else store.all(Tally)
    for hour, status, _ in rows.values_list("hour", "status").annotate(count=Count("id")).filter(count__gt=1):
        while store.atomically(partial(_merge, store, hour, status)) == _MERGED_AT_ONCE:
            pass


def _merge(store: Store, hour: datetime, status: str) -> int:
    alike = store.all(Tally).filter(hour=hour, status=status).order_by("id")
    rows = list(store.locking(alike, skip_locked=True)[:_MERGED_AT_ONCE])
    if len(rows) > 1:
        sums = {name: sum(getattr(row, name) for row in rows) for name in ("runs", "timed", "late_seconds")}
        alike.filter(id=rows[0].id).update(**sums, latest_seconds=max(row.latest_seconds for row in rows))
        store.delete(store.all(Tally).filter(id__in=[row.id for row in rows[1:]]))
    return len(rows)
