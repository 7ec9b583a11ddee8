"""An import as declarations for a jobs.py. The source's text goes only into string literals and one-line comments."""

import keyword
import re
import textwrap
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from django_chronis.errors import InvalidScheduleError, SchedulerError, shown
from django_chronis.importers.celery_tasks import task_modules
from django_chronis.importers.literals import imports_for, literal
from django_chronis.importers.sources import open_source
from django_chronis.importers.translation import LeftBehind, Translation, command_of
from django_chronis.operations import Caller
from django_chronis.operations.spec.draft import build
from django_chronis.options import respelled
from django_chronis.timing import TIMING_ARGS, Cron, Interval, format_utc

_WIDTH = 100
_NOT_OPTIONS = TIMING_ARGS | {"function", "args", "kwargs", "next_run_time"}


@dataclass(frozen=True)
class Declarations:
    lines: list[str]
    rows: int
    refused: int


def declarations_from(caller: Caller, source: str, *, text: str | None = None) -> Declarations:
    """Stores nothing. Each job has the id that `import_from` gives it, so a declaration takes an imported job over."""
    caller, reader, rows = open_source(caller, source, text)
    caller, now, refused = replace(caller, warn=lambda message: None), caller.store.now(), 0
    lines: list[str] = []
    imports: set[str] = set()
    tasks = task_modules() if source == "celery-beat" else {}
    modules: set[str] = set()
    for job_id, row in rows.items():
        name = reader.name_of(row)
        try:
            translation = reader.translate(row, now)
            fields = {"job_id": job_id, "name": name, **translation.fields}
            job = build(caller, respelled(fields), now)
            args, kwargs = job.arguments()  # As stored, where an enum is its value.
            fields |= {"args": args, "kwargs": kwargs}
            if module := tasks.get(fields["function"]):
                modules.add(module)
            elif source == "celery-beat":
                translation = replace(translation, notes=(_unknown_task(fields["function"]), *translation.notes))
            block = _block(source, translation, fields, is_interval=job.trigger_type == Interval.type)
            imports |= imports_for([args, kwargs])
        except LeftBehind as reason:
            block = _comment(f"Left out: {name}. {reason}")
        except (SchedulerError, OverflowError) as reason:
            block, refused = _comment(f"Refused: {name}. {reason}"), refused + 1
        lines += ["", "", *block]
    return Declarations([*_heading(source, imports, modules), *lines], len(rows), refused)


def _heading(source: str, imports: set[str], modules: set[str]) -> list[str]:
    standard = sorted(imports, key=lambda line: line.split()[1])
    celery = ["from celery import signature"] if source == "celery-beat" else []
    # Celery sends a task that it has not seen by its bare name, without the task's own queue or serializer.
    tasks = [
        f"import {module}  # noqa: F401 (Celery needs it for the tasks' own options)"
        for module in sorted(modules)
        if not module.startswith("celery.") and all(map(_is_name, module.split(".")))
    ]
    groups = standard, [*celery, "from django_chronis import scheduler"], tasks
    return [line for group in groups if group for line in ("", *group)][1:]


def _unknown_task(name: str) -> str:
    return (
        f"Celery has no task {shown(name)} here, so it is sent by name. If it is this site's, import its module "
        "above, or the options on the task, such as its queue, will not apply."
    )


def _block(source: str, translation: Translation, fields: Mapping[str, Any], *, is_interval: bool) -> list[str]:
    notes = list(translation.notes)
    if is_interval and source == "django-q":
        notes.append("Its interval counts from when a worker first stores it.")
    function, args, kwargs = fields["function"], fields["args"], fields["kwargs"]
    name = re.sub(r"\W", "_", fields["job_id"], flags=re.ASCII)
    builder, arguments = _builder(fields), ", ".join([*map(literal, args), *_keywords(kwargs)])
    if source == "celery-beat":  # By its name, which need not be a path.
        task = _call("signature", [literal(function), *_keywords({"args": args, "kwargs": kwargs})])
        code = [
            f"{name} = {task}",
            f"scheduler.register_job_function({fields['job_id']!r}, {name})",
            f"{builder}({name})",
        ]
    elif source == "crontab":
        code = [f"{name}_command = scheduler.command({command_of(function)!r})", "", ""]
        code += [f"@{builder}", f"def {name}():", f"    return {name}_command({arguments})"]
    else:
        module, _, attribute = function.rpartition(".")
        if not (module and all(map(_is_name, function.split(".")))):
            raise InvalidScheduleError(f"Its function, {shown(function)}, is not a dotted path. Mend it.")
        code = [f"@{builder}", f"def {name}():", f"    from {module} import {attribute}", ""]
        code.append(f"    return {attribute}({arguments})")
    code = "\n".join(code).split("\n")
    if translation.paused:
        notes.insert(0, "It was switched off, and a declared job runs. Uncomment it to switch it on.")
        code = [f"# {line}".rstrip() for line in code]
    return [*(line for note in notes for line in _comment(note)), *code]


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
        step, arguments = "on" if timing.keys() <= set(Cron.arguments) else "every", _keywords(timing)
    options = _keywords({name: value for name, value in given.items() if name not in _NOT_OPTIONS})
    return "\n".join([f"scheduler.{_call(step, arguments)}.config(", *(f"    {each}," for each in options), ")"])


def _call(name: str, arguments: Iterable[str]) -> str:
    return f"{name}({', '.join(arguments)})"


def _keywords(values: Mapping[str, Any]) -> list[str]:
    if all(map(_is_name, values)):
        return [f"{name}={literal(value)}" for name, value in values.items()]
    return [f"**{literal(dict(values))}"]


def _is_name(text: str) -> bool:
    """Only ASCII, since Python reads some other letters as their plainer twins."""
    return text.isascii() and text.isidentifier() and not keyword.iskeyword(text) and text != "__debug__"


def _comment(text: str) -> list[str]:
    printable = "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)
    return [f"# {line}" for line in textwrap.wrap(printable, _WIDTH, break_long_words=False, break_on_hyphens=False)]
