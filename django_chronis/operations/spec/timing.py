"""From the timing fields that a door gives to a trigger and a next slot."""

import json
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from django.conf import settings

from django_chronis.errors import InvalidScheduleError
from django_chronis.models import Schedule
from django_chronis.models.schedule import decoded
from django_chronis.operations.spec import values
from django_chronis.options import TRIGGER_ARGS
from django_chronis.timing import (
    Cron,
    Interval,
    OneShot,
    RandomDaytime,
    Trigger,
    format_utc,
    make_trigger,
    parse_time,
    parse_zone,
)

TICK = timedelta(microseconds=1)


@dataclass(frozen=True)
class Timing:
    trigger: Trigger
    args: dict[str, Any]
    zone: ZoneInfo
    first: datetime | None  # A next slot that was asked for by name.


def read_timing(schedule: Schedule, fields: Mapping[str, Any], now: datetime, *, whole: bool) -> Timing:
    """What the fields make of the schedule's timing. Sets its `start_at` and `end_at`.

    Unless the fields are a `whole` definition, what they leave out stays as it is stored.
    """
    named = fields.get("timezone")
    kept = None if whole or "timezone" in fields else schedule.timezone
    zone = parse_zone(named if named is not None else kept or settings.TIME_ZONE or "UTC")

    def moment(value: object) -> datetime | None:
        return None if value is None else parse_time(value, zone, zone_given=named is not None)

    for bound in fields.keys() & {"start_at", "end_at"}:
        setattr(schedule, bound, moment(fields[bound]))

    kind, args, first = _given(fields)
    if not whole:
        if kind == OneShot.type and schedule.trigger_type == Interval.type and not fields.get("trigger_type"):
            kind, args, first = None, {}, next(iter(args.values()))  # A new time alone keeps the interval.
        kind, args = kind or schedule.trigger_type, _merged(schedule, kind, args, fields)
    if kind is None:
        raise InvalidScheduleError(
            "The schedule has no timing. Say when, with every(), on(), cron(), once() or random_daytime()."
        )
    renamed = {"when" if name == "run_date" else name: value for name, value in args.items()}
    trigger = make_trigger(kind, renamed, zone, now=now, seed=secrets.randbits(52), zone_given=named is not None)
    if isinstance(trigger, RandomDaytime) and schedule.start_at and schedule.start_at > now:
        trigger = trigger.starting(schedule.start_at)
    return Timing(trigger, args, zone, moment(first))


def _given(fields: Mapping[str, Any]) -> tuple[str | None, dict[str, Any], object]:
    nested = fields.get("trigger_args") or {}
    if not isinstance(nested, Mapping):
        raise values.refused("trigger_args", nested, "a dict")
    flat = {name: fields.get(name) for names in TRIGGER_ARGS.values() for name in names}
    args = {name: value for name, value in (flat | dict(nested)).items() if value is not None}
    kinds = [kind for kind, names in TRIGGER_ARGS.items() if args.keys() & names]
    first = fields.get("next_run_time")
    if kinds == [Interval.type, OneShot.type]:
        kinds, first = [Interval.type], args.pop("when", None) or args.pop("run_date", None)
    if len(kinds) > 1:
        raise InvalidScheduleError(f"{', '.join(args)} belong to different kinds of timing. Choose one kind.")
    if fields.get("trigger_type") is not None:
        return values.choice("trigger_type", fields["trigger_type"], TRIGGER_ARGS), args, first
    return (kinds[0] if kinds else None), args, first


def _merged(schedule: Schedule, kind: str | None, args: dict[str, Any], fields: Mapping[str, Any]) -> dict[str, Any]:
    """A new hour keeps the minute, and a new count the window. A new interval or time stands alone."""
    stored: dict[str, Any] = decoded(schedule.trigger_args_json, {})
    if kind not in (None, schedule.trigger_type):
        return args
    if schedule.trigger_type == Cron.type and "cron" not in stored | args and not fields.get("trigger_args"):
        return {name: value for name, value in stored.items() if name not in fields} | args  # None drops a field.
    return stored | args if schedule.trigger_type == RandomDaytime.type else args or stored


def store_timing(schedule: Schedule, timing: Timing, *, with_trigger: bool) -> None:
    schedule.timezone = timing.zone.key
    schedule.trigger_args_json = _encode_args(timing.args)
    if with_trigger:
        schedule.trigger_type, schedule.trigger_spec = timing.trigger.type, json.dumps(timing.trigger.spec())


def _plain(value: Any) -> object:
    if isinstance(value, datetime):
        return (value if value.tzinfo else value.astimezone()).isoformat()
    return list(value) if isinstance(value, set | frozenset | range) else str(value)


def first_slot(schedule: Schedule, timing: Timing, now: datetime, *, from_start: bool) -> datetime:
    """An interval that is given its `start_at` just now begins `from_start`, even if that is past."""
    trigger, start = timing.trigger, schedule.start_at
    slot: datetime | None
    if timing.first is not None:
        slot = timing.first
    elif isinstance(trigger, OneShot):
        slot = trigger.at
    elif isinstance(trigger, Interval) and start:
        slot = start if from_start else replace(trigger, anchor=start).next_after(now)
    else:
        slot = trigger.next_after(max(now, start - TICK) if start else now)
    if slot is None:
        raise InvalidScheduleError(f"{trigger.describe()} has no slot to come. Choose a timing that has.")
    if start and slot < start:
        raise InvalidScheduleError(
            f"Its time, {format_utc(slot)}, is before start_at, {format_utc(start)}. Move one of the two."
        )
    return slot


def check_reachable(schedule: Schedule, slot: datetime) -> None:
    if schedule.end_at and slot > schedule.end_at:
        raise InvalidScheduleError(
            f"It would never fire: its next slot, {format_utc(slot)}, is after end_at, "
            f"{format_utc(schedule.end_at)}. Make end_at later."
        )
    if schedule.within_bounds(slot) is None:
        raise InvalidScheduleError(f"It would never fire: it has had its {schedule.max_runs} runs. Raise max_runs.")


_encode_args = json.JSONEncoder(default=_plain).encode
