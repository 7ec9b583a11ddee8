"""Any timing, with days or hours left out."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cached_property
from itertools import groupby
from operator import itemgetter
from typing import Any
from zoneinfo import ZoneInfo

from django_chronis.errors import InvalidScheduleError, shown
from django_chronis.timing.blocks import DAY, TICK, Block, clip, from_micros, last_of, merged, to_micros
from django_chronis.timing.budget import SURVEY, SearchTooLongError, budget, spend
from django_chronis.timing.day_syntax import micros_of
from django_chronis.timing.exclusions.excluded_times import Exclusions
from django_chronis.timing.exclusions.holiday_calendars import last_known_year
from django_chronis.timing.exclusions.shifts import DIRECTIONS, FURTHEST_MOVE, Shifter
from django_chronis.timing.gaps import scan_shortest_gap
from django_chronis.timing.instants import YEARS
from django_chronis.timing.random_daytime import RandomDaytime
from django_chronis.timing.trigger import Args, Note, Trigger
from django_chronis.timing.wall_slots import local_day, start_of_day, wall_time

# The first release knows no type with this ending, so it sets such a schedule aside instead of running it.
TYPE_SUFFIX = "+exclude"
_LAST_DAY = date(YEARS[-1], 12, 31).toordinal()
_YEAR = timedelta(days=365)
_MOST_MOVED_A_DAY = 1500
_GAP_YEARS = 12  # In which nearly every date falls on every weekday.
_MOVES = {"skip": "", "before": "; those move to the day before", "after": "; those move later"}
HOLIDAYS_LEAD = timedelta(days=90)  # How long before that end somebody is told.


@dataclass(frozen=True)
class Excluding(Trigger):
    """The slots of `inner`, less those that are excluded, which `if_excluded` may move instead."""

    inner: Trigger
    exclusions: Exclusions
    if_excluded: str
    zone: ZoneInfo

    @property
    def type(self) -> str:
        return self.inner.type

    @property
    def stored_type(self) -> str:
        return self.inner.type + TYPE_SUFFIX

    @property
    def repeats(self) -> bool:
        return self.inner.repeats

    @budget()
    def check(self, now: datetime, start_at: datetime | None) -> None:
        """Raises `InvalidScheduleError` if no slot is left, or there are too many to move."""
        first = self.inner.first_slot(now, start_at, from_start=False)
        if first is None:
            return
        if self.if_excluded != "skip" and self.exclusions.has_days:
            blocks = self.inner.blocks(to_micros(first), to_micros(first) + DAY)
            if sum(len(offsets) for _, offsets in blocks) > _MOST_MOVED_A_DAY:
                raise InvalidScheduleError(
                    f"if_excluded={self.if_excluded!r} cannot move over {_MOST_MOVED_A_DAY:,} slots a day to another "
                    f"day ({self.inner.describe()}). Use if_excluded='skip', or at most one slot a minute.",
                    field="if_excluded",
                )
        try:
            slot = self.first_slot(now, start_at, from_start=False)
            if slot and not (slot - first >= _YEAR and self._is_past_known_holidays(slot)):
                return
            problem = "leaves nothing, so the schedule would never fire"
        except SearchTooLongError:
            problem = "leaves nothing as far as a search can look, so the schedule would never fire"
        raise InvalidScheduleError(
            f"exclude={shown(self.exclusions.entries())} {problem} "
            f"({self.inner.describe()}). Exclude less, or move the slots with if_excluded='after'.",
            field="exclude",
        )

    @budget()
    def next_after(self, moment: datetime) -> datetime | None:
        if self.if_excluded == "skip":
            slot = self.inner.next_after(moment)
            if slot is None or why_excluded(self, slot) is None:
                return slot
            moment = slot
        if moment.year > YEARS[-1]:
            return None
        after = to_micros(moment)
        day = local_day(after, self.zone)
        while True:
            spend(25)
            until = start_of_day(day + 1, self.zone)
            if parts := [part for _, block in self._shifted(after, until) for part in clip(block, after, until)]:
                return from_micros(min(origin + offsets[0] for origin, offsets in parts))
            following = self._next_day_to_try(day)
            if following is None or following > _LAST_DAY:
                return None
            day, after = following, start_of_day(following, self.zone) - 1

    def blocks(self, after: int, until: int) -> Iterator[Block]:
        for _, same_day in groupby(self._shifted(after, until), key=itemgetter(0)):
            # Cut at each day, since a slot at the end of a clock change's gap can be on two.
            parts = [part for _, block in same_day for part in clip(block, after, until)]
            for origin, offsets in merged(sorted(parts, key=last_of, reverse=True)):
                yield origin, offsets
                until = origin + offsets[0] - 1

    def first_slot(self, now: datetime, start_at: datetime | None, *, from_start: bool) -> datetime | None:
        slot = self.inner.first_slot(now, start_at, from_start=from_start)
        if slot and not self.repeats:
            return self.next_after(slot - timedelta(days=FURTHEST_MOVE + 2))
        if slot and slot <= now:
            return self.next_after(slot - TICK)
        return super().first_slot(now, start_at, from_start=from_start)

    def continued_from(self, slot: datetime) -> Trigger:
        """A repeating one stays on its grid, since a slot that was snoozed looks like one that was moved."""
        if self.repeats or self.next_after(slot - TICK) == slot:
            return self
        return self.inner.continued_from(slot)

    def turning_points(self) -> list[datetime]:
        return self.inner.turning_points()

    def keeps_wall_time(self, slot: datetime) -> bool:
        return self.inner.keeps_wall_time(slot) or self.inner.next_after(slot - TICK) != slot

    def shortest_gap(self, now: datetime) -> float | None:
        gap = self.inner.shortest_gap(now)
        if gap is not None and isinstance(self.inner, RandomDaytime):
            return gap / self._most_days_in_one(now)  # An average, as it is without exclusions.
        floor = gap if gap and self.if_excluded == "skip" else 1
        return scan_shortest_gap(self, now, years=_GAP_YEARS, floor=floor)

    def same_timing(self, other: object) -> bool:
        return (
            isinstance(other, Excluding)
            and (other.exclusions, other.if_excluded) == (self.exclusions, self.if_excluded)
            and other.zone.key == self.zone.key
            and self.inner.same_timing(other.inner)
        )

    def spec(self) -> dict[str, Any]:
        return self.inner.spec() | {"exclude": self.exclusions.entries(), "if_excluded": self.if_excluded}

    def describe(self) -> str:
        zone = f" ({self.zone.key})"
        moves = _MOVES[self.if_excluded] if self.if_excluded == "after" or self.exclusions.has_days else ""
        if moves and self.if_excluded == "before" and self.exclusions.hours:
            moves = "; those on excluded days move to the day before"
        return f"{self.inner.describe().removesuffix(zone)}, except {self.exclusions.describe()}{moves}{zone}"

    def notes(self, args: Args, replaced: Args) -> list[Note]:
        notes = self.inner.notes(args, replaced)
        if self.if_excluded == "before" and not self.exclusions.has_days:
            text = (
                "if_excluded='before' moves only the slots of excluded days, so those in excluded hours are skipped. "
                "To run them when the hours end, use if_excluded='after'."
            )
            notes.append(Note(text, warning=True))
        return notes

    @cached_property
    def _shifter(self) -> Shifter:
        return Shifter(self.exclusions, DIRECTIONS[self.if_excluded], self.zone)

    def _is_past_known_holidays(self, slot: datetime) -> bool:
        return any(last_known_year(code) < slot.year for code in self.exclusions.holidays)

    def _shifted(self, after: int, until: int) -> Iterator[tuple[int, Block]]:
        return self._shifter.shift(self.inner.blocks(*self._shifter.sources(after, until)))

    def _next_day_to_try(self, day: int) -> int | None:
        """The first day after this one that could have a slot."""
        tomorrow = start_of_day(day + 1, self.zone)
        source = self.inner.next_after(from_micros(self._shifter.sources(tomorrow, tomorrow)[0]))
        if source is None or source.year > YEARS[-1]:
            return None
        source_day = max(local_day(to_micros(source), self.zone), day + 1)
        if self.if_excluded == "before" and (earlier := self.exclusions.nearest_day_left(source_day, -1)) > day:
            return earlier
        return self.exclusions.nearest_day_left(source_day, 1)

    @budget(SURVEY)
    def _most_days_in_one(self, now: datetime) -> int:
        """How many days' slots the busiest day has."""
        if self.if_excluded == "skip":
            return 1
        days = range(now.toordinal(), now.toordinal() + _GAP_YEARS * 366)
        runs = [len(list(run)) for excluded, run in groupby(days, self.exclusions.excludes_day) if excluded]
        return 1 + min(max(runs, default=0), FURTHEST_MOVE)


def why_excluded(trigger: Trigger, when: datetime | date) -> str | None:
    """Why an instant, or a whole local day, is excluded: `Christmas Day (US)`. None if it is not."""
    if not isinstance(trigger, Excluding):
        return None
    if not isinstance(when, datetime):
        return trigger.exclusions.why_day(when.toordinal())
    wall = wall_time(when, trigger.zone)
    return trigger.exclusions.why_day(wall.toordinal()) or trigger.exclusions.why_time(micros_of(wall.time()))


def without_exclusions(trigger: Trigger) -> Trigger:
    """The timing whose slots the exclusions act on."""
    return trigger.inner if isinstance(trigger, Excluding) else trigger


def parse_if_excluded(value: object) -> str:
    text = "skip" if value is None else value.strip().lower() if isinstance(value, str) else ""
    if text not in DIRECTIONS:
        raise InvalidScheduleError(
            f"if_excluded is {shown(value)}. Make it 'skip', 'before' or 'after'.", field="if_excluded"
        )
    return text


def holidays_notice(trigger: Trigger, by: datetime | None = None, end_at: datetime | None = None) -> str | None:
    """Of the calendar whose data ends first. None if it lasts until `by`, or as long as the schedule does."""
    if not (isinstance(trigger, Excluding) and trigger.exclusions.holidays):
        return None
    year, code = min((last_known_year(code), code) for code in trigger.exclusions.holidays)
    if any(moment and moment.astimezone(trigger.zone).year <= year for moment in (by, end_at)):
        return None
    return (
        f"The holidays package knows the holidays of {code} only through {year}, so later ones may not be excluded. "
        "Upgrade that package, or add their dates to exclude."
    )
