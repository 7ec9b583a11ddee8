"""A few slots a day, at random times inside a window."""

import hashlib
import json
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import MAXYEAR, UTC, date, datetime, time, timedelta
from functools import lru_cache
from typing import Any, ClassVar
from zoneinfo import ZoneInfo

from django_chronis.errors import InvalidScheduleError, shown
from django_chronis.timing.blocks import Block, clip, to_micros
from django_chronis.timing.budget import spend
from django_chronis.timing.cron.cron_wording import clock
from django_chronis.timing.instants import format_utc, parse_time
from django_chronis.timing.trigger import Args, Context, Kind, Trigger
from django_chronis.timing.wall_slots import LAST_DAY, local_day, resolve, wall_time

_DAY = timedelta(days=1)
_SECOND = timedelta(seconds=1)
MAX_COUNT = 100
_TO = r" ?(?:-|\u2013|to) ?"
_CLOCK = r"(\d\d?):([0-5]\d)(?::00)?"
_WINDOW = re.compile(_CLOCK + _TO + _CLOCK, re.ASCII)
_COUNT = re.compile(rf"(\d+)(?:{_TO}(\d+))?", re.ASCII)


@dataclass(frozen=True)
class Plan:
    """The slots of the window that opens on one local date."""

    period_date: date
    fire_times: tuple[datetime, ...]


@dataclass(frozen=True)
class RandomDaytime(Kind):
    """Each day's plan follows from the seed and the date, so every process draws the same one."""

    type: ClassVar[str] = "random_daytime"
    arguments = ("window", "count")
    state_keys = ("seed", "pinned")

    window_start: int  # Minutes after midnight.
    window_end: int  # Exclusive. Before the start if the window crosses midnight.
    count_min: int
    count_max: int
    zone: ZoneInfo
    seed: int
    pinned: Plan | None = None  # Replaces the plan of its date.

    @classmethod
    def parse(cls, args: Args, context: Context) -> Trigger:
        trigger = cls(*parse_window_and_count(args.get("window"), args.get("count", 1)), context.zone, context.seed)
        if context.previous and trigger.same_timing(context.previous):
            return context.previous  # A second draw could fire again on a day that has had its slots.
        return trigger.starting(max(context.now, context.start_at or context.now))

    @classmethod
    def load(cls, spec: str, zone: ZoneInfo, anchor: datetime) -> Trigger:
        return _load(spec, zone)

    @classmethod
    def merge(cls, stored: Args, changes: Args, *, complete: bool) -> Args:
        """A new count keeps the window, and a new window the count."""
        return {**stored, **{name: value for name, value in changes.items() if value is not None}}

    @property
    def window_minutes(self) -> int:
        return (self.window_end - self.window_start) % 1440 or 1440

    def next_after(self, moment: datetime) -> datetime | None:
        return next((slot for plan in self._plans(moment) for slot in plan.fire_times if slot > moment), None)

    def slots_on(self, day: date) -> Sequence[datetime]:
        """The slots of the window that opens on this local date, in order."""
        spend(15 + 4 * self.count_max)
        if self.pinned and self.pinned.period_date == day:
            return self.pinned.fire_times
        return self._draw(day, *self._window(day))

    def blocks(self, after: int, until: int) -> Iterator[Block]:
        # The window of the day before may still be open.
        for day in range(min(local_day(until, self.zone), LAST_DAY), local_day(after, self.zone) - 2, -1):
            slots = [to_micros(slot) for slot in self.slots_on(date.fromordinal(day))]
            for origin, offsets in clip((0, tuple(slots)), after, until):
                yield origin, offsets
                until = offsets[0] - 1

    def keeps_wall_time(self, slot: datetime) -> bool:
        return self.pinned is None or slot not in self.pinned.fire_times

    def starting(self, now: datetime) -> "RandomDaytime":
        """This trigger as made at `now`: in mid-window, that day's plan is drawn from what is left."""
        today = wall_time(now, self.zone).date()
        for day in (today - _DAY, today):
            opens, seconds = self._window(day)
            gone = (now - opens) // _SECOND + 1
            if 0 < gone < seconds:
                return self.with_plan(day, self._draw(day, opens + gone * _SECOND, seconds - gone))
        return self

    def with_plan(self, period_date: date, fire_times: Sequence[datetime]) -> "RandomDaytime":
        """This trigger with that date's plan replaced.

        Raises `InvalidScheduleError` if a time would be out of order with the neighbouring days' plans.
        """
        times = tuple(sorted({moment.astimezone(UTC).replace(microsecond=0) for moment in fire_times}))
        opens, seconds = self._window(period_date - _DAY)
        earliest, limit = opens + seconds * _SECOND, self._window(period_date + _DAY)[0]
        for moment in times:
            if not earliest <= moment < limit:
                raise InvalidScheduleError(
                    f"The planned time {format_utc(moment)} does not belong to {period_date}. "
                    f"Use times inside that day's window, {self._window_text()} in {self.zone.key}."
                )
        return replace(self, pinned=Plan(period_date, times))

    def random_config(self, next_slot: datetime | None) -> dict[str, Any]:
        """The settings, and the plan that holds the first slot at or after `next_slot`.

        With no next slot, the plan is the pinned one, all of it behind; or an empty one with no date.
        """
        plan = self.pinned
        index = len(plan.fire_times) if plan else 0
        if next_slot is not None:
            for plan in self._plans(next_slot):
                index = bisect_left(plan.fire_times, next_slot)
                if index < len(plan.fire_times):
                    break
        times = plan.fire_times if plan else ()
        return {
            "window_start": clock(self.window_start),
            "window_end": clock(self.window_end),
            "timezone": self.zone.key,
            "count_min": self.count_min,
            "count_max": self.count_max,
            "count_per_day": len(times) if plan else self.count_min,
            "period_date": plan.period_date.isoformat() if plan else None,
            "fire_index": index,
            "fire_times": [format_utc(moment) for moment in times],
        }

    def spec(self) -> dict[str, Any]:
        spec = {"window": self._window_text(), "count": [self.count_min, self.count_max], "seed": self.seed}
        if self.pinned:
            spec["pinned"] = {
                "date": self.pinned.period_date.isoformat(),
                "times": [format_utc(moment) for moment in self.pinned.fire_times],
            }
        return spec

    def describe(self) -> str:
        low, high = self.count_min, self.count_max
        count = f"{low} to {high} times" if low < high else {1: "Once", 2: "Twice"}.get(low, f"{low} times")
        overnight = " the next day" if self.window_end < self.window_start else ""
        return (
            f"{count} a day, at random between {clock(self.window_start)} and "
            f"{clock(self.window_end)}{overnight} ({self.zone.key})"
        )

    def shortest_gap(self, now: datetime) -> float | None:
        """The average gap on the busiest day, since any two slots may fall a second apart."""
        return self.window_minutes * 60 / self.count_max

    def same_timing(self, other: object) -> bool:
        return isinstance(other, RandomDaytime) and other._timing() == self._timing()

    def _timing(self) -> tuple[object, ...]:
        return self.window_start, self.window_end, self.count_min, self.count_max, self.zone.key

    def _window_text(self) -> str:
        return f"{clock(self.window_start)}-{clock(self.window_end)}"

    def _plans(self, moment: datetime) -> Iterator[Plan]:
        if moment.year < MAXYEAR:
            day = wall_time(moment, self.zone).date() - _DAY  # Yesterday's window may still be open.
            while day.year < MAXYEAR:
                yield Plan(day, tuple(self.slots_on(day)))
                day += _DAY

    def _window(self, day: date) -> tuple[datetime, int]:
        """When it opens, and for how many seconds. One that the clock skips gets the gap's end."""
        start = datetime.combine(day, time(*divmod(self.window_start, 60)))
        opens = resolve(start, self.zone)
        closes = resolve(start + timedelta(minutes=self.window_minutes), self.zone)
        return opens, max(1, (closes - opens) // _SECOND)

    # Stored schedules depend on the three methods below: any change to their results redraws every plan.

    def _number(self, day: date, label: object, below: int) -> int:
        digest = hashlib.sha256(f"{self.seed}:{day.isoformat()}:{label}".encode()).digest()
        return int.from_bytes(digest[:8]) % below

    def _count(self, day: date, seconds: int) -> int:
        return min(seconds, self.count_min + self._number(day, "count", self.count_max - self.count_min + 1))

    def _draw(self, day: date, opens: datetime, seconds: int) -> list[datetime]:
        # Floyd's sampling: distinct and uniform, with one number for each slot.
        chosen: set[int] = set()
        for index, top in enumerate(range(seconds - self._count(day, seconds), seconds)):
            second = self._number(day, index, top + 1)
            chosen.add(top if second in chosen else second)
        return [opens + second * _SECOND for second in sorted(chosen)]


def random_config(trigger: Trigger, next_slot: datetime | None) -> dict[str, Any] | None:
    """The settings and the current plan, as the command line shows them. None for any other timing."""
    return trigger.random_config(next_slot) if isinstance(trigger, RandomDaytime) else None


@lru_cache(maxsize=4096)
def _load(spec: str, zone: ZoneInfo) -> RandomDaytime:
    stored = json.loads(spec)
    if not isinstance(stored["seed"], int):
        raise TypeError("The seed is not an integer.")
    trigger = RandomDaytime(*parse_window_and_count(stored["window"], stored["count"]), zone, stored["seed"])
    if (pinned := stored.get("pinned")) is None:
        return trigger
    times = [parse_time(text, zone) for text in pinned["times"]]
    return trigger.with_plan(date.fromisoformat(pinned["date"]), times)


def parse_window_and_count(window: object, count: object) -> tuple[int, int, int, int]:
    """The window's start and end in minutes after midnight, and the least and most slots in it."""
    (start, end), (least, most) = _window(window), _count(count)
    if most > ((end - start) % 1440 or 1440) * 60:
        raise InvalidScheduleError(
            f"Count {shown(count)} does not fit the window {shown(window)}, as slots are at least "
            "a second apart. Widen the window or lower the count.",
            field="count",
        )
    return start, end, least, most


def _window(value: object) -> tuple[int, int]:
    if match := _match(_WINDOW, value):
        start, end = int(match[1]) * 60 + int(match[2]), int(match[3]) * 60 + int(match[4])
        if start == end:
            raise InvalidScheduleError(
                f"Window {shown(value)} is empty: it ends when it starts. For all day, use '00:00-24:00'.",
                field="window",
            )
        if start < 1440 and end <= 1440:
            return start, end or 1440
    raise InvalidScheduleError(
        f"Cannot read {shown(value)} as a window. Use two 24-hour times, as in '09:00-22:30'.", field="window"
    )


def _count(value: object) -> tuple[int, int]:
    low = high = value
    if match := _match(_COUNT, value):
        low, high = int(match[1]), int(match[2] or match[1])
    elif isinstance(value, list | tuple) and len(value) == 2:
        low, high = value
    if type(low) is not int or type(high) is not int:
        raise InvalidScheduleError(
            f"Cannot read {shown(value)} as a count. Use a whole number such as 2, or a range such as '2-3'.",
            field="count",
        )
    if not (1 <= low <= MAX_COUNT and 1 <= high <= MAX_COUNT):
        raise InvalidScheduleError(f"Count {shown(value)} is out of range. Use 1 to {MAX_COUNT} a day.", field="count")
    if low > high:
        raise InvalidScheduleError(f"Count {shown(value)} runs backwards. Use '{high}-{low}'.", field="count")
    return low, high


def _match(pattern: re.Pattern[str], value: object) -> re.Match[str] | None:
    if isinstance(value, str) and len(value) <= 100:
        return pattern.fullmatch(" ".join(value.lower().split()))
    return None
