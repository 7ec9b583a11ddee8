"""The kinds of timing, and the two ways to a trigger: from what a person gave, and from what was stored."""

import json
from collections.abc import Mapping
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from django_chronis.errors import InvalidScheduleError, shown

from .cron import Cron
from .interval import Interval
from .one_shot import OneShot
from .random_daytime import RandomDaytime
from .trigger import Args, Context, Kind, Trigger
from .zones import parse_zone

_CLASSES: tuple[type[Kind], ...] = (OneShot, Interval, Cron, RandomDaytime)
KINDS = {kind.type: kind for kind in _CLASSES}


def make_trigger(
    type: str,
    args: Args,
    zone: ZoneInfo,
    *,
    now: datetime,
    seed: int,
    zone_given: bool = False,
    start_at: datetime | None = None,
    previous: Trigger | None = None,
    state: object = None,
) -> Trigger:
    """A trigger from unchecked input, in which None means absent. Raises `InvalidScheduleError`.

    `previous` is the stored trigger that an update replaces, and `state` what `export_state` gave.
    """
    kind = find_kind(type)
    trigger = kind.parse(_given(kind, args), Context(zone, now, seed, zone_given, start_at, previous))
    return trigger if state is None else _with_state(trigger, state, now)


def load_trigger(type: str, spec: str, zone: str, anchor: datetime) -> Trigger:
    """The trigger whose `stored_type` and `spec()` were stored. Only a plain interval uses `anchor`.

    Raises `InvalidScheduleError` for an unknown type or zone, or a damaged spec.
    """
    kind, found_zone = find_kind(type), parse_zone(zone)
    try:
        return kind.load(spec, found_zone, anchor)
    except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError) as error:
        cause = f" {error}" if isinstance(error, InvalidScheduleError) else ""
        raise InvalidScheduleError(
            f"The stored {type} timing {shown(spec)} is damaged. Set the schedule's timing again.{cause}"
        ) from error


def export_state(trigger: Trigger) -> dict[str, Any]:
    """What an export must carry beside the arguments, such as a random plan. Often nothing."""
    keys = KINDS[trigger.type].state_keys
    return {key: value for key, value in trigger.spec().items() if key in keys}


def find_kind(name: object) -> type[Kind]:
    if not isinstance(name, str) or name not in KINDS:
        raise InvalidScheduleError(f"Unknown type of schedule {shown(name)}. Use one of {', '.join(KINDS)}.")
    return KINDS[name]


def _given(kind: type[Kind], args: object) -> dict[str, Any]:
    if isinstance(args, Mapping):
        unknown = [name for name in args if name not in kind.arguments]
        if not unknown:
            return {name: value for name, value in args.items() if value is not None}
        problem = f"Unknown timing argument {shown(unknown[0])}."
    else:
        problem = f"{shown(args)} is not a mapping of timing arguments."
    raise InvalidScheduleError(f"{problem} A schedule of type {kind.type!r} takes {', '.join(kind.arguments)}.")


def _with_state(trigger: Trigger, state: object, now: datetime) -> Trigger:
    keys = KINDS[trigger.type].state_keys
    if not isinstance(state, dict) or state.keys() - keys:
        raise InvalidScheduleError(
            f"{shown(state)} is not the state of a {trigger.type} timing. Give what export wrote, or leave it out."
        )
    if not state:
        return trigger
    spec = {key: value for key, value in trigger.spec().items() if key not in keys} | state
    return load_trigger(trigger.stored_type, json.dumps(spec, default=str), trigger.zone.key, now)
