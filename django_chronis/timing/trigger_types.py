"""The kinds of timing, and the two ways to a trigger: from what a person gave, and from what was stored."""

import json
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any
from zoneinfo import ZoneInfo

from django_chronis.errors import InvalidScheduleError, shown
from django_chronis.timing.budget import SearchTooLongError, budget
from django_chronis.timing.calendar.calendar_trigger import Calendar
from django_chronis.timing.cron.cron_trigger import Cron
from django_chronis.timing.excluding_trigger import TYPE_SUFFIX, Excluding, parse_if_excluded, without_exclusions
from django_chronis.timing.exclusions.exclusion_syntax import parse_exclusions
from django_chronis.timing.interval import Interval
from django_chronis.timing.one_shot import OneShot
from django_chronis.timing.random_daytime import RandomDaytime
from django_chronis.timing.rrule.rrule_trigger import RRule
from django_chronis.timing.trigger import Args, Context, Kind, Start, Trigger
from django_chronis.timing.zones import parse_zone

# Arguments that name no kind go to the first one that takes them all, so a new kind needs one of its own.
_CLASSES: tuple[type[Kind], ...] = (OneShot, Interval, Cron, RandomDaytime, Calendar, RRule)
KINDS = {kind.type: kind for kind in _CLASSES}
STORED_TYPES = (*KINDS, *(name + TYPE_SUFFIX for name in KINDS))
EXCLUSION_ARGS = ("exclude", "if_excluded")  # Every kind takes them.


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
    first: datetime | None = None,
    state: object = None,
    start: Start = Start.NEW,
) -> Trigger:
    """A trigger from unchecked input, in which None means absent. Raises `InvalidScheduleError`.

    `previous` is the stored trigger that a repeated or changed definition replaces, `first` a next slot that was
    asked for by name, and `state` what `export_state` gave. The result's `zone` is the schedule's.
    """
    kind = find_kind(type)
    given, exported = _given(kind, args), _checked_state(kind, state)
    try:
        exclusions = parse_exclusions(given.pop("exclude", None))
    except InvalidScheduleError as error:
        error.field = "exclude"
        raise
    if_excluded = parse_if_excluded(given.pop("if_excluded", None))
    inner = previous and without_exclusions(previous)
    zone_given = zone_given or state is not None  # An export names the zone that an unknown TZID stood for.
    try:
        trigger = kind.parse(
            given, Context(zone, now, seed, zone_given, start_at, inner, first, exclusions, exported, start)
        )
    except InvalidScheduleError as error:
        error.field = error.field or sole_argument(given)
        raise
    if exclusions:
        trigger = Excluding(trigger, exclusions, if_excluded, trigger.zone)
    # What was accepted once may have run out of slots since, and can still be repeated or imported.
    if state is None and (exclusions or kind is RRule) and not trigger.same_timing(previous):
        if isinstance(trigger, Excluding):
            trigger.check(now, start_at)
        _look_ahead(trigger, max(now, start_at or now), "exclude" if exclusions else sole_argument(given))
    if exported:
        spec = {key: value for key, value in trigger.spec().items() if key not in kind.state_keys} | exported
        return load_trigger(trigger.stored_type, json.dumps(spec, default=str), trigger.zone.key, now)
    return trigger


def _look_ahead(trigger: Trigger, moment: datetime, field: str | None) -> None:
    """Refuse now what a worker would give up on soon, or once a part of the timing has ended."""
    try:
        with budget():  # One for them all, which leaves each of a worker's searches room to spare.
            for point in {max(moment, each) for each in (moment, *trigger.turning_points())}:
                if slot := trigger.next_after(point):
                    trigger.next_after(slot)
    except SearchTooLongError as error:
        error.field = field
        raise


def load_trigger(type: str, spec: str, zone: str, anchor: datetime) -> Trigger:
    """The trigger whose `stored_type` and `spec()` were stored. Only a plain interval uses `anchor`.

    Raises `InvalidScheduleError` for an unknown type or zone, or a damaged spec.
    """
    kind, found_zone = KINDS.get(type) or find_kind(public_type(type)), parse_zone(zone)
    try:
        return (
            kind.load(spec, found_zone, anchor) if type == kind.type else _load_excluding(kind.type, spec, found_zone)
        )
    except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError) as error:
        cause = f" {error}" if isinstance(error, InvalidScheduleError) else ""
        raise InvalidScheduleError(
            f"The stored {type} timing {shown(spec)} is damaged. Set the schedule's timing again.{cause}"
        ) from error


def salvaged_trigger(type: str, spec: str, anchor: datetime) -> Trigger | None:
    """What can be read of a damaged one without its zone and exclusions, so that mending those keeps its days."""
    with suppress(ValueError, AttributeError, RecursionError):
        if public_type(type) in (Calendar.type, RRule.type):
            plain = {key: value for key, value in json.loads(spec).items() if key not in EXCLUSION_ARGS}
            return load_trigger(public_type(type), json.dumps(plain), "UTC", anchor)
    return None


def public_type(stored_type: str) -> str:
    """The `trigger_type` to show for a stored one, even if its spec is damaged."""
    return stored_type.removesuffix(TYPE_SUFFIX)


@lru_cache(maxsize=64)
def type_repeats(stored_type: str) -> bool:
    """`Trigger.repeats` without loading the spec. True for an unknown type."""
    kind = KINDS.get(public_type(stored_type))
    return kind is None or kind.repeats


def export_state(trigger: Trigger) -> dict[str, Any]:
    """What an export must carry beside the arguments, such as a random plan. Often nothing."""
    keys = KINDS[trigger.type].state_keys
    return {key: value for key, value in trigger.spec().items() if key in keys}


def sole_argument(args: Args) -> str | None:
    """What a refusal of a whole timing is about, if it has only one argument beside its exclusions."""
    names = [name for name in args if name not in EXCLUSION_ARGS]
    return names[0] if len(names) == 1 else None


def find_kind(name: object) -> type[Kind]:
    if not isinstance(name, str) or name not in KINDS:
        raise InvalidScheduleError(
            f"Unknown type of schedule {shown(name)}. Use one of {', '.join(KINDS)}.", field="trigger_type"
        )
    return KINDS[name]


def _given(kind: type[Kind], args: object) -> dict[str, Any]:
    if isinstance(args, Mapping):
        unknown = [name for name in args if name not in kind.arguments and name not in EXCLUSION_ARGS]
        if not unknown:
            return {name: value for name, value in args.items() if value is not None}
        problem = f"Unknown timing argument {shown(unknown[0])}."
    else:
        problem = f"{shown(args)} is not a mapping of timing arguments."
    raise InvalidScheduleError(f"{problem} A schedule of type {kind.type!r} takes {', '.join(kind.arguments)}.")


def _checked_state(kind: type[Kind], state: object) -> dict[str, Any]:
    if state is None:
        return {}
    if not isinstance(state, dict) or state.keys() - kind.state_keys:
        raise InvalidScheduleError(
            f"{shown(state)} is not the state of a {kind.type} timing. Give what export wrote, or leave it out."
        )
    return state


@lru_cache(maxsize=1024)
def _load_excluding(type: str, spec: str, zone: ZoneInfo) -> Excluding:
    stored = json.loads(spec)
    exclusions = parse_exclusions(stored["exclude"])
    inner = KINDS[type].load(spec, zone, datetime.min.replace(tzinfo=UTC))  # An interval's anchor is in the spec.
    return Excluding(inner, exclusions, parse_if_excluded(stored["if_excluded"]), zone)
