"""The commands that work on a whole store."""

import io
import json
import shutil
import tempfile
from collections.abc import Iterator
from datetime import timedelta
from typing import IO

from django_chronis.cli.output import Failure
from django_chronis.cli.payload import standard_input
from django_chronis.cli.session import Session
from django_chronis.runs import retention as pruning
from django_chronis.timing import parse_duration
from django_chronis.transfer.bulk_import import import_records
from django_chronis.transfer.export import export_records
from django_chronis.worker.database_mark import take_over


def export(session: Session) -> None:
    # Written only once it is whole: an import could not tell the first half of an export from all of one.
    with tempfile.TemporaryFile("w+", encoding="ascii") as copy:
        copy.writelines(f"{json.dumps(record)}\n" for record in export_records(session.caller))
        if not copy.tell():
            session.console.warn("The store is empty, and so is its export. Is this the database that you meant?")
        copy.seek(0)
        session.console.write(line.removesuffix("\n") for line in copy)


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
        if not (count or list(_records(copy))):
            console.warn("The input was empty. Did the export fail?")
    console.show({"imported": count})


def _records(file: IO[bytes]) -> Iterator[tuple[int, object]]:
    file.seek(0)
    encoding = json.detect_encoding(file.read(4))
    file.seek(0)
    text, number = io.TextIOWrapper(file, encoding), 0
    try:
        for number, line in enumerate(text, 1):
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
    before, paused = take_over(session.caller, keep_running=session.options.keep_running)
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
