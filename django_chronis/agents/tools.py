"""AgentTools. Making one touches no settings, models or database."""

import logging
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

from django_chronis.agents import formats
from django_chronis.agents.definitions import TOOLS
from django_chronis.api import polling
from django_chronis.api.sync import outside_loop, twin
from django_chronis.api.types import Id
from django_chronis.conf import site_zone, suggestion
from django_chronis.errors import (
    FunctionNotRegisteredError,
    InvalidJobStateError,
    InvalidScheduleError,
    JobNotFoundError,
    QuotaExceededError,
    SchedulerError,
    shown,
)
from django_chronis.storable import LABEL_LENGTH, OWNER_BYTES
from django_chronis.timing import parse_duration, parse_zone
from django_chronis.values import id_text

if TYPE_CHECKING:
    from django_chronis.operations import Caller

logger = logging.getLogger("django_chronis")

_LABEL = re.compile(f"[^\x00-\x1f\x7f\ud800-\udfff]{{1,{LABEL_LENGTH}}}")
_CODES: dict[type[SchedulerError], str] = {
    JobNotFoundError: "not_found",
    InvalidJobStateError: "wrong_state",
    QuotaExceededError: "quota_exceeded",
    FunctionNotRegisteredError: "unknown_function",
}


class AgentTools:
    """Scheduling tools for a model, which reach only `owner`'s rules, and their jobs that call one of `functions`.

    `timezone` defaults to TIME_ZONE. A quota of None is no limit. Raises InvalidScheduleError for a bad argument.
    """

    def __init__(
        self,
        owner: Id,
        *,
        timezone: str | ZoneInfo | None = None,
        functions: Iterable[str] = (),
        namespace: str | None = None,
        target: str | None = None,
        max_active: int | None = 50,
        min_interval: float | timedelta | str | None = 60,
        max_creates_per_hour: int | None = 100,
        max_bytes: int | None = OWNER_BYTES,
        scheduler: polling.PollingScheduler | None = None,
    ) -> None:
        if isinstance(functions, str):
            raise InvalidScheduleError(f"functions is {shown(functions)}. Make it a list of registered names.")
        self._owner = _label("owner", id_text(owner))
        self._zone = None if timezone is None else parse_zone(timezone)
        self._functions = tuple(dict.fromkeys(_label("A name in functions", name) for name in functions or ()))
        self._namespace = _label("namespace", namespace) if namespace else None
        self._target = _label("target", target) if target else None
        self._max_active = _count("max_active", max_active)
        self._min_interval = _seconds("min_interval", min_interval)
        self._max_creates_per_hour = _count("max_creates_per_hour", max_creates_per_hour)
        self._max_bytes = _count("max_bytes", max_bytes)
        self._scheduler = scheduler or polling.scheduler

    def definitions(self, format: str) -> list[dict[str, Any]]:
        """The tools, for "anthropic", "openai" (Chat Completions), "openai-responses" or "mcp"."""
        registered = self._scheduler.gateway.registry.functions.by_name
        return formats.definitions(format, {name: registered.get(name) for name in self._functions})

    def call(self, name: str, arguments: Mapping[str, Any] | str | None = None) -> dict[str, Any]:
        """Do what the model asked, and return the reply for it, ready for `json.dumps`.

        `arguments` is a dict or its JSON text. Bad input raises nothing: the reply has `"ok": False` and an `error`.
        """
        return outside_loop(lambda: self._call(name, arguments))

    acall = twin(call)

    def _call(self, name: object, arguments: object) -> dict[str, Any]:
        from django.db import Error

        caller = self._caller()
        zone = self._zone or site_zone()
        try:
            now = caller.store.now()
            reply = self._perform(caller, zone, now, name, arguments)
        except SchedulerError as error:
            reply = _refusal(_CODES.get(type(error), "invalid_arguments"), str(error), error.field)
        except Error:
            logger.exception("The database failed during the tool call %s.", shown(name))
            if not caller.store.connection.in_atomic_block:
                caller.store.disconnect()  # An agent has no requests, between which Django would do this.
            now = caller.store.clock.estimate()
            reply = _refusal("unavailable", "The scheduler's database did not answer. Try again shortly.")
        time = now.astimezone(zone).isoformat(timespec="seconds")
        return {"ok": "error" not in reply, "now": time, "timezone": zone.key, **reply}

    def _caller(self) -> "Caller":
        # First, since opening a standalone store is what sets Django up.
        caller = self._scheduler.gateway.caller(name="agent", owner=self._owner, functions=self._functions)

        from django_chronis.operations import Quota

        quota = Quota(self._max_active, self._min_interval, self._max_creates_per_hour, self._max_bytes)
        return replace(caller, quota=quota)

    def _perform(self, caller: "Caller", zone: ZoneInfo, now: datetime, name: object, sent: object) -> dict[str, Any]:
        from django_chronis.agents.actions import Actions
        from django_chronis.agents.tool_arguments import read
        from django_chronis.agents.translate import argument_for

        if not isinstance(name, str) or name not in TOOLS:
            hint = suggestion(name if isinstance(name, str) else "", TOOLS)
            return _refusal("unknown_tool", f"There is no tool {shown(name)}. {hint}")
        warnings: list[str] = []
        actions = Actions(replace(caller, warn=warnings.append), zone, now, self._namespace, self._target, warnings)
        given = read(TOOLS[name], sent)
        try:
            reply: dict[str, Any] = getattr(actions, name)(given)
        except SchedulerError as error:
            error.field = error.field and argument_for(error.field, given, TOOLS[name].parameters)
            raise
        if not TOOLS[name].read_only:
            self._scheduler.gateway.changed(caller)
        return reply


def _refusal(code: str, message: str, field: str | None = None) -> dict[str, Any]:
    return {"error": {"code": code, "message": message, **({"field": field} if field else {})}}


def _label(name: str, value: object) -> str:
    # An owner of None must never get through: a caller with no owner reaches everything.
    if not isinstance(value, str) or not value.strip() or not _LABEL.fullmatch(value):
        raise InvalidScheduleError(f"{name} is {shown(value)}. Make it one line of 1 to {LABEL_LENGTH} characters.")
    return value


def _count(name: str, value: int | None) -> int | None:
    if value is not None and (type(value) is not int or not 0 <= value < 2**31):
        raise InvalidScheduleError(f"{name} is {shown(value)}. Make it a whole number, or None for no limit.")
    return value


def _seconds(name: str, value: float | timedelta | str | None) -> float | None:
    if isinstance(value, str | timedelta):
        return parse_duration(value).total_seconds()
    if value is not None and (type(value) not in (int, float) or not 0 <= value < 2**31):
        raise InvalidScheduleError(f"{name} is {shown(value)}. Make it a number of seconds, or None for no limit.")
    return value
