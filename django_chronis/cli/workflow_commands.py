"""The commands that act on a workflow."""

import json

from django_chronis import operations
from django_chronis.cli import shapes
from django_chronis.cli.output import Failure
from django_chronis.cli.rule_commands import show_result
from django_chronis.cli.session import Session


def send(session: Session) -> None:
    options = session.options
    try:
        payload = json.loads(options.payload)
    except (ValueError, RecursionError) as error:
        raise Failure(f"--payload is not JSON: {error!s:.200}. Put text in double quotes.") from None
    show_result(session, operations.send(session.caller, options.id, options.name, payload, key=options.key))


def end_sleep(session: Session) -> None:
    show_result(session, operations.end_sleep(session.caller, session.options.id))


def retry(session: Session) -> None:
    job, run = operations.find_run(session.caller, session.options.id)
    if run is None:
        raise Failure(f"{job.job_id} has no run to run again.")
    session.console.show(shapes.log_entry(operations.retry_run(session.caller, run.id)[1], job.job_id))
