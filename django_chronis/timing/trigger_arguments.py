"""Which kind of timing a schedule's fields ask for, and what an update leaves of the stored arguments."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django_chronis.errors import InvalidScheduleError, shown
from django_chronis.timing.calendar.calendar_trigger import Calendar, every_type
from django_chronis.timing.interval import Interval
from django_chronis.timing.one_shot import OneShot
from django_chronis.timing.trigger import Args
from django_chronis.timing.trigger_types import EXCLUSION_ARGS, KINDS, find_kind, public_type

TRIGGER_ARGS = {name: kind.arguments for name, kind in KINDS.items()}
TIMING_ARGS = frozenset(EXCLUSION_ARGS).union(*TRIGGER_ARGS.values())

_EVERY = (Interval.type, Calendar.type)


@dataclass(frozen=True)
class Arguments:
    """For `make_trigger`, which checks the values. `args` is also what to store as `trigger_args`."""

    type: str
    args: dict[str, Any]
    first: object  # A next slot that was asked for by name, not yet read.
    first_name: str = "next_run_time"  # The field that gave it.


def read_arguments(fields: Args, stored_type: str | None = None, stored_args: Args | None = None) -> Arguments:
    """From `trigger_type`, `trigger_args`, `next_run_time` and any of `TIMING_ARGS`. Other fields are ignored.

    Give what is stored only for an update, and not for a whole definition. Raises `InvalidScheduleError`.
    """
    nested = fields.get("trigger_args") or {}
    if not isinstance(nested, Mapping):
        raise InvalidScheduleError(f"trigger_args is {shown(nested)}. Make it a dict.", field="trigger_args")
    changes = {name: value for name, value in fields.items() if name in TIMING_ARGS} | dict(nested)
    asked, first = fields.get("trigger_type"), fields.get("next_run_time")
    stored_type, stored = stored_type and public_type(stored_type), dict(stored_args or {})
    # Exclusions outlast a change of timing, and go only when they are named.
    exclusions = {name: changes.pop(name, stored.pop(name, None)) for name in EXCLUSION_ARGS}

    first_name = "next_run_time"
    times = [name for name in OneShot.arguments if changes.get(name) is not None]
    others = _present(changes).keys() - times
    keeps_interval = stored_type == Interval.type and asked is None
    if times and others <= {*Interval.arguments} and (others or keeps_interval):
        first_name, first = times[0], changes[times[0]]  # Beside an interval, a time says when it is next due.
        changes = {name: value for name, value in changes.items() if name not in times}

    implied = _implied_type(_present(changes))
    type = find_kind(asked).type if asked is not None else implied or stored_type
    if type is None:
        raise InvalidScheduleError(
            "The schedule has no timing. Say when, with every(), on(), cron(), rrule(), once() or random_daytime()."
        )
    if asked is None and changes and type in _EVERY and stored_type in _EVERY and Calendar.type in (type, stored_type):
        changes = dict(Calendar.merge(stored, changes, complete=bool(nested)))
        type = every_type(changes)  # It follows the wall clock for as long as an argument says so.
    elif type == stored_type:
        changes = dict(find_kind(type).merge(stored, changes, complete=bool(nested)))
    return Arguments(type, _present(changes | exclusions), first, first_name)


def given_exclusions(args: Args) -> tuple[list[str], str]:
    """`exclude` and `if_excluded` as they stand in a schedule's `trigger_args`."""
    exclude = args.get("exclude") or []
    return exclude if isinstance(exclude, list) else [exclude], args.get("if_excluded", "skip")


def _implied_type(args: Args) -> str | None:
    """The first kind that takes all of the arguments. Unknown ones are left for `make_trigger` to refuse."""
    names = args.keys() & TIMING_ARGS
    if not names:
        return None
    for type, takes in TRIGGER_ARGS.items():
        if names.issubset(takes):
            return type
    raise InvalidScheduleError(f"{', '.join(map(str, args))} belong to different kinds of timing. Choose one kind.")


def _present(args: Args) -> dict[str, Any]:
    return {name: value for name, value in args.items() if value is not None}
