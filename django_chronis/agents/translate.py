"""From a tool's arguments to the fields that operations take."""

from collections.abc import Collection, Mapping
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from django_chronis import values
from django_chronis.agents.replies import local
from django_chronis.errors import InvalidScheduleError, concerning
from django_chronis.timing import EXCLUSION_ARGS, parse_duration, parse_time, parse_zone
from django_chronis.timing.rrule.rrule_syntax import parse_rule_text

_KINDS = ("delay", "at", "every", "cron", "rrule", "random_window")
_PLAIN = {
    "title": "name",
    "key": "key",
    "max_runs": "max_runs",
    "function": "function",
    "cron": "cron",
    "rrule": "rrule",
    "exclude": "exclude",
    "random_window": "window",
    "random_count": "count",
}
# For a field of the operations, the arguments that can give it.
_ARGUMENTS = {field: (name,) for name, field in _PLAIN.items()} | {
    "seconds": ("every",),
    "when": ("at", "delay"),
    "until": ("until", "delay", "at"),
    "payload": ("payload", "message"),
    "args": ("arguments",),
    "kwargs": ("arguments",),
}


def fields(given: Mapping[str, Any], zone: ZoneInfo, now: datetime, *, new: bool) -> dict[str, Any]:
    _check_kind(given, new=new)
    found = {field: given[name] for name, field in _PLAIN.items() if name in given} | _content(given, new=new)
    if "timezone" in given:
        with concerning("timezone"):
            zone = parse_zone(given["timezone"])
    with concerning("rrule"):
        rule = parse_rule_text(given["rrule"]) if "rrule" in given else None
    # The tools' own zone must not stand in for a TZID that is unknown: the model is asked for one.
    if "timezone" in given or (new and not (rule and rule.unknown_zone)):
        found["timezone"] = zone.key
    if "if_excluded" in given:
        found["if_excluded"] = None if given["if_excluded"] == "skip" else given["if_excluded"]
    if "every" in given:
        found["seconds"] = values.seconds("every", given["every"], positive=True)
    if (when := moment(given, "at", zone, now)) is not None:
        found["when"] = when.astimezone(zone)
        if new:
            found.pop("max_runs", None)  # Models send 1 here, which would rule out a later snooze.
    bounds = {name: _future(name, given[name], zone, now) for name in ("start_at", "end_at") if name in given}
    return _cleared(given) | found | bounds


def argument_for(field: str, given: Collection[str], offered: Collection[str]) -> str | None:
    """The argument that a refused field came from, or else the one that could mend it."""
    names = _ARGUMENTS.get(field, (field,))
    return next((name for among in (given, offered) for name in names if name in among), None)


def moment(given: Mapping[str, Any], name: str, zone: ZoneInfo, now: datetime) -> datetime | None:
    """The time that `delay`, or the argument of this name, stands for."""
    if "delay" in given and name in given:
        raise InvalidScheduleError(f"Both delay and {name} were given. Choose one.")
    if "delay" in given:
        with concerning("delay"):
            delay = parse_duration(given["delay"])
        if not delay:
            raise values.refused("delay", given["delay"], "longer than zero, such as '1m'")
        return now + delay
    return _future(name, given[name], zone, now) if name in given else None


def _future(name: str, text: str, zone: ZoneInfo, now: datetime) -> datetime:
    # The Python API takes a past time as a late one. From a model it means that the date was guessed.
    with concerning(name):
        found = parse_time(text, zone)
    if found <= now:
        raise InvalidScheduleError(
            f"{name} is {local(found, zone)}, which is in the past: it is now {local(now, zone)} in {zone.key}. "
            "Choose a later time.",
            field=name,
        )
    return found


def _cleared(given: Mapping[str, Any]) -> dict[str, Any]:
    names = given.get("clear", ())
    if both := [name for name in names if name in given]:
        raise InvalidScheduleError(
            f"{both[0]} is both given and in clear. Give it to replace it, or only clear it.", field="clear"
        )
    return dict.fromkeys([*names, *(EXCLUSION_ARGS if "exclude" in names else ())])


def _check_kind(given: Mapping[str, Any], *, new: bool) -> None:
    kinds = [name for name in _KINDS if name in given]
    if len(kinds) > 1:
        mend = " To repeat from a given time, use every with start_at." if "every" in kinds else ""
        if "rrule" in kinds and "at" in kinds:
            mend = " To repeat from a given time, use rrule with start_at."
        raise InvalidScheduleError(f"{' and '.join(kinds)} were given together. Choose one.{mend}")
    if "random_count" in given and "random_window" not in given and (new or kinds):
        raise InvalidScheduleError(
            "random_count goes with random_window. Add that, or leave random_count out.", field="random_count"
        )
    if new and not kinds:
        raise InvalidScheduleError(f"Say when, with exactly one of {', '.join(_KINDS)}.")


def _content(given: Mapping[str, Any], *, new: bool) -> dict[str, Any]:
    # Beside another choice, an empty object is one more way to leave an argument unused.
    named = [name for name in ("message", "payload", "function") if given.get(name)]
    if len(named) > 1:
        raise InvalidScheduleError(f"{' and '.join(named)} were given together. Choose one.")
    if given.get("arguments") and "function" not in given and (new or named):
        raise InvalidScheduleError(
            "arguments go with function. For data to be handed back, use payload.", field="arguments"
        )
    if "message" in named:
        return {"payload": {"message": given["message"]}}
    if "payload" in named:
        return {"payload": given["payload"]}
    if given.get("arguments") or ("function" in given and "arguments" in given):
        return {"args": [], "kwargs": given["arguments"]}
    return {}
