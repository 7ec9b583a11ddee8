"""A checked schedule that is not stored yet, and the slots that it would have."""

import secrets
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from django_chronis.conf import site_zone
from django_chronis.db.rows import new_row
from django_chronis.models import Schedule
from django_chronis.operations import values
from django_chronis.operations.caller import Caller
from django_chronis.operations.spec.instant import instant_in, set_instant
from django_chronis.operations.spec.options import default_if_missed, set_fields
from django_chronis.operations.spec.timing import check_reachable, first_slot, read_timing, store_timing
from django_chronis.options import TIMING, respelled
from django_chronis.state import transitions
from django_chronis.statuses import Kind

TIMING_AND_BOUNDS = TIMING | {"timezone", "start_at", "end_at", "max_runs", "jitter"}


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
    schedule.lane = schedule.own_lane()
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
