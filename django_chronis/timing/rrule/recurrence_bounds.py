"""Whether one RRULE ever matches, and where it ends. Both are worked out once, when it is given.

A naive datetime here is wall time in the schedule's zone, and an aware one is an instant.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from django_chronis.errors import InvalidScheduleError, shown
from django_chronis.timing.blocks import DAY, clip, from_micros, to_micros
from django_chronis.timing.budget import SURVEY, budget
from django_chronis.timing.rrule.recurrence import Recurrence
from django_chronis.timing.rrule.recurrence_syntax import make_recurrence, parts_text
from django_chronis.timing.wall_slots import LAST_DAY, place, resolve, wall_time

SEARCH_DAYS = 200 * 366

_NO_END = LAST_DAY * DAY


@dataclass(frozen=True)
class Rule:
    parts: dict[str, Any] = field(hash=False)
    recurrence: Recurrence
    end: datetime | None  # UNTIL, or the last slot that COUNT allows, so that nothing is counted again.


def make_rules(texts: Iterable[dict[str, Any]], start: datetime, zone: ZoneInfo) -> tuple[Rule, ...]:
    """Raises `InvalidScheduleError`."""
    with budget(SURVEY):
        return tuple(_make_rule(parts, start, zone) for parts in texts)


def _make_rule(parts: dict[str, Any], start: datetime, zone: ZoneInfo) -> Rule:
    recurrence = make_recurrence(parts, start)
    rule = Rule(parts, recurrence, datetime.fromisoformat(parts["UNTIL"]) if "UNTIL" in parts else None)
    first = _nth_slot(recurrence, zone, 1)
    if first is None or first > last_instant(rule, zone):
        problem = f"no date and time from {start:%Y-%m-%d %H:%M} on matches all of its parts. Remove or change one."
        if first is not None:
            problem = f"UNTIL is before its first slot, {wall_time(from_micros(first), zone)}. Make UNTIL later."
        raise InvalidScheduleError(f"The rule {shown(parts_text(parts))} would never fire: {problem}")
    if "COUNT" in parts and (last := _nth_slot(recurrence, zone, parts["COUNT"])):
        # Wall time outlives a change to the zone's rules, but cannot tell the two passes of a repeated hour apart.
        end = from_micros(last)
        return replace(rule, end=end if recurrence.real_clock else wall_time(end, zone))
    return rule


def _nth_slot(recurrence: Recurrence, zone: ZoneInfo, nth: int) -> int | None:
    """None if it is not within the years that are searched."""
    first, after = recurrence.start.toordinal(), to_instant(recurrence.start, zone) - 1
    for day, times in recurrence.days_between(first, min(first + SEARCH_DAYS, LAST_DAY)):
        for block in place((0, times), day, zone, real_clock=recurrence.real_clock):
            for origin, offsets in clip(block, after, _NO_END):
                if nth <= len(offsets):
                    return origin + offsets[nth - 1]
                nth, after = nth - len(offsets), origin + offsets[-1]
    return None


def last_instant(rule: Rule, zone: ZoneInfo) -> int:
    return to_instant(rule.end, zone) if rule.end else _NO_END


def to_instant(moment: datetime, zone: ZoneInfo) -> int:
    return to_micros(moment if moment.tzinfo else resolve(moment, zone))
