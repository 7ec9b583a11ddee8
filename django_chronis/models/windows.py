"""Spans of time in which a schedule's slots do not run."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from django_chronis.statuses import Cause


@dataclass(frozen=True)
class SkipWindow:
    """The slots from `start` through `end` are skipped. It stays on the schedule until they have been recorded."""

    cause: Cause
    start: datetime
    end: datetime
    reason: str
    by_owner: bool = False  # An owner may take back only such a skip.

    def covers(self, slot: datetime) -> bool:
        return self.start <= slot <= self.end


def load_windows(text: str | None) -> list[SkipWindow]:
    """Earliest first. Raises ValueError if the text is damaged."""
    try:
        return [_window(each) for each in json.loads(text or "[]")]
    except (TypeError, LookupError, ValueError, OverflowError) as error:
        raise ValueError(f"Its list of skipped times is damaged: {error!r}.") from None


def dump_windows(windows: Iterable[SkipWindow]) -> str | None:
    listed = [vars(each) for each in sorted(windows, key=lambda window: window.start)]
    return json.dumps(listed, default=datetime.isoformat) if listed else None


def _window(stored: dict[str, Any]) -> SkipWindow:
    times = _instant(stored["start"]), _instant(stored["end"])
    return SkipWindow(Cause(stored["cause"]), *times, str(stored["reason"]), stored.get("by_owner") is True)


def _instant(text: str) -> datetime:
    return datetime.fromisoformat(text).astimezone(UTC)
