"""A worker's configuration, for each way of running the engine."""

from dataclasses import replace

from django_chronis.events.adapters import load_adapters, routes, stdout_adapters
from django_chronis.events.stdout import Sink
from django_chronis.events.stream import EventStream
from django_chronis.locks import LockAdapter
from django_chronis.models.routes import Route
from django_chronis.operations import Caller
from django_chronis.runs.notifications import Callbacks
from django_chronis.schedules.declarations import Declarations
from django_chronis.worker.config import WorkerConfig


def job_worker(
    caller: Caller, callbacks: Callbacks, lock: LockAdapter | None, *, adapters: bool, retires: bool
) -> WorkerConfig:
    """A worker that runs the caller's jobs, and may deliver to the site's adapters."""
    declared = Declarations(caller, retires=retires and caller.registry.site)
    config = WorkerConfig(
        caller.store,
        caller.settings,
        caller.registry,
        callbacks,
        runs_jobs=True,
        lock=lock,
        adapters=[each for each in load_adapters(caller.settings.adapters) if not each.prints] if adapters else (),
        declarations=declared.fingerprints,
        sync_declarations=declared.sync,
    )
    return _with_alerts(config, caller) if caller.settings.alerts and not caller.store.private else config


def _with_alerts(config: WorkerConfig, caller: Caller) -> WorkerConfig:
    """Even in a worker that leaves rules alone: a site may have no other."""
    from django_chronis.alerts.channels import alert_adapters  # Late: mail and urllib are slow to import.
    from django_chronis.alerts.watcher import Watcher

    return replace(config, adapters=[*config.adapters, *alert_adapters(caller.settings)], alerts=Watcher(caller))


def with_stdout(config: WorkerConfig, caller: Caller, sink: Sink, route: Route | None = None) -> WorkerConfig:
    """Give `sink` the events of the "stdout" adapters, and those on `route` that belong to no adapter."""
    printing = stdout_adapters(caller.settings.adapters, sink)
    return replace(config, adapters=[*config.adapters, *printing], stream=event_stream(caller, sink, route))


def consumer(caller: Caller, stream: EventStream) -> WorkerConfig:
    """A worker that only takes events. Pruning is left to the site's workers."""
    settings = replace(caller.settings, keep_days=None)
    return WorkerConfig(caller.store, settings, caller.registry, Callbacks(caller.registry), stream=stream)


def event_stream(caller: Caller, sink: Sink, route: Route | None = None, limit: int | None = None) -> EventStream:
    """Takes the rules on `route`, by default all, that belong to none of the site's adapters."""
    taken = routes(caller.settings.adapters)
    if caller.store.private:  # It may be some site's database, whose settings only its workers can tell.
        workers = caller.store.workers.order_by("-started_at")[:20]
        published = (each for worker in workers for each in worker.capabilities.routes if each.adapter)
        taken = tuple({replace(each, after=()) for each in published if not each.alerts})
    return EventStream(replace(route or Route(), after=taken), sink, limit)
