"""A refusal as a command words it: after the flag that gave the value."""

from argparse import Namespace

from django_chronis.errors import SchedulerError

# For a field of the operations, the options that can give it. Any other has an option of its own name.
_OPTIONS = {
    "name": ("title",),
    "job_id": ("id",),
    "seconds": ("every",),
    "when": ("at", "delay"),
    "next_run_time": ("at", "delay"),
    "until": ("until", "duration"),
    "misfire_threshold_seconds": ("grace",),
    "payload": ("payload", "payload_file"),
}
_FLAGS = {"delay": "--in", "duration": "--for", "start": "--from", "end": "--to"}
_POSITIONAL = ("queue",)


def worded(error: SchedulerError, options: Namespace) -> str:
    flag, message = _flag(error.field, options) if error.field else None, str(error)
    return f"{flag}: {message}" if flag and flag not in message else message


def _flag(field: str, options: Namespace) -> str | None:
    for name in _OPTIONS.get(field, (field,)):
        value = getattr(options, name, None)
        if value is None or name in _POSITIONAL or (name == "owner" and options.handler.endswith("delete_owner")):
            continue
        if name == "count" and "-" in value[1:]:  # The two flags share an option.
            return "--count-range"
        return _FLAGS.get(name, f"--{name.replace('_', '-')}")
    return None
