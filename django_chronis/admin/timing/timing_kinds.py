"""For each kind of timing: its boxes in the form, what they show of a stored one, and what they send on."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.utils.translation import gettext_lazy as _

from django_chronis.admin.timing.timing_fields import WEEKDAYS
from django_chronis.errors import InvalidScheduleError
from django_chronis.models import Schedule
from django_chronis.storable import decoded
from django_chronis.timing import describe_duration, parse_time, parse_zone

Values = Mapping[str, Any]


@dataclass(frozen=True)
class TimingKind:
    label: Any
    boxes: tuple[str, ...]  # The first is required.
    show: Callable[[Schedule, Values], Values]  # From the trigger's `spec()` to the boxes.
    send: Callable[[Values, set[str]], Values]  # From the boxes, of which these were changed, to the operations.
    unused: Callable[[Values], set[str]] = lambda data: set()  # The boxes that the choice in another one hides.


def wall_time(schedule: Schedule, moment: datetime | None) -> str | None:
    """With an offset only where it is needed: in an hour that the clocks repeat, or if the zone is damaged."""
    if (local := schedule.local(moment)) is None:
        return None
    text = local.isoformat(" ", "seconds" if local.second else "minutes")
    with suppress(InvalidScheduleError):
        plain = text[:-6]
        if parse_time(plain, parse_zone(schedule.timezone)) == (moment and moment.replace(microsecond=0)):
            return plain
    return text


def given(schedule: Schedule, name: str) -> Any:
    """An argument of the timing, as its author spelled it."""
    return decoded(schedule.trigger_args_json, {}).get(name)


def _as_typed(data: Values, changed: set[str]) -> Values:
    return {name: data[name] for name in changed}


def _show_date(schedule: Schedule, spec: Values) -> Values:
    # A snooze sets a new time. An exclusion does not: it moves the slot for only as long as it is there.
    moved_to = None if "exclude" in spec else schedule.next_slot
    return {"when": wall_time(schedule, moved_to or datetime.fromisoformat(spec["at"]))}


def _show_random(schedule: Schedule, spec: Values) -> Values:
    low, high = spec["count"]
    return {"window": spec["window"], "count": str(low) if low == high else f"{low}-{high}"}


def _send_random(data: Values, changed: set[str]) -> Values:
    return _as_typed({**data, "count": data["count"] or "1"}, changed)


def _show_rrule(schedule: Schedule, spec: Values) -> Values:
    text = given(schedule, "rrule")
    return {"rrule": "\n".join(map(str, text)) if isinstance(text, list) else text}


def _show_calendar(schedule: Schedule, spec: Values) -> Values:
    unit = next(name for name in ("days", "weeks", "months") if name in spec)
    step, on = spec[unit], spec.get("on", [])
    if unit == "months" and step % 12 == 0 and not given(schedule, "months"):
        unit, step = "years", step // 12
    return {
        "step": step,
        "unit": unit,
        "weekdays": [WEEKDAYS[day] for day in on] if unit == "weeks" else [],
        "month_days": [] if unit == "weeks" else [str(day) for day in on],
        "business_days": ", ".join("last" if day == -1 else str(day) for day in spec.get("business_day", [])),
        "workdays": [WEEKDAYS[day] for day in spec.get("workdays", [])],
        "times": ", ".join(spec.get("at", [])),
    }


def _unused_by_calendar(data: Values) -> set[str]:
    unit = data.get("unit")
    of_a_month = set() if unit in ("months", "years") else {"month_days", "business_days", "workdays"}
    return of_a_month | (set() if unit == "weeks" else {"weekdays"})


def _send_calendar(data: Values, changed: set[str]) -> Values:
    used = {**data, **dict.fromkeys(_unused_by_calendar(data))}
    args = {}
    if changed & {"unit", "step"}:
        args[data["unit"]] = data["step"]
    if changed & {"unit", "weekdays", "month_days", "business_days"}:
        args["on"] = used["weekdays"] or [int(day) for day in used["month_days"] or ()] or None
        args["business_day"] = used["business_days"]
    if "workdays" in changed:
        args["workdays"] = used["workdays"] or None
    if "times" in changed:
        args["at"] = data["times"]
    return args


KINDS = {
    "interval": TimingKind(
        _("At an interval"),
        ("every",),
        lambda schedule, spec: {"every": describe_duration(spec["seconds"])},
        lambda data, changed: {"seconds": data["every"]},
    ),
    "calendar": TimingKind(
        _("On days of the calendar"),
        ("step", "unit", "weekdays", "month_days", "business_days", "workdays", "times"),
        _show_calendar,
        _send_calendar,
        _unused_by_calendar,
    ),
    "cron": TimingKind(
        _("By a cron expression"),
        ("cron",),
        lambda schedule, spec: {"cron": given(schedule, "cron") or spec["cron"]},
        _as_typed,
    ),
    "rrule": TimingKind(_("By a rule from a calendar app"), ("rrule",), _show_rrule, _as_typed),
    "date": TimingKind(_("Once"), ("when",), _show_date, _as_typed),
    "random_daytime": TimingKind(_("At random times of day"), ("window", "count"), _show_random, _send_random),
}
