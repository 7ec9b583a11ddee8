"""From the fields that a caller gives to a checked schedule that is not stored yet, with its first slot."""

import json
import secrets
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from django_chronis import values
from django_chronis.conf import site_zone
from django_chronis.errors import InvalidScheduleError
from django_chronis.models import Schedule
from django_chronis.models.instances import copied, new_row
from django_chronis.models.lanes import lane_of
from django_chronis.options import NOW, TIMING, respelled
from django_chronis.runs.caller import Caller
from django_chronis.schedules import transitions
from django_chronis.schedules.field_checks import default_if_missed, set_fields
from django_chronis.statuses import Kind
from django_chronis.storable import decoded
from django_chronis.timing import (
    HOLIDAYS_LEAD,
    TRIGGER_ARGS,
    Note,
    OneShot,
    Start,
    Trigger,
    export_state,
    format_utc,
    holidays_notice,
    make_trigger,
    parse_duration,
    parse_time,
    parse_zone,
    read_arguments,
    salvaged_trigger,
    sole_argument,
    why_excluded,
)

_CALLABLES = frozenset({"function", "on_success", "on_failure"})
_MOST_PATTERNS = 10_000
_OTHER_TIMING = (TIMING | {"timezone", "start_at", "end_at"}) - {"trigger_type", "trigger_args"}
TIMING_AND_BOUNDS = TIMING | {"timezone", "start_at", "end_at", "max_runs", "jitter"}


@dataclass(frozen=True)
class Timing:
    trigger: Trigger
    args: dict[str, Any]
    first: datetime | None  # A next slot that was asked for by name.


def read_timing(
    caller: Caller, schedule: Schedule, fields: Mapping[str, Any], now: datetime, *, whole: bool, lenient: bool = False
) -> Timing:
    """What the fields make of the schedule's timing. Sets its `start_at` and `end_at`.

    Unless the fields are a `whole` definition, what they leave out stays as it is stored. An ambiguous timing is
    refused, unless the schedule has it already or the caller is `lenient`.
    """
    named = fields.get("timezone")
    if named is None and (whole or "timezone" in fields):
        zone = site_zone()
    else:
        try:
            zone = parse_zone(schedule.timezone if named is None else named)
        except InvalidScheduleError as error:
            error.field = "timezone"
            raise

    stored = {} if whole else decoded(schedule.trigger_args_json, {})
    asked = read_arguments(fields, None if whole else schedule.trigger_type, stored)
    for name, value in asked.args.items():
        if isinstance(value, timedelta) or (name == "when" and value == NOW):
            asked = replace(asked, args=_in_plain_terms(asked.type, asked.args, name, now))
    seed, previous = secrets.randbits(52), stored_trigger_if_readable(schedule)
    if previous is None and schedule.trigger_spec:
        previous = salvaged_trigger(schedule.trigger_type, schedule.trigger_spec, now)
    started = schedule.start_at and schedule.local(schedule.start_at)

    def read_in(zone: ZoneInfo) -> Timing:
        def moment(name: str, value: object) -> datetime | None:
            try:
                return None if value is None else parse_time(value, zone, zone_given=named is not None)
            except InvalidScheduleError as error:
                error.field = name
                raise

        for bound in fields.keys() & {"start_at", "end_at"}:
            setattr(schedule, bound, moment(bound, fields[bound]))
        first = asked.first
        first = moment(
            asked.first_name, _after(asked.first_name, now, first) if isinstance(first, timedelta) else first
        )
        trigger = make_trigger(
            asked.type,
            asked.args,
            zone,
            now=now,
            seed=seed,
            zone_given=named is not None,
            start_at=schedule.start_at,
            previous=previous,
            first=first,
            start=_start(started, schedule.start_at, zone, now, named=fields.get("start_at") is not None),
        )
        return Timing(trigger, asked.args, first)

    timing = read_in(zone)
    if (own := timing.trigger.zone).key != zone.key:  # The timing names a zone itself, as an rrule's DTSTART can.
        if named is not None:
            caller.warn(f"The timing names the zone {own.key}, so timezone={zone.key!r} is not used.")
        timing = read_in(own)
    for note in timing.trigger.notes(asked.args, {} if fields.get("trigger_type") else stored):
        if note.refuses and not lenient and note not in _stored_notes(schedule, previous):
            raise InvalidScheduleError(note.text, field=note.refuses)
        if note.warning:
            caller.warn(note.text)
    if notice := holidays_notice(timing.trigger, max(now, schedule.start_at or now) + HOLIDAYS_LEAD, schedule.end_at):
        caller.warn(notice)
    return timing


def _start(old: datetime | None, new: datetime | None, zone: ZoneInfo, now: datetime, *, named: bool) -> Start:
    """`old` is in the zone that the schedule had."""
    if old is None or new is None:
        return Start.KEPT if new is None and (old is None or old <= now) else Start.NEW
    if not named:
        return Start.KEPT
    same_wall_time = old.replace(tzinfo=None) == new.astimezone(zone).replace(tzinfo=None)
    return Start.REPEATED if same_wall_time or old.timestamp() == new.timestamp() else Start.NEW


def _stored_notes(schedule: Schedule, stored: Trigger | None) -> list[Note]:
    with suppress(InvalidScheduleError, LookupError, AttributeError):  # Its arguments may be damaged.
        return stored.notes(decoded(schedule.trigger_args_json, {}), {}) if stored else []
    return []


def _in_plain_terms(kind: str, args: dict[str, Any], name: str, now: datetime) -> dict[str, Any]:
    """The arguments, with a time or a number in place of that one's "now" or timedelta."""
    value = args[name]
    if name in TRIGGER_ARGS["date"]:
        return {**args, name: now if value == NOW else _after(name, now, value)}
    if name != "seconds":
        return args
    if kind == "calendar" and "days" not in args and not value % timedelta(days=1):
        return {"days": value.days} | {key: each for key, each in args.items() if key != name}
    seconds = value.total_seconds()
    return {**args, name: int(seconds) if seconds.is_integer() else seconds}


def _after(name: str, now: datetime, wait: timedelta) -> datetime:
    try:
        parse_duration(abs(wait))  # Refuses one so long that the sum could overflow.
    except InvalidScheduleError as error:
        error.field = name
        raise
    return now + wait


def stored_trigger_if_readable(schedule: Schedule) -> Trigger | None:
    try:
        return schedule.stored_trigger() if schedule.trigger_spec else None
    except InvalidScheduleError:
        return None


def store_timing(schedule: Schedule, timing: Timing, *, with_trigger: bool) -> None:
    schedule.timezone = timing.trigger.zone.key
    schedule.trigger_args_json = _encode_args(timing.args)
    if with_trigger:
        schedule.trigger_type, schedule.trigger_spec = timing.trigger.stored_type, json.dumps(timing.trigger.spec())


def _plain(value: Any) -> object:
    if isinstance(value, datetime):
        return (value if value.tzinfo else value.astimezone()).isoformat()
    return list(value) if isinstance(value, set | frozenset | range) else str(value)


def first_slot(schedule: Schedule, timing: Timing, now: datetime, *, from_start: bool) -> datetime:
    """An interval that is given its `start_at` just now begins `from_start`, even if that is past."""
    trigger, start = timing.trigger, schedule.start_at
    slot = timing.first
    if slot is None or why_excluded(trigger, slot):
        slot = trigger.first_slot(now, start, from_start=from_start)
    if slot is None:
        starts_too_late = start and trigger.first_slot(now, None, from_start=False)
        raise InvalidScheduleError(
            f"{trigger.describe()} has no slot to come. Choose a timing that has.",
            field="start_at" if starts_too_late else sole_argument(timing.args),
        )
    if start and slot < start:
        raise InvalidScheduleError(
            f"Its time, {format_utc(slot)}, is before start_at, {format_utc(start)}. Move one of the two.",
            field="start_at",
        )
    return slot


def check_reachable(schedule: Schedule, slot: datetime, *, is_new_run: bool = True) -> None:
    if schedule.end_at and slot > schedule.end_at:
        raise InvalidScheduleError(
            f"It would never fire: its next slot, {format_utc(slot)}, is after end_at, "
            f"{format_utc(schedule.end_at)}. Make end_at later.",
            field="end_at",
        )
    if is_new_run and schedule.within_bounds(slot) is None:
        raise InvalidScheduleError(
            f"It would never fire: it has had its {schedule.max_runs} runs. Raise max_runs.", field="max_runs"
        )


_encode_args = json.JSONEncoder(default=_plain).encode


def instant_in(fields: Mapping[str, Any], read: Callable[[object], datetime | None] | None = None) -> datetime | None:
    """The aware time, if the fields say nothing else about when. `read` gives the time that a text stands for."""
    args = fields.get("trigger_args")
    if fields.get("trigger_type") != OneShot.type or type(args) is not dict or len(args) != 1:
        return None
    when = given = args.get("when")
    if read and (when := read(given)) and when.isoformat() != given:  # It would not be shown as it was given.
        return None
    return when if type(when) is datetime and when.tzinfo and _OTHER_TIMING.isdisjoint(fields) else None


def set_instant(schedule: Schedule, when: datetime, zone: ZoneInfo) -> datetime:
    """What `set_timing` would do. Returns the slot."""
    try:
        trigger = OneShot(parse_time(when, zone), zone)
    except InvalidScheduleError as error:
        error.field = "when"
        raise
    schedule.timezone, schedule.trigger_type = zone.key, OneShot.type
    schedule.trigger_args_json = f'{{"when": "{when.isoformat()}"}}'
    schedule.trigger_spec = f'{{"at": "{trigger.spec()["at"]}"}}'
    transitions.set_next_slot(schedule, trigger.at, trigger)
    return trigger.at


def build(caller: Caller, fields: Mapping[str, Any], now: datetime) -> Schedule:
    """A checked schedule that is not stored yet. The fields have their stored names."""
    schedule, slot = draft_with_slot(caller, fields, now, new=True)
    check_reachable(schedule, slot)
    return schedule


def draft_with_slot(
    caller: Caller, fields: Mapping[str, Any], now: datetime, *, new: bool = False
) -> tuple[Schedule, datetime]:
    """`build`, except that the first slot, which comes with it, may lie past `end_at`.

    Unless it is known to be `new`, it may be stored already, so what only a new schedule is refused for is let by.
    """
    kind = Kind.JOB if "function" in fields else Kind.RULE
    job_id, key = fields.get("job_id"), fields.get("key")
    schedule = new_row(
        Schedule,
        caller.store.alias,
        job_id=new_id(kind) if job_id is None else values.identifier("job_id", job_id),
        kind=kind.value,
        owner=owner_of(caller, fields),
        key=None if key is None else values.label("key", key),
        payload_json="{}" if kind == Kind.RULE else None,
        if_missed=caller.settings.if_missed or "skip",
        misfire_threshold_seconds=caller.settings.grace,
        armed_at=now,
        created_at=now,
        updated_at=now,
    )
    set_fields(caller, schedule, {"name": None, **fields})
    slot = set_timing(caller, schedule, fields, now, new=new)
    if fields.get("if_missed") is None:
        schedule.if_missed = default_if_missed(caller, schedule)
    schedule.lane = lane_of(schedule)
    return schedule, slot


def new_id(kind: str) -> str:
    return f"{kind[0]}_{secrets.token_hex(8)}"


def set_timing(
    caller: Caller, schedule: Schedule, fields: Mapping[str, Any], now: datetime, *, new: bool = True
) -> datetime:
    """Give a new schedule its timing, and return its first slot."""
    if when := instant_in(fields):
        return set_instant(schedule, when, site_zone())
    timing = read_timing(caller, schedule, fields, now, whole=True, lenient=not new)
    store_timing(schedule, timing, with_trigger=True)
    slot = first_slot(schedule, timing, now, from_start=True)
    transitions.set_next_slot(schedule, slot, timing.trigger)
    return slot


def preview(caller: Caller, given: Mapping[str, Any], count: int, now: datetime) -> list[datetime]:
    """The first slots after `now` that these fields would have if created then, in their zone."""
    count = values.whole("count", count, 0, 10_000)
    timing = {name: value for name, value in respelled(given).items() if name in TIMING_AND_BOUNDS}
    schedule, _ = draft_with_slot(caller, timing, now, new=True)
    if schedule.next_slot and schedule.next_slot <= now:
        schedule.next_slot = schedule.within_bounds(schedule.trigger().next_after(now))
    return [schedule.local(slot) or slot for slot in schedule.upcoming(count)]


def owner_of(caller: Caller, fields: Mapping[str, Any]) -> str | None:
    owner = caller.owner if caller.owner is not None else fields.get("owner")
    return None if owner is None else values.label("owner", owner)


class Patterns:
    """Builds each set of fields once, however many schedules share it: that is most of a schedule's cost."""

    def __init__(self, caller: Caller, now: datetime) -> None:
        self._caller, self._now = caller, now
        self._built: dict[tuple[object, ...], tuple[Schedule, str | None]] = {}

    def draft(self, fields: Mapping[str, Any]) -> Schedule:
        """As `build`, but with the id of the first that had these fields."""
        key = tuple(
            (name, id(value) if name in _CALLABLES and not issubclass(type(value), str) else repr(value))
            for name, value in fields.items()
            if name != "trigger_args"
        )
        timing = repr(fields.get("trigger_args"))
        if key not in self._built:
            if len(self._built) >= _MOST_PATTERNS:
                self._built.clear()
            pattern = build(self._caller, fields, self._now)
            is_random = pattern.jitter or export_state(pattern.stored_trigger())  # Then no other can share its slot.
            self._built[key] = pattern, None if is_random else timing
            return copied(pattern)
        pattern, its_timing = self._built[key]
        draft = copied(pattern)
        if timing != its_timing:
            draft.job_id, draft.trigger_spec = (
                new_id(draft.kind),
                "",
            )  # Else the new timing would carry on from the old.
            check_reachable(draft, set_timing(self._caller, draft, fields, self._now))
        return draft
