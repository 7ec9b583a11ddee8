"""What a pause and a snooze ask first."""

from typing import Any
from zoneinfo import ZoneInfo

from django import forms
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from django_chronis import operations
from django_chronis.admin import cells
from django_chronis.admin.fields import refusals
from django_chronis.admin.visit import Visit
from django_chronis.db.storable import TITLE_LENGTH
from django_chronis.models import Schedule
from django_chronis.timing import parse_duration, parse_time

_PRESETS = [
    ("15m", _("15 minutes")),
    ("1h", _("1 hour")),
    ("4h", _("4 hours")),
    ("1d", _("1 day")),
    ("1w", _("1 week")),
]


class EndForm(forms.Form):
    duration = forms.ChoiceField(label=_("For"), required=False)
    until = forms.CharField(label=_("Or until"), required=False, max_length=200)

    def __init__(self, data: Any, visit: Visit, zone: ZoneInfo, schedule: Schedule | None) -> None:
        super().__init__(data)
        self._visit, self._now, self._zone, self._schedule = visit, visit.now, zone, schedule
        self.fields["until"].widget.attrs["placeholder"] = f"{self._now.astimezone(zone):%Y-%m-%d %H:%M}"
        self.fields["until"].help_text = (
            gettext("A date and time in %s. It takes the place of the choice above.") % zone
        )

    def clean_until(self) -> Any:
        if not self.cleaned_data["until"]:
            return None
        with refusals():
            moment = parse_time(self.cleaned_data["until"], self._zone)
        if moment <= self._now:
            now = cells.clock_time(self._now.astimezone(self._zone))
            raise forms.ValidationError(gettext("That is in the past: it is now %s. Choose a later time.") % now)
        return moment

    def options(self) -> dict[str, Any]:
        until, duration = self.cleaned_data["until"], self.cleaned_data["duration"]
        return {"until": until} if until else {"duration": duration or None}


class PauseForm(EndForm):
    duration = forms.ChoiceField(label=_("For"), required=False, choices=[("", _("Until it is resumed")), *_PRESETS])
    note = forms.CharField(
        label=_("Note"),
        required=False,
        max_length=TITLE_LENGTH,
        widget=forms.TextInput({"class": "vTextField"}),
        help_text=_("Shown to whoever asks why it did not run."),
    )

    def options(self) -> dict[str, Any]:
        return {**super().options(), "remark": self.cleaned_data["note"]}


class SnoozeForm(EndForm):
    duration = forms.ChoiceField(label=_("For"), required=False, choices=_PRESETS, initial="1h")

    def clean(self) -> None:
        if not self.errors and not any(self.cleaned_data.values()):
            raise forms.ValidationError(gettext("Choose how long to snooze for, or give a time."))
        if self._schedule and not self.errors:
            self._ask_if_earlier(self._schedule)

    def _ask_if_earlier(self, schedule: Schedule) -> None:
        moment = self.cleaned_data["until"] or self._now + parse_duration(self.cleaned_data["duration"])
        if (own := operations.brought_forward_from(self._visit.caller, schedule, moment, self._now)) is None:
            return
        self.fields["earlier"] = forms.BooleanField(label=gettext("Yes, fire earlier"), required=False)
        if self["earlier"].data:
            return
        if schedule.is_one_shot:
            told = gettext("It is not due until %(own)s, so this would bring its fire forward to %(new)s.")
        else:
            told = gettext("It is not due until %(own)s, so this would add an earlier fire, at %(new)s.")
        times = {name: cells.clock_time(at.astimezone(self._zone)) for name, at in (("own", own), ("new", moment))}
        raise forms.ValidationError([told % times, gettext("Choose a later time, or tick the box below.")])
