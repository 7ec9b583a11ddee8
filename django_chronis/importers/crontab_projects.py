"""Which lines of a crontab are this site's. A job runs in the worker's own site, whichever site its line ran in."""

import os
import re
from collections.abc import Mapping

from django.conf import settings

from django_chronis.errors import InvalidScheduleError, SchedulerError, shown
from django_chronis.importers.crontab_command import Command
from django_chronis.importers.translation import Skipped

_CHOOSES_SITE = re.compile(
    r"SETTINGS|CONFIGURATION|DATABASE|POSTGRES|MYSQL|MARIADB|SQLITE|^PG[A-Z]+$|^PYTHONPATH$"
    r"|(^|_)(DB|DBNAME|DSN|ENV|ENVIRONMENT|STAGE|SITE|TENANT)(_|$)",
    re.IGNORECASE,
)


def objections(commands: Mapping[int, Command], project: str | None) -> dict[int, Exception]:
    """Why a line is not to be imported, by its number. Raises SchedulerError if no line is of the chosen project."""
    projects: dict[str, dict[int, Command]] = {}
    for number, command in commands.items():
        if command.project is not None:
            projects.setdefault(_resolved(command.project), {})[number] = command
    listing = ", ".join(map(_label, projects.values()))
    if project is None and len(projects) > 1:
        problem = f"The crontab has lines of several projects: {listing}. Pick this site's with --project DIR."
        return {number: InvalidScheduleError(problem) for lines in projects.values() for number in lines}
    if project is None:
        ours = next(iter(projects.values()), {})
    elif (ours := projects.get(_resolved(project), {})) == {}:
        raise SchedulerError(f"No line of the crontab runs in {shown(project)}. Its projects are: {listing or 'none'}.")
    found: dict[int, Exception] = {
        number: Skipped("It is another project's, so leave it to cron.")
        for lines in projects.values()
        if lines is not ours
        for number in lines
    }
    own = {number: own_settings(command) for number, command in ours.items()}
    agree = all(each == next(iter(own.values())) for each in own.values())
    for number, chosen in own.items():
        if chosen and not (project is not None and agree):
            mend = f"If it is this site's all the same, pick it with --project DIR. Its project is {listing}."
            if not agree:
                mend = "Other lines of its project differ. If it is this site's, take that out of the line."
            found[number] = InvalidScheduleError(
                f"It has its own settings or database ({', '.join(chosen)}), and a job would use this site's. {mend}"
            )
    return found


def own_settings(command: Command) -> dict[str, str]:
    """What chooses the line's settings or database and is not so in this process. Only the keys may be shown."""
    here = {
        **os.environ,
        "DJANGO_SETTINGS_MODULE": settings.SETTINGS_MODULE or os.environ.get("DJANGO_SETTINGS_MODULE"),
    }
    chosen = {name: value for name, value in command.variables.items() if _CHOOSES_SITE.search(name)}
    chosen.pop("VIRTUAL_ENV", None)
    return {name: value for name, value in chosen.items() if value != here.get(name)} | dict.fromkeys(
        command.loaded, ""
    )


def _resolved(project: str) -> str:
    return os.path.realpath(os.path.expanduser(project))


def _label(lines: Mapping[int, Command]) -> str:
    told = (repr(command.project) for command in lines.values() if not command.is_project_secret)
    return f"{next(told, 'a directory that a variable names')} (line {next(iter(lines))})"
