"""All that sets one worker apart from another."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from django_chronis.conf import Settings
from django_chronis.events.adapters import Adapter
from django_chronis.events.stream import EventStream
from django_chronis.locks import LockAdapter
from django_chronis.registry.functions import Registry
from django_chronis.state.notify import Callbacks
from django_chronis.store.store import Store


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
    heartbeat_file: Path | None = None
    pretend_now: datetime | None = None  # `run-due --now`. The lease keeps the real time.
