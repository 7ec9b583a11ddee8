"""Celery's crontab, which is not Unix's: both day fields must match, and a step runs on across a range that wraps."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

from django_chronis.errors import InvalidScheduleError, shown
from django_chronis.importers.tables import Row
from django_chronis.timing.cron.cron_pattern import spans
from django_chronis.timing.cron.cron_wording import MONTHS, WEEKDAYS

_TERM = re.compile(r"(?:\*|(?P<first>\w+)-(?P<last>\w+))(?:/(?P<step>0*[1-9]\d*))?|(?P<only>\w+)", re.ASCII)
_SEARCH_DAYS = 41 * 366  # 29 February on a given weekday can be 40 years away.


@dataclass(frozen=True)
class _Field:
    column: str
    values: range
    names: tuple[str, ...] = ()

    def expand(self, text: str) -> list[int]:
        found: set[int] = set()
        for term in text.split(","):
            match = _TERM.fullmatch(term)
            if match is None:
                raise self._refusal(term)
            values = list(self.values)
            if first := match["first"] or match["only"]:
                start, end = self._position(first), self._position(match["last"] or first)
                values = values[start : end + 1] if start <= end else values[start:] + values[: end + 1]
            found.update(values[:: int(match["step"] or 1)])
        return sorted(found)

    def spell(self, text: str) -> str:
        """The same values for `on`. Names, since its weekday numbers start on another day."""
        values = self.expand(text)
        if len(values) == len(self.values):
            return "*"
        # A leading star is kept: it decides what happens when the clocks change.
        if not self.names and re.fullmatch(r"\*/\d+", text) and len(values) > 1:
            return text
        if self.names:
            return ",".join(self.names[self.values.index(value)][:3].lower() for value in values)
        return ",".join(str(first) if first == last else f"{first}-{last}" for first, last in spans(values))

    def _position(self, word: str) -> int:
        if word.isdigit() and int(word) in self.values:
            return self.values.index(int(word))
        for position, name in enumerate(self.names):
            if name[:3].lower() == word[:3].lower():
                return position
        raise self._refusal(word)

    def _refusal(self, term: str) -> InvalidScheduleError:
        return InvalidScheduleError(
            f"Its crontab has {shown(term)} in {self.column}, which Celery cannot read either. "
            f"Use values from {self.values[0]} to {self.values[-1]}."
        )


_FIELDS = {
    "minute": _Field("minute", range(60)),
    "hour": _Field("hour", range(24)),
    "day": _Field("day_of_month", range(1, 32)),
    "month": _Field("month_of_year", range(1, 13), MONTHS),
    "day_of_week": _Field("day_of_week", range(7), WEEKDAYS),
}


def on_fields(crontab: Row) -> dict[str, str]:
    """The arguments of `on`, whose fields must all match as Celery's do."""
    return {name: field.spell(_text(crontab, field)) for name, field in _FIELDS.items()}


def next_fire(crontab: Row, zone: ZoneInfo, after: datetime) -> datetime | None:
    """Worked out apart from the translation, so that a dry run compares two answers."""
    minutes, hours, days, months, weekdays = (field.expand(_text(crontab, field)) for field in _FIELDS.values())
    first_day = after.astimezone(zone).date()
    for day in (first_day + timedelta(days=ahead) for ahead in range(_SEARCH_DAYS)):
        if day.day in days and day.month in months and day.isoweekday() % 7 in weekdays:
            for hour in hours:
                for minute in minutes:
                    if (fire := datetime.combine(day, time(hour, minute), zone).astimezone(UTC)) > after:
                        return fire
    return None


def _text(crontab: Row, field: _Field) -> str:
    return "".join(crontab[field.column].split())
