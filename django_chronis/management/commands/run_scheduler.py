import gc
import logging
import os
import sys
from argparse import ArgumentParser
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from django.core.exceptions import ImproperlyConfigured
from django.core.management.base import BaseCommand, CommandError
from django.db import Error

from django_chronis import values
from django_chronis.api.polling import scheduler
from django_chronis.api.worker_configs import with_stdout
from django_chronis.cli.version import version_line
from django_chronis.conf import unmet
from django_chronis.errors import SchedulerError
from django_chronis.events.stdout import reserved
from django_chronis.logs import log_to_stderr
from django_chronis.management.reloading import Reloader, is_trial
from django_chronis.models.routes import ADDRESSED_TO_NOBODY
from django_chronis.operations import Caller
from django_chronis.worker.process import WorkerProcess
from django_chronis.worker.startup import exiting_if_stuck
from django_chronis.worker.stop_signals import stopping_on_signals

logger = logging.getLogger("django_chronis")


class Command(BaseCommand):
    help = (
        "Run the site's jobs and deliver its rules' events until SIGINT or SIGTERM. Start as many as you like. "
        "The log goes to stderr; stdout carries only events: those of a 'stdout' adapter, and of rules that have no "
        "adapter, label or owner."
    )

    def get_version(self) -> str:
        return version_line()

    def add_arguments(self, parser: ArgumentParser) -> None:
        mode = parser.add_mutually_exclusive_group()
        mode.add_argument("--once", action="store_true", help="do what is due, wait for it, and exit")
        mode.add_argument("--reload", action="store_true", help="restart when the code changes, for development")
        parser.add_argument("--poll-interval", type=float, metavar="S", help="the longest sleep, in seconds")
        parser.add_argument("--concurrency", type=int, metavar="N", help="how many jobs may run at once")
        parser.add_argument(
            "--queue",
            action="append",
            metavar="NAME",
            help="serve only this queue; may be repeated (default: all)",
        )
        parser.add_argument("--no-rules", action="store_true", help="run jobs only, and leave every rule alone")
        parser.add_argument(
            "--heartbeat-file",
            type=Path,
            metavar="PATH",
            help="touch this file every few seconds while the worker is making progress, for a liveness probe",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        if options["reload"] and not self._called_from_command_line:  # type: ignore[attr-defined]
            raise CommandError("--reload restarts the whole process, so it works only from the command line.")
        if options["reload"] and is_trial():
            return
        log_to_stderr(logging.INFO if options["verbosity"] else logging.WARNING)
        try:
            self._run(self._caller(options), options)
        except (SchedulerError, ImproperlyConfigured) as error:
            raise CommandError(error) from error

    def _caller(self, options: dict[str, Any]) -> Caller:
        caller = scheduler.gateway.caller()
        given = {name: options[name] for name in ("poll_interval", "concurrency") if options[name] is not None}
        for name, value in given.items():
            if wanted := unmet(name.upper(), value):
                raise values.refused(f"--{name.replace('_', '-')}", value, wanted)
        return replace(caller, settings=replace(caller.settings, **given))

    def _run(self, caller: Caller, options: dict[str, Any]) -> None:
        queues = tuple(values.identifier("--queue", name) for name in options["queue"] or ())
        once, rules = options["once"], not options["no_rules"]
        own_process = self._called_from_command_line  # type: ignore[attr-defined]
        reloader = Reloader() if options["reload"] else None
        with reserved(options.get("stdout") or sys.stdout, for_good=own_process and not reloader) as sink:
            config = replace(
                scheduler.gateway.worker_config(caller, adapters=rules, retires=not once),
                queues=queues,
                heartbeat_file=_heartbeat_file(options.get("heartbeat_file")),
            )
            if rules:
                config = with_stdout(config, caller, sink, ADDRESSED_TO_NOBODY)
            worker = WorkerProcess(config, once=once)
            with (
                worker.subprocesses.watching(own_process=own_process),
                stopping_on_signals(worker, own_process=own_process) as signalled,
            ):
                try:
                    connection, lease = caller.store.connection, caller.settings.lease
                    with exiting_if_stuck(connection, lease) if own_process else nullcontext():
                        worker.start(partial(_introduce, worker, caller, queues, rules=rules))
                except Error as error:
                    raise CommandError(f"The database cannot be used: {' '.join(str(error).split())}") from error
                if own_process:
                    gc.freeze()  # The site is loaded for good, and need not be walked by every full collection.
                if not caller.store.connection.in_atomic_block:
                    caller.store.disconnect()
                if reloader:
                    reloader.watch(worker.stop)
                worker.wait()
        if reloader and reloader.has_new_code and not signalled.is_set():
            reloader.restart()
        logger.info("Stopped.")


def _heartbeat_file(given: str | Path | None) -> Path | None:
    if given is None:
        return None
    path = Path(given).expanduser().absolute()  # A job may change the working directory.
    if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
        raise CommandError(f"--heartbeat-file is {path}, which cannot be written. Name a file in a folder that can be.")
    return path


def _introduce(worker: WorkerProcess, caller: Caller, queues: tuple[str, ...], *, rules: bool) -> None:
    connection, settings, registry = caller.store.connection, caller.settings, caller.registry
    database = f"{connection.display_name} {connection.settings_dict['NAME']}"
    logger.info("Worker %s on %s (%s).", worker.id, database, connection.alias)
    serving = f"the queues {', '.join(queues)}" if queues else "every queue"
    logger.info("Serving %s, %d at a time; polling every %g s.", serving, settings.concurrency, settings.poll_interval)
    logger.info("Functions: %s.", ", ".join(sorted(registry.functions.by_name)) or "none (is there a jobs.py?)")
    logger.info("Declared jobs: %s.", ", ".join(sorted(registry.declarations)) or "none")
    outlets = [*(f"the adapter {name}" for name in settings.adapters), "stdout if it has no adapter, label or owner"]
    logger.info("Rules: %s.", f"to {', '.join(outlets)}" if rules else "left to others")
