"""The month view of a schedule: what ran, what will fire, and what is skipped or excluded, day by day."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

from django.utils.formats import date_format, number_format
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from django_chronis import operations
from django_chronis.admin.console.coming_slots import Slots, midnight, slots_between
from django_chronis.admin.console.labels import STATUSES, TONES
from django_chronis.admin.console.visit import Visit
from django_chronis.errors import InvalidScheduleError
from django_chronis.models import Schedule
from django_chronis.timing import TICK, Trigger, why_excluded

RUNS_READ = 1000  # No index orders one schedule's runs by their slots.
_REACH = 60  # Months either way. With max_runs, each day on the way there is counted.
_LISTED = 3  # A day with more slots than this shows their number.


@dataclass(frozen=True)
class Entry:
    status: str
    text: str

    @property
    def tone(self) -> str:
        return TONES.get(self.status, "idle")


@dataclass(frozen=True)
class Day:
    date: date
    is_today: bool
    excluded: str | None
    entries: list[Entry]


@dataclass(frozen=True)
class Month:
    title: str
    previous: str | None
    following: str | None
    weekdays: list[str]
    blanks: range  # The cells before the first day. Weeks start on Monday, as they do for the timings.
    days: list[Day]
    lacks_older_runs: bool


def month_of(visit: Visit, schedule: Schedule) -> Month | None:
    """The month that the address names, or else this one. None if the timing cannot be read or searched."""
    try:
        return _month_of(visit, schedule, schedule.trigger())
    except InvalidScheduleError:
        return None


def _month_of(visit: Visit, schedule: Schedule, trigger: Trigger) -> Month:
    zone, today = trigger.zone, visit.now.astimezone(trigger.zone).date()
    current = today.year * 12 + today.month - 1
    asked = re.fullmatch(r"(\d{4})-(0[1-9]|1[0-2])", visit.request.GET.get("month", ""), re.ASCII)
    number = min(max(int(asked[1]) * 12 + int(asked[2]) - 1, current - _REACH), current + _REACH) if asked else current
    first, after = _first_day(number), _first_day(number + 1)

    entries, lacks_older_runs = _recorded(visit, schedule, zone, first) if first <= today else ({}, False)
    coming: dict[date, list[Slots]] = defaultdict(list)
    for slots in slots_between(schedule, trigger, midnight(first, zone), midnight(after, zone) - TICK):
        coming[slots.first.astimezone(zone).date()].append(slots)
    return Month(
        date_format(first, "YEAR_MONTH_FORMAT"),
        f"{_first_day(number - 1):%Y-%m}" if number > current - _REACH else None,
        f"{after:%Y-%m}" if number < current + _REACH else None,
        [date_format(first + timedelta(days=each - first.weekday()), "D") for each in range(7)],
        range(first.weekday()),
        [
            Day(day, day == today, why_excluded(trigger, day), [*entries.get(day, ()), *_to_come(trigger, coming[day])])
            for day in map(date.fromordinal, range(first.toordinal(), after.toordinal()))
        ],
        lacks_older_runs,
    )


def _first_day(number: int) -> date:
    return date(number // 12, number % 12 + 1, 1)


def _recorded(visit: Visit, schedule: Schedule, zone: ZoneInfo, since: date) -> tuple[dict[date, list[Entry]], bool]:
    """The outcomes of the newest runs by day, and whether older runs that were not read may belong to the month."""
    rows = list(operations.runs_of(visit.caller, schedule).values_list("scheduled_for", "status", "slots")[:RUNS_READ])
    counts: dict[date, Counter[str]] = defaultdict(Counter)
    for slot, status, slots in reversed(rows):
        counts[slot.astimezone(zone).date()][status] += slots
    partial = rows[-1][0].astimezone(zone).date() if len(rows) == RUNS_READ else None
    entries = {
        day: [Entry(status, _counted(status, count, "+" if day == partial else "")) for status, count in found.items()]
        for day, found in counts.items()
    }
    return entries, partial is not None and partial >= since


def _to_come(trigger: Trigger, day: list[Slots]) -> list[Entry]:
    counts: Counter[str] = Counter()
    for slots in day:
        counts[slots.status] += slots.count
    if counts.total() > _LISTED:
        return [Entry(status, _counted(status, count)) for status, count in counts.items()]
    entries = []
    for slots in day:
        slot: datetime | None = slots.first
        for __ in range(slots.count):
            if slot:
                entries.append(Entry(slots.status, _timed(slots.status, slot.astimezone(trigger.zone))))
                slot = trigger.next_after(slot)
    return entries


def _timed(status: str, local: datetime) -> str:
    clock = f"{local:%H:%M:%S}".removesuffix(":00")
    return clock if status == "scheduled" else _("%(status)s: %(what)s") % {"status": STATUSES[status], "what": clock}


def _counted(status: str, count: int, more: str = "") -> str:
    figure = number_format(count, force_grouping=True) + more
    if status == "scheduled":
        return ngettext("%s fire", "%s fires", count) % figure
    return _("%(status)s: %(what)s") % {"status": STATUSES.get(status, status), "what": figure}
