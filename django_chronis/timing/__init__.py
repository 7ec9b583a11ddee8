"""When things happen. Pure: no Django, no I/O; `now` and randomness are arguments.

Every datetime that goes in is aware, and every one that comes out is in UTC.
"""

from django_chronis.timing.blocks import TICK
from django_chronis.timing.budget import SearchTooLongError
from django_chronis.timing.calendar.calendar_trigger import every_type
from django_chronis.timing.counting import COUNT_CAP, SlotRange, slot_range, split_range
from django_chronis.timing.cron.cron_trigger import Cron
from django_chronis.timing.durations import describe_duration, parse_duration
from django_chronis.timing.excluding_trigger import HOLIDAYS_LEAD, holidays_notice, why_excluded, without_exclusions
from django_chronis.timing.instants import format_utc, parse_day, parse_time
from django_chronis.timing.interval import Interval
from django_chronis.timing.one_shot import OneShot
from django_chronis.timing.past import slots_between
from django_chronis.timing.random_daytime import RandomDaytime, random_config
from django_chronis.timing.trigger import Note, Start, Trigger
from django_chronis.timing.trigger_arguments import (
    TIMING_ARGS,
    TRIGGER_ARGS,
    Arguments,
    given_exclusions,
    read_arguments,
)
from django_chronis.timing.trigger_types import (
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
from django_chronis.timing.zone_updates import corrected_slot, slot_offset
from django_chronis.timing.zones import parse_zone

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
