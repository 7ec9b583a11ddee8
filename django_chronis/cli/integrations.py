"""The commands that hand over to the agent tools and to the importers."""

import gc
import os
from contextlib import nullcontext
from importlib.util import find_spec

from django_chronis.cli.output import Failure
from django_chronis.cli.payload import standard_input
from django_chronis.cli.session import Session

_MOST_CRONTAB_BYTES = 2**20


def mcp(session: Session) -> None:
    if find_spec("mcp") is None:
        raise Failure("The mcp command needs the mcp extra. Run: pip install 'django-chronis[mcp]'")
    from django_chronis.agents.mcp_server import serve

    options = session.options
    session.caller.store.disconnect()  # A store that cannot be opened is an error now, and not in each call.
    if session.console.own_process:
        gc.set_threshold(2000)  # `main` has all but switched collection off, for the sake of short commands.
    serve(
        session.scheduler,
        owner=options.owner,
        timezone=options.timezone,
        namespace=options.namespace,
        target=options.target,
        functions=options.function or [],
    )


def import_from(session: Session) -> None:
    options = session.options
    if session.db is not None:
        raise Failure(f"import-from reads a site's tables. Run: manage.py chronis import-from {options.source}")
    from django_chronis import importers

    text = None if options.file is None else _read(options.file)
    given = {"text": text, "project": options.project}
    if options.print:
        printed = importers.declarations_from(session.caller, options.source, **given)
        session.console.write(printed.lines)
        refused, total = printed.refused, printed.rows
    else:
        rows = importers.import_from(
            session.caller, options.source, **given, dry_run=options.dry_run, again=options.again
        )
        session.console.show(rows, ("name", "outcome", "old_next", "new_next", "note"))
        refused, total = sum(row["outcome"] == "refused" for row in rows), len(rows)
    if text is not None and not total:
        session.console.warn("The crontab has no line to run. Is it the right file, or the right user's?")
    if refused:
        raise Failure(f"{refused} of {total} could not be carried over. The notes say why.", 1)


def _read(path: str) -> str:
    try:
        with nullcontext(standard_input()) if path == "-" else open(os.path.expanduser(path), "rb") as file:
            data = file.read(_MOST_CRONTAB_BYTES + 1)
        if len(data) > _MOST_CRONTAB_BYTES:
            raise Failure(f"The file {path!r} is larger than 1 MiB. Is it a crontab?")
        return data.decode("utf-8-sig")
    except OSError as error:
        raise Failure(f"The file {path!r} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        raise Failure(f"The file {path!r} is not UTF-8 text (byte {error.start}). Save it as UTF-8.") from None
