"""Telling a damaged row from a sound one, and setting it aside so that it stops no other."""

import json

from django_chronis.conf import MISFIRE_POLICIES
from django_chronis.db.storable import storable
from django_chronis.errors import shown
from django_chronis.models import Schedule
from django_chronis.models.windows import load_windows
from django_chronis.state import overlap
from django_chronis.state.unit_of_work import ENGINE, News, UnitOfWork
from django_chronis.statuses import JobStatus, Kind
from django_chronis.timing import Trigger

_MOST_SECONDS = 1e10
_KINDS = (Kind.JOB.value, Kind.RULE.value)


def trigger_or_broken(unit: UnitOfWork, schedule: Schedule) -> Trigger | None:
    """The locked schedule's trigger. None if its row is damaged, in which case it is now marked broken."""
    try:
        return checked_trigger(schedule)
    except Exception as error:
        schedule.status = JobStatus.BROKEN.value
        schedule.reason = storable(f"The stored schedule cannot be read: {error}")
        unit.record_change(schedule, "broken", ENGINE, reason=schedule.reason)
        unit.report(News.BROKEN, schedule)
        return None


def checked_trigger(schedule: Schedule) -> Trigger:
    """The schedule's trigger. Raises if anything that a run needs from the row is damaged."""
    if schedule.kind not in _KINDS:
        raise ValueError(f"Unknown kind {shown(schedule.kind)}.")
    if schedule.if_missed not in MISFIRE_POLICIES or schedule.overlap not in overlap.POLICIES:
        raise ValueError(f"Unknown policy: if_missed={shown(schedule.if_missed)}, overlap={shown(schedule.overlap)}.")
    for name in "retry_delay_seconds", "misfire_threshold_seconds", "jitter":
        if not 0 <= getattr(schedule, name) <= _MOST_SECONDS:
            raise ValueError(f"Its {name} is {shown(getattr(schedule, name))}.")
    _check_json("args", schedule.args_json, "[]")
    _check_json("kwargs", schedule.kwargs_json, "{}")
    if schedule.argument_types_json:
        schedule.arguments(strict=True)
    _check_json("metadata", schedule.metadata_json, "{}")
    _check_json("payload", schedule.payload_json or "{}", "{}")
    if schedule.windows_json:
        load_windows(schedule.windows_json)
    return schedule.trigger()


def _check_json(name: str, text: str, empty: str) -> None:
    if text == empty:
        return
    try:
        json.loads(text)
    except ValueError as error:
        raise ValueError(f"Its {name} is not JSON: {error}.") from None
    if text.lstrip()[0] != empty[0]:
        raise ValueError(f"Its {name} should look like {empty}, but is {shown(text)}.")
