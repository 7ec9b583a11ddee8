"""Form fields that read times, durations and JSON as the rest of the scheduler does."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any
from zoneinfo import available_timezones

from django import forms
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from django_chronis.admin.console.wording import Wording
from django_chronis.errors import SchedulerError
from django_chronis.models import Schedule
from django_chronis.options import Callback, Choice, Count, Option, Seconds, Switch
from django_chronis.timing import describe_duration, parse_duration, parse_zone


@contextmanager
def refusals() -> Iterator[None]:
    try:
        yield
    except SchedulerError as error:
        raise forms.ValidationError(Wording()(error)) from None


def show_refusal(
    form: forms.Form, error: SchedulerError, box: str | None = None, *, about: Schedule | None = None
) -> None:
    """Beside `box`, or the box of the field's own name. At the top if the form has neither."""
    name = box or error.field
    form.add_error(name if name in form.fields else None, Wording.of(about)(error))


_SWITCH_CHOICES = [("", gettext_lazy("The default")), (True, gettext_lazy("Yes")), (False, gettext_lazy("No"))]


class Line(forms.CharField):
    """Optional unless said otherwise. Blank is None, which the operations read as the default."""

    def __init__(self, label: Any, help_text: Any = "", *, example: str = "", **options: Any) -> None:
        options.setdefault("widget", forms.TextInput({"class": "vTextField", "placeholder": example}))
        options.setdefault("required", False)
        super().__init__(label=label, help_text=help_text, empty_value=None, **options)

    def has_changed(self, initial: Any, data: Any) -> bool:
        # A browser drops line breaks from a one-line box and rewrites them elsewhere.
        return not self.disabled and _unbroken(initial) != _unbroken(data)

    def clean(self, value: Any) -> Any:
        text = super().clean(value)
        with refusals():
            return None if text is None else self.read(text)

    def read(self, text: str) -> Any:
        return text


def _unbroken(text: str | None) -> str:
    return (text or "").replace("\r", "").replace("\n", "").strip()


class Duration(Line):
    def read(self, text: str) -> float:
        return 0.0 if text == "0" else parse_duration(text).total_seconds()


def option_field(option: Option) -> forms.Field:
    """Blank stands for the option's default."""
    shown = {"label": option.label, "help_text": option.hint, "required": False}
    match option:
        case Count():
            most = option.most if option.most < 1000 else None
            return forms.IntegerField(**shown, min_value=option.least, max_value=most, initial=option.default)
        case Seconds():
            initial = option.default and describe_duration(option.default)
            return Duration(option.label, option.hint, example=option.example, initial=initial)
        case Choice():
            blank = [] if option.default else [("", gettext_lazy("The default"))]
            return forms.ChoiceField(**shown, choices=[*blank, *option.choices.items()], initial=option.default)
        case Callback():
            return forms.ChoiceField(**shown)
        case Switch(default=None):
            return forms.NullBooleanField(**shown, widget=forms.Select(choices=_SWITCH_CHOICES))
        case Switch():
            return forms.BooleanField(**shown)
    return Line(option.label, option.hint, initial=option.default)


def text_area(example: str, rows: int) -> forms.Textarea:
    return forms.Textarea(
        {"rows": rows, "class": "vLargeTextField chronis-code", "placeholder": example, "spellcheck": "false"}
    )


class Json(Line):
    def __init__(self, label: Any, help_text: Any, *, example: str, rows: int = 4) -> None:
        super().__init__(label, help_text, widget=text_area(example, rows))

    def read(self, text: str) -> Any:
        try:
            return json.loads(text)
        except (ValueError, RecursionError) as error:
            raise forms.ValidationError(_("This is not JSON: %s.") % error) from None


class _ZoneInput(forms.TextInput):
    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        return format_html("{}{}", super().render(name, value, attrs, renderer), _zone_list())


@cache
def _zone_list() -> SafeString:
    options = format_html_join("", '<option value="{}">', [(name,) for name in sorted(available_timezones())])
    return format_html('<datalist id="chronis-zones">{}</datalist>', options)


class Zone(Line):
    def __init__(self, label: Any) -> None:
        super().__init__(label, widget=_ZoneInput({"class": "vTextField", "list": "chronis-zones"}))

    def read(self, text: str) -> str:
        return parse_zone(text).key
