"""Sorting a list of schedules. An index for a column would slow down every run, so these add none."""

from datetime import datetime
from typing import Any

from django.db import connections
from django.db.models import Q, QuerySet
from django.db.models.functions import Lower

from django_chronis.admin.console.listing import Wanted
from django_chronis.admin.console.visit import Visit
from django_chronis.models import Schedule

BLOCK = 500  # A whole number of pages.
FEW = 5000  # Rows that a database sorts at once.
_ARMED = Q(due_at__isnull=False, paused_at=None)
_MOST_LANES = 400  # SQLite joins at most 500 queries into one.


def by_name(rows: QuerySet[Any], wanted: Wanted) -> list[Schedule]:
    order: list[Any] = [Lower("name").desc(), "-pk"] if wanted.descending else [Lower("name").asc(), "pk"]
    return _fetch(rows, list(rows.order_by(*order).values_list("pk", flat=True)[wanted.start : wanted.stop]))


def by_next_fire(visit: Visit, kind: str, rows: QuerySet[Any], wanted: Wanted) -> list[Schedule]:
    """Those with no fire to come are last, either way round.

    The database knows only `due_at`, which jitter and skips set apart from the fire that is shown. So it cuts the list
    into blocks by that, and each block is put in order here. No row is then on two pages, or on none.
    """
    heads = visit.store.survey(visit.now).heads
    lanes = [lane.text for lane, pending, _ in heads if not pending and bool(lane.queue) == (kind == "job")]
    armed = _ARMED & Q(lane__in=lanes)
    start = wanted.start // BLOCK * BLOCK
    stop = start + BLOCK
    due = rows.filter(armed)
    # With a filter, a lane might be read to its end for want of a match. The database does better by itself then.
    if not wanted.is_filtered and 1 < len(lanes) <= _MOST_LANES and rows.values("pk")[FEW : FEW + 1].exists():
        due = due.filter(_among_the_first(stop, rows.filter(_ARMED), lanes, wanted.descending))
    order = ("-due_at", "-pk") if wanted.descending else ("due_at", "pk")
    block = _fetch(rows, list(due.order_by(*order).values_list("pk", flat=True)[start:stop]))
    fires: dict[int, datetime | None] = {each.pk: each.next_fire() for each in block}
    block.sort(key=lambda each: fires[each.pk] or visit.now, reverse=wanted.descending)
    block.sort(key=lambda each: fires[each.pk] is None)
    page = block[wanted.start - start : wanted.stop - start]
    if len(block) < BLOCK and len(page) < wanted.stop - wanted.start:
        before = start + len(block) if block or not start else rows.filter(armed).count()
        page += rows.exclude(armed)[max(wanted.start - before, 0) : wanted.stop - before]
    return page


def _among_the_first(count: int, rows: QuerySet[Any], lanes: list[str], descending: bool) -> Q:
    """A bound on `due_at` that keeps so many rows. The due index is in order only within a lane, so it merges them."""
    order = "-due_at" if descending else "due_at"
    parts = [rows.filter(lane=lane).order_by().values_list("due_at") for lane in lanes]
    if connections[rows.db].features.supports_slicing_ordering_in_compound:
        parts = [each.order_by(order)[:count] for each in parts]
    for (bound,) in parts[0].union(*parts[1:], all=True).order_by(order)[count - 1 : count]:
        return Q(due_at__gte=bound) if descending else Q(due_at__lte=bound)
    return Q()


def _fetch(rows: QuerySet[Any], keys: list[int]) -> list[Schedule]:
    """Apart from the sort, which is far quicker when it does not carry whole rows."""
    found = {each.pk: each for each in rows.filter(pk__in=keys).order_by()}
    return [found[key] for key in keys if key in found]
