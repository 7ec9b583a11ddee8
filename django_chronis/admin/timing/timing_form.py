"""The "when" of the add and edit forms, which the preview uses by itself."""

from collections.abc import Collection
from contextlib import suppress
from typing import Any

from django import forms
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from django_chronis.admin.console.form_fields import Duration, Line, Zone, text_area
from django_chronis.admin.console.visit import Visit
from django_chronis.admin.console.wording import Wording
from django_chronis.admin.timing.exclusion_form import ExclusionForm, stored_exclusions
from django_chronis.admin.timing.timing_fields import (
    MONTH_DAY_CHOICES,
    WEEKDAY_CHOICES,
    BusinessDays,
    Checkboxes,
    TimesOfDay,
)
from django_chronis.admin.timing.timing_kinds import KINDS, wall_time
from django_chronis.conf import site_zone
from django_chronis.errors import InvalidScheduleError
from django_chronis.models import Schedule
from django_chronis.statuses import JobStatus
from django_chronis.timing import describe_duration, every_type, load_trigger, parse_zone, public_type

_KIND_BOXES = {name for kind in KINDS.values() for name in kind.boxes}
_SHARED = ("timezone", "start_at", "end_at", "max_runs", "jitter")
_TIME = "2027-03-01 09:00"


class TimingForm(ExclusionForm):
    """When editing, `changed_data` is measured against what the form showed when it was opened.

    Only that is sent on, so saving a form undoes nothing that happened while it was open.
    """

    trigger_type = forms.ChoiceField(
        label=_("Timing"), initial="interval", choices=[(name, kind.label) for name, kind in KINDS.items()]
    )
    every = Duration(_("Every"), _("Such as 90s, 10m, 1h30m or 2 days."), example="10m")
    step = forms.IntegerField(label=_("Every"), required=False, min_value=1, initial=1)
    unit = forms.ChoiceField(
        label=_("Unit"),
        initial="days",
        choices=[("days", _("days")), ("weeks", _("weeks")), ("months", _("months")), ("years", _("years"))],
    )
    weekdays = Checkboxes(_("On"), WEEKDAY_CHOICES, _("If you tick none, it fires on the weekday on which it starts."))
    month_days = Checkboxes(
        _("On"),
        MONTH_DAY_CHOICES,
        _("A shorter month uses its last day. If you tick none, it uses the day on which it starts."),
    )
    business_days = BusinessDays(
        _("Or on business day"), _("The workdays count, less the days that are excluded below."), example="3, last"
    )
    workdays = Checkboxes(_("Workdays"), WEEKDAY_CHOICES, _("For business days. If you tick none, Monday to Friday."))
    times = TimesOfDay(_("At"), _("One time of day or several, with commas."), example="08:00, 20:00")
    cron = Line(_("Cron expression"), _("Minute, hour, day of month, month, day of week."), example="30 8 * * mon-fri")
    rrule = Line(
        _("Rule"),
        _("Paste a recurrence rule, or a whole event from an .ics file. A time zone in it is the schedule's."),
        widget=text_area("DTSTART;TZID=Europe/Berlin:20270113T190000\nRRULE:FREQ=MONTHLY;BYDAY=2WE,4WE", 4),
    )
    when = Line(_("At"), _("In the time zone below, unless you add an offset."), example=_TIME)
    window = Line(_("Between"), example="09:00-22:30")
    count = Line(_("Times a day"), _("A number, or a range such as 2-3."), example="1")
    timezone = Zone(_("Time zone"))
    start_at = Line(
        _("Not before"),
        _("A repeating timing counts from here, or else from now. A yearly one fires in this month."),
        example=_TIME,
    )
    end_at = Line(_("Not after"), example=_TIME)
    max_runs = forms.IntegerField(label=_("Most runs"), required=False, min_value=1)
    jitter = Duration(_("Jitter"), _("Each fire is put off by a random time up to this."), example="30s")
    restart = forms.BooleanField(label=_("It is cancelled. Start it again."), required=False)

    def __init__(self, visit: Visit, schedule: Schedule | None, data: Any = None) -> None:
        self.visit, self.schedule = visit, schedule
        super().__init__(data, initial=self.stored(schedule) if schedule else {})
        for field in self.fields.values():
            field.show_hidden_initial = schedule is not None
        # Not a value: a pasted rule may name a zone of its own, or an unknown one that somebody must decide on.
        self.fields["timezone"].widget.attrs["placeholder"] = site_zone().key
        month_days: Any = self.fields["month_days"]
        from_the_end = [day for day in self.initial.get("month_days", ()) if int(day) < -1]
        month_days.choices = [
            *month_days.choices,
            *((day, gettext("%s from the end") % day[1:]) for day in from_the_end),
        ]
        if schedule and schedule.declaration:
            for name in TimingForm.base_fields.keys() - {"restart"}:
                del self.fields[name]
        if not (schedule and schedule.status == JobStatus.CANCELLED):
            del self.fields["restart"]

    @property
    def restarts(self) -> bool:
        """Nothing else starts a cancelled schedule again, even in a form that was opened before the cancel."""
        return "restart" in self.fields and bool(self["restart"].data)

    @property
    def wording(self) -> Wording:
        """In the zone that the form gives."""
        stored, typed = Wording.of(self.schedule), getattr(self, "cleaned_data", {}).get("timezone")
        return Wording(parse_zone(typed) if typed else stored.zone or site_zone(), stored.names)

    def stored(self, schedule: Schedule) -> dict[str, Any]:
        shown = {
            "trigger_type": public_type(schedule.trigger_type),
            "timezone": schedule.timezone,
            "start_at": wall_time(schedule, schedule.start_at),
            "end_at": wall_time(schedule, schedule.end_at),
            "max_runs": schedule.max_runs,
            "jitter": describe_duration(schedule.jitter) if schedule.jitter else None,
            **stored_exclusions(schedule),
        }
        with suppress(InvalidScheduleError):
            # In UTC, so that a damaged zone can be mended without typing the timing again.
            trigger = load_trigger(schedule.trigger_type, schedule.trigger_spec, "UTC", schedule.armed_at)
            shown.update(KINDS[trigger.type].show(schedule, trigger.spec()))
        return shown

    def hidden_boxes(self) -> set[str]:
        """Those of other kinds of timing, and those that a choice within this kind hides."""
        kind = KINDS.get(self.cleaned_data.get("trigger_type", ""))
        return _KIND_BOXES - {*kind.boxes} | kind.unused(self.cleaned_data) if kind else _KIND_BOXES

    def clean(self) -> None:
        data, kind = self.cleaned_data, KINDS.get(self.cleaned_data.get("trigger_type", ""))
        used = _KIND_BOXES - self.hidden_boxes()
        for name in _KIND_BOXES - used:
            self.errors.pop(name, None)  # The box is hidden, so what is left in it must not be an error.
        if kind is None or used & self.errors.keys():
            return
        is_new = self.schedule is None or used.intersection(self.changed_data)
        if data[kind.boxes[0]] is None:
            self.add_error(kind.boxes[0], gettext("This field is required."))
        elif "business_days" in used and data["business_days"] and data["month_days"]:
            self.add_error("business_days", gettext("Choose days of the month or business days, and not both."))
        elif "times" in used and is_new and every_type(kind.send(data, used)) != "calendar":
            # With nothing that names the wall clock, a later update would read it as an interval.
            self.add_error("times", gettext("This field is required."))

    def timing(self, *, without: Collection[str] = ()) -> dict[str, Any]:
        """For the operations: all of a new schedule's timing, or what was changed, as if `without` were untouched."""
        # Naming its timing is what arms a schedule again.
        named = {"trigger_type": public_type(self.schedule.trigger_type)} if self.schedule and self.restarts else {}
        if "trigger_type" not in self.fields:
            return named
        data, changed = self.cleaned_data, set(self.changed_data if self.schedule else self.fields)
        kind = KINDS[data["trigger_type"]]
        if "trigger_type" in changed:
            changed.update(kind.boxes)
        if "timezone" in changed and self.schedule:
            # The boxes hold wall time, which the new zone moves. A past time stays, or it would fire again.
            times = {
                "when": self.schedule.next_slot,
                "start_at": self.schedule.start_at,
                "end_at": self.schedule.end_at,
            }
            changed.update(name for name, moment in times.items() if moment and moment > self.visit.now)
        changed.difference_update(without, kind.unused(data))
        fields = {name: data[name] for name in _SHARED if name in changed} | self.exclusions(changed)
        if boxes := changed.intersection(kind.boxes):
            fields |= {"trigger_type": data["trigger_type"], **kind.send(data, boxes)}
        return named | fields
