"""Slots by the recurrence rules of RFC 5545.

A naive datetime here is wall time in the schedule's zone, and an aware one is an instant.
"""

import heapq
import json
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from functools import cached_property, lru_cache
from typing import Any, ClassVar
from zoneinfo import ZoneInfo

from django_chronis.errors import InvalidScheduleError, shown
from django_chronis.timing.blocks import DAY, Block, from_micros, last_of, merged, to_micros, without
from django_chronis.timing.budget import SearchTooLongError, budget, spend
from django_chronis.timing.day_syntax import micros_of
from django_chronis.timing.gaps import scan_shortest_gap
from django_chronis.timing.instants import parse_time
from django_chronis.timing.rrule.recurrence import CLOCK_FREQUENCIES, Recurrence
from django_chronis.timing.rrule.recurrence_bounds import SEARCH_DAYS, Rule, last_instant, make_rules, to_instant
from django_chronis.timing.rrule.recurrence_syntax import make_recurrence
from django_chronis.timing.rrule.rrule_syntax import RuleText, parse_rule_text
from django_chronis.timing.rrule.rrule_wording import describe_recurrence
from django_chronis.timing.trigger import Args, Context, Kind, Note, Start, Trigger
from django_chronis.timing.wall_slots import Days, next_wall_slot, wall_blocks, wall_time
from django_chronis.timing.wording import abridged
from django_chronis.timing.zones import UTC_ZONE


@dataclass(frozen=True)
class RRule(Kind):
    """The slots of all its rules and its RDATEs, less its EXDATEs."""

    type: ClassVar[str] = "rrule"
    arguments = ("rrule",)
    state_keys = ("start", "start_at")

    rules: tuple[Rule, ...]
    start: datetime
    start_key: str  # Where `start` came from: "dtstart", "start_at", or "start" for the day it was made.
    added: tuple[datetime, ...]
    removed: tuple[date, ...]  # A plain date leaves out its whole day.
    zone: ZoneInfo
    unknown_zone: str | None

    @classmethod
    def parse(cls, args: Args, context: Context) -> Trigger:
        text = parse_rule_text(args.get("rrule"))
        zone, previous = text.zone or context.zone, context.previous
        settled = context.zone_given or (isinstance(previous, RRule) and previous.unknown_zone == text.unknown_zone)
        if text.unknown_zone and not settled:
            raise InvalidScheduleError(
                f"The rule's time zone, {shown(text.unknown_zone)}, is unknown. "
                "Say which zone it stands for with timezone, as in timezone='Europe/Berlin'.",
            )
        start_key, start = _start(text, context)
        is_repeated = isinstance(previous, RRule) and tuple(rule.parts for rule in previous.rules) == text.rules
        if start_key == "start" and not (is_repeated or context.state or text.added):
            start = _start_of_count(text.rules, start, wall_time(context.now, zone))
        rules = make_rules(text.rules, start, zone)
        added = (each if isinstance(each, datetime) else datetime.combine(each, start.time()) for each in text.added)
        trigger = cls(rules, start, start_key, _in_order(added), _in_order(text.removed), zone, text.unknown_zone)
        if trigger.removed and trigger._next(min((trigger._begins, *trigger._added)) - 1) is None:
            raise InvalidScheduleError(
                f"The rule {shown(args['rrule'])} would never fire: EXDATE leaves out every slot. Remove an EXDATE."
            )
        return trigger

    @classmethod
    def load(cls, spec: str, zone: ZoneInfo, anchor: datetime) -> Trigger:
        return _load(spec, zone)

    def next_after(self, moment: datetime) -> datetime | None:
        slot = self._next(to_micros(moment))
        return None if slot is None else from_micros(slot)

    def blocks(self, after: int, until: int) -> Iterator[Block]:
        sources: list[Iterable[Block]] = [
            wall_blocks(days, self.zone, max(after, self._begins - 1), min(until, end), real_clock=real_clock)
            for days, end, real_clock in self._sources
        ]
        sources.append([(slot, (0,)) for slot in reversed(self._added) if after < slot <= until])
        for block in merged(heapq.merge(*sources, key=last_of, reverse=True)):
            yield from reversed(without(block, self._removed))

    def turning_points(self) -> list[datetime]:
        ends = [to_instant(rule.end, self.zone) for rule in self.rules if rule.end]
        return [from_micros(each) for each in (*ends, *self._added[-1:])]

    def keeps_wall_time(self, slot: datetime) -> bool:
        if slot in self.added:
            return False
        return not all(rule.recurrence.real_clock and not rule.recurrence.hours for rule in self.rules)

    def shortest_gap(self, now: datetime) -> float | None:
        return scan_shortest_gap(self, now, years=28)

    def same_timing(self, other: object) -> bool:
        return isinstance(other, RRule) and other._definition() == self._definition()

    def spec(self) -> dict[str, Any]:
        spec = {
            self.start_key: self.start.isoformat(),
            "rules": [rule.parts for rule in self.rules],
            "ends": [rule.end and rule.end.isoformat() for rule in self.rules],
            "rdate": [each.isoformat() for each in self.added],
            "exdate": [each.isoformat() for each in self.removed],
            "unknown_zone": self.unknown_zone,
        }
        return {key: value for key, value in spec.items() if value}

    def describe(self) -> str:
        text = "; and ".join(describe_recurrence(rule.recurrence) + self._describe_end(rule) for rule in self.rules)
        for words, moments in ("also on", self.added), ("not on", self.removed):
            if moments:
                text += f", {words} {abridged([self._describe_moment(each) for each in moments], 3)}"
        return f"E{text[1:]} ({self.zone.key})"

    def notes(self, args: Args, replaced: Args) -> list[Note]:
        if parse_rule_text(args["rrule"]).cancelled:
            text = (
                "The event is cancelled in its calendar (STATUS:CANCELLED or METHOD:CANCEL). "
                "Export an event that is not, or remove that line to run it all the same."
            )
            return [Note(text, warning=True, refuses="rrule")]
        untimed = (each.parts["FREQ"] not in CLOCK_FREQUENCIES and "BYHOUR" not in each.parts for each in self.rules)
        if self.start.time() != time() or not any(untimed):
            return []
        return [Note("The rule has no BYHOUR, so it is due at midnight. For another time, add BYHOUR and BYMINUTE.")]

    def _describe_end(self, rule: Rule) -> str:
        if count := rule.parts.get("COUNT"):
            return ", once" if count == 1 else f", {count:,} times"
        return f", until {self._describe_moment(rule.end).removesuffix(' 23:59')}" if rule.end else ""

    def _describe_moment(self, moment: date) -> str:
        if not isinstance(moment, datetime):
            return moment.isoformat()
        return (wall_time(moment, self.zone) if moment.tzinfo else moment).isoformat(" ", "minutes")

    def _definition(self) -> tuple[object, ...]:
        """Without a start that is only the day on which it was given."""
        start = None if self.start_key == "start" else self.start
        return [rule.parts for rule in self.rules], start, self.added, self.removed, self.zone.key

    @budget()
    def _next(self, after: int) -> int | None:
        slots = [slot for slot in self._added if slot > after and slot not in self._removed][:1]
        spend(len(self._added) // 20)
        for days, end, real_clock in self._sources:
            slot: int | None = max(after, self._begins - 1)
            while slot is not None:
                last_day = min(min([end, *slots]) // DAY + 1, slot // DAY + SEARCH_DAYS)
                slot = next_wall_slot(days, self.zone, slot, last_day, real_clock=real_clock)
                if slot not in self._removed:
                    break
            if slot is not None and slot <= end:
                slots.append(slot)
        return min(slots, default=None)

    @cached_property
    def _begins(self) -> int:
        return to_instant(self.start, self.zone)

    @cached_property
    def _sources(self) -> list[tuple[Days, int, bool]]:
        """Each rule's days, its last instant, and whether it follows the real clock."""

        def days_left(recurrence: Recurrence) -> Days:
            return lambda *span: (each for each in recurrence.days_between(*span) if each[0] not in self._removed_days)

        return [
            (days_left(rule.recurrence), last_instant(rule, self.zone), rule.recurrence.real_clock)
            for rule in self.rules
        ]

    @cached_property
    def _added(self) -> list[int]:
        slots = {to_instant(each, self.zone) for each in self.added}
        return sorted(s for s in slots if wall_time(from_micros(s), self.zone).toordinal() not in self._removed_days)

    @cached_property
    def _removed(self) -> frozenset[int]:
        return frozenset(to_instant(each, self.zone) for each in self.removed if isinstance(each, datetime))

    @cached_property
    def _removed_days(self) -> frozenset[int]:
        return frozenset(each.toordinal() for each in self.removed if not isinstance(each, datetime))


def _start(text: RuleText, context: Context) -> tuple[str, datetime]:
    previous = context.previous
    if text.start:
        return "dtstart", text.start
    for key, exported in context.state.items():
        return key, wall_time(parse_time(exported, UTC_ZONE), UTC_ZONE)
    # An update keeps the start, or it would begin COUNT and INTERVAL again, or move with a new zone.
    if isinstance(previous, RRule) and previous.start_key != "dtstart" and context.start is not Start.NEW:
        if context.start_at and previous.start_key == "start_at":
            return "start_at", previous.start
        if not context.start_at and (start := _carried_start(previous, text.rules, context)):
            return "start", start
    if context.start_at:
        return "start_at", wall_time(context.start_at, context.zone).replace(microsecond=0, fold=0)
    return "start", datetime.combine(wall_time(context.now, context.zone), time())


def _carried_start(previous: RRule, rules: tuple[dict[str, Any], ...], context: Context) -> datetime | None:
    """A start from which changed rules take the same days as before. None if they have another FREQ."""

    def values(name: str) -> tuple[list[Any], list[Any]]:
        return [rule.parts.get(name) for rule in previous.rules], [parts.get(name) for parts in rules]

    if tuple(rule.parts for rule in previous.rules) == rules:
        return previous.start
    if not {*values("FREQ")[0]} & {*values("FREQ")[1]}:
        return None
    same_interval = values("INTERVAL")[0] == values("INTERVAL")[1]
    if same_interval and not any(values("COUNT")[1]):
        return previous.start
    if rules[0]["FREQ"] in CLOCK_FREQUENCIES:
        return None
    # A new COUNT or INTERVAL counts from the next day that fits.
    recurrence, today = make_recurrence(rules[0], previous.start), wall_time(context.now, context.zone).toordinal()
    with budget():
        for day, _ in (recurrence if same_interval else replace(recurrence, interval=1)).days_between(
            today, today + SEARCH_DAYS
        ):
            return datetime.combine(date.fromordinal(day), previous.start.time())
    return None


@budget()
def _start_of_count(rules: tuple[dict[str, Any], ...], start: datetime, now: datetime) -> datetime:
    """A lone rule's first time to come, if it has a COUNT, so that the times that have passed today use up none."""
    if len(rules) == 1 and "COUNT" in rules[0]:
        today = now.toordinal()
        for day, times in make_recurrence(rules[0], start).days_between(today, today + SEARCH_DAYS):
            if (index := bisect_right(times, micros_of(now.time())) if day == today else 0) < len(times):
                return datetime.fromordinal(day) + timedelta(microseconds=times[index])
    return start


def _in_order(moments: Iterable[Any]) -> tuple[Any, ...]:
    return tuple(sorted(set(moments), key=str))


@lru_cache(maxsize=1024)
def _load(spec: str, zone: ZoneInfo) -> RRule:
    stored = json.loads(spec)
    [start_key] = stored.keys() & {"dtstart", *RRule.state_keys}
    start = datetime.fromisoformat(stored[start_key])
    rules = tuple(
        Rule(parts, make_recurrence(parts, start), None if end is None else datetime.fromisoformat(end))
        for parts, end in zip(stored["rules"], stored["ends"], strict=True)
    )
    added = tuple(datetime.fromisoformat(text) for text in stored.get("rdate", ()))
    removed = tuple((datetime if "T" in text else date).fromisoformat(text) for text in stored.get("exdate", ()))
    trigger = RRule(rules, start, start_key, added, removed, zone, stored.get("unknown_zone"))
    with suppress(SearchTooLongError):
        trigger._next(trigger._begins)  # A date that is out of range fails here, and not later in a worker.
    return trigger
