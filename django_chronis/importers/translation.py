"""What one row of another scheduler means here."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any


@dataclass(frozen=True)
class Translation:
    fields: dict[str, Any]  # For `operations.create`.
    old_next: datetime | None  # When the other scheduler would fire it, by its own rules.
    paused: bool = False
    notes: tuple[str, ...] = ()


class Ended(Exception):
    """The row will never fire again, so leaving it behind loses nothing. The message says why."""
