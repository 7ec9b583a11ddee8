"""What one row of another scheduler means here."""

import hashlib
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.utils.text import slugify

COMMAND_PREFIX = "manage.py "  # Of the name under which `scheduler.command` registers a management command.


@dataclass(frozen=True)
class Translation:
    fields: dict[str, Any]  # For `operations.create`.
    old_next: datetime | None  # When the other scheduler would fire it, by its own rules.
    paused: bool = False
    notes: tuple[str, ...] = ()


class LeftBehind(Exception):
    """The row makes no job, and that is no fault. The message says why."""

    outcome: str


class Ended(LeftBehind):
    """The row will never fire again, so leaving it behind loses nothing."""

    outcome = "ended"


class Skipped(LeftBehind):
    """A crontab's line that is not Django's."""

    outcome = "skipped"

    def __init__(self, message: str = "It does not call manage.py, so leave it to cron.") -> None:
        super().__init__(message)


def key_from(name: str, *identity: object) -> str:
    """The key of a row that has no primary key: readable, and the same at each import."""
    digest = hashlib.sha256(ascii([name, *identity]).encode()).hexdigest()[:8]
    return f"{slugify(name.replace('.', '-'))[:60]}-{digest}".lstrip("-")


def command_of(function: str) -> str | None:
    return function.removeprefix(COMMAND_PREFIX) if function.startswith(COMMAND_PREFIX) else None
