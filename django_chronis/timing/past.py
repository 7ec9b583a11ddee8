"""A timing's slots in a span, including those from before the day that it counts from."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime, timedelta
from math import lcm

from django_chronis.timing.blocks import from_micros, to_micros
from django_chronis.timing.budget import SURVEY, budget
from django_chronis.timing.calendar.calendar_syntax import DAY_UNITS
from django_chronis.timing.calendar.calendar_trigger import Calendar
from django_chronis.timing.excluding_trigger import Excluding
from django_chronis.timing.exclusions.shifts import FURTHEST_MOVE
from django_chronis.timing.interval import Interval
from django_chronis.timing.rrule.rrule_trigger import RRule
from django_chronis.timing.trigger import Trigger

_MARGIN = timedelta(days=FURTHEST_MOVE + 2)  # An exclusion can move an earlier slot into the span.
_STARTS_TRIED = 60
_SLOTS_COMPARED = 20


@budget(SURVEY)
def slots_between(trigger: Trigger, start: datetime, end: datetime, most: int) -> list[datetime] | None:
    """Oldest first, with both ends included. None if there are more than `most`."""
    found: list[int] = []
    for origin, offsets in _reaching_back(trigger, start - _MARGIN).blocks(to_micros(start) - 1, to_micros(end)):
        if len(found) + len(offsets) > most:
            return None
        found += (origin + offset for offset in offsets)
    return [from_micros(each) for each in sorted(set(found))]


def _reaching_back(trigger: Trigger, moment: datetime) -> Trigger:
    """The same timing, counting from a whole number of periods earlier, so that it has slots from the moment on."""
    if isinstance(trigger, Excluding):
        return replace(trigger, inner=_reaching_back(trigger.inner, moment))
    if isinstance(trigger, Interval) and moment < trigger.anchor:
        return replace(trigger, anchor=trigger.anchor + (moment - trigger.anchor) // trigger.step * trigger.step)
    if isinstance(trigger, Calendar) and moment.date() < trigger.anchor:
        return _earlier_calendar(trigger, moment.date())
    if isinstance(trigger, RRule) and moment.date() < trigger.start.date():
        return _earlier_rrule(trigger, moment.date())
    return trigger


def _earlier_calendar(trigger: Calendar, day: date) -> Calendar:
    pattern, anchor = trigger.pattern, trigger.anchor
    if pattern.unit != "months":
        stride = timedelta(days=pattern.step * DAY_UNITS[pattern.unit])
        return replace(trigger, anchor=anchor + (day - anchor) // stride * stride)
    months = (day.year - anchor.year) * 12 + day.month - anchor.month
    year, month = divmod(anchor.year * 12 + anchor.month - 1 + months // pattern.step * pattern.step, 12)
    if not (pattern.on or pattern.business_days):  # The anchor gave the day, which the earlier month may lack.
        pattern = replace(pattern, on=(anchor.day,))
    return replace(trigger, pattern=pattern, anchor=date(year, month + 1, 1))


def _earlier_rrule(trigger: RRule, day: date) -> Trigger:
    """A DTSTART or a COUNT says where the rule begins, so such a rule has no earlier slots."""
    if trigger.start_key == "dtstart" or any("COUNT" in rule.parts for rule in trigger.rules):
        return trigger
    begins = trigger.start.replace(tzinfo=trigger.zone) + timedelta(days=1)
    wanted = _slots_after(trigger, begins)
    for start in _earlier_starts(trigger, day):
        spec = json.dumps({**trigger.spec(), trigger.start_key: start.isoformat()})
        # A rule takes from its start whatever it does not name, so not every earlier start gives the same slots.
        if _slots_after(earlier := RRule.load(spec, trigger.zone, begins), begins) == wanted:
            return earlier
    return trigger


def _earlier_starts(trigger: RRule, day: date) -> Iterator[datetime]:
    start, step = trigger.start, lcm(*(rule.parts.get("INTERVAL", 1) for rule in trigger.rules))
    by_year = any(rule.parts["FREQ"] in ("MONTHLY", "YEARLY") for rule in trigger.rules)
    least = (start.year - day.year if by_year else (start.date() - day).days // 7) // step + 1
    for periods in range(least * step, (least + _STARTS_TRIED) * step, step):
        with suppress(ValueError, OverflowError):  # 29 February, or a year before the first.
            yield start.replace(year=start.year - periods) if by_year else start - timedelta(weeks=periods)


def _slots_after(trigger: Trigger, moment: datetime) -> list[datetime]:
    slots = [moment]
    while len(slots) <= _SLOTS_COMPARED and (slot := trigger.next_after(slots[-1])):
        slots.append(slot)
    return slots[1:]
