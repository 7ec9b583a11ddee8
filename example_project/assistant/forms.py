import hashlib
import secrets
from datetime import datetime

from django import forms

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
        """The tool says why. Two of its refusals begin with an argument's name, which a person never sees."""
        message, kind, when = reply["error"]["message"], self.cleaned_data["kind"], self.cleaned_data["when"]
        if message.startswith("at is ") and "in the past" in message:
            now = datetime.fromisoformat(reply["now"])
            message = f"{when} has passed: it is now {now:%Y-%m-%d %H:%M}. Enter a later time."
        elif kind in ("delay", "every") and message.startswith(f"{kind} is "):
            message = f"“{when}” will not do as a length of time. Enter one above zero, such as 10m or 2h."
        self.add_error("when", message)
