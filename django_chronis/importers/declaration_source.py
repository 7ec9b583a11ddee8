"""An import as declarations for a jobs.py. The source's text goes only into string literals and one-line comments."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from django_chronis.errors import SchedulerError
from django_chronis.importers.printers import PRINTERS, PrintedJob, Printer
from django_chronis.importers.python_source import call, comment, imports_for, keywords, literal
from django_chronis.importers.sources import open_source
from django_chronis.importers.translation import LeftBehind, Translation
from django_chronis.operations import Caller
from django_chronis.options import respelled
from django_chronis.schedules.definition import build
from django_chronis.timing import TIMING_ARGS, Cron, Interval, format_utc

_NOT_OPTIONS = TIMING_ARGS | {"function", "args", "kwargs", "next_run_time"}


@dataclass(frozen=True)
class Declarations:
    lines: list[str]
    rows: int
    refused: int


def declarations_from(
    caller: Caller, source: str, *, text: str | None = None, project: str | None = None
) -> Declarations:
    """Stores nothing. Each job has the id that `import_from` gives it, so a declaration takes an imported job over."""
    caller, reader, rows = open_source(caller, source, text, project)
    caller, now, printer = replace(caller, warn=lambda message: None), caller.store.now(), PRINTERS[source]()
    lines, jobs, refused = list[str](), list[PrintedJob](), 0
    for job_id, row in rows.items():
        name = reader.name_of(row)
        label = row.get("label", name)  # A crontab's line may hold a password.
        try:
            translation = reader.translate(row, now)
            job = _checked(caller, {"job_id": job_id, "name": name, **translation.fields}, now)
            block = _block(printer, job, translation)
            jobs.append(job)
        except LeftBehind as reason:
            block = comment(f"Left out: {label}. {reason}")
        except (SchedulerError, OverflowError) as reason:
            block, refused = comment(f"Refused: {label}. {reason}"), refused + 1
        lines += ["", "", *block]
    return Declarations([*_heading(printer, jobs), *lines], len(rows), refused)


def _checked(caller: Caller, fields: Mapping[str, Any], now: datetime) -> PrintedJob:
    draft = build(caller, respelled(fields), now)
    args, kwargs = draft.arguments()  # As stored, where an enum is its value.
    is_interval = draft.trigger_type == Interval.type
    return PrintedJob(fields["job_id"], fields["function"], args, kwargs, _builder(fields), is_interval)


def _heading(printer: Printer, jobs: list[PrintedJob]) -> list[str]:
    standard = sorted(imports_for([[job.args, job.kwargs] for job in jobs]), key=lambda line: line.split()[1])
    return [line for group in (standard, *printer.imports(jobs)) if group for line in ("", *group)][1:]


def _block(printer: Printer, job: PrintedJob, translation: Translation) -> list[str]:
    notes, code = [*printer.notes(job), *translation.notes], "\n".join(printer.code(job)).split("\n")
    if translation.paused:
        notes.insert(0, "It was switched off, and a declared job runs. Uncomment it to switch it on.")
        code = [f"# {line}".rstrip() for line in code]
    return [*(line for note in notes for line in comment(note)), *code]


def _builder(fields: Mapping[str, Any]) -> str:
    given = {
        name: format_utc(value) if isinstance(value, datetime) else value
        for name, value in fields.items()
        if value is not None
    }
    timing = {name: value for name, value in given.items() if name in TIMING_ARGS}
    if step := {"cron": "cron", "when": "once"}.get(next(iter(timing))):
        arguments = list(map(literal, timing.values()))
    else:
        step, arguments = "on" if timing.keys() <= set(Cron.arguments) else "every", keywords(timing)
    options = keywords({name: value for name, value in given.items() if name not in _NOT_OPTIONS})
    return "\n".join([f"scheduler.{call(step, arguments)}.config(", *(f"    {each}," for each in options), ")"])
