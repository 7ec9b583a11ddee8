"""Trying a form's timing without storing it: its next fires, or which box is the cause of a refusal."""

from collections.abc import Collection
from dataclasses import replace
from datetime import datetime
from typing import Any

from django.utils.translation import gettext as _

from django_chronis.admin import cells
from django_chronis.admin.exclusion_form import EXCLUDE_BOXES
from django_chronis.admin.timing_form import TimingForm
from django_chronis.admin.timing_kinds import KINDS
from django_chronis.db.rows import copied
from django_chronis.errors import SchedulerError
from django_chronis.models import Schedule
from django_chronis.operations import Caller
from django_chronis.operations.spec.draft import build
from django_chronis.operations.spec.options import set_fields
from django_chronis.operations.spec.timing import (
    check_reachable,
    first_slot,
    read_timing,
    store_timing,
    stored_trigger_if_readable,
)

PREVIEWED = 5
_NARROWING = ("start_at", *EXCLUDE_BOXES, "end_at", "max_runs", "jitter")


def preview(form: TimingForm) -> dict[str, Any]:
    """The timing in words and its next fires, or what is wrong with it."""
    schedule, now = form.schedule, form.visit.now
    warnings: list[str] = []
    if form.is_bound and (wrong := [name for name in TimingForm.base_fields if name in form.errors]):
        return {"error": f"{form.fields[wrong[0]].label}: {form.errors[wrong[0]][0]}"}
    if form.is_bound and form.timing():
        try:
            schedule = _draft(form, warnings)
        except SchedulerError as error:
            return {"error": str(error)}
    if schedule is None:
        return {"description": _("Fill in the timing to see when it fires.")}
    slots = [schedule.local(slot) or slot for slot in schedule.upcoming(PREVIEWED)]
    return {
        "description": schedule.description(),
        "times": [f"{cells.clock_time(slot)} ({cells.relative(slot, now)})" for slot in slots],
        "warning": " ".join(warnings),
        "error": "" if slots else _("No fire is to come."),
    }


def box_at_fault(form: TimingForm, error: SchedulerError) -> str | None:
    """The boxes are added one by one until the timing is refused. None if the error is not about the timing."""
    if not form.timing() or _refusal(form) != str(error):
        return None
    for count, name in enumerate((KINDS[form.cleaned_data["trigger_type"]].boxes[0], *_NARROWING)):
        if _refusal(form, without=_NARROWING[count:]):
            return name
    return None


def _refusal(form: TimingForm, without: Collection[str] = ()) -> str | None:
    try:
        _draft(form, [], without)
    except SchedulerError as error:
        return str(error)
    return None


def _draft(form: TimingForm, warnings: list[str], without: Collection[str] = ()) -> Schedule:
    # The visit's own caller would leave a message for the next page at every keystroke.
    caller, now = replace(form.visit.caller, warn=warnings.append), form.visit.now
    fields = form.timing(without=without)
    draft = _edited(caller, form.schedule, fields, now) if form.schedule else build(caller, fields, now)
    if draft.next_slot and draft.next_slot <= now:
        draft.next_slot = draft.within_bounds(draft.trigger().next_after(now))
    return draft


def _edited(caller: Caller, schedule: Schedule, fields: dict[str, Any], now: datetime) -> Schedule:
    """From a copy and not afresh: an edit keeps the skips, and the weeks that "every other week" counts from."""
    draft = copied(schedule)
    set_fields(caller, draft, fields)
    timing, old = read_timing(caller, draft, fields, now, whole=False), stored_trigger_if_readable(schedule)
    same = timing.trigger.same_timing(old)
    store_timing(draft, timing, with_trigger=not same)
    if not same or draft.start_at != schedule.start_at or draft.next_slot is None:
        draft.next_slot = first_slot(draft, timing, now, from_start=False)
        check_reachable(draft, draft.next_slot)
    draft.next_slot = draft.within_bounds(draft.next_slot)
    return draft
