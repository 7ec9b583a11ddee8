"""Failed runs that nobody has run again, grouped by function and by the class of their error."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import Count, Max, Min, QuerySet, TextField, Value
from django.db.models.functions import Concat, Left, StrIndex, Substr

from django_chronis.db.store import Store
from django_chronis.models.lanes import parse_lane
from django_chronis.statuses import FAILURES, Cause

_START = Concat(Left("error", 200), Value(":"), output_field=TextField())
# What stands before the first colon. The rest names a row or an address, and would make a group of each run.
_ERROR_CLASS = Substr(_START, 1, StrIndex(_START, Value(":")) - 1, output_field=TextField())


@dataclass(frozen=True)
class FailureGroup:
    function: str
    error: str
    count: int
    first_seen: datetime
    last_seen: datetime
    example_run_id: str
    example: str


def with_error_class(runs: QuerySet[Any]) -> QuerySet[Any]:
    found: QuerySet[Any] = runs.annotate(error_class=_ERROR_CLASS)
    return found


def open_failures(store: Store) -> QuerySet[Any]:
    return store.runs.filter(status__in=[each.value for each in FAILURES]).exclude(cause=Cause.RUN_AGAIN.value)


def failure_groups(store: Store, most: int) -> tuple[list[FailureGroup], int]:
    """Those that were seen last, and how many groups there are in all."""
    parts: dict[tuple[str, str], list[tuple[int, datetime, datetime, str]]] = defaultdict(list)
    grouped = with_error_class(open_failures(store)).values_list("lane", "error_class")
    for text, error, count, first, last, run_id in grouped.annotate(
        count=Count("*"), first=Min("finished_at"), last=Max("finished_at"), example=Max("id")
    ):
        if (lane := parse_lane(text or "")) and lane.queue:
            parts[lane.work, error].append((count, first, last, run_id))
    found = [
        (function, error, sum(counts), min(firsts), max(lasts), max(ids))
        for (function, error), each in parts.items()
        for counts, firsts, lasts, ids in [zip(*each, strict=True)]
    ]
    shown = sorted(found, key=lambda each: (each[4], each[2]), reverse=True)[:most]
    examples = dict(store.runs.filter(id__in=[each[-1] for each in shown]).values_list("id", Left("error", 500)))
    return [FailureGroup(*each, examples.get(each[-1]) or "") for each in shown], len(found)
