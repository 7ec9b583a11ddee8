"""The pause of a queue or of an owner as a record of an export, and back. It also holds schedules made later."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any

from django_chronis import values
from django_chronis.models import Owner, QueuePause, Schedule
from django_chronis.models.queue import lasting
from django_chronis.owners.owner_pause import pause_owner
from django_chronis.runs.caller import Caller
from django_chronis.schedules.paused_slots import skip_span
from django_chronis.schedules.queue_pause import _REASON, add_pause, pauses_of
from django_chronis.storable import OUTPUT_BYTES
from django_chronis.transfer.records import FORMAT, check_keys, moment, plain


def pause_records(caller: Caller, now: datetime) -> Iterator[dict[str, Any]]:
    for pause in caller.store.all(QueuePause).filter(lasting(now)).order_by("paused_at", "queue"):
        times = {"paused_at": plain(pause.paused_at), "paused_until": plain(pause.paused_until)}
        yield {"format": FORMAT, "paused_queue": pause.queue, **times, "reason": pause.reason}
    for owner in sorted(_paused_owners(caller)):
        yield {"format": FORMAT, "paused_owner": owner}


def _paused_owners(caller: Caller) -> set[str]:
    return set(caller.store.all(Owner).filter(paused_at__isnull=False).values_list("name", flat=True))


class Pauses:
    """Those that an import brings, and those of the store. They are applied once the schedules are in."""

    def __init__(self, caller: Caller) -> None:
        self._caller, self._paused_here = caller, _paused_owners(caller)
        self._queues: list[QueuePause] = []
        self._owners: set[str] = set()

    def take(self, record: Mapping[str, Any]) -> bool:
        """False if the record is no pause. Raises InvalidScheduleError."""
        if "paused_owner" in record:
            check_keys(record, ("format", "paused_owner"))
            self._owners.add(values.label("paused_owner", record["paused_owner"]))
        elif "paused_queue" in record:
            check_keys(record, ("format", "paused_queue", "paused_at", "paused_until", "reason"))
            name = values.identifier("paused_queue", record["paused_queue"])
            until = None if record.get("paused_until") is None else moment("paused_until", record["paused_until"])
            reason = values.text("reason", record.get("reason") or f"Paused {self._caller.who}.", OUTPUT_BYTES)
            since = moment("paused_at", record.get("paused_at"))
            self._queues.append(QueuePause(queue=name, paused_at=since, paused_until=until, reason=reason))
        else:
            return False
        return True

    def skip_ended(self, schedule: Schedule, now: datetime) -> None:
        """For a pause that has ended since the export."""
        for pause in pauses_of(schedule, self._queues) if self._queues and schedule.next_slot else ():
            if pause.paused_until and not pause.lasts(now):
                skip_span(schedule, pause.paused_at, pause.paused_until, _REASON)

    def note_owner(self, owner: str, *, is_held: bool) -> None:
        if is_held or owner in self._paused_here:
            self._owners.add(owner)

    def apply(self, now: datetime) -> None:
        for pause in self._queues:
            if pause.lasts(now):
                add_pause(self._caller, pause.queue, pause.paused_at, pause.paused_until, pause.reason)
        for owner in sorted(self._owners):
            pause_owner(self._caller, owner)
