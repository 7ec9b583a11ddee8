"""A schedule's recorded changes, in the words of its form and in its zone."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from itertools import zip_longest
from typing import Any

from django.utils.translation import gettext as _

from django_chronis.admin.console import cells
from django_chronis.admin.console.columns import Column, Table, option_text, table
from django_chronis.admin.console.labels import CHANGES, STATUSES
from django_chronis.admin.console.visit import Visit
from django_chronis.admin.console.wording import choice_label, field_label
from django_chronis.admin.timing.timing_kinds import KINDS
from django_chronis.models import Change, Schedule
from django_chronis.options import OPTIONS, Seconds, Switch
from django_chronis.storable import decoded
from django_chronis.timing import public_type

_LENGTH = 60
_LEAD = 15  # Characters that are kept before the first difference.
_TIMES = {"start_at", "end_at", "next_slot", "at", "until", "was", "first", "last"}


def changes_table(visit: Visit, schedule: Schedule, changes: Iterable[Change]) -> Table:
    def what(change: Change) -> str:
        return cells.stacked(CHANGES.get(change.action, change.action), *_details(visit, schedule, change))

    columns = [
        Column("when", _("When"), lambda change: cells.when(change.at, visit.now, schedule.local(change.at))),
        Column("detail", _("What"), what),
        Column("who", _("Who"), lambda change: change.actor or cells.NOTHING),
        Column("door", _("Through"), lambda change: change.door),
    ]
    return table(columns, changes)


def _details(visit: Visit, schedule: Schedule, change: Change) -> Iterator[str]:
    detail = decoded(change.detail_json, {})
    for name, (old, new) in _edits(detail.pop("changed", {})).items():
        yield _edit(field_label(name), _text(schedule, name, old), _text(schedule, name, new))
    runs = {"run": _("See the run"), "of": _("See the earlier run")}
    for name, value in detail.items():
        if name not in runs:
            yield f"{field_label(name)}: {_text(schedule, name, value)}"
        elif visit.may("view", "run"):
            yield cells.link(visit.url("run_change", value), runs[name])


def _edits(changed: dict[str, Any]) -> dict[str, Any]:
    """A timing's arguments are stored as one value, and each has a box of its own."""
    old, new = (decoded(text, {}) for text in changed.get("trigger_args", ("{}", "{}")))
    arguments = {name: (old.get(name), new.get(name)) for name in old | new if old.get(name) != new.get(name)}
    if "if_excluded" in arguments:
        arguments["if_excluded"] = old.get("if_excluded") or "skip", new.get("if_excluded") or "skip"
    return arguments | {name: pair for name, pair in changed.items() if not (arguments and name == "trigger_args")}


def _edit(label: str, old: str, new: str) -> str:
    if old == new:  # They differ only in what was too long to record.
        return label
    alike = next((at for at, (one, other) in enumerate(zip_longest(old, new)) if one != other), 0)
    if max(len(old), len(new)) > _LENGTH and (cut := alike - _LEAD) > 0:
        old, new = (f"\N{HORIZONTAL ELLIPSIS}{each[cut:]}" for each in (old, new))
    return f"{label}: {cells.brief(old, _LENGTH)} \N{RIGHTWARDS ARROW} {cells.brief(new, _LENGTH)}"


def _text(schedule: Schedule, name: str, value: Any) -> str:
    if value is None:
        return cells.NOTHING
    if isinstance(value, list):
        return ", ".join(map(str, value))
    if isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False)
    if not isinstance(value, str):
        option = OPTIONS.get(name)
        return str(option_text(option, value) if isinstance(option, Seconds | Switch) else value)
    if name in _TIMES:
        with suppress(ValueError):
            if (moment := datetime.fromisoformat(value)).tzinfo:
                return cells.clock_time(moment.astimezone(schedule.zone()))
    if name == "trigger_type" and (kind := KINDS.get(public_type(value))):
        return str(kind.label)
    return str(STATUSES.get(value, value)) if name == "status" else choice_label(name, value) or value
