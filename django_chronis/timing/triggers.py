"""Making a trigger from what a person gave, and loading one from what was stored.

Every trigger is a frozen value with the same methods:

- `next_after(moment)`: the first slot strictly after it, or None.
- `blocks(after, until)`: the slots in that span, newest block first, for counting.
- `spec()`: canonical JSON to store, which `load_trigger` reads back.
- `describe()`: plain English.
- `shortest_gap(now)`: the least seconds between two slots, clock changes aside; None if there is one slot.
- `same_timing(other)`: whether replacing one by the other should leave the next slot alone.
"""

import json
from collections.abc import Collection, Mapping
from datetime import UTC, date, datetime
from functools import lru_cache
from typing import TypeAlias
from zoneinfo import ZoneInfo

from django_chronis.errors import InvalidScheduleError, shown

from .cron import Cron
from .cron_pattern import CronPattern
from .cron_syntax import ON_FIELDS, parse_crontab, parse_on, parse_stored
from .durations import UNIT_SECONDS
from .instants import parse_time
from .interval import Interval, parse_step
from .one_shot import OneShot
from .random_daytime import RandomDaytime
from .random_syntax import parse_random_daytime
from .zones import parse_zone

Trigger: TypeAlias = OneShot | Interval | Cron | RandomDaytime

_ARGUMENTS: dict[str, Collection[str]] = {
    OneShot.type: ("when",),
    Interval.type: tuple(reversed(UNIT_SECONDS)),
    Cron.type: ("cron", *ON_FIELDS),
    RandomDaytime.type: ("window", "count"),
}


def make_trigger(
    type: str,
    args: Mapping[str, object],
    zone: ZoneInfo,
    *,
    now: datetime,
    seed: int,
    zone_given: bool = False,
) -> Trigger:
    """A trigger from unchecked input, in which None means absent. Raises `InvalidScheduleError`."""
    given = _given(type, args)
    if type == OneShot.type:
        return OneShot(parse_time(given.get("when"), zone, zone_given=zone_given), zone)
    if type == Interval.type:
        step = parse_step(given)
        return Interval(step.total_seconds(), now.astimezone(UTC) + step)
    if type == Cron.type:
        return _make_cron(given, zone, now)
    return parse_random_daytime(given.get("window"), given.get("count", 1), zone, seed).starting(now)


def load_trigger(type: str, spec: str, zone: str, anchor: datetime) -> Trigger:
    """The trigger whose `spec()` was stored as this JSON text. Only an interval uses `anchor`.

    Raises `InvalidScheduleError` for an unknown type or zone, or a damaged spec.
    """
    _check_type(type)
    found_zone = parse_zone(zone)
    try:
        if type == Interval.type:
            return Interval(_load_seconds(spec), anchor)
        if type == Cron.type:
            return Cron(_load_pattern(spec), found_zone)
        if type == OneShot.type:
            return _load_one_shot(spec, found_zone)
        return _load_random_daytime(spec, found_zone)
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError) as error:
        cause = f" {error}" if isinstance(error, InvalidScheduleError) else ""
        raise InvalidScheduleError(
            f"The stored {type} timing {shown(spec)} is damaged. Set the schedule's timing again.{cause}"
        ) from error


@lru_cache(maxsize=256)
def _load_one_shot(spec: str, zone: ZoneInfo) -> OneShot:
    at = datetime.fromisoformat(json.loads(spec)["at"])
    if at.tzinfo is None:
        raise ValueError(spec)
    return OneShot(at, zone)


def _check_type(type: object) -> None:
    if not isinstance(type, str) or type not in _ARGUMENTS:
        raise InvalidScheduleError(f"Unknown type of schedule {shown(type)}. Use one of {', '.join(_ARGUMENTS)}.")


def _given(type: str, args: object) -> dict[str, object]:
    _check_type(type)
    takes = f"A schedule of type {type!r} takes {', '.join(_ARGUMENTS[type])}."
    if not isinstance(args, Mapping):
        raise InvalidScheduleError(f"{shown(args)} is not a mapping of timing arguments. {takes}")
    for name in args:
        if name not in _ARGUMENTS[type]:
            raise InvalidScheduleError(f"Unknown timing argument {shown(name)}. {takes}")
    return {name: value for name, value in args.items() if value is not None}


def _make_cron(given: Mapping[str, object], zone: ZoneInfo, now: datetime) -> Cron:
    if "cron" in given and len(given) > 1:
        fields = ", ".join(name for name in given if name != "cron")
        raise InvalidScheduleError(
            f"Cron expression {shown(given['cron'])} was given with {fields}. Use one or the other."
        )
    trigger = Cron(parse_crontab(given["cron"]) if "cron" in given else parse_on(given), zone)
    if trigger.next_after(now) is None:
        raise InvalidScheduleError(
            f"The schedule {shown(given.get('cron', given))} would never fire: the clocks in {zone.key} "
            "skip every time that it matches. Choose another hour."
        )
    return trigger


@lru_cache(maxsize=4096)
def _load_seconds(spec: str) -> float:
    return parse_step({"seconds": json.loads(spec)["seconds"]}).total_seconds()


@lru_cache(maxsize=4096)
def _load_pattern(spec: str) -> CronPattern:
    stored = json.loads(spec)
    either_day, real_clock = stored.get("either_day") is True, stored.get("real_clock") is True
    return parse_stored(stored["cron"], either_day=either_day, real_clock=real_clock)


@lru_cache(maxsize=4096)
def _load_random_daytime(spec: str, zone: ZoneInfo) -> RandomDaytime:
    stored = json.loads(spec)
    if not isinstance(stored["seed"], int):
        raise TypeError("The seed is not an integer.")
    trigger = parse_random_daytime(stored["window"], stored["count"], zone, stored["seed"])
    if (pinned := stored.get("pinned")) is None:
        return trigger
    times = [parse_time(text, zone) for text in pinned["times"]]
    return trigger.with_plan(date.fromisoformat(pinned["date"]), times)
