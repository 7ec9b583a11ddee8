"""Slots by the calendar, with Debian cron's rule for clock changes."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import MAXYEAR, datetime, timedelta
from functools import lru_cache
from itertools import pairwise
from typing import Any, ClassVar
from zoneinfo import ZoneInfo

from django_chronis.errors import InvalidScheduleError, shown
from django_chronis.timing.blocks import Block, from_micros, to_micros
from django_chronis.timing.cron.cron_dialects import parse_line, weekday_doubt
from django_chronis.timing.cron.cron_pattern import CronPattern
from django_chronis.timing.cron.cron_syntax import ON_FIELDS, parse_on, parse_stored
from django_chronis.timing.cron.cron_wording import describe_pattern
from django_chronis.timing.trigger import Args, Context, Kind, Note, Trigger
from django_chronis.timing.wall_slots import next_wall_slot, wall_blocks

# The rarest date, 29 February on a given weekday, can be 40 years from the last.
_SEARCH_YEARS = 41
_DAY = timedelta(days=1)


@dataclass(frozen=True)
class Cron(Kind):
    """Due whenever the zone's clocks match the pattern."""

    type: ClassVar[str] = "cron"
    arguments = ("cron", *ON_FIELDS)

    pattern: CronPattern
    zone: ZoneInfo

    @classmethod
    def parse(cls, args: Args, context: Context) -> Trigger:
        if "cron" in args and len(args) > 1:
            fields = ", ".join(name for name in args if name != "cron")
            raise InvalidScheduleError(
                f"Cron expression {shown(args['cron'])} was given with {fields}. Use one or the other."
            )
        pattern, zone = parse_line(args["cron"]) if "cron" in args else (parse_on(args), None)
        trigger = cls(pattern, zone or context.zone)
        if trigger.next_after(context.now) is None:
            raise InvalidScheduleError(
                f"The schedule {shown(args.get('cron', args))} would never fire: the clocks in {trigger.zone.key} "
                "skip every time that it matches. Choose another hour."
            )
        return trigger

    @classmethod
    def load(cls, spec: str, zone: ZoneInfo, anchor: datetime) -> Trigger:
        return cls(_load_pattern(spec), zone)

    @classmethod
    def merge(cls, stored: Args, changes: Args, *, complete: bool) -> Args:
        """A new hour keeps the minute. A crontab line is replaced whole."""
        if complete or "cron" in stored or changes.get("cron") is not None:
            return super().merge(stored, changes, complete=complete)
        return {**stored, **changes}

    def next_after(self, moment: datetime) -> datetime | None:
        last_day, pattern = moment.toordinal() + 366 * _SEARCH_YEARS, self.pattern
        slot = next_wall_slot(
            pattern.days_between, self.zone, to_micros(moment), last_day, real_clock=pattern.real_clock
        )
        return None if slot is None else from_micros(slot)

    def blocks(self, after: int, until: int) -> Iterator[Block]:
        return wall_blocks(self.pattern.days_between, self.zone, after, until, real_clock=self.pattern.real_clock)

    def keeps_wall_time(self, slot: datetime) -> bool:
        """One that is due in every hour would lose or repeat an hour of slots by following the wall clock."""
        return len(self.pattern.hours) < 24

    def spec(self) -> dict[str, Any]:
        flags = {"either_day": self.pattern.either_day, "real_clock": self.pattern.real_clock}
        return {"cron": self.pattern.expression} | {name: True for name, on in flags.items() if on}

    def describe(self) -> str:
        return f"{describe_pattern(self.pattern)} ({self.zone.key})"

    def shortest_gap(self, now: datetime) -> float | None:
        times = self.pattern.times
        gaps = [later - earlier for earlier, later in pairwise(times)]
        last_year = min(now.year + 2 * _SEARCH_YEARS, MAXYEAR)
        for earlier, later in pairwise(self.pattern.dates_from(now.date(), last_year)):
            gaps.append((later - earlier).days * 1440 + times[0] - times[-1])
            if later - earlier == _DAY:
                break
        return min(gaps) * 60.0 if gaps else None

    def same_timing(self, other: object) -> bool:
        if not isinstance(other, Cron) or other.pattern != self.pattern:
            return False
        return other.zone.key == self.zone.key or self._fits_any_zone()

    def notes(self, args: Args, replaced: Args) -> list[Note]:
        notes = []
        if replaced.get("cron") and "cron" not in args:
            text = (
                f"{', '.join(args)} replaces the whole of {replaced['cron']!r}, so the schedule is now: "
                f"{self.describe()}. To change one field of a crontab line, pass the new line as cron=."
            )
            notes.append(Note(text, warning=True))
        if doubt := weekday_doubt(args, self.pattern):
            notes.append(Note(doubt, warning=True, refuses="cron" if "cron" in args else "day_of_week"))
        if self.pattern.either_day:
            text = (
                "Both day fields are set, so cron is due on days that match either of them, not only both. "
                "For a certain weekday of the month, make the day field * and use a weekday such as fri#2."
            )
            notes.append(Note(text))
        return notes

    def _fits_any_zone(self) -> bool:
        """True for the likes of `*/5 * * * *`: every zone's offset is a multiple of 15 minutes."""
        pattern = self.pattern
        return (
            pattern.real_clock
            and pattern.expression.endswith(" * * * *")
            and all((minute + 15) % 60 in pattern.minutes for minute in pattern.minutes)
        )


@lru_cache(maxsize=4096)
def _load_pattern(spec: str) -> CronPattern:
    stored = json.loads(spec)
    either_day, real_clock = stored.get("either_day") is True, stored.get("real_clock") is True
    return parse_stored(stored["cron"], either_day=either_day, real_clock=real_clock)
