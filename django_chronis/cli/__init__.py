"""The command line: `agent-scheduler` with a store of its own, and `manage.py chronis` with the site's."""

import gc
import os
import sys
from collections.abc import Sequence

from django_chronis.cli.output import Console, Failure
from django_chronis.cli.parser import Parser, add_commands
from django_chronis.cli.session import Session
from django_chronis.cli.version import PrintVersion

_DEFAULT_STORE = "~/.agent-scheduler/scheduler.sqlite3"


def main(argv: Sequence[str] | None = None) -> int:
    """Returns the exit status. With no arguments given, it takes the process for its own."""
    if argv is None:
        # A shell that is set up for some site must not change the zone, or break the command.
        os.environ.pop("DJANGO_SETTINGS_MODULE", None)
        gc.set_threshold(200_000)  # Collecting while Django is imported frees nothing and slows the start.
    console = Console(sys.stdout, sys.stderr, own_process=argv is None)
    parser = Parser(prog="agent-scheduler", description="Durable time for agents: rules that emit inert events.")
    parser.add_argument("--version", action=PrintVersion, nargs=0, help="print the version and exit")
    add_commands(parser, "agent-scheduler", site=False)
    try:
        options = parser.parse_args(argv)
        named = getattr(options, "db", os.environ.get("CHRONIS_DB") or _DEFAULT_STORE)
        Session(options, console, named).run()
    except Failure as failure:
        if str(failure):
            console.tell(f"error: {failure}")
        return failure.status
    except KeyboardInterrupt:
        return 130
    finally:
        if argv is None:
            gc.freeze()  # Spares the collection at exit.
    return 0
