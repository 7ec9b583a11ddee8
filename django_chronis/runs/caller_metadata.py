"""What the site stamps on each task and job where it is stored: its CONTEXT, and the trace of its MIDDLEWARE."""

from typing import Any

from django.utils.module_loading import import_string

from django_chronis import values
from django_chronis.conf import Settings


def stamped(settings: Settings, given: Any, function: str, queue: str, *, runs_once: bool) -> Any:
    """The metadata to store. What is `given` wins. A schedule that repeats belongs to no caller's trace."""
    stamps: dict[str, Any] = {}
    for path in settings.context:
        if not isinstance(stamp := import_string(path)(), dict | None):
            raise values.refused(f"What {path} returned", stamp, "a dict, or None")
        stamps |= stamp or {}
    for path in settings.middleware if runs_once else ():
        if carry := getattr(import_string(path), "carry_trace", None):
            stamps |= carry(function, queue)
    return stamps | (given or {}) if stamps and isinstance(given, dict | None) else given
