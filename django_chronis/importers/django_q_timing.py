"""django-q2's schedule types. It steps from one next run to the next; here the same times follow from a rule."""

from calendar import monthrange
from datetime import UTC, datetime
from typing import Any
from zoneinfo import ZoneInfo

from django_chronis.errors import InvalidScheduleError, shown
from django_chronis.importers.tables import Row
from django_chronis.timing import make_trigger
from django_chronis.timing.cron.cron_syntax import parse_crontab
from django_chronis.timing.wording import WEEKDAYS_FROM_MONDAY

_WEEKS_APART = {"W": 1, "BW": 2}
_MONTHS_APART = {"M": 1, "BM": 2, "Q": 3, "Y": 12}
_COMMON_YEAR = 2001
_FIRES_COMPARED = 40


def timing(row: Row, zone: ZoneInfo, next_run: datetime, notes: list[str]) -> dict[str, Any]:
    """The timing's fields. Adds to `notes` where they differ from what django-q2 does."""
    kind, local = row["schedule_type"], next_run.astimezone(zone)
    # start_at says which weeks or months are meant, where it is not every one.
    wall_clock = {"at": f"{local:%H:%M:%S}".removesuffix(":00"), "start_at": next_run}
    match kind:
        case "O":
            return {"when": next_run}
        case "I":
            return {"minutes": row["minutes"] or 1}
        case "H":
            return {"hours": 1}
        case "D":
            return {"days": 1, **wall_clock}
        case "W" | "BW":
            weekday = WEEKDAYS_FROM_MONDAY[local.weekday()][:3].lower()
            return {"weeks": _WEEKS_APART[kind], "on": weekday, **wall_clock}
        case "M" | "BM" | "Q" | "Y":
            notes += _short_month_notes(local, _MONTHS_APART[kind])
            length = {"years": 1} if kind == "Y" else {"months": _MONTHS_APART[kind]}
            return {**length, "on": local.day, **wall_clock}
        case "C":
            return {"cron": _cron(row["cron"] or "", next_run)}
    raise InvalidScheduleError(f"Its schedule type, {shown(kind)}, is unknown. Choose one of django-q2's types.")


def _short_month_notes(local: datetime, months_apart: int) -> list[str]:
    months = (month for month in range(1, 13) if (month - local.month) % months_apart == 0)
    if all(local.day <= monthrange(_COMMON_YEAR, month)[1] for month in months):
        return []
    return [
        f"A month that has no day {local.day} uses its last day, and the next goes back to day {local.day}. "
        "django-q2 would have stayed on the earlier day."
    ]


def _cron(expression: str, start: datetime) -> str:
    from croniter import croniter  # Slow to import, and most commands never need it.

    parse_crontab(expression)
    fields = expression.lower().split()
    # For croniter, which django-q2 uses, either day field is enough even if one starts with a star. For Unix it is not.
    if len(fields) == 5 and not {fields[2], fields[4]} & {"*", "?"}:
        fields[2], fields[4] = fields[2].replace("*", "1-31"), fields[4].replace("*", "0-6")
    translated = " ".join(fields)
    ours, moment = make_trigger("cron", {"cron": translated}, ZoneInfo("UTC"), now=start, seed=0), start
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
