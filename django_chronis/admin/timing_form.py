"""The "when" of the add and edit forms, which the preview uses by itself."""

from contextlib import suppress
from datetime import datetime
from typing import Any

from django import forms
from django.conf import settings
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from django_chronis import operations
from django_chronis.admin import cells
from django_chronis.admin.fields import Duration, Line, Zone, refusals
from django_chronis.admin.visit import Visit
from django_chronis.errors import InvalidScheduleError
from django_chronis.models import Schedule
from django_chronis.models.schedule import decoded
from django_chronis.operations.spec.draft import build
from django_chronis.timing import (
    Cron,
    Interval,
    OneShot,
    RandomDaytime,
    describe_duration,
    load_trigger,
    parse_time,
    parse_zone,
)

PREVIEWED = 5

# For each kind of timing, its fields and what the operations call them.
_PARTS = {
    "interval": {"every": "seconds"},
    "cron": {"cron": "cron"},
    "date": {"when": "when"},
    "random_daytime": {"window": "window", "count": "count"},
}
_SHARED = ("timezone", "start_at", "end_at", "max_runs", "jitter")
_TIME = "2027-03-01 09:00"


class TimingForm(forms.Form):
    """When editing, `changed_data` is measured against what the form showed when it was opened.

    Only that is sent on, so saving a form undoes nothing that happened while it was open.
    """

    trigger_type = forms.ChoiceField(
        label=_("Timing"),
        initial="interval",
        choices=[
            ("interval", _("At an interval")),
            ("cron", _("By a cron expression")),
            ("date", _("Once")),
            ("random_daytime", _("At random times of day")),
        ],
    )
    every = Duration(_("Every"), _("Such as 90s, 10m, 1h30m or 2 days."), example="10m")
    cron = Line(_("Cron expression"), _("Minute, hour, day of month, month, day of week."), example="30 8 * * mon-fri")
    when = Line(_("At"), _("In the time zone below, unless you add an offset."), example=_TIME)
    window = Line(_("Between"), example="09:00-22:30")
    count = Line(_("Times a day"), _("A number, or a range such as 2-3."), example="1")
    timezone = Zone(_("Time zone"))
    start_at = Line(_("Not before"), example=_TIME)
    end_at = Line(_("Not after"), example=_TIME)
    max_runs = forms.IntegerField(label=_("Most runs"), required=False, min_value=1)
    jitter = Duration(_("Jitter"), _("Each fire is put off by a random time up to this."), example="30s")

    def __init__(self, visit: Visit, schedule: Schedule | None, data: Any = None) -> None:
        self.visit, self.schedule = visit, schedule
        super().__init__(data, initial=self.stored(schedule) if schedule else {"timezone": settings.TIME_ZONE})
        for field in self.fields.values():
            field.show_hidden_initial = schedule is not None
        if schedule and schedule.declaration:
            for name in TimingForm.base_fields:
                del self.fields[name]
        elif data is not None:
            # The other kinds' boxes are hidden, so what is left in them must not be an error.
            for kind, parts in _PARTS.items():
                for name in parts if kind != data.get("trigger_type") else ():
                    self.fields[name].disabled = True

    def stored(self, schedule: Schedule) -> dict[str, Any]:
        shown = {
            "trigger_type": schedule.trigger_type,
            "timezone": schedule.timezone,
            "start_at": _wall_time(schedule, schedule.start_at),
            "end_at": _wall_time(schedule, schedule.end_at),
            "max_runs": schedule.max_runs,
            "jitter": describe_duration(schedule.jitter) if schedule.jitter else None,
        }
        with suppress(InvalidScheduleError):
            # In UTC, so that a damaged zone can be mended without typing the timing again.
            trigger = load_trigger(schedule.trigger_type, schedule.trigger_spec, "UTC", schedule.armed_at)
            if isinstance(trigger, Interval):
                shown["every"] = describe_duration(trigger.seconds)
            elif isinstance(trigger, OneShot):
                shown["when"] = _wall_time(schedule, schedule.next_slot or trigger.at)
            elif isinstance(trigger, Cron):
                given = decoded(schedule.trigger_args_json, {})
                shown["cron"] = (isinstance(given, dict) and given.get("cron")) or trigger.spec()["cron"]
            elif isinstance(trigger, RandomDaytime):
                low, high = trigger.count_min, trigger.count_max
                shown |= {"window": trigger.spec()["window"], "count": str(low) if low == high else f"{low}-{high}"}
        return shown

    def full_clean(self) -> None:
        super().full_clean()
        for name in TimingForm.base_fields.keys() & self.fields.keys():
            self.fields[name].disabled = False  # They are drawn again, and the kind can still change.

    def clean(self) -> None:
        for name in _PARTS.get(self.cleaned_data.get("trigger_type", ""), ()):
            if name == "count":
                self.cleaned_data[name] = self.cleaned_data.get(name) or "1"
            elif name not in self.errors and self.cleaned_data[name] is None:
                self.add_error(name, gettext("This field is required."))

    def timing(self, *, whole: bool) -> dict[str, Any]:
        """For the operations: all of the timing, or only what was changed."""
        if "trigger_type" not in self.fields:
            return {}
        data, changed = self.cleaned_data, set(self.fields if whole else self.changed_data)
        kind = data["trigger_type"]
        if "trigger_type" in changed:
            changed.update(_PARTS[kind])
        if "timezone" in changed and self.schedule:
            # The boxes hold wall time, which the new zone moves. A past time stays, or it would fire again.
            times = {
                "when": self.schedule.next_slot,
                "start_at": self.schedule.start_at,
                "end_at": self.schedule.end_at,
            }
            changed.update(name for name, moment in times.items() if moment and moment > self.visit.now)
        fields = {name: data[name] for name in _SHARED if name in changed}
        if parts := {given: data[name] for name, given in _PARTS[kind].items() if name in changed}:
            fields |= {"trigger_type": kind, "trigger_args": parts}
        return fields

    def preview(self) -> dict[str, Any]:
        """The timing in words and its next fires, or what is wrong with it."""
        schedule, visit = self.schedule, self.visit
        if self.is_bound and (wrong := [name for name in TimingForm.base_fields if name in self.errors]):
            return {"error": f"{self.fields[wrong[0]].label}: {self.errors[wrong[0]][0]}"}
        if schedule and not (self.is_bound and self.timing(whole=False)):
            description, slots = (
                schedule.description(),
                [schedule.local(at) or at for at in schedule.upcoming(PREVIEWED)],
            )
        elif self.is_bound:
            try:
                with refusals():
                    description = build(visit.caller, self.timing(whole=True), visit.now).description()
                    slots = operations.preview(visit.caller, self.timing(whole=True), PREVIEWED, visit.now)
            except forms.ValidationError as error:
                return {"error": error.messages[0]}
        else:
            return {"description": gettext("Fill in the timing to see when it fires.")}
        times = [f"{cells.clock_time(slot)} ({cells.relative(slot, visit.now)})" for slot in slots]
        return {"description": description, "times": times, "error": "" if times else gettext("No fire is to come.")}


def _wall_time(schedule: Schedule, moment: datetime | None) -> str | None:
    """With an offset only where it is needed: in an hour that the clocks repeat, or if the zone is damaged."""
    if (local := schedule.local(moment)) is None:
        return None
    text = local.isoformat(" ", "seconds" if local.second else "minutes")
    with suppress(InvalidScheduleError):
        plain = text[:-6]
        if parse_time(plain, parse_zone(schedule.timezone)) == (moment and moment.replace(microsecond=0)):
            return plain
    return text
