import hashlib
import secrets
from contextlib import suppress
from datetime import datetime

from django import forms
from django.utils import timezone

KINDS = {"delay": "in", "at": "at", "every": "every", "cron": "cron"}


class ReminderForm(forms.Form):
    title = forms.CharField(
        max_length=500, widget=forms.TextInput({"aria-label": "Reminder", "placeholder": "Remind me to…"})
    )
    kind = forms.ChoiceField(choices=KINDS, widget=forms.Select({"aria-label": "Kind of time"}))
    when = forms.CharField(max_length=200, initial="10s", widget=forms.TextInput({"aria-label": "When"}))
    page = forms.CharField(required=False, initial=secrets.token_hex, widget=forms.HiddenInput)

    def arguments(self):
        """For `create_schedule`. The key is the same only when one page sends the same words again."""
        title, kind, when, page = (self.cleaned_data[name] for name in self.fields)
        key = hashlib.sha256(repr([title, kind, when, page or secrets.token_hex()]).encode()).hexdigest()
        return {"title": title, kind: when, "key": key}

    def refuse(self, reply):
        """A tool's refusal of a time is written for a model, and names arguments that a person never sees."""
        error, kind, when = reply["error"], self.cleaned_data["kind"], self.cleaned_data["when"]
        now = datetime.fromisoformat(reply["now"])
        if error["code"] != "invalid_arguments" or kind == "cron":
            message = error["message"]
        elif kind != "at":
            message = f"“{when}” will not do as a length of time. Enter one from 1s to 100 years, such as 10m or 2h."
        elif _has_passed(when, now):
            message = f"{when} has passed: it is now {now:%Y-%m-%d %H:%M}. Enter a later time."
        else:
            message = f"“{when}” will not do as a date and time. Enter both, as in {now:%Y-%m-%d} 23:00."
        self.add_error("when", message)


def _has_passed(text, now):
    with suppress(ValueError):
        moment = datetime.fromisoformat(text)
        return (moment if moment.tzinfo else timezone.make_aware(moment)) <= now
    return False
