"""A schedule's coming fires and its skips, and the views that skip and undo a skip."""

from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse, HttpResponseRedirect
from django.utils.formats import date_format
from django.utils.html import escape
from django.utils.translation import gettext, ngettext
from django.utils.translation import gettext_lazy as _

from django_chronis import operations
from django_chronis.admin.console import cells
from django_chronis.admin.console.columns import Column, table
from django_chronis.admin.console.coming_slots import midnight, next_fires
from django_chronis.admin.console.confirmations import SKIP, ask
from django_chronis.admin.console.form_fields import Line, show_refusal
from django_chronis.admin.console.visit import Visit, kind_of
from django_chronis.errors import InvalidScheduleError, SchedulerError
from django_chronis.models import Schedule
from django_chronis.models.windows import SkipWindow
from django_chronis.timing import TICK, parse_zone

_LISTED = 5


def _picker(kind: str) -> forms.TextInput:
    return forms.TextInput({"type": kind})


class SkipForm(forms.Form):
    """The button beside a fire sends its whole time as `at`."""

    at = Line(_("Day"), required=True, widget=_picker("date"))
    at_time = Line(_("From"), _("Leave it empty to start with the day."), widget=_picker("time"))
    until = Line(_("Last day"), _("It is skipped too. Leave it empty for a single day."), widget=_picker("date"))
    until_time = Line(_("Through"), _("Leave it empty to end with the day."), widget=_picker("time"))

    def options(self) -> dict[str, Any]:
        data = self.cleaned_data
        at, until = (data["at"], data["at_time"]), (data["until"] or data["at"], data["until_time"])
        is_span = data["at_time"] or data["until"] or data["until_time"]
        return {"at": " ".join(filter(None, at)), "until": " ".join(filter(None, until)) if is_span else None}

    def box_for(self, field: str | None) -> str | None:
        """The span's end comes from up to three boxes."""
        data = self.cleaned_data
        if field != "until" or data["until"] not in (None, data["at"]):
            return field
        return "until_time" if data["until_time"] else "at"


def skip_view(visit: Visit, schedule: Schedule, trail: list[tuple[object, str]]) -> HttpResponse:
    request = visit.request
    form = SkipForm(request.POST if request.method == "POST" else None)
    form.fields["at"].help_text = escape(gettext("Days and times are in %s.") % schedule.timezone)
    if form.is_valid():
        try:
            result = operations.skip(visit.caller, schedule.job_id, **form.options())
        except SchedulerError as error:
            show_refusal(form, error, form.box_for(error.field), about=schedule)
        else:
            _report(visit, result, gettext("Skipped."))
            return HttpResponseRedirect(visit.schedule_url(schedule))
    return ask(visit, SKIP, [schedule], form, trail)


def unskip_view(visit: Visit, schedule: Schedule) -> HttpResponse:
    if at := visit.request.POST.get("at"):  # Without it, the operation would undo every skip.
        try:
            _report(visit, operations.unskip(visit.caller, schedule.job_id, at=at), gettext("The skip was undone."))
        except SchedulerError as error:
            visit.refuse(str(error))
    return HttpResponseRedirect(visit.schedule_url(schedule))


def _report(visit: Visit, result: operations.Result, done: str) -> None:
    if result.unchanged:
        visit.warn(result.unchanged)
        return
    fires = _fires(result.schedule, 1)
    following = [gettext("The next fire is on %s.") % _clock_time(result.schedule, fire) for fire in fires]
    messages.success(visit.request, " ".join([done, *following]))


def panels(visit: Visit, schedule: Schedule) -> dict[str, Any]:
    may_operate = visit.may("operate", kind_of(schedule)) and not schedule.is_set_aside
    skip_url, unskip_url = (visit.schedule_url(schedule, page) for page in ("skip", "unskip"))
    skips = [each for each in schedule.skips if each.end > visit.now]

    def undo(skip: SkipWindow) -> str:
        at, others = _time_to_undo(skip, skips)
        label = ngettext("Undo, with %d other", "Undo, with %d others", others) % others if others else gettext("Undo")
        return cells.button(unskip_url, label, at=at.isoformat())

    fire_columns = [Column("fire", gettext("When"), lambda at: cells.when(at, visit.now, schedule.local(at)))]
    skip_columns = [Column("skip", gettext("When"), lambda skip: cells.stacked(_span(schedule, skip), skip.reason))]
    if may_operate:
        fire_columns.append(Column("buttons", "", lambda at: cells.button(skip_url, _("Skip"), at=at.isoformat())))
        skip_columns.append(Column("buttons", "", undo))
    return {
        "fires": table(fire_columns, _fires(schedule, _LISTED)),
        "skips": table(skip_columns, skips),
        "skip_url": may_operate and schedule.next_slot and skip_url,
    }


def _fires(schedule: Schedule, count: int) -> list[datetime]:
    with suppress(InvalidScheduleError):
        return next_fires(schedule, count)
    return []


def _time_to_undo(skip: SkipWindow, skips: list[SkipWindow]) -> tuple[datetime, int]:
    """`unskip` takes back every skip that a time reaches into. This time reaches the fewest others, and how many."""

    def others(at: datetime) -> int:
        # A time with no fraction stands for its whole second, and one with no seconds for its minute.
        end = at if at.microsecond else at + timedelta(seconds=1 if at.second else 60) - TICK
        return sum(each.start <= end and at <= each.end for each in skips) - 1

    at = min(skip.end, min(skip.start + TICK, skip.end), key=others)
    return at, others(at)


def _clock_time(schedule: Schedule, moment: datetime) -> str:
    return cells.clock_time(schedule.local(moment) or moment)


def _span(schedule: Schedule, skip: SkipWindow) -> str:
    ends = [_clock_time(schedule, skip.start), _clock_time(schedule, skip.end)]
    with suppress(InvalidScheduleError):
        zone = parse_zone(schedule.timezone)
        first, last = (each.astimezone(zone).date() for each in (skip.start, skip.end))
        if (skip.start, skip.end + TICK) == (midnight(first, zone), midnight(last + timedelta(days=1), zone)):
            # Translators: a date format, as for Django's `date` filter.
            ends = [date_format(day, gettext("D j M Y")) for day in (first, last)]
    return (
        ends[0] if ends[0] == ends[1] else gettext("%(first)s through %(last)s") % {"first": ends[0], "last": ends[1]}
    )
