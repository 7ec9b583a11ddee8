"""How a job of each source is declared in a jobs.py."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django_chronis.errors import InvalidScheduleError, shown
from django_chronis.importers.celery_tasks import task_modules
from django_chronis.importers.python_source import call, is_name, keywords, literal
from django_chronis.importers.translation import command_of

_SCHEDULER = "from django_chronis import scheduler"


@dataclass(frozen=True)
class PrintedJob:
    job_id: str
    function: str
    args: list[Any]
    kwargs: dict[str, Any]
    builder: str  # The source of its timing and options, as in `scheduler.every(...).config(...)`.
    is_interval: bool

    @property
    def variable(self) -> str:
        return re.sub(r"\W", "_", self.job_id, flags=re.ASCII)

    def calling(self, function: str) -> str:
        return call(function, [*map(literal, self.args), *keywords(self.kwargs)])


class Printer(ABC):
    @abstractmethod
    def code(self, job: PrintedJob) -> list[str]:
        """Raises InvalidScheduleError if the job cannot be declared."""

    def notes(self, job: PrintedJob) -> list[str]:
        return []

    def imports(self, jobs: list[PrintedJob]) -> list[list[str]]:
        """The groups of lines that come after the standard library's."""
        return [[_SCHEDULER]]


class CeleryPrinter(Printer):
    """Sends a task by its name, which need not be a path."""

    def __init__(self) -> None:
        self._modules = task_modules()

    def code(self, job: PrintedJob) -> list[str]:
        task = call("signature", [literal(job.function), *keywords({"args": job.args, "kwargs": job.kwargs})])
        return [
            f"{job.variable} = {task}",
            f"scheduler.register_job_function({job.job_id!r}, {job.variable})",
            f"{job.builder}({job.variable})",
        ]

    def notes(self, job: PrintedJob) -> list[str]:
        if job.function in self._modules:
            return []
        return [
            f"Celery has no task {shown(job.function)} here, so it is sent by name. If it is this site's, import its "
            "module above, or the options on the task, such as its queue, will not apply."
        ]

    def imports(self, jobs: list[PrintedJob]) -> list[list[str]]:
        # Celery sends a task that it has not seen by its bare name, without the task's own queue or serializer.
        tasks = [
            f"import {module}  # noqa: F401 (Celery needs it for the tasks' own options)"
            for module in sorted({self._modules[job.function] for job in jobs if job.function in self._modules})
            if not module.startswith("celery.") and all(map(is_name, module.split(".")))
        ]
        return [["from celery import signature", _SCHEDULER], tasks]


class CrontabPrinter(Printer):
    def code(self, job: PrintedJob) -> list[str]:
        command = f"{job.variable}_command"
        return [
            f"{command} = scheduler.command({command_of(job.function)!r})",
            "",
            "",
            f"@{job.builder}",
            f"def {job.variable}():",
            f"    return {job.calling(command)}",
        ]


class DjangoQPrinter(Printer):
    def code(self, job: PrintedJob) -> list[str]:
        module, _, attribute = job.function.rpartition(".")
        if not (module and all(map(is_name, job.function.split(".")))):
            raise InvalidScheduleError(f"Its function, {shown(job.function)}, is not a dotted path. Mend it.")
        return [
            f"@{job.builder}",
            f"def {job.variable}():",
            f"    from {module} import {attribute}",
            "",
            f"    return {job.calling(attribute)}",
        ]

    def notes(self, job: PrintedJob) -> list[str]:
        return ["Its interval counts from when a worker first stores it."] if job.is_interval else []


PRINTERS: Mapping[str, type[Printer]] = {
    "celery-beat": CeleryPrinter,
    "django-q": DjangoQPrinter,
    "crontab": CrontabPrinter,
}
