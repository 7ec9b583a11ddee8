"""When things happen. Pure: no Django, no I/O; `now` and randomness are arguments.

Every datetime that goes in is aware, and every one that comes out is in UTC.
"""

from .arguments import TIMING_ARGS, TRIGGER_ARGS, Arguments, given_exclusions, read_arguments
from .blocks import TICK
from .budget import SearchTooLongError
from .calendar import every_type
from .counting import COUNT_CAP, SlotRange, slot_range, split_range
from .cron import Cron
from .durations import describe_duration, parse_duration
from .excluding import why_excluded, without_exclusions
from .holiday_ends import HOLIDAYS_LEAD, holidays_notice
from .instants import format_utc, parse_day, parse_time
from .interval import Interval
from .one_shot import OneShot
from .past import slots_between
from .random_daytime import RandomDaytime, random_config
from .registry import (
    EXCLUSION_ARGS,
    STORED_TYPES,
    export_state,
    load_trigger,
    make_trigger,
    public_type,
    salvaged_trigger,
    sole_argument,
    type_repeats,
)
from .trigger import Note, Start, Trigger
from .zone_updates import corrected_slot, slot_offset
from .zones import parse_zone

__all__ = [
    "COUNT_CAP",
    "EXCLUSION_ARGS",
    "HOLIDAYS_LEAD",
    "STORED_TYPES",
    "TICK",
    "TIMING_ARGS",
    "TRIGGER_ARGS",
    "Arguments",
    "Cron",
    "Interval",
    "Note",
    "OneShot",
    "RandomDaytime",
    "SearchTooLongError",
    "SlotRange",
    "Start",
    "Trigger",
    "corrected_slot",
    "describe_duration",
    "every_type",
    "export_state",
    "format_utc",
    "given_exclusions",
    "holidays_notice",
    "load_trigger",
    "make_trigger",
    "parse_day",
    "parse_duration",
    "parse_time",
    "parse_zone",
    "public_type",
    "random_config",
    "read_arguments",
    "salvaged_trigger",
    "slot_offset",
    "slot_range",
    "slots_between",
    "sole_argument",
    "split_range",
    "type_repeats",
    "why_excluded",
    "without_exclusions",
]
