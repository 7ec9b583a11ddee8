"""Trying a form's timing without storing it: its next fires, whether it ends the schedule, or what is wrong."""

from collections.abc import Collection
from dataclasses import replace
from datetime import datetime
from typing import Any

from django.utils.translation import gettext as _

from django_chronis.admin.console import cells
from django_chronis.admin.console.coming_slots import next_fires
from django_chronis.admin.timing.exclusion_form import EXCLUDE_BOXES
from django_chronis.admin.timing.timing_form import TimingForm
from django_chronis.errors import SchedulerError
from django_chronis.models import Schedule
from django_chronis.models.instances import copied
from django_chronis.schedules.definition import build, stored_trigger_if_readable
from django_chronis.schedules.snooze import current_snooze
from django_chronis.schedules.update import try_update
from django_chronis.statuses import JobStatus
from django_chronis.timing import RandomDaytime, SearchTooLongError, export_state

PREVIEWED = 5
_BOXES = {
    **dict.fromkeys(("days", "weeks", "months", "years"), ("step",)),
    "seconds": ("every",),
    "on": ("weekdays", "month_days"),
    "business_day": ("business_days",),
    "at": ("times",),
}


def preview(form: TimingForm) -> dict[str, Any]:
    """The timing in words and its next fires, or what is wrong with it."""
    schedule, now = form.schedule, form.visit.now
    warnings: list[str] = []
    if form.is_bound and (wrong := [name for name in TimingForm.base_fields if name in form.errors]):
        return {"error": f"{form.fields[wrong[0]].label}: {form.errors[wrong[0]][0]}"}
    try:
        if form.is_bound and form.timing():
            schedule = _draft(form, warnings)
    except SchedulerError as error:
        box = box_at_fault(form, error)
        return {"error": f"{form.fields[box].label}: {form.wording(error)}" if box else form.wording(error)}
    warnings = [form.wording(each) for each in warnings]
    if schedule is None:
        return {"description": _("Fill in the timing to see when it fires.")}
    if schedule.status == JobStatus.CANCELLED:
        stays = _("It is cancelled, and stays so unless you tick “Start it again”.")
        return {"description": schedule.description(), "warning": " ".join([stays, *warnings])}
    try:
        slots = [schedule.local(slot) or slot for slot in _fires(schedule, now)]
    except SearchTooLongError as error:
        return {"description": schedule.description(), "error": form.wording(error)}
    return {
        "description": schedule.description(),
        "times": [f"{cells.clock_time(slot)} ({cells.relative(slot, now)})" for slot in slots],
        "warning": " ".join([*(_notes(form.schedule, schedule, now) if slots else ()), *warnings]),
        "error": "" if slots else _without_fires(schedule, now),
    }


def _without_fires(schedule: Schedule, now: datetime) -> str:
    if schedule.is_one_shot and (fire := schedule.next_fire()) and fire <= now:
        return _("That time has passed, so it will fire at once or be recorded as missed.")
    if schedule.is_one_shot and schedule.open_runs:
        return _("Its one run is waiting or under way.")
    return _("No fire is to come.")


def ending_question(form: TimingForm) -> str | None:
    """For a valid edit that would take away all of the fires to come, or a new one-shot whose time has passed."""
    before, now = form.schedule, form.visit.now
    try:
        if not form.timing() or (before and not _from_now(before, now).upcoming(1)):
            return None
        after = _draft(form, [])
        if _from_now(after, now).upcoming(1):
            return None
    except SchedulerError:  # Saving is refused too and shows why, or the stored timing cannot be searched.
        return None
    if after.is_one_shot and after.next_slot and after.next_slot <= now:
        return _(
            "That time has passed, so it will fire at once or be recorded as missed, and then end. Save it anyway?"
        )
    return _("This change leaves no fire to come, so it ends the schedule. Save it anyway?") if before else None


def box_at_fault(form: TimingForm, error: SchedulerError) -> str | None:
    """The box that gave the refused field, if the form shows one."""
    if error.field == "exclude":  # Four boxes make that one list. They are added in turn until it is refused.
        return next(
            (name for count, name in enumerate(EXCLUDE_BOXES, 1) if _is_refused(form, EXCLUDE_BOXES[count:])), None
        )
    names = _BOXES.get(error.field or "", (error.field or "",))
    return next((name for name in names if name in form.fields and name not in form.hidden_boxes()), None)


def _is_refused(form: TimingForm, without: Collection[str]) -> bool:
    try:
        _draft(form, [], without)
    except SchedulerError as error:
        return error.field == "exclude"
    return False


def _draft(form: TimingForm, warnings: list[str], without: Collection[str] = ()) -> Schedule:
    # The visit's own caller would leave a message for the next page at every keystroke.
    caller, fields = replace(form.visit.caller, warn=warnings.append), form.timing(without=without)
    if form.schedule is None:
        return build(caller, fields, form.visit.now)
    return try_update(caller, form.schedule.job_id, fields, restart=form.restarts)


def _from_now(schedule: Schedule, now: datetime) -> Schedule:
    """Less the slots that are overdue."""
    if schedule.next_slot and schedule.next_slot <= now and stored_trigger_if_readable(schedule):
        schedule = copied(schedule)
        schedule.next_slot = schedule.within_bounds(schedule.trigger().next_after(now))
    return schedule


def _fires(schedule: Schedule, now: datetime) -> list[datetime]:
    """A pause with no end would leave nothing to check a timing by, so there a note says that these are held."""
    if stored_trigger_if_readable(schedule) is None:
        return []
    coming = _from_now(schedule, now)
    return coming.upcoming(PREVIEWED) if _is_paused_without_end(schedule) else next_fires(coming, PREVIEWED)


def _is_paused_without_end(schedule: Schedule) -> bool:
    return schedule.is_on_hold and (schedule.is_held or schedule.paused_until is None)


def _notes(stored: Schedule | None, draft: Schedule, now: datetime) -> list[str]:
    def shown(moment: datetime) -> str:
        return cells.clock_time(draft.local(moment) or moment)

    notes = [_("Saving starts it again.")] if stored and stored.status == JobStatus.CANCELLED else []
    if _is_drawn_on_saving(stored, draft):
        notes.append(_("These times are only an example. The real ones are drawn when you save."))
    if _is_paused_without_end(draft):
        notes.append(_("It is paused, so none of these fires until it is resumed."))
    elif draft.paused_until and draft.paused_until > now:
        notes.append(_("It is paused until %s.") % shown(draft.paused_until))
    if draft.next_slot and current_snooze(draft, now):
        notes.append(_("It is snoozed until %s.") % shown(draft.next_slot))
    if any(skip.end > now for skip in draft.skips):
        notes.append(_("Skipped slots are left out."))
    return notes


def _is_drawn_on_saving(stored: Schedule | None, draft: Schedule) -> bool:
    new, old = draft.stored_trigger(), stored_trigger_if_readable(stored) if stored else None
    return new.type == RandomDaytime.type and (old is None or export_state(old) != export_state(new))
