"""Putting a worker together for each way of running the engine."""

from dataclasses import replace
from typing import TYPE_CHECKING

from django_chronis.engine.dispatcher import WorkerConfig
from django_chronis.events.adapters import load_adapters, routes
from django_chronis.events.stdout import Sink
from django_chronis.models.capabilities import Route
from django_chronis.operations import Caller
from django_chronis.operations.declarations import Declarations
from django_chronis.runners.events import AdapterRunner, StreamRunner
from django_chronis.runners.jobs import JobRunner
from django_chronis.runners.runner import Runner

if TYPE_CHECKING:
    from django_chronis.api.polling import PollingScheduler


def worker_config(
    scheduler: "PollingScheduler",
    caller: Caller,
    *,
    queues: tuple[str, ...] = (),
    adapters: bool = True,
    unrouted: StreamRunner | None = None,
    retires: bool = True,
) -> WorkerConfig:
    """A worker that runs the scheduler's jobs and delivers to the site's adapters."""
    settings = caller.settings
    runners: list[Runner] = [JobRunner(caller.registry, settings, queues, scheduler._lock(caller))]
    if adapters:
        runners += [AdapterRunner(adapter, settings.concurrency) for adapter in load_adapters(settings.adapters)]
    if unrouted:
        runners.append(unrouted)
    declared = Declarations(caller, retires=retires and caller.registry.site)
    return WorkerConfig(
        caller.store, settings, runners, scheduler._callbacks(caller), declared.fingerprints, declared.sync
    )


def stream_runner(caller: Caller, sink: Sink, route: Route = Route(), limit: int | None = None) -> StreamRunner:  # noqa: B008
    """Takes the rules on `route` that belong to none of the site's adapters."""
    taken = routes(caller.settings.adapters)
    if caller.store.private:  # It may be some site's database, whose settings only its workers can tell.
        workers = caller.store.workers.order_by("-started_at")[:20]
        published = (each for worker in workers for each in worker.capabilities.routes if each.adapter)
        taken = tuple({replace(each, after=()) for each in published})
    return StreamRunner(replace(route, after=taken), sink, limit)
