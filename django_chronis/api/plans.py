"""Putting a worker together for each way of running the engine."""

from dataclasses import replace
from typing import TYPE_CHECKING

from django_chronis.engine.dispatcher import Plan
from django_chronis.engine.job_station import JobStation
from django_chronis.engine.rule_stations import AdapterStation, SinkStation
from django_chronis.engine.stations import Station
from django_chronis.events.adapters import load_adapters, routes
from django_chronis.events.stdout import Sink
from django_chronis.models.offers import Route
from django_chronis.operations import Door
from django_chronis.operations.declarations import Declarations

if TYPE_CHECKING:
    from django_chronis.api.polling import PollingScheduler


def worker_plan(
    scheduler: "PollingScheduler",
    door: Door,
    *,
    queues: tuple[str, ...] = (),
    adapters: bool = True,
    unrouted: SinkStation | None = None,
    retires: bool = True,
) -> Plan:
    """A worker that runs the scheduler's jobs and delivers to the site's adapters."""
    settings = door.settings
    stations: list[Station] = [JobStation(door.registry, settings, queues, scheduler._lock(door))]
    if adapters:
        stations += [AdapterStation(adapter, settings.concurrency) for adapter in load_adapters(settings.adapters)]
    if unrouted:
        stations.append(unrouted)
    declared = Declarations(door, retires=retires and door.registry.site)
    return Plan(door.store, settings, stations, scheduler._callbacks(door), declared.fingerprints, declared.sync)


def sink_station(door: Door, sink: Sink, route: Route = Route(), limit: int | None = None) -> SinkStation:  # noqa: B008
    """Takes the rules on `route` that belong to none of the site's adapters."""
    taken = routes(door.settings.adapters)
    if door.store.private:  # It may be some site's database, whose settings only its workers can tell.
        workers = door.store.workers.order_by("-started_at")[:20]
        published = (each for worker in workers for each in worker.offer.routes if each.adapter)
        taken = tuple({replace(each, after=()) for each in published})
    return SinkStation(replace(route, after=taken), sink, limit)
