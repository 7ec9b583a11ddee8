"""From a command's flags to the fields that the operations take."""

from argparse import Namespace
from datetime import datetime
from typing import Any

from django_chronis import values
from django_chronis.cli.output import Failure
from django_chronis.cli.payload import read_payload
from django_chronis.errors import concerning
from django_chronis.models import Schedule
from django_chronis.timing import EXCLUSION_ARGS, parse_duration, public_type


def labels(options: Namespace) -> dict[str, str]:
    given = {name: getattr(options, name) for name in ("namespace", "target", "owner")}
    return {name: values.label(f"--{name}", value) for name, value in given.items() if value is not None}


def definition(options: Namespace) -> dict[str, Any]:
    """All but the timing. What was not given is left out."""
    fields = {name: getattr(options, name) for name in ("title", "namespace", "target", "owner")}
    fields |= {"payload": read_payload(options), "misfire_threshold": options.grace}
    return {name: value for name, value in fields.items() if value is not None}


def timing(options: Namespace, now: datetime, stored: Schedule | None = None) -> dict[str, Any]:
    """For a new schedule, or for a change to the `stored` one."""
    kind = _kind(options)
    if kind is None and stored is None:
        raise Failure("Say when: give --at, --in, --every, --cron, --rrule or --random-daytime.")
    with concerning("when"):
        first = options.at if options.delay is None else after(now, options.delay)
    fields: dict[str, Any] = {"timezone": options.timezone, "end_at": options.end_at, "max_runs": options.max_runs}
    if kind == "--every":
        with concerning("seconds"):
            seconds = parse_duration(options.every).total_seconds()
        if first is None and (stored is None or stored.next_slot is None or interval_seconds(stored) != seconds):
            first = after(now, options.every)
        fields |= {"seconds": int(seconds) if seconds.is_integer() else seconds, "next_run_time": first}
    elif kind == "--random-daytime":
        was_random = stored is not None and public_type(stored.trigger_type) == "random_daytime"
        if not was_random and None in (options.window, options.count):
            raise Failure("--random-daytime needs --window, as in 09:00-22:30, and --count or --count-range.")
        fields |= {"trigger_type": "random_daytime", "window": options.window, "count": options.count}
    elif kind == "--rrule":
        fields["rrule"] = "\n".join(options.rrule)
    else:
        fields |= {"cron": options.cron, "when": first}
    return {name: value for name, value in fields.items() if value is not None} | _exclusions(options)


def after(now: datetime, duration: str) -> datetime:
    """In whole seconds, so that the time which is printed is the time at which the rule is due."""
    return (now + parse_duration(duration)).replace(microsecond=0)


def interval_seconds(schedule: Schedule) -> float | None:
    try:
        trigger = schedule.stored_trigger()
    except ValueError:
        return None
    return trigger.spec().get("seconds")


def _exclusions(options: Namespace) -> dict[str, Any]:
    """None removes what is stored."""
    fields: dict[str, Any] = {}
    if options.exclude is not None:
        entries = [entry for entry in options.exclude if entry.strip()]
        fields = {"exclude": entries} if entries else dict.fromkeys(EXCLUSION_ARGS)
    if options.if_excluded is not None:
        fields["if_excluded"] = None if options.if_excluded == "skip" else options.if_excluded
    return fields


def _kind(options: Namespace) -> str | None:
    """The flag that names the kind of timing."""
    random = options.random_daytime or options.window is not None or options.count is not None
    flags = {
        "--every": options.every,
        "--at": options.at,
        "--in": options.delay,
        "--cron": options.cron,
        "--rrule": options.rrule,
        "--random-daytime": random or None,
    }
    given = [flag for flag, value in flags.items() if value is not None]
    if len(given) > 1 and given not in (["--every", "--at"], ["--every", "--in"]):
        named = " and ".join(given).replace("--random-daytime", "the random-daytime flags")
        raise Failure(f"{named} cannot be combined. Choose one; only --every takes --at or --in, as its first slot.")
    return given[0] if given else None
