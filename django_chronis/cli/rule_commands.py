"""The commands that change one rule. Each prints the rule as it then stands."""

from datetime import timedelta
from typing import Any

from django_chronis import operations
from django_chronis.cli import flags, shapes
from django_chronis.cli.output import Failure
from django_chronis.cli.session import Session
from django_chronis.errors import JobAlreadyExistsError, JobNotFoundError, concerning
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
    stored = {"title": rule.name, "payload": rule.info().payload}
    if rule.ended_at or any(fields.get(name, value) != value for name, value in stored.items()):
        state = f"is {rule.status}" if rule.ended_at else "has another title or payload"
        caller.warn(f"Nothing was stored: {job_id!r} exists already, and {state}. Use update, or another id.")
    return rule


def update(session: Session) -> None:
    options, caller = session.options, session.caller
    rule = operations.find(caller, options.id)
    if fields := flags.definition(options) | flags.timing(options, caller.store.now(), rule):
        rule = operations.update(caller, options.id, fields)
    session.console.show(shapes.rule(rule))


def snooze(session: Session) -> None:
    show_result(session, operations.snooze(session.caller, session.options.id, **_wait(session)))


def unsnooze(session: Session) -> None:
    show_result(session, operations.unsnooze(session.caller, session.options.id))


def pause(session: Session) -> None:
    show_result(session, operations.pause(session.caller, session.options.id, **_wait(session)))


def resume(session: Session) -> None:
    show_result(session, operations.resume(session.caller, session.options.id))


def skip(session: Session) -> None:
    options, caller = session.options, session.caller
    if options.undo:
        show_result(session, operations.unskip(caller, options.id, at=options.at))
    else:
        show_result(session, operations.skip(caller, options.id, at=options.at, until=options.until))


def cancel(session: Session) -> None:
    show_result(session, operations.cancel(session.caller, session.options.id))


def stop(session: Session) -> None:
    show_result(session, operations.stop_job(session.caller, session.options.id))


def pause_queue(session: Session) -> None:
    options = session.options
    count = operations.pause_queue(session.caller, options.queue, remark=options.note, **_wait(session))
    session.console.show({"queue": options.queue, "paused": count})


def resume_queue(session: Session) -> None:
    name = session.options.queue
    session.console.show({"queue": name, "resumed": operations.resume_queue(session.caller, name)})


def delete_owner(session: Session) -> None:
    name = session.options.owner
    session.console.show({"owner": name, "deleted": operations.delete_owner(session.caller, name)})


def show_result(session: Session, result: operations.Result) -> None:
    if result.unchanged:
        session.console.warn(result.unchanged)
    session.console.show(shapes.rule(result.schedule))


def _wait(session: Session) -> dict[str, Any]:
    duration = session.options.duration
    with concerning("duration"):
        # Rounded down to a whole second, a very short wait could end in the past.
        if duration is None or parse_duration(duration) < timedelta(seconds=2):
            return {"until": session.options.until, "duration": duration}
    return {"until": flags.after(session.caller.store.now(), duration)}
