"""How every way in reaches a scheduler: as a Caller for the operations, or as a worker's configuration."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeVar

from django.utils.functional import SimpleLazyObject
from django.utils.module_loading import import_string

from django_chronis.api.storage import DatabaseStorage, store_of
from django_chronis.api.sync import outside_loop
from django_chronis.conf import site_settings, site_zone
from django_chronis.errors import concerning
from django_chronis.infos import JobInfo
from django_chronis.locks import LockAdapter, refuse_coroutines
from django_chronis.registry.functions import Registry
from django_chronis.timing import parse_time, parse_zone

if TYPE_CHECKING:
    from django.db.backends.base.base import BaseDatabaseWrapper

    from django_chronis import operations
    from django_chronis.operations import Caller
    from django_chronis.runs.notifications import Callbacks
    from django_chronis.worker.config import WorkerConfig
    from django_chronis.worker.process import WorkerProcess
else:  # Models cannot be imported before Django is set up.
    operations = SimpleLazyObject(lambda: import_module("django_chronis.operations"))

__all__ = ["Gateway", "operations"]

T = TypeVar("T")


@dataclass(eq=False)
class Gateway:
    """What one scheduler is made of. It is for this package's own ways in, and the manual does not promise it."""

    storage: DatabaseStorage
    registry: Registry
    overrides: Mapping[str, Any]  # Of the site's settings.
    lock: LockAdapter | None = None
    on_success: Callable[..., Any] | None = None
    on_failure: Callable[..., Any] | None = None
    logger: logging.Logger = field(default=logging.getLogger("django_chronis"))
    worker: "WorkerProcess | None" = None  # The one that `start` began in this process.
    # During `simulate`: an async job must write in the test's transaction, which others would wait for.
    test_connection: "BaseDatabaseWrapper | None" = None

    def caller(self, **who: Any) -> "Caller":
        """`who` gives the name of the way in, and whatever else sets the caller apart."""
        store = store_of(self.storage)
        # The site's adapters and retention are about the site's database.
        apart: dict[str, Any] = {"adapters": {}, "keep_days": None} if store.private else {}
        return operations.Caller(store, site_settings(**apart, **self.overrides), self.registry, **who)

    def ask(self, operation: Callable[["Caller"], T]) -> T:
        """For the Python API, which may be called inside an event loop."""
        return outside_loop(lambda: operation(self.caller()), borrowed=self.test_connection)

    def change(self, operation: Callable[["Caller"], T]) -> T:
        def change(caller: "Caller") -> T:
            result = operation(caller)
            self.changed(caller)
            return result

        return self.ask(change)

    def changed(self, caller: "Caller") -> None:
        """Lets a worker in this process see the change before its next poll."""
        if self.worker is not None and self.worker.is_running:
            caller.store.after_commit(self.worker.poll_now)

    def create(self, fields: Mapping[str, Any]) -> JobInfo:
        return self.change(lambda caller: operations.create(caller, fields).info())

    def preview(self, fields: Mapping[str, Any], count: int, after: datetime | str | None) -> list[datetime]:
        def preview(caller: "Caller") -> list[datetime]:
            named = fields.get("timezone")
            with concerning("timezone"):
                zone = parse_zone(named) if named else site_zone()
            with concerning("after"):
                now = caller.store.now() if after is None else parse_time(after, zone, zone_given=named is not None)
            return operations.preview(caller, fields, count, now)

        return self.ask(preview)

    def worker_config(self, caller: "Caller", *, adapters: bool = True, retires: bool = True) -> "WorkerConfig":
        from django_chronis.api.worker_configs import job_worker

        return job_worker(caller, self.callbacks(caller), self._lock(caller), adapters=adapters, retires=retires)

    def callbacks(self, caller: "Caller") -> "Callbacks":
        from django_chronis.runs.notifications import Callbacks

        on_success = self.on_success or self._from_settings(caller.settings.on_success)
        on_failure = self.on_failure or self._from_settings(caller.settings.on_failure)
        return Callbacks(self.registry, on_success, on_failure, self.logger)

    def _lock(self, caller: "Caller") -> LockAdapter | None:
        lock = self.lock or self._from_settings(caller.settings.lock)
        is_factory = isinstance(lock, type) or (callable(lock) and not isinstance(lock, LockAdapter))
        made: LockAdapter | None = lock() if is_factory else lock  # type: ignore[operator]
        refuse_coroutines(made)
        return made

    def _from_settings(self, path: str | None) -> Any:
        return import_string(path) if path and self.registry.site else None
