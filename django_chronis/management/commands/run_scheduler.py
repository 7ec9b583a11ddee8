import gc
import logging
import os
import sys
from argparse import ArgumentParser
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from django.core.exceptions import ImproperlyConfigured
from django.core.management.base import BaseCommand, CommandError
from django.db import Error, connections

from django_chronis import values
from django_chronis.api.polling import scheduler
from django_chronis.api.worker_configs import with_stdout
from django_chronis.cli.version import version_line
from django_chronis.conf import unmet
from django_chronis.errors import SchedulerError
from django_chronis.events.stdout import reserved
from django_chronis.logs import log_to_stderr
from django_chronis.management.reloading import Reloader, is_trial
from django_chronis.memory import SIZE_FORM, parse_size
from django_chronis.models.routes import ADDRESSED_TO_NOBODY
from django_chronis.operations import Caller
from django_chronis.worker.heartbeat import HeartbeatFile
from django_chronis.worker.process import WorkerProcess
from django_chronis.worker.startup import exiting_if_stuck
from django_chronis.worker.stop_signals import stopping_on_signals
from django_chronis.worker.supervisor import Supervised, Supervisor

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
        parser.add_argument(
            "--processes", type=int, metavar="N", help="run this many workers, and restart any that dies"
        )
        parser.add_argument(
            "--max-memory", metavar="SIZE", help="replace a worker that has outgrown this, such as 500M"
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
            caller, heartbeat = self._caller(options), HeartbeatFile(_heartbeat_file(options.get("heartbeat_file")))
            if supervised := Supervised.if_so():
                self._run(caller, options, supervised.beat, supervised)
            elif supervisor := self._supervisor(options, heartbeat):
                connections.close_all()
                supervisor.run()
            else:
                self._run(caller, options, heartbeat.touch)
        except (SchedulerError, ImproperlyConfigured) as error:
            raise CommandError(error) from error

    def _caller(self, options: dict[str, Any]) -> Caller:
        caller = scheduler.gateway.caller()
        given = {name: options[name] for name in ("poll_interval", "concurrency") if options[name] is not None}
        for name, value in given.items():
            if wanted := unmet(name.upper(), value):
                raise values.refused(f"--{name.replace('_', '-')}", value, wanted)
        return replace(caller, settings=replace(caller.settings, **given))

    def _supervisor(self, options: dict[str, Any], heartbeat: HeartbeatFile) -> Supervisor | None:
        """PID 1 always has one, since somebody must reap the container's orphans."""
        count, memory = options.get("processes"), options.get("max_memory")
        own_process = self._called_from_command_line  # type: ignore[attr-defined]
        can_supervise = own_process and os.name == "posix" and not (options["once"] or options["reload"])
        if count is None and memory is None and not (can_supervise and os.getpid() == 1):
            return None
        if not can_supervise:
            raise CommandError(
                "--processes and --max-memory work only from a Unix command line, without --once or --reload."
            )
        if memory is not None and parse_size(memory) is None:
            raise values.refused("--max-memory", memory, SIZE_FORM)
        return Supervisor(
            values.whole("--processes", 1 if count is None else count, 1, 256), parse_size(memory), heartbeat.touch
        )

    def _run(
        self, caller: Caller, options: dict[str, Any], beat: Callable[[], object], supervised: Supervised | None = None
    ) -> None:
        queues = tuple(values.identifier("--queue", name) for name in options["queue"] or ())
        once, rules = options["once"], not options["no_rules"]
        own_process = self._called_from_command_line  # type: ignore[attr-defined]
        reloader = Reloader() if options["reload"] else None
        with reserved(options.get("stdout") or sys.stdout, for_good=own_process and not reloader) as sink:
            config = replace(
                scheduler.gateway.worker_config(caller, adapters=rules, retires=not once),
                queues=queues,
                on_progress=beat,
            )
            if rules and not (supervised and supervised.place):  # The long lines of two processes would mix.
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
                if supervised:
                    supervised.obey(worker)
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
