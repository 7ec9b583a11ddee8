"""The geometry of the dashboard's charts. Widths are percentages, so that text keeps its size on any screen."""

import math
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from django.db.models import Max, Sum
from django.utils import timezone
from django.utils.translation import gettext as _

from django_chronis.admin.console import cells
from django_chronis.admin.console.coming_slots import first_unskipped
from django_chronis.admin.console.labels import TONES
from django_chronis.db.store import Store
from django_chronis.errors import InvalidScheduleError
from django_chronis.models import Schedule, Tally

HOURS = 24
_HOUR = timedelta(hours=1)
_STEPS = 48  # The timeline has a cell for each half hour.


@dataclass(frozen=True)
class Box:
    """Ready for SVG attributes. As strings, so that no locale gives them a decimal comma."""

    x: str
    width: str
    y: str
    height: str
    tone: str
    title: str


@dataclass(frozen=True)
class Chart:
    top: str
    boxes: list[Box]
    legend: list[tuple[str, str, str]]  # Tone, name, figure.


def _percent(part: float) -> str:
    return f"{100 * part:.2f}%"


def _bar(column: int, base: float, height: float, tone: str, title: str) -> Box:
    x, width = (column + 0.12) / HOURS, 0.76 / HOURS
    return Box(_percent(x), _percent(width), _percent(1 - base - height), _percent(height), tone, title)


def _hour_label(moment: datetime) -> str:
    return f"{timezone.localtime(moment):%H:%M}"


def axis(start: datetime) -> list[tuple[str, str]]:
    """Labels for the 24 hours from `start`, on whole hours."""
    first = start.astimezone(UTC).replace(minute=0, second=0, microsecond=0) + 2 * _HOUR
    marks = [first + step * _HOUR for step in range(0, HOURS - 2, 4)]
    return [(_percent((mark - start) / (HOURS * _HOUR)), _hour_label(mark)) for mark in marks]


def last_day(store: Store, now: datetime) -> tuple[Chart, Chart, list[tuple[str, str]]]:
    """Outcomes and lateness by the hour, this one included, and their axis."""
    start = now.astimezone(UTC).replace(minute=0, second=0, microsecond=0) - (HOURS - 1) * _HOUR
    totals_by_hour = store.all(Tally).filter(hour__range=(start, now)).values_list("hour", "status")
    counts: dict[int, Counter[str]] = defaultdict(Counter)
    lateness: dict[int, tuple[int, float, float]] = {}
    for hour, status, runs, timed, late, latest in totals_by_hour.annotate(
        Sum("runs"), Sum("timed"), Sum("late_seconds"), Max("latest_seconds")
    ):
        column = (hour - start) // _HOUR
        counts[column][TONES.get(status, "idle")] += runs
        if timed:
            before = lateness.get(column, (0, 0.0, 0.0))
            lateness[column] = (before[0] + timed, before[1] + late, max(before[2], latest))
    return _outcomes(start, counts), _lateness(start, lateness), axis(start)


def _outcomes(start: datetime, counts: dict[int, Counter[str]]) -> Chart:
    names = {"good": _("Succeeded"), "idle": _("Skipped or cancelled"), "warn": _("Missed"), "bad": _("Failed")}
    top, boxes = _round_up(max((each.total() for each in counts.values()), default=0)), []
    for column, count in sorted(counts.items()):
        # One failure among a million runs must still be seen.
        heights = {tone: max(count[tone] / top, 0.025) for tone in names if count[tone]}
        squeeze, base = max(sum(heights.values()), 1), 0.0
        for tone, height in heights.items():
            title = f"{_hour_label(start + column * _HOUR)} {names[tone]}: {cells.figure(count[tone])}"
            boxes.append(_bar(column, base, height / squeeze, tone, title))
            base += height / squeeze
    totals = sum(counts.values(), Counter[str]())
    return Chart(cells.figure(top), boxes, [(tone, name, cells.figure(totals[tone])) for tone, name in names.items()])


def _lateness(start: datetime, hours: dict[int, tuple[int, float, float]]) -> Chart:
    worst = max((latest for *__, latest in hours.values()), default=0)
    top, boxes = _round_up(worst * 1000) / 1000 if worst else 1, []
    for column, (timed, late, latest) in sorted(hours.items()):
        for tone, name, seconds in ("faint", _("Worst"), latest), ("busy", _("Mean"), late / timed):
            title = f"{_hour_label(start + column * _HOUR)} {name}: {cells.length(seconds)}"
            boxes.append(_bar(column, 0, max(seconds / top, 0.02), tone, title))
    mean = sum(each[1] for each in hours.values()) / max(sum(each[0] for each in hours.values()), 1)
    legend = [("busy", _("Mean"), cells.length(mean)), ("faint", _("Worst"), cells.length(worst))]
    return Chart(cells.length(top), boxes, legend)


def _round_up(value: float) -> int:
    power = 10 ** int(math.log10(max(value, 1)))
    return int(math.ceil(max(value, 1) / power) * power)


def fires(schedule: Schedule, now: datetime) -> list[Box]:
    """A cell for each half hour of the coming day in which it fires. Slots within one are not walked."""
    boxes: list[Box] = []
    step, slot = HOURS * _HOUR / _STEPS, schedule.next_fire()
    most = _STEPS if schedule.max_runs is None else schedule.max_runs - schedule.slots_run
    with suppress(InvalidScheduleError):
        trigger = schedule.trigger()
        while slot and len(boxes) < most and (cell := max((slot - now) // step, 0)) < _STEPS:
            x, title = _percent((cell + 0.1) / _STEPS), _hour_label(slot)
            boxes.append(Box(x, _percent(0.8 / _STEPS), "20%", "60%", "busy", title))
            slot = schedule.within_bounds(trigger.next_after(now + (cell + 1) * step - timedelta(microseconds=1)))
            slot = first_unskipped(schedule, trigger, slot)
    return boxes
