"""The commands that run past slots, and cancel those runs."""

from django_chronis import operations
from django_chronis.cli import shapes
from django_chronis.cli.session import Session


def backfill(session: Session) -> None:
    options, console = session.options, session.console
    operation = operations.plan_backfill if options.dry_run else operations.backfill
    plan = operation(session.caller, options.id, options.start, options.end, again=options.again)
    for message in plan.warnings if options.dry_run else ():
        console.warn(message)
    if not (plan.slots or plan.succeeded or plan.unfinished):
        console.warn(f"{options.id} has no slot from {shapes.time(plan.start)} to {shapes.time(plan.end)}.")
    counts = {"runs": len(plan.slots), "succeeded": plan.succeeded, "unfinished": plan.unfinished}
    result = {"id": options.id, "dry_run": options.dry_run, **counts}
    slots = [shapes.time(slot) for slot in plan.slots]
    if console.tables:
        console.show(result)
        console.write(["", *console.lines([{"slot": slot} for slot in slots], ["slot"])] if slots else [])
    else:
        console.show({**result, "slots": slots})


def cancel(session: Session) -> None:
    job_id = session.options.id
    session.console.show({"id": job_id, "cancelled": operations.cancel_backfill(session.caller, job_id)})
