"""The lines of a crontab file that call manage.py."""

import re
import shlex
from collections import Counter
from datetime import UTC, datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo

from django.core.management import get_commands

from django_chronis.conf import site_zone, suggestion
from django_chronis.errors import InvalidScheduleError, SchedulerError, shown
from django_chronis.importers.crontab_command import read_command
from django_chronis.importers.crontab_projects import objections, own_settings
from django_chronis.importers.crontab_shell import without_values
from django_chronis.importers.tables import Row
from django_chronis.importers.translation import COMMAND_PREFIX, Skipped, Translation, key_from
from django_chronis.storable import TITLE_LENGTH
from django_chronis.timing import parse_zone
from django_chronis.timing.cron.cron_syntax import parse_crontab

MACHINES_ZONE = "/etc/localtime"  # Not TZ, which Django sets to the site's zone.
_LONGEST_LINE = 4000
_VARIABLE = re.compile(r"""(\w+)\s*=\s*(["']?)(.*)\2""")
_ENTRY = re.compile(r"-?(@\w+|(?:\S+\s+){4}\S+)\s+(.+)")  # In cronie, a leading minus keeps the run out of the log.
_ENTRY_START = re.compile(r"@\w+\s|[\d*][\d*,/-]*\s+[\d*][\d*,/-]*\s")
_SET_IN_COMMENT = re.compile(r"(^\w+\s*=|\w=).+")
_SIXTH_FIELD = re.compile(r"[\d*?][\d*,/-]*\s")
_CRONS_OWN = {"SHELL", "PATH", "HOME", "MAILTO", "MAILFROM", "CRON_TZ"}


def read(text: str, project: str | None = None) -> list[Row]:
    """Each line that is neither blank, a comment nor a variable, with the comments and variables above it."""
    if "\0" in text:
        raise SchedulerError("The crontab is not UTF-8 text. Save it as UTF-8.")
    rows: list[Row] = []
    variables: dict[str, str] = {}
    comments: list[str] = []
    seen: Counter[str] = Counter()
    for number, line in enumerate((each.strip() for each in re.split(r"\r\n?|\n", text)), 1):
        if len(line) > _LONGEST_LINE:
            raise SchedulerError(f"Line {number} has over {_LONGEST_LINE:,} characters. Is this file a crontab?")
        if line.startswith("#"):
            remark = line.lstrip("#").strip()
            comments = [] if _ENTRY_START.match(remark) else [*comments[-19:], _SET_IN_COMMENT.sub(r"\1…", remark)]
            continue
        if variable := _VARIABLE.fullmatch(line):
            if len(variables := {**variables, variable[1]: variable[3]}) > 200:
                raise SchedulerError("The file sets over 200 variables. Is it a crontab?")
        elif line:
            row: Row = {"number": number, "line": line, "variables": variables, "comment": " ".join(comments).strip()}
            identity = _identify(row)
            seen[identity] += 1  # Cron runs a doubled line twice.
            rows.append(row | {"id": key_from(row.get("key", "line"), identity, seen[identity])})
        comments = []
    found = objections({row["number"]: row["command"] for row in rows if "command" in row}, project)
    return [row | {"objection": found[row["number"]]} if row["number"] in found else row for row in rows]


def _identify(row: Row) -> str:
    """Names the row. What it returns stays the same when the line is moved or spaced anew, or its redirects change."""
    entry = _ENTRY.fullmatch(row["line"])
    row["name"], row["label"] = without_values(row["line"]), "a line of the crontab"
    has_timing = entry and (entry[1].startswith("@") or not re.search(r"=|manage\.py|django-admin|\$", entry[1]))
    try:
        command = row["command"] = read_command(entry[2] if entry and has_timing else row["line"], row["variables"])
    except Skipped as reason:
        row["objection"] = reason
        return str(row["line"])
    if not (entry and has_timing):
        command.problem = "It has no timing before its command. Start it with five fields, as in '30 8 * * *'."
    if not entry or command.problem:
        return str(row["line"])
    row["key"], row["name"] = command.name, COMMAND_PREFIX + shlex.join([command.name, *command.args])
    return repr([entry[1].lower().split(), row["variables"].get("CRON_TZ", ""), row["name"]])


def name_of(row: Row) -> str:
    return str(row["name"][:TITLE_LENGTH])


def translate(row: Row, now: datetime) -> Translation:
    try:
        return _translate(row, now)
    except (InvalidScheduleError, Skipped) as reason:
        raise type(reason)(f"Line {row['number']}: {reason}") from None


def _translate(row: Row, now: datetime) -> Translation:
    if objection := row.get("objection"):
        raise objection
    entry, command, variables = _ENTRY.fullmatch(row["line"]), row["command"], row["variables"]
    if command.problem or entry is None:
        raise InvalidScheduleError(command.problem)
    timing = " ".join(entry[1].split())
    parse_crontab(timing)
    if _SIXTH_FIELD.match(entry[2]):
        raise InvalidScheduleError("Its timing has more than five fields, which cron cannot run either. Mend it.")
    if command.name not in get_commands():
        raise InvalidScheduleError(
            f"This site has no command {shown(command.name)}. {suggestion(command.name, get_commands())}"
        )
    notes = [f"What came before manage.py is left out: {command.left_out}."] if command.left_out else []
    if own := own_settings(command):
        notes.append(f"It had its own {', '.join(own)}, but the job runs in the worker's own site.")
    zone = parse_zone(variables["CRON_TZ"]) if variables.get("CRON_TZ") else site_zone()
    if not variables.get("CRON_TZ"):
        _check_machines_zone(zone, timing, now)
        notes.append(f"Its times are read in {zone.key}. If cron's clock was in another zone, set CRON_TZ above it.")
    if names := sorted(variables.keys() - _CRONS_OWN):
        notes.append(f"The file sets {', '.join(names)}, but the job has the worker's environment.")
    fields = {
        "function": COMMAND_PREFIX + command.name,
        "args": command.args,
        "cron": timing,
        "timezone": zone.key,
        "metadata": {"description": row["comment"]} if row["comment"] else None,
        "isolate": True,  # Under cron it had a process of its own.
        "if_missed": "skip",  # Cron does not catch up,
        "overlap": "skip" if command.is_locked else "allow",  # and does not wait for the run before.
    }
    return Translation(fields, None, notes=tuple(notes))


def _check_machines_zone(zone: ZoneInfo, timing: str, now: datetime) -> None:
    """Cron follows its machine's clock. That is likely this machine's, but the file may come from another."""
    if timing == "@hourly" or timing.split()[1:] == ["*"] * 4:
        return
    try:
        with open(MACHINES_ZONE, "rb") as file:
            machines: tzinfo = ZoneInfo.from_file(file)
    except (OSError, ValueError):
        machines = UTC
    for moment in (now + timedelta(weeks=ahead) for ahead in range(53)):
        if (theirs := moment.astimezone(machines)).utcoffset() != moment.astimezone(zone).utcoffset():
            raise InvalidScheduleError(
                f"Cron follows the machine's clock, which here is on {theirs.tzname()}, while the site is in "
                f"{zone.key}. Say which zone its times are in with a line above it, such as CRON_TZ=UTC."
            )
