"""The commands that work on a whole store."""

import io
import json
import shutil
import tempfile
from collections.abc import Iterator
from datetime import timedelta
from typing import IO

from django_chronis.cli.console import Failure
from django_chronis.cli.payload import standard_input
from django_chronis.cli.session import Session
from django_chronis.db.storable import JSON_BYTES
from django_chronis.engine import prune as pruning
from django_chronis.operations import claiming_database
from django_chronis.operations.transfer.exporting import export_records
from django_chronis.operations.transfer.importing import import_records
from django_chronis.timing import parse_duration

_LONGEST_LINE = 32 * JSON_BYTES  # Three JSON values at their limit, with every character escaped.


def export(session: Session) -> None:
    session.console.write(map(json.dumps, export_records(session.caller)))


def import_(session: Session) -> None:
    console = session.console
    # Read to the end first: a slow pipe must not hold the store's locks, and a retry must start from the top.
    with tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(standard_input(), copy)
        try:
            count = import_records(
                session.caller, lambda: _records(copy), lambda done: console.progress(f"{done:,} schedules read")
            )
        finally:
            console.progress("")
    if not count:
        console.warn("The input was empty. Did the export fail?")
    console.show({"imported": count})


def _records(file: IO[bytes]) -> Iterator[tuple[int, object]]:
    file.seek(0)
    encoding = json.detect_encoding(file.read(4))
    file.seek(0)
    text, number = io.TextIOWrapper(file, encoding), 0
    try:
        while line := text.readline(_LONGEST_LINE):
            number += 1
            if len(line) == _LONGEST_LINE:
                raise Failure(f"Line {number} is too long to be a schedule. Give the output of export.")
            if not line.isspace():
                yield number, json.loads(line)
    except UnicodeError:
        raise Failure("The input is not UTF-8 or UTF-16 text. Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        cause = f"{error.msg}, column {error.colno}" if isinstance(error, json.JSONDecodeError) else error
        raise Failure(f"Line {number} is not valid JSON ({cause}). Give one schedule a line, as export does.") from None
    finally:
        if not file.closed:
            text.detach()


def prune(session: Session) -> None:
    store, given, days = session.caller.store, session.options.older_than, session.caller.settings.keep_days
    age = timedelta(days=30 if days is None else days) if given is None else parse_duration(given)
    steps = list(pruning.prune(store, store.now() - age))
    session.console.show({"runs": sum(each.runs for each in steps), "schedules": sum(each.schedules for each in steps)})


def claim_database(session: Session) -> None:
    before, paused = claiming_database.claim_database(session.caller, keep_running=session.options.keep_running)
    session.console.show({"environment": session.caller.settings.environment, "was": before, "paused": paused})


def migrate(session: Session) -> None:
    if session.db is None:
        from django.core.management import call_command

        store = session.caller.store
        call_command("migrate", "django_chronis", database=store.alias, verbosity=0, interactive=False)
    else:
        from django_chronis.api.standalone import open_store

        store = open_store(session.db, migrate=True)
        store.disconnect()
    session.console.show({"database": store.connection.vendor, "up_to_date": True})
