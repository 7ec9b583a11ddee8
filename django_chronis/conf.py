"""The CHRONIS setting."""

import difflib
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any
from zoneinfo import ZoneInfo

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured

from django_chronis import alert_settings
from django_chronis.errors import shown
from django_chronis.limits import RATE_FORM, Limit, parse_rate
from django_chronis.memory import SIZE_FORM, parse_size
from django_chronis.timing import parse_zone

MISFIRE_POLICIES = ("skip", "run_once", "run_all")


@dataclass(frozen=True)
class Settings:
    database: str | None = None
    environment: str | None = None
    poll_interval: float = 1
    concurrency: int = 20
    lease: float = 30
    shutdown_timeout: float = 25
    grace: float = 60
    if_missed: str | None = None
    notify: bool = True
    keep_days: float | None = 30
    on_success: str | None = None
    on_failure: str | None = None
    lock: str | None = None
    owner_for_request: str | None = None
    metrics_token: str | None = None
    middleware: Sequence[str] = ()
    context: Sequence[str] = ()
    child_max_runs: int = 10_000
    child_max_memory: int | str | None = None
    adapters: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    queues: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    alerts: Mapping[str, Any] = field(default_factory=dict)

    def queue_limits(self) -> dict[str, Limit]:
        """By queue, for those that have any."""
        return {
            name: Limit(
                f"queue:{name}", each.get("CONCURRENCY"), each.get("OWNER_CONCURRENCY"), parse_rate(each.get("RATE"))
            )
            for name, each in self.queues.items()
            if any(each.values())
        }


_KEYS = [each.name.upper() for each in fields(Settings)]
_checked: dict[str, Settings] = {}
_QUEUE_KEYS = ("CONCURRENCY", "OWNER_CONCURRENCY", "RATE")
_QUEUE_NAME = re.compile(r"[^/\x00-\x1f]{1,190}")


def site_settings(**overrides: Any) -> Settings:
    """The site's settings. Raises ImproperlyConfigured if one is wrong."""
    given = getattr(settings, "CHRONIS", {})
    if (checked := _checked.get(key := repr(given))) is None:  # Every enqueue asks.
        if found := problems(given):
            raise ImproperlyConfigured(" ".join(found))
        _checked.clear()
        checked = _checked[key] = Settings(**{name.lower(): value for name, value in given.items()})
    return replace(checked, **overrides) if overrides else checked


def problems(given: object) -> list[str]:
    if not isinstance(given, Mapping):
        return [f"CHRONIS is {shown(given)}. Make it a dict."]
    found = []
    for key, value in given.items():
        if key not in _KEYS:
            found.append(f"CHRONIS has the unknown key {shown(key)}. {suggestion(str(key).upper(), _KEYS)}")
        elif wanted := unmet(key, value):
            found.append(f"CHRONIS[{key!r}] is {shown(value)}. Make it {wanted}.")
        elif key == "QUEUES":
            found += [problem for name, limits in value.items() for problem in _queue_problems(name, limits)]
        elif key == "ALERTS":
            found += _alert_problems(value, given.get("ADAPTERS"))
    return found


def _alert_problems(alerts: Mapping[Any, object], adapters: object) -> Iterator[str]:
    for key, value in alerts.items():
        if key not in alert_settings.KEYS:
            hint = suggestion(str(key).upper(), alert_settings.KEYS)
            yield f"CHRONIS['ALERTS'] has the unknown key {shown(key)}. {hint}"
        elif problem := alert_settings.alert_problem(key, value, adapters):
            yield problem


def _queue_problems(name: object, limits: object) -> Iterator[str]:
    where = f"CHRONIS['QUEUES'][{shown(name)}]"
    if not isinstance(name, str) or not _QUEUE_NAME.fullmatch(name) or name != name.strip() or name == "*":
        yield f"{where} cannot name a queue. Use up to 190 characters, no slash, no space around them, and not '*'."
    elif not isinstance(limits, Mapping):
        yield f"{where} is {shown(limits)}. Make it a dict with any of {', '.join(_QUEUE_KEYS)}."
    else:
        for key, value in limits.items():
            if key not in _QUEUE_KEYS:
                yield f"{where} has the unknown key {shown(key)}. {suggestion(str(key).upper(), _QUEUE_KEYS)}"
            elif value is not None and (wanted := unmet(key, value)):
                yield f"{where}[{key!r}] is {shown(value)}. Make it {wanted}."


def unmet(key: str, value: object) -> str | None:
    """What the setting's value should be, if it is not."""
    number = value if isinstance(value, int | float) and not isinstance(value, bool) else math.nan
    match key:
        case "POLL_INTERVAL" | "LEASE":
            return None if 0 < number <= 86400 else "a number of seconds above 0, at most 86400"
        case "SHUTDOWN_TIMEOUT" | "GRACE":
            return None if 0 <= number <= 1e9 else "a number of seconds, 0 or more"
        case "RATE":
            return None if parse_rate(value) else RATE_FORM
        case "CONCURRENCY" | "OWNER_CONCURRENCY" | "CHILD_MAX_RUNS":
            return None if isinstance(number, int) and number >= 1 else "a whole number, 1 or more"
        case "KEEP_DAYS":
            return None if value is None or 0 <= number <= 36500 else "a number of days, or None to keep all"
        case "ENVIRONMENT":
            is_name = (
                isinstance(value, str) and 0 < len(value) <= 190 and value.isprintable() and value == value.strip()
            )
            return (
                None if value is None or is_name else "None, or a name of 1 to 190 characters with no space around it"
            )
        case "NOTIFY":
            return None if isinstance(value, bool) else "True or False"
        case "IF_MISSED":
            return None if value is None or value in MISFIRE_POLICIES else "'skip', 'run_once' or 'run_all'"
        case "ADAPTERS" | "QUEUES":
            return None if isinstance(value, Mapping) else f"a dict of {key.lower()} by name"
        case "ALERTS":
            return None if isinstance(value, Mapping) else f"a dict with any of {', '.join(alert_settings.KEYS)}"
        case "CHILD_MAX_MEMORY":
            return None if value is None or parse_size(value) else SIZE_FORM
        case "MIDDLEWARE" | "CONTEXT":
            is_list = isinstance(value, list | tuple) and all(isinstance(each, str) for each in value)
            return None if is_list else "a list of dotted paths"
        case "ON_SUCCESS" | "ON_FAILURE" | "LOCK" | "OWNER_FOR_REQUEST":
            return None if value is None or isinstance(value, str) else "a dotted path, as a string"
        case _:
            return None if value is None or isinstance(value, str) else "a string"


def suggestion(word: str, known: Iterable[str]) -> str:
    """The sentence that follows "unknown": the nearest known word, else the choices."""
    choices = sorted(known)
    if close := difflib.get_close_matches(word[:200], choices, n=1):
        return f"Did you mean {close[0]!r}?"
    return f"Choose from: {', '.join(choices[:40])}." if choices else "There is none to choose from."


def site_zone() -> ZoneInfo:
    """The zone of a schedule or a time that names none."""
    return parse_zone(settings.TIME_ZONE or "UTC")
