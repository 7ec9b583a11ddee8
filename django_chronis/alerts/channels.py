"""Where alerts go. Each channel gets a rule of its own, so that one which is down repeats nothing on the other."""

from datetime import datetime
from functools import partial
from typing import Any

from django_chronis.alerts.email import send_alert
from django_chronis.conf import Settings
from django_chronis.db.storable import TITLE_LENGTH
from django_chronis.events.adapters import Adapter, load_adapters
from django_chronis.events.envelope import fire_event
from django_chronis.models.alert import TARGET_PREFIX
from django_chronis.models.lanes import ALERTS
from django_chronis.models.routes import Route
from django_chronis.operations import Caller
from django_chronis.operations.creating import insert
from django_chronis.operations.spec.draft import build
from django_chronis.state import transitions
from django_chronis.state.unit_of_work import UnitOfWork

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


def store_alert(unit: UnitOfWork, caller: Caller, event: dict[str, Any], slot: datetime) -> None:
    """For each channel, a one-shot rule whose run is ready at `slot`."""
    for target in (target for key, target in _TARGETS.items() if caller.settings.alerts.get(key)):
        fields = {
            "when": unit.now,
            "name": f"Alert: {event['title']}"[:TITLE_LENGTH],
            "payload": event,
            "target": target,
        }
        draft = build(caller, fields, unit.now)
        draft.queue = ALERTS
        draft.lane = draft.own_lane()
        (rule,) = unit.track_schedules([insert(unit, caller, draft)])
        # Fired here, since a slot could be missed, or be found by its target by a worker of release 0.1.0.
        transitions.set_next_slot(rule, None)
        run = transitions.open_run(unit, rule, slot)
        run.event_json, rule.slots_run = fire_event(rule, run, unit.now), 1
        transitions.reconcile(unit, rule)
