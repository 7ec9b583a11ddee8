"""The commands that take events."""

import gc
import json
import logging
from dataclasses import replace
from datetime import datetime

from django_chronis import values
from django_chronis.api import consumers
from django_chronis.api.worker_configs import consumer, event_stream
from django_chronis.cli import flags, shapes
from django_chronis.cli.output import Failure
from django_chronis.cli.session import Session
from django_chronis.conf import site_zone, unmet
from django_chronis.events.stdout import reserved
from django_chronis.logs import log_to_stderr
from django_chronis.models.routes import Route
from django_chronis.operations import Caller
from django_chronis.timing import parse_time
from django_chronis.worker.process import WorkerProcess
from django_chronis.worker.stop_signals import stopping_on_signals


def run_due(session: Session) -> None:
    given = session.options.now
    present = None if given is None else parse_time(given, site_zone())
    log_to_stderr(logging.ERROR)  # A missed event speaks for itself.
    _consume(session, session.caller, once=True, present=present)


def daemon(session: Session) -> None:
    interval = session.options.poll_interval
    if wanted := unmet("POLL_INTERVAL", interval):
        raise values.refused("--poll-interval", interval, wanted)
    if session.console.own_process:
        gc.set_threshold(2000)  # `main` has all but switched collection off, for the sake of short commands.
    log_to_stderr(logging.WARNING)
    caller = session.caller
    _consume(session, replace(caller, settings=replace(caller.settings, poll_interval=interval)), once=False)


def _consume(session: Session, caller: Caller, *, once: bool, present: datetime | None = None) -> None:
    """With a worker rather than inline, since the lease must be renewed while a slow reader blocks the pipe."""
    labels, console = flags.labels(session.options), session.console
    namespaces, targets = ((labels[name],) if name in labels else () for name in ("namespace", "target"))
    route = Route(namespaces=namespaces, targets=targets, owner=labels.get("owner"))
    with reserved(console.stdout, for_good=console.own_process) as sink:
        stream = event_stream(caller, sink, route, session.options.limit)
        worker = WorkerProcess(replace(consumer(caller, stream), pretend_now=present), once=once)
        with stopping_on_signals(worker, own_process=console.own_process):
            worker.start()
            if not caller.store.connection.in_atomic_block:
                caller.store.disconnect()
            worker.wait()
    if stream.error:
        raise Failure("")  # The stream has logged it.


def fire_now(session: Session) -> None:
    options, console = session.options, session.console
    log_to_stderr(logging.ERROR)
    with reserved(console.stdout, for_good=console.own_process) as sink:

        def show(event: str) -> None:
            sink("\n".join(console.lines(json.loads(event))))

        run, delivered = consumers.fire_now(session.caller, options.id, show, keep=options.keep)
        if not delivered:
            taker = "its adapter or the next consumer" if run.event_json else "a worker"
            console.warn(f"{run.id} is stored, and waits for {taker}.")
            show(run.event_json or json.dumps(shapes.log_entry(run, options.id)))
