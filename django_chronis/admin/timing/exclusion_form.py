"""The boxes for `exclude` and `if_excluded`, which every kind of timing has."""

from collections.abc import Collection
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from django_chronis.admin.console.form_fields import text_area
from django_chronis.admin.console.labels import IF_EXCLUDED
from django_chronis.admin.timing.timing_fields import (
    WEEKDAY_CHOICES,
    WEEKDAYS,
    Excluded,
    ExcludedHolidays,
    ExcludedWeekdays,
)
from django_chronis.admin.timing.timing_kinds import given
from django_chronis.errors import InvalidScheduleError
from django_chronis.models import Schedule
from django_chronis.storable import decoded
from django_chronis.timing.exclusions.exclusion_syntax import parse_exclusions

EXCLUDE_BOXES = ("excluded_weekdays", "excluded_dates", "excluded_holidays", "excluded_hours")


class ExclusionForm(forms.Form):
    excluded_weekdays = ExcludedWeekdays(_("Weekdays"), WEEKDAY_CHOICES)
    excluded_dates = Excluded(
        _("Dates"),
        _("One day or span on each line. A span includes both ends."),
        widget=text_area("2027-03-24\n2027-08-02..2027-08-13", 3),
    )
    excluded_holidays = ExcludedHolidays(
        _("Holidays"), _("Countries, regions or markets, with commas between them."), example="US, DE-BY, NYSE"
    )
    excluded_hours = Excluded(
        _("Quiet hours"), _("One span or several, with commas. A span does not include its end."), example="22:00-07:00"
    )
    if_excluded = forms.ChoiceField(label=_("If excluded"), required=False, choices=list(IF_EXCLUDED.items()))

    def exclusions(self, changed: Collection[str]) -> dict[str, Any]:
        """For the operations. `exclude` is one list, so a box that was not changed gives what is stored now."""
        fields: dict[str, Any] = {}
        if "if_excluded" in changed:
            choice = self.cleaned_data["if_excluded"]
            fields["if_excluded"] = choice if choice in ("before", "after") else None
        if any(name in changed for name in EXCLUDE_BOXES):
            boxes = [self.cleaned_data[name] if name in changed else self._stored(name) for name in EXCLUDE_BOXES]
            fields["exclude"] = [entry for entries in boxes for entry in entries or ()] or None
        return fields

    def _stored(self, name: str) -> list[str]:
        return list(self.initial.get("exclude", {}).get(name, ()))


def stored_exclusions(schedule: Schedule) -> dict[str, Any]:
    """What the boxes show, and under `exclude` the entries of each."""
    by_box: dict[str, list[str]] = {name: [] for name in EXCLUDE_BOXES}
    for entry in _stored_entries(schedule):
        by_box[_box_for(entry)].append(entry)
    return {
        "exclude": by_box,
        "excluded_weekdays": by_box["excluded_weekdays"],
        "excluded_dates": "\n".join(by_box["excluded_dates"]),
        "excluded_holidays": ", ".join(entry.removeprefix("holidays:") for entry in by_box["excluded_holidays"]),
        "excluded_hours": ", ".join(by_box["excluded_hours"]),
        "if_excluded": str(given(schedule, "if_excluded") or "skip").strip().lower(),
    }


def _stored_entries(schedule: Schedule) -> list[str]:
    try:
        return parse_exclusions(given(schedule, "exclude")).entries()
    except InvalidScheduleError:  # As when the holidays package is gone. They are shown, so that they can be removed.
        entries = decoded(schedule.trigger_spec, {}).get("exclude")
        return [str(entry) for entry in entries] if isinstance(entries, list) else []


def _box_for(entry: str) -> str:
    if entry in WEEKDAYS:
        return "excluded_weekdays"
    if entry.startswith("holidays:"):
        return "excluded_holidays"
    return "excluded_hours" if ":" in entry else "excluded_dates"
