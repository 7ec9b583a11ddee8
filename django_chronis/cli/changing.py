"""The commands that change one rule. Each prints the rule as it then stands."""

from datetime import timedelta
from typing import Any

from django_chronis import operations
from django_chronis.cli import flags, shapes
from django_chronis.cli.console import Failure
from django_chronis.cli.session import Session
from django_chronis.errors import JobAlreadyExistsError, JobNotFoundError
from django_chronis.models import Schedule
from django_chronis.timing import parse_duration


def create(session: Session) -> None:
    options = session.options
    fields = flags.definition(options)
    fields |= flags.timing(options, session.caller.store.now())
    rule = operations.create(session.caller, fields) if options.id is None else _create_once(session, fields)
    session.console.show(shapes.rule(rule))


def _create_once(session: Session, fields: dict[str, Any]) -> Schedule:
    caller, job_id = session.caller, session.options.id
    try:
        rule = operations.find(caller, job_id)
    except JobNotFoundError:
        try:
            return operations.create(caller, fields | {"job_id": job_id})
        except JobAlreadyExistsError:  # Another process was first.
            rule = operations.find(caller, job_id)
    if not rule.is_rule or rule.owner != fields.get("owner"):
        raise Failure(f"The id {job_id!r} belongs to a job, or to another owner's rule. Choose another id.")
    return rule


def update(session: Session) -> None:
    options, caller = session.options, session.caller
    rule = operations.find(caller, options.id)
    if fields := flags.definition(options) | flags.timing(options, caller.store.now(), rule):
        rule = operations.update(caller, options.id, fields)
    session.console.show(shapes.rule(rule))


def snooze(session: Session) -> None:
    rule, moved = operations.snooze(session.caller, session.options.id, **_wait(session))
    if not moved:
        session.console.warn(f"{rule.job_id} is a job that is due later than that, so it was left alone.")
    session.console.show(shapes.rule(rule))


def pause(session: Session) -> None:
    session.console.show(shapes.rule(operations.pause(session.caller, session.options.id, **_wait(session))[0]))


def resume(session: Session) -> None:
    session.console.show(shapes.rule(operations.resume(session.caller, session.options.id)[0]))


def cancel(session: Session) -> None:
    session.console.show(shapes.rule(operations.cancel(session.caller, session.options.id)[0]))


def _wait(session: Session) -> dict[str, Any]:
    duration = session.options.duration
    # Rounded down to a whole second, a very short wait could end in the past.
    if duration is None or parse_duration(duration) < timedelta(seconds=2):
        return {"until": session.options.until, "duration": duration}
    return {"until": flags.after(session.caller.store.now(), duration)}
