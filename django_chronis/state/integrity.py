import json

from django_chronis.conf import MISFIRE_POLICIES
from django_chronis.errors import shown
from django_chronis.models import Schedule
from django_chronis.statuses import Kind
from django_chronis.timing import Trigger

OVERLAP_POLICIES = ("skip", "queue", "allow")
_MOST_SECONDS = 1e10
_KINDS = (Kind.JOB.value, Kind.RULE.value)


def checked_trigger(schedule: Schedule) -> Trigger:
    """The schedule's trigger. Raises if anything that a run needs from the row is damaged."""
    if schedule.kind not in _KINDS:
        raise ValueError(f"Unknown kind {shown(schedule.kind)}.")
    if schedule.if_missed not in MISFIRE_POLICIES or schedule.overlap not in OVERLAP_POLICIES:
        raise ValueError(f"Unknown policy: if_missed={shown(schedule.if_missed)}, overlap={shown(schedule.overlap)}.")
    for name in "retry_delay_seconds", "misfire_threshold_seconds", "jitter":
        if not 0 <= getattr(schedule, name) <= _MOST_SECONDS:
            raise ValueError(f"Its {name} is {shown(getattr(schedule, name))}.")
    _check_json("args", schedule.args_json, "[]")
    _check_json("kwargs", schedule.kwargs_json, "{}")
    _check_json("metadata", schedule.metadata_json, "{}")
    _check_json("payload", schedule.payload_json or "{}", "{}")
    return schedule.trigger()


def _check_json(name: str, text: str, empty: str) -> None:
    if text == empty:
        return
    try:
        json.loads(text)
    except ValueError as error:
        raise ValueError(f"Its {name} is not JSON: {error}.") from None
    if text.lstrip()[0] != empty[0]:
        raise ValueError(f"Its {name} should look like {empty}, but is {shown(text)}.")
