"""django-q2's schedule types. It steps from one next run to the next; here the same times follow from a rule."""

from calendar import monthrange
from datetime import UTC, datetime
from typing import Any
from zoneinfo import ZoneInfo

from django_chronis.errors import InvalidScheduleError, shown
from django_chronis.importers.tables import Row
from django_chronis.timing import Cron
from django_chronis.timing.cron_syntax import parse_crontab
from django_chronis.timing.cron_wording import WEEKDAYS

_MONTHS_APART = {"M": 1, "BM": 2, "Q": 3, "Y": 12}
_COMMON_YEAR = 2001
_FIRES_COMPARED = 40


def timing(row: Row, zone: ZoneInfo, next_run: datetime, notes: list[str]) -> dict[str, Any]:
    """The timing's fields. Adds to `notes` where they differ from what django-q2 does."""
    kind, local = row["schedule_type"], next_run.astimezone(zone)
    time_of_day = {"hour": local.hour, "minute": local.minute}
    match kind:
        case "O":
            return {"when": next_run}
        case "I":
            return {"minutes": row["minutes"] or 1}
        case "H":
            return {"hours": 1}
        case "D":
            return time_of_day
        case "W":
            return {**time_of_day, "day_of_week": WEEKDAYS[local.isoweekday() % 7][:3].lower()}
        case "BW":
            if len({zone.utcoffset(datetime(local.year, month, 1, tzinfo=zone)) for month in range(1, 13)}) > 1:
                notes.append(f"Two weeks are elapsed time here: its local time moves when {zone.key} changes clocks.")
            return {"weeks": 2}
        case "M" | "BM" | "Q" | "Y":
            return time_of_day | _dates(local, _MONTHS_APART[kind], notes)
        case "C":
            return {"cron": _cron(row["cron"] or "", next_run)}
    raise InvalidScheduleError(f"Its schedule type, {shown(kind)}, is unknown. Choose one of django-q2's types.")


def _dates(local: datetime, months_apart: int, notes: list[str]) -> dict[str, Any]:
    months = [month for month in range(1, 13) if (month - local.month) % months_apart == 0]
    shortest = min(monthrange(_COMMON_YEAR, month)[1] for month in months)
    day: int | str = local.day
    # django-q2 moves such a day back at the first short month, and never forward again. No month may be skipped.
    if local.day > shortest:
        day = "last" if local.day == 31 else shortest
        instead = "the month's last day" if day == "last" else f"day {day}"
        notes.append(f"Not every month has a day {local.day}, so after its next fire it runs on {instead}.")
    return {"day": day} if months_apart == 1 else {"day": day, "month": months}


def _cron(expression: str, start: datetime) -> str:
    from croniter import croniter  # Slow to import, and most commands never need it.

    parse_crontab(expression)
    fields = expression.lower().split()
    # For croniter, which django-q2 uses, either day field is enough even if one starts with a star. For Unix it is not.
    if len(fields) == 5 and not {fields[2], fields[4]} & {"*", "?"}:
        fields[2], fields[4] = fields[2].replace("*", "1-31"), fields[4].replace("*", "0-6")
    translated = " ".join(fields)
    ours, moment = Cron(parse_crontab(translated), ZoneInfo("UTC")), start
    try:
        theirs = croniter(expression, start.astimezone(UTC))
        fires = [theirs.get_next(datetime) for _ in range(_FIRES_COMPARED)]
    except ValueError as error:
        raise InvalidScheduleError(f"django-q2 cannot run its cron, {shown(expression)}: {error}. Mend it.") from None
    for fire in fires:
        if (slot := ours.next_after(moment)) != fire:
            raise InvalidScheduleError(
                f"django-q2 reads its cron, {shown(expression)}, in a way of its own: {fire:%Y-%m-%d %H:%M} where "
                f"Unix has {slot:%Y-%m-%d %H:%M}. Rewrite it with plain lists of the values you mean."
            )
        moment = fire
    return translated
