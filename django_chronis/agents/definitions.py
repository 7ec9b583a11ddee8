"""The one definition of each tool. The vendors' formats and the checks on a call both come from it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

PAGE = 50
LONGEST_PAGE = 100


@dataclass(frozen=True)
class Parameter:
    description: str
    type: Literal["string", "integer", "boolean", "object", "array"] = "string"  # An array is of strings.
    required: bool = False
    most: int = 2**31 - 1  # Of an integer, which is at least 1.
    choices: tuple[str, ...] = ()  # Of a string, or of an array's items.


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: Mapping[str, Parameter] = field(default_factory=dict)
    read_only: bool = False
    only_adds: bool = False  # It changes and removes nothing that is there.
    idempotent: bool = False


_ID = {"id": Parameter("The schedule's id, or the key that it was created with.", required=True)}
_LIMIT = Parameter(f"At most this many. Default {PAGE}.", "integer", most=LONGEST_PAGE)
_TITLE = Parameter("A short name that the user will recognise.")
_DEFINITION = {
    "delay": Parameter("Fire once, this long from now: '30m', '2h', '1d'. Use it for 'in ...'; it needs no clock."),
    "at": Parameter("Fire once, at a future local time: 'YYYY-MM-DDTHH:MM'. Leave the offset out."),
    "every": Parameter(
        "Repeat after this much elapsed time: '15m', '6h'. Its time of day shifts when the clocks change, so for "
        "days or weeks use cron or rrule."
    ),
    "cron": Parameter(
        "Repeat by the local clock. Five fields: '30 8 * * mon-fri' is 08:30 on weekdays. As the day, L is the month's "
        "last and LW its last weekday; as the weekday, fri#2 is the month's second Friday. The two day fields are "
        "ORed: if both are set, either one is enough. A month that lacks the day, such as 31, has no fire."
    ),
    "rrule": Parameter(
        "Repeat by an RFC 5545 rule on the local clock, for what cron cannot say, such as every N days, weeks or "
        "months. Every other Friday: 'FREQ=WEEKLY;INTERVAL=2;BYDAY=FR;BYHOUR=9;BYMINUTE=0'. A month's third weekday: "
        "'FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=3;BYHOUR=9;BYMINUTE=0'. INTERVAL counts from the day, week or "
        "month of start_at, else of today, so set start_at to the first fire. A calendar's DTSTART and EXDATE lines "
        "work too."
    ),
    "random_window": Parameter("Repeat daily at random local times within this window: '09:00-22:30'."),
    "random_count": Parameter("With random_window, fires a day: '2', or a range such as '2-3'. Default 1."),
    "exclude": Parameter(
        "Local times never to fire at, with any timing: '2027-03-24', '2027-08-02..2027-08-13' (both included), 'sat', "
        "'weekends', '22:00-07:00' (07:00 may fire), 'holidays:US', 'holidays:DE-BY', 'holidays:NYSE'.",
        "array",
    ),
    "if_excluded": Parameter(
        "An excluded fire is dropped ('skip', the default), or moves to the same time on the nearest day left 'before' "
        "or 'after'. With 'after', one in excluded hours moves to their end.",
        choices=("skip", "before", "after"),
    ),
    "message": Parameter("Text handed back when it fires. Make it complete: this conversation may be gone by then."),
    "payload": Parameter("JSON handed back when it fires, instead of message.", "object"),
    "function": Parameter("Call this function when it fires, instead of handing back a message."),
    "arguments": Parameter("The function's arguments, by name.", "object"),
    "timezone": Parameter("An IANA zone such as 'Europe/Berlin'. Leave it out unless the user names another zone."),
    "key": Parameter("A name of your own. Creating with the key of an active schedule returns that one, unchanged."),
    "start_at": Parameter("When repeating: no fire before this local time. With every, it is the first fire."),
    "end_at": Parameter("When repeating: no fire after this local time. A date alone is its 00:00."),
    "max_runs": Parameter("When repeating: stop after this many fires.", "integer"),
}

_TOOLS = (
    Tool(
        "create_schedule",
        "Schedule a reminder or a follow-up. Give exactly one of delay (once, relative), at (once, at a clock time), "
        "every (minutes or hours apart), cron (daily, weekly or monthly at a time of day), rrule (every other week "
        "and the like) or random_window. For 'not at night' or 'not on holidays', add exclude. Never guess today's "
        "date: call get_current_time before you give one. Read the reply's note, if any, and confirm to the user from "
        "its description and next_times.",
        {"title": replace(_TITLE, required=True), **_DEFINITION},
        only_adds=True,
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
        "Change the fields given and keep the rest. Give at most one of delay, at, every, cron, rrule or "
        "random_window. Giving delay or at makes it one-time, except that an 'every' schedule goes on repeating from "
        "then. A new time revives one that has ended.",
        {
            **_ID,
            "title": _TITLE,
            **_DEFINITION,
            "rrule": Parameter("Repeat by an RFC 5545 rule, as in create_schedule. It replaces the whole rule."),
            "exclude": Parameter(
                "As in create_schedule. It replaces the list, so repeat the entries to keep.", "array"
            ),
            "key": Parameter("It cannot be changed. Leave it out."),
            "max_runs": Parameter(
                "Stop after this many fires in all. Past fires count: for 3 more, add 3 to fires_so_far.", "integer"
            ),
            "clear": Parameter("The fields to remove.", "array", choices=("end_at", "max_runs", "start_at", "exclude")),
        },
    ),
    Tool(
        "snooze_schedule",
        "Fire at a new time, even a one-time reminder that has fired. Give delay or until. Fires due before then are "
        "dropped. If a repeating schedule has none before then, this is an extra fire. An 'every' schedule with no "
        "exclude then counts on from the new time. A schedule with a function can only be delayed. A second snooze "
        "replaces the first.",
        {
            **_ID,
            "delay": Parameter("This long from now: '10m', '1h'."),
            "until": Parameter("A future local time: 'YYYY-MM-DDTHH:MM'."),
            "undo": Parameter("Take the snooze back instead, with no delay or until.", "boolean"),
        },
    ),
    Tool(
        "skip_schedule",
        "Leave out coming fires and keep the rest: the next one (give only id), one by its time, a day's, or a span "
        "such as 'not next week'. For a standing rule such as 'never on Sundays', use exclude.",
        {
            **_ID,
            "at": Parameter("A fire's local time, 'YYYY-MM-DDTHH:MM', or a whole day, 'YYYY-MM-DD'."),
            "until": Parameter("Skip from at, or from now, through this time or whole day. Both ends are included."),
            "undo": Parameter("Take back the whole of each skip in that time instead; with no time, all.", "boolean"),
        },
    ),
    Tool(
        "pause_schedule",
        "Stop a schedule from firing until it is resumed, or for the time given.",
        {
            **_ID,
            "delay": Parameter("Resume by itself this long from now: '2d'."),
            "until": Parameter(
                "Resume by itself after this local time: 'YYYY-MM-DDTHH:MM'. It is included in the pause, so a repeat "
                "at exactly that time does not fire. A date alone is its 00:00."
            ),
        },
    ),
    Tool("resume_schedule", "End a pause. Repeats that fell inside it are skipped.", _ID, idempotent=True),
    Tool(
        "cancel_schedule",
        "End a schedule, so that it fires no more.",
        {**_ID, "stop": Parameter("Also stop its function if that is running.", "boolean")},
        idempotent=True,
    ),
    Tool(
        "collect_due_events",
        "Take the events that have come due, oldest first. Each is returned once, so act on it now. "
        "'scheduler.fire' is on time; 'scheduler.missed' is late by missed_by_seconds. Times in events are UTC.",
        {"limit": _LIMIT},
    ),
    Tool("get_current_time", "Get the current date, time and weekday in the user's time zone.", read_only=True),
)
TOOLS = {tool.name: tool for tool in _TOOLS}
