"""The jobs that are overdue. No transaction causes that, so it is looked for."""

import json
from datetime import datetime

from django_chronis.db.store import Store
from django_chronis.models import Notice
from django_chronis.models.alert import MOST_NAMED, Problem
from django_chronis.models.call import Definition, call_of
from django_chronis.monitoring.health import LONG_OVERDUE, Waiting, blocked_under
from django_chronis.runs.notices import named
from django_chronis.timing import format_utc

COUNT_CAP = 10_000  # For one function and queue, so that a backlog of any size is a bounded read.


def overdue_notices(store: Store, waiting: list[Waiting], now: datetime) -> dict[str, Notice]:
    """By subject, a notice that is not stored for each function and queue that the health check finds overdue."""
    notices = {}
    for each in waiting:
        if each.is_overdue(now) and (keys := _overdue_keys(store, each, now)):
            cause = f"{each.function} has been due since {format_utc(each.since)}: {each.cause(now)}."
            first = _definitions(store, keys[:MOST_NAMED])
            names = json.dumps([named(job, None, cause) for job in first])
            subject = f"lane:{each.queue}/{each.function}"
            notices[subject] = Notice(
                problem=Problem.OVERDUE.value, subject=subject, count=len(keys), named_json=names, at=now
            )
    return notices


def _overdue_keys(store: Store, waiting: Waiting, now: datetime) -> list[int | str]:
    """Of schedules, and of runs that have none."""
    before = now if waiting.holder else now - LONG_OVERDUE
    jobs = store.schedules.filter(lane__in=waiting.lanes, due_at__lt=before).values_list("id", flat=True)
    runs = store.runs.filter(lane__in=waiting.lanes, ready_at__lt=before)
    if waiting.holder and not waiting.lanes:
        runs = blocked_under(store, waiting.holder.key)
    keys = (schedule or run for schedule, run in runs.values_list("schedule_id", "id")[:COUNT_CAP])
    return list(dict.fromkeys([*keys, *jobs[:COUNT_CAP]]))[:COUNT_CAP]


def _definitions(store: Store, keys: list[int | str]) -> list[Definition]:
    schedules = store.schedules.filter(id__in=[key for key in keys if isinstance(key, int)])
    tasks = store.runs.alone().filter(id__in=[key for key in keys if isinstance(key, str)])
    return [*schedules.order_by("id"), *map(call_of, tasks.order_by("id"))]
