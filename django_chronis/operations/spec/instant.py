"""The timing of a one-shot at a given instant. Sites make these by the thousand, so they are spared the parsing."""

from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from django_chronis.errors import InvalidScheduleError
from django_chronis.models import Schedule
from django_chronis.options import TIMING
from django_chronis.state import transitions
from django_chronis.timing import OneShot, parse_time

_OTHER_TIMING = (TIMING | {"timezone", "start_at", "end_at"}) - {"trigger_type", "trigger_args"}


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
