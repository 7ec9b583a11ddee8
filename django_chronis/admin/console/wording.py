"""The operations speak to programmers. This puts what they say into the console's labels, names and zone."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from typing import Self

from django.utils import timezone

from django_chronis.admin.console import cells
from django_chronis.admin.console.labels import FIELDS, IF_EXCLUDED
from django_chronis.models import Schedule
from django_chronis.options import OPTIONS, Choice

_AGAIN = "“Also run the slots that succeeded”"
_RUN_ID = r"run_[0-9a-f]{16,}"
# Advice that only code can follow, and what the console offers in its place.
_ADVICE = [
    (r", or pass replace=True to update it", ", or edit that schedule"),
    (r"pass again=True", f"tick {_AGAIN}"),
    (r"with again=True", f"with {_AGAIN}"),
    (r"call scheduler\.backfill\(.*\)", "use “Backfill…”"),
    (r"pass (?=if_missed=)", "choose "),
    (r"Skip a span with until, or use exclude", "Skip a span, or use “Exclusions”"),
    (r"^until is", "The end is"),
    (r" with timezone, as in timezone=", " in “Time zone”, such as "),
    (r"^every\(.*?\)(?= (is|names) )", "This timing"),
    (r"(?<=[Uu]se )every\([^()]*\)(?!\.config)", "the timing “On days of the calendar”"),
    (rf" \({_RUN_ID}\)|, as {_RUN_ID}", ""),
    (rf"(?<=Overlapped with ){_RUN_ID}", "an earlier run"),
]
_TERM = re.compile(
    r"""
    (?P<verbatim> (?<![\w=]) '[^']*' (?!\w) | \w+\([^()]*\) )  # Somebody's own value, or a function's signature.
    | (?P<time> \d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ )
    | (?<![\w.-]) (?P<id> (?:[jr]|run|tsk)_[0-9a-f]{12,} ) \b
    | (?<![\w.-]) (?P<name> [a-z_]+ ) (?: (?P<equals>=) (?P<value> '[^']*' )? | (?![\w-]) )
    """,
    re.VERBOSE,
)


def field_label(name: str) -> str:
    """What the forms call a field of the operations."""
    option = OPTIONS.get(name)
    return str(FIELDS.get(name) or (option and option.label) or name.replace("_", " ").capitalize())


def choice_label(name: str, value: str) -> str | None:
    option = OPTIONS.get(name)
    choices = IF_EXCLUDED if name == "if_excluded" else option.choices if isinstance(option, Choice) else {}
    return str(choices[value]) if value in choices else None


@dataclass(frozen=True)
class Wording:
    """Call it with a message. With no `zone`, times are in the reader's. `names` has schedules' names by their ids."""

    zone: tzinfo | None = None
    names: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, schedule: Schedule | None) -> Self:
        return cls(schedule.zone(), {schedule.job_id: schedule.name}) if schedule else cls()

    def __call__(self, message: object) -> str:
        text = str(message)
        for pattern, advice in _ADVICE:
            text = re.sub(pattern, advice, text)
        text = _TERM.sub(self._term, text)
        if not self.names:
            return text
        # An id that somebody chose may be a common word, so it is looked for only where messages put one.
        ids = "|".join(map(re.escape, self.names))
        return re.sub(rf"(?:^|(?<=\. )|(?<= of ))(?:{ids})(?=[ ,]|\.(?!\w))", lambda found: self._name(found[0]), text)

    def _name(self, job_id: str) -> str:
        return cells.brief(self.names[job_id], 60)

    def _term(self, found: re.Match[str]) -> str:
        if found["time"]:
            return cells.clock_time(timezone.localtime(datetime.fromisoformat(found["time"]), self.zone))
        if key := found["id"]:
            if key in self.names:
                return self._name(key)
            noun = "that run" if key.startswith("run_") else "the schedule"
            return noun.capitalize() if found.string[: found.start()][-2:] in ("", ". ") else noun
        name = found["name"]
        if not (name in FIELDS or name in OPTIONS) or not (found["equals"] or "_" in name):
            return found[0]
        label = f"“{field_label(name)}”"
        if not found["equals"]:
            return label
        choice = choice_label(name, (found["value"] or "").strip("'"))
        return f"{label}: “{choice}”" if choice else f"{label} {found['value'] or ''}"
