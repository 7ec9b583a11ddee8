"""The commands that hand over to the agent tools and to the importers."""

import gc
from importlib.util import find_spec

from django_chronis.cli.console import Failure
from django_chronis.cli.session import Session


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

    rows = importers.import_from(session.caller, options.source, dry_run=options.dry_run)
    session.console.show(rows, ("name", "outcome", "old_next", "new_next", "note"))
    if refused := sum(row["outcome"] == "refused" for row in rows):
        raise Failure(f"{refused} of {len(rows)} could not be carried over. The notes say why.", 1)
