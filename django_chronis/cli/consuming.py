"""The commands that take events."""

import gc
import json
import logging
from dataclasses import replace
from datetime import datetime

from django.conf import settings

from django_chronis.api import consumers
from django_chronis.api.plans import sink_station
from django_chronis.cli import flags, shapes
from django_chronis.cli.console import Failure
from django_chronis.cli.session import Session
from django_chronis.conf import unmet
from django_chronis.engine.announcer import Callbacks
from django_chronis.engine.dispatcher import Plan
from django_chronis.engine.worker import Worker
from django_chronis.events.stdout import reserved
from django_chronis.logs import log_to_stderr
from django_chronis.models.offers import Route
from django_chronis.operations import Door, values
from django_chronis.timing import parse_time, parse_zone


def run_due(session: Session) -> None:
    given = session.options.now
    present = None if given is None else parse_time(given, parse_zone(settings.TIME_ZONE or "UTC"))
    log_to_stderr(logging.ERROR)  # A missed event speaks for itself.
    _consume(session, session.door, once=True, present=present)


def daemon(session: Session) -> None:
    interval = session.options.poll_interval
    if wanted := unmet("POLL_INTERVAL", interval):
        raise values.refused("--poll-interval", interval, wanted)
    if session.console.own_process:
        gc.set_threshold(2000)  # `main` has all but switched collection off, for the sake of short commands.
    log_to_stderr(logging.WARNING)
    door = session.door
    _consume(session, replace(door, settings=replace(door.settings, poll_interval=interval)), once=False)


def _consume(session: Session, door: Door, *, once: bool, present: datetime | None = None) -> None:
    """With a worker rather than inline, since the lease must be renewed while a slow reader blocks the pipe."""
    labels, console = flags.labels(session.options), session.console
    namespaces, targets = ((labels[name],) if name in labels else () for name in ("namespace", "target"))
    route = Route(namespaces=namespaces, targets=targets, owner=labels.get("owner"))
    # Pruning is the job of the site's workers, and `--now` must not be able to age the history.
    unpruned = replace(door.settings, keep_days=None)
    with reserved(console.stdout, for_good=console.own_process) as sink:
        station = sink_station(door, sink, route, session.options.limit)
        plan = Plan(door.store, unpruned, [station], Callbacks(door.registry), present=present)
        worker = Worker(plan, once=once, until=lambda: station.is_spent)
        with worker.stopping_on_signals():
            worker.start()
            if not door.store.connection.in_atomic_block:
                door.store.disconnect()
            worker.wait()
    if station.error:
        raise Failure("")  # The station has logged it.


def fire_now(session: Session) -> None:
    options, console = session.options, session.console
    log_to_stderr(logging.ERROR)
    with reserved(console.stdout, for_good=console.own_process) as sink:

        def show(event: str) -> None:
            sink("\n".join(console.lines(json.loads(event))))

        run, delivered = consumers.fire_now(session.door, options.id, show, keep=options.keep)
        if not delivered:
            taker = "its adapter or the next consumer" if run.event_json else "a worker"
            console.warn(f"{run.id} is stored, and waits for {taker}.")
            show(run.event_json or json.dumps(shapes.log_entry(run, options.id)))
