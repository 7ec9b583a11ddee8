"""Telling a damaged row from a sound one, and setting it aside so that it stops no other."""

import json
from functools import lru_cache
from operator import attrgetter

from django_chronis.errors import shown
from django_chronis.models import Run, Schedule
from django_chronis.models.call import Call, damage_in
from django_chronis.models.windows import load_windows
from django_chronis.options import OPTIONS
from django_chronis.runs.lifecycle import close_run
from django_chronis.runs.unit_of_work import ENGINE, News, UnitOfWork
from django_chronis.statuses import JobStatus, Kind, RunStatus
from django_chronis.storable import storable
from django_chronis.timing import Trigger

_MOST_SECONDS = 1e10
_KINDS = (Kind.JOB.value, Kind.RULE.value)
_DURATIONS = ("retry_delay_seconds", "misfire_threshold_seconds", "jitter")
_options = attrgetter("kind", "if_missed", "overlap", *_DURATIONS)


def trigger_or_broken(unit: UnitOfWork, schedule: Schedule) -> Trigger | None:
    """The locked schedule's trigger. None if its row is damaged, in which case it is now marked broken."""
    try:
        return checked_trigger(schedule)
    except Exception as error:
        set_aside(unit, schedule, f"The stored schedule cannot be read: {error}")
        return None


def set_aside(unit: UnitOfWork, schedule: Schedule, reason: object) -> None:
    schedule.status, schedule.reason = JobStatus.BROKEN.value, storable(str(reason))
    unit.record_change(schedule, "broken", ENGINE, reason=schedule.reason)
    unit.report(News.BROKEN, schedule)


def fail_if_damaged(unit: UnitOfWork, call: Call, run: Run) -> bool:
    """For a locked run that stands alone. True if it has now failed."""
    if damage := damage_in(run.options_json or "{}"):
        run.error = storable(f"ValueError: The stored task cannot be read: {damage}")
        close_run(unit, call, run, RunStatus.FAILED)
    return bool(damage)


def checked_trigger(schedule: Schedule) -> Trigger:
    """The schedule's trigger. Raises if anything that a run needs from the row is damaged."""
    _check_options(*_options(schedule))
    for name, text, empty in (
        ("args", schedule.args_json, "[]"),
        ("kwargs", schedule.kwargs_json, "{}"),
        ("metadata", schedule.metadata_json, "{}"),
        ("payload", schedule.payload_json or "{}", "{}"),
    ):
        if text != empty:
            _check_json(name, text, empty)
    if schedule.argument_types_json:
        schedule.arguments(strict=True)
    if schedule.windows_json:
        load_windows(schedule.windows_json)
    return schedule.trigger()


@lru_cache(maxsize=256)
def _check_options(kind: str, if_missed: str, overlap_policy: str, *durations: float) -> None:
    if kind not in _KINDS:
        raise ValueError(f"Unknown kind {shown(kind)}.")
    try:
        OPTIONS["if_missed"].check(if_missed), OPTIONS["overlap"].check(overlap_policy)
    except ValueError:
        raise ValueError(f"Unknown policy: if_missed={shown(if_missed)}, overlap={shown(overlap_policy)}.") from None
    for name, seconds in zip(_DURATIONS, durations, strict=True):
        if not 0 <= seconds <= _MOST_SECONDS:
            raise ValueError(f"Its {name} is {shown(seconds)}.")


def _check_json(name: str, text: str, empty: str) -> None:
    try:
        json.loads(text)
    except ValueError as error:
        raise ValueError(f"Its {name} is not JSON: {error}.") from None
    if text.lstrip()[0] != empty[0]:
        raise ValueError(f"Its {name} should look like {empty}, but is {shown(text)}.")
