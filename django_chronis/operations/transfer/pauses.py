"""The pause of a queue or of an owner as a record of an export, and back. It also holds schedules made later."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any

from django_chronis.db.storable import OUTPUT_BYTES
from django_chronis.models import Owner, Queue
from django_chronis.operations import values
from django_chronis.operations.caller import Caller
from django_chronis.operations.owners import pause_owner
from django_chronis.operations.queues import hold_schedules, restore_pause
from django_chronis.operations.transfer.records import FORMAT, check_keys, moment, plain


def pause_records(caller: Caller) -> Iterator[dict[str, Any]]:
    """Also a queue's pause that is over, while its slots may still have to be recorded as skipped."""
    for queue in caller.store.all(Queue).order_by("paused_at", "name"):
        times = {"paused_at": plain(queue.paused_at), "paused_until": plain(queue.paused_until)}
        yield {"format": FORMAT, "paused_queue": queue.name, **times, "reason": queue.reason}
    for owner in sorted(_paused_owners(caller)):
        yield {"format": FORMAT, "paused_owner": owner}


def _paused_owners(caller: Caller) -> set[str]:
    return set(caller.store.all(Owner).filter(paused_at__isnull=False).values_list("name", flat=True))


class Pauses:
    """Those that an import brings, and those of the store. They are applied once the schedules are in."""

    def __init__(self, caller: Caller) -> None:
        self._caller, self._paused_here = caller, _paused_owners(caller)
        self._queues: list[tuple[str, datetime, datetime | None, str]] = []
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
            self._queues.append((name, moment("paused_at", record.get("paused_at")), until, reason))
        else:
            return False
        return True

    def note_owner(self, owner: str, *, is_held: bool) -> None:
        if is_held or owner in self._paused_here:
            self._owners.add(owner)

    def apply(self) -> None:
        for pause in sorted(self._queues, key=lambda each: each[1]):
            restore_pause(self._caller, *pause)
        for queue in self._caller.store.all(Queue):
            hold_schedules(self._caller, queue.name)
        for owner in sorted(self._owners):
            pause_owner(self._caller, owner)
