"""Where alerts go. Each channel gets a run of its own, so that one which is down repeats nothing on the other."""

import json
from datetime import datetime
from functools import partial
from typing import Any

from django_chronis.alerts.email import send_alert
from django_chronis.conf import Settings
from django_chronis.events.adapters import Adapter, load_adapters
from django_chronis.models.alert import ID_PREFIX, TARGET_PREFIX
from django_chronis.models.lanes import alert_lane
from django_chronis.models.routes import Route
from django_chronis.runs.unit_of_work import UnitOfWork

_TARGETS = {"EMAIL": f"{TARGET_PREFIX}email", "ADAPTER": f"{TARGET_PREFIX}adapter"}


def alert_adapters(settings: Settings) -> list[Adapter]:
    """The named adapter's gate and rate are for rules, and do not apply."""
    deliverers: dict[str, Any] = {}
    if recipients := settings.alerts.get("EMAIL"):
        deliverers["EMAIL"] = partial(send_alert, recipients)
    if name := settings.alerts.get("ADAPTER"):
        deliverers["ADAPTER"] = load_adapters({name: settings.adapters[name]})[0].deliver
    return [
        Adapter(Route(_TARGETS[key], targets=(_TARGETS[key],), alerts=True), deliver, None, None, None)
        for key, deliver in deliverers.items()
    ]


def store_alert(unit: UnitOfWork, settings: Settings, event: dict[str, Any], due_at: datetime) -> None:
    """A run for each channel."""
    for key, target in _TARGETS.items():
        if settings.alerts.get(key):
            times = {"scheduled_for": due_at, "due_at": due_at, "ready_at": due_at}
            run = unit.add_run(sequence=1, lane=alert_lane(target), event_json=json.dumps(event), **times)
            run.id = ID_PREFIX + run.id
