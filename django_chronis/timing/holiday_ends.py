"""Saying that a schedule's holidays are known only up to some year. After that it fires on them."""

from datetime import datetime, timedelta

from .excluding import Excluding
from .holiday_calendars import last_known_year
from .trigger import Trigger

HOLIDAYS_LEAD = timedelta(days=90)  # How long before that end somebody is told.


def holidays_notice(trigger: Trigger, by: datetime | None = None, end_at: datetime | None = None) -> str | None:
    """Of the calendar whose data ends first. None if it lasts until `by`, or as long as the schedule does."""
    if not (isinstance(trigger, Excluding) and trigger.exclusions.holidays):
        return None
    year, code = min((last_known_year(code), code) for code in trigger.exclusions.holidays)
    if any(moment and moment.astimezone(trigger.zone).year <= year for moment in (by, end_at)):
        return None
    return (
        f"The holidays package knows the holidays of {code} only through {year}, so later ones may not be excluded. "
        "Upgrade that package, or add their dates to exclude."
    )
