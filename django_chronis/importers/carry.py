"""Storing what the rows translate to, and reporting on each."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from django_chronis import operations
from django_chronis.admin.console.submissions import is_remembered, remember
from django_chronis.errors import JobAlreadyExistsError, SchedulerError, shown
from django_chronis.importers.sources import Source, open_source
from django_chronis.importers.tables import Row
from django_chronis.importers.translation import LeftBehind, command_of
from django_chronis.models import Schedule
from django_chronis.operations import Caller
from django_chronis.options import respelled
from django_chronis.registry.naming import default_name
from django_chronis.schedules.definition import build
from django_chronis.timing import format_utc


@dataclass(frozen=True)
class _Report:
    outcome: str
    note: str
    old_next: datetime | None = None
    new_next: datetime | None = None


def import_from(
    caller: Caller,
    source: str,
    *,
    text: str | None = None,
    project: str | None = None,
    dry_run: bool = False,
    again: bool = False,
) -> list[dict[str, Any]]:
    """One JSON-ready dict for each row of the source: `name`, `outcome`, `old_next`, `new_next` and `note`.

    The outcome is "imported", "would_import", "exists", "ended", "skipped" or "refused". Each row stands or falls
    alone. `text` and `project` are a crontab's. `again` also imports a row that seems to have been imported before.
    Raises SchedulerError if there is nothing to read.
    """
    caller, reader, rows = open_source(caller, source, text, project)
    earlier = operations.visible(caller).live().filter(job_id__startswith=f"{source}-")
    strays = {name: job_id for name, job_id in earlier.values_list("name", "job_id") if job_id not in rows}
    lines = []
    for job_id, row in rows.items():
        report = _carry(caller, reader, row, job_id, None if again else strays, dry_run=dry_run)
        lines.append(
            {
                "name": reader.name_of(row),
                "outcome": report.outcome,
                "old_next": report.old_next and format_utc(report.old_next),
                "new_next": report.new_next and format_utc(report.new_next),
                "note": report.note,
            }
        )
    return lines


def _carry(
    caller: Caller, reader: Source, row: Row, job_id: str, strays: dict[str, str] | None, *, dry_run: bool
) -> _Report:
    """`strays` has the ids of imported jobs whose row is gone, by name. With None, no earlier import counts."""
    exists = _Report("exists", f"Imported before, as {job_id}, and left as it is.")
    if job := operations.visible(caller).filter(job_id=job_id).first():
        if not dry_run:
            remember(caller.store, job_id)
        return replace(exists, new_next=None if job.paused_at else job.next_fire())
    now = caller.store.now()
    try:
        translation = reader.translate(row, now)
    except LeftBehind as reason:
        return _Report(reason.outcome, str(reason))
    except (SchedulerError, OverflowError) as reason:
        return _Report("refused", str(reason))
    if strays is not None and is_remembered(caller.store, job_id):
        return _Report(
            "ended", "Its job was imported before, and has since been deleted or pruned. --again restores it."
        )
    if strays and (twin := strays.get(reader.name_of(row))):
        return _Report(
            "refused",
            f"It seems to be {twin} with a change, and both would run. Update or cancel that job, or pass --again.",
        )
    old_next = None if translation.paused else translation.old_next
    function = _registered_name(caller, translation.fields["function"])
    fields = {**translation.fields, "job_id": job_id, "name": reader.name_of(row), "function": function}
    warnings: list[str] = []
    caller = replace(caller, warn=warnings.append)
    try:
        job = build(caller, respelled(fields), now) if dry_run else _store(caller, fields, paused=translation.paused)
    except JobAlreadyExistsError:
        return exists
    except SchedulerError as reason:
        return _Report("refused", str(reason), old_next)
    if function not in caller.registry.functions.by_name:
        call = f"import it and call scheduler.register_job_function({function!r}, ...)"
        if command := command_of(function):
            call = f"call scheduler.command({command!r})"
        warnings = [f"It waits until {shown(function)} is registered. In an installed app's jobs.py, {call}."]
    if translation.paused:
        warnings.insert(0, "Paused, as it was.")
    elif job.next_slot and job.next_slot <= now:
        how = "every slot since then runs" if job.if_missed == "run_all" else "it runs once"
        unless = ", unless its starting deadline has passed" if job.if_missed == "skip" else ""
        warnings.insert(0, f"Overdue: {how} as soon as a worker starts{unless}.")
    outcome, note = "would_import" if dry_run else "imported", " ".join([*warnings, *translation.notes])
    return _Report(outcome, note, old_next, None if translation.paused else job.next_slot)


def _store(caller: Caller, fields: dict[str, Any], *, paused: bool) -> Schedule:
    def work() -> Schedule:
        job = operations.create(caller, fields)
        remember(caller.store, job.job_id)
        return operations.pause(caller, job.job_id).schedule if paused else job

    return caller.store.atomically(work)  # No worker may see a paused job before its pause.


def _registered_name(caller: Caller, path: str) -> str:
    """The site may have registered the same function under a name of its own."""
    functions = caller.registry.functions.by_name
    if path in functions:
        return path
    # A Celery signature is a dict. It has its task's name, but arguments of its own.
    same = (name for name, each in functions.items() if not isinstance(each, dict) and default_name(each) == path)
    return next(same, path)
