"""The form fields for a calendar timing and for exclusions. Each checks its own part, to show a refusal beside it."""

import re
from collections.abc import Iterable
from typing import Any

from django import forms
from django.utils.dates import WEEKDAYS_ABBR
from django.utils.translation import gettext_lazy as _

from django_chronis.admin.console.form_fields import Line, refusals
from django_chronis.timing.calendar.calendar_syntax import parse_calendar_pattern
from django_chronis.timing.exclusions.exclusion_syntax import parse_exclusions

WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
WEEKDAY_CHOICES = [(name, WEEKDAYS_ABBR[number]) for number, name in enumerate(WEEKDAYS)]
MONTH_DAY_CHOICES = [*((str(day), str(day)) for day in range(1, 32)), ("-1", _("Last"))]


def _split(text: str) -> list[str]:
    return [part.strip() for part in re.split(r"[,;\n]", text) if part.strip()]


class _JoinedInput(forms.HiddenInput):
    """Django's own sends nothing for an empty list, so a form that is drawn again forgets that it began empty."""

    def format_value(self, value: Any) -> str:
        return ",".join(value or ())

    def value_from_datadict(self, data: Any, files: Any, name: str) -> list[str]:
        return _split(data.get(name, ""))


class Checkboxes(forms.MultipleChoiceField):
    hidden_widget = _JoinedInput

    def __init__(self, label: Any, choices: Iterable[tuple[str, Any]], help_text: Any = "") -> None:
        widget = forms.CheckboxSelectMultiple({"class": "chronis-checkboxes"})
        super().__init__(label=label, choices=choices, help_text=help_text, required=False, widget=widget)


class TimesOfDay(Line):
    def read(self, text: str) -> list[str]:
        parse_calendar_pattern({"days": 1, "at": _split(text)})
        return _split(text)


class BusinessDays(Line):
    def read(self, text: str) -> list[int]:
        # How many a month can have depends on another box, so that is left to the operations.
        args = {"months": 1, "business_day": _split(text), "workdays": WEEKDAYS}
        return list(parse_calendar_pattern(args).business_days)


class Excluded(Line):
    def read(self, text: str) -> list[str]:
        return parse_exclusions(text).entries()


class ExcludedHolidays(Excluded):
    def read(self, text: str) -> list[str]:
        return super().read(",".join(f"holidays:{code.removeprefix('holidays:')}" for code in _split(text)))


class ExcludedWeekdays(Checkboxes):
    def validate(self, value: list[str]) -> None:
        super().validate(value)
        with refusals():
            parse_exclusions(value)
