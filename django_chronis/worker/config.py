"""All that sets one worker apart from another."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple, Protocol

from django_chronis.conf import Settings
from django_chronis.db.store import Store
from django_chronis.events.adapters import Adapter
from django_chronis.events.stream import EventStream
from django_chronis.locks import LockAdapter
from django_chronis.registry.functions import Registry
from django_chronis.runs.notifications import Callbacks
from django_chronis.runs.unit_of_work import Transactions


class AlertCheck(NamedTuple):
    worked: bool = False  # There may be an alert to deliver, or more to do at once.
    next_at: datetime | None = None


class AlertWatcher(Protocol):
    def check(self, transactions: Transactions, due_by: datetime | None = None, *, gathers: bool = True) -> AlertCheck:
        """Store the alerts that are due, to be delivered by `due_by`. If it `gathers`, new problems wait for more."""

    def beat(self) -> None:
        """Begin to fetch the heartbeat's address, if it is time to."""

    def close(self) -> None:
        """Wait a limited time for that fetch."""


@dataclass(frozen=True)
class WorkerConfig:
    store: Store
    settings: Settings
    registry: Registry
    callbacks: Callbacks
    runs_jobs: bool = False
    queues: tuple[str, ...] = ()
    lock: LockAdapter | None = None
    adapters: Sequence[Adapter] = ()
    stream: EventStream | None = None
    declarations: Callable[[], dict[str, str]] = dict  # Fingerprints by job id.
    sync_declarations: Callable[[], object] = lambda: None
    alerts: AlertWatcher | None = None
    on_progress: Callable[[], object] = lambda: None  # Called every few seconds while the worker is making progress.
    pretend_now: datetime | None = None  # `run-due --now`. The lease keeps the real time.
