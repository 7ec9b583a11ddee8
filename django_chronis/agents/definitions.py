"""The one definition of each tool. The vendors' formats and the checks on a call both come from it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

PAGE = 50
LONGEST_PAGE = 100


@dataclass(frozen=True)
class Parameter:
    description: str
    type: Literal["string", "integer", "boolean", "object"] = "string"
    required: bool = False
    most: int = 2**31 - 1  # Of an integer, which is at least 1.


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: Mapping[str, Parameter] = field(default_factory=dict)
    read_only: bool = False
    destructive: bool = False
    idempotent: bool = False


_ID = {"id": Parameter("The schedule's id, or the key that it was created with.", required=True)}
_LIMIT = Parameter(f"At most this many. Default {PAGE}.", "integer", most=LONGEST_PAGE)
_TITLE = Parameter("A short name that the user will recognise.")
_DEFINITION = {
    "delay": Parameter("Fire once, this long from now: '30m', '2h', '1d'. Use it for 'in ...'; it needs no clock."),
    "at": Parameter("Fire once, at a future local time: 'YYYY-MM-DDTHH:MM'. Leave the offset out."),
    "every": Parameter("Repeat after this much elapsed time: '15m', '6h'. For a time of day, use cron."),
    "cron": Parameter("Repeat by the local clock. Five fields: '30 8 * * mon-fri' is 08:30 on weekdays."),
    "random_window": Parameter("Repeat daily at random local times within this window: '09:00-22:30'."),
    "random_count": Parameter("With random_window, fires a day: '2', or a range such as '2-3'. Default 1."),
    "message": Parameter("Text handed back when it fires. Make it complete: this conversation may be gone by then."),
    "payload": Parameter("JSON handed back when it fires, instead of message.", "object"),
    "function": Parameter("Call this function when it fires, instead of handing back a message."),
    "arguments": Parameter("The function's arguments, by name.", "object"),
    "timezone": Parameter("An IANA zone such as 'Europe/Berlin'. Leave it out unless the user names another zone."),
    "key": Parameter("A name of your own. Creating with the key of an active schedule returns that one, unchanged."),
    "start_at": Parameter("When repeating: no fire before this local time. With every, it is the first fire."),
    "end_at": Parameter("When repeating: no fire after this local time."),
    "max_runs": Parameter("When repeating: stop after this many fires.", "integer"),
}

_TOOLS = (
    Tool(
        "create_schedule",
        "Schedule a reminder or a follow-up. Give exactly one of delay (once, relative), at (once, at a clock time), "
        "every (a fixed interval), cron (calendar times) or random_window. Never guess today's date: call "
        "get_current_time before you use at. Confirm to the user from the reply's description and next_times.",
        {"title": replace(_TITLE, required=True), **_DEFINITION},
    ),
    Tool(
        "list_schedules",
        "List the active schedules, paused ones too, oldest first. If the reply has a next_cursor, there are more.",
        {
            "include_ended": Parameter("Also list those that are completed, missed or cancelled.", "boolean"),
            "limit": _LIMIT,
            "cursor": Parameter("The next_cursor of the previous reply."),
        },
        read_only=True,
    ),
    Tool("get_schedule", "Show one schedule, with its next times and its latest runs.", _ID, read_only=True),
    Tool(
        "update_schedule",
        "Change the fields given and keep the rest. Give at most one of delay, at, every, cron or random_window. "
        "On an 'every' schedule, delay or at moves the next fire and keeps the interval. A new time revives one "
        "that has ended.",
        {**_ID, "title": _TITLE, **_DEFINITION, "key": Parameter("It cannot be changed. Leave it out.")},
        destructive=True,
    ),
    Tool(
        "snooze_schedule",
        "Move the next fire to another time, or repeat a one-time reminder that has fired. Give delay or until.",
        {
            **_ID,
            "delay": Parameter("This long from now: '10m', '1h'."),
            "until": Parameter("A future local time: 'YYYY-MM-DDTHH:MM'."),
        },
    ),
    Tool(
        "pause_schedule",
        "Stop a schedule from firing until it is resumed, or for the time given.",
        {
            **_ID,
            "delay": Parameter("Resume by itself this long from now: '2d'."),
            "until": Parameter("Resume by itself at this local time: 'YYYY-MM-DDTHH:MM'."),
        },
    ),
    Tool("resume_schedule", "End a pause. Repeats that fell inside it are skipped.", _ID, idempotent=True),
    Tool("cancel_schedule", "End a schedule, so that it fires no more.", _ID, destructive=True, idempotent=True),
    Tool(
        "collect_due_events",
        "Take the events that have come due, oldest first. Each is returned once, so act on it now. "
        "'scheduler.fire' is on time; 'scheduler.missed' is late by missed_by_seconds. Times in events are UTC.",
        {"limit": _LIMIT},
    ),
    Tool("get_current_time", "Get the current date, time and weekday in the user's time zone.", read_only=True),
)
TOOLS = {tool.name: tool for tool in _TOOLS}
