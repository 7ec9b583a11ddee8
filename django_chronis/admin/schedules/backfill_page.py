"""The page that shows a backfill's slots and then asks, and the view that cancels a backfill."""

import json
from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.admin.helpers import AdminForm
from django.http import HttpResponse, HttpResponseRedirect
from django.utils.html import escape
from django.utils.translation import gettext, ngettext
from django.utils.translation import gettext_lazy as _

from django_chronis import operations
from django_chronis.admin.console import cells
from django_chronis.admin.console.form_fields import Line, show_refusal
from django_chronis.admin.console.submissions import Once
from django_chronis.admin.console.visit import Visit, kind_of
from django_chronis.admin.console.wording import Wording
from django_chronis.errors import SchedulerError
from django_chronis.models import Schedule
from django_chronis.statuses import RunStatus

_AT_EACH_END = 25


class BackfillForm(forms.Form):
    start = Line(_("From"), required=True)
    end = Line(_("To"), _("It is included. A day stands for all of its slots."), required=True)
    again = forms.BooleanField(label=_("Also run the slots that succeeded"), required=False)

    def span(self) -> str:
        """The page sends it back, to say which span its slots were of."""
        return json.dumps(self.cleaned_data)


def backfill_view(visit: Visit, schedule: Schedule, trail: list[tuple[object, str]]) -> HttpResponse:
    """A GET shows the slots. Only the POST of the span that was shown stores runs."""
    request, posted = visit.request, visit.request.method == "POST"
    if posted and "_show" in request.POST:
        typed = {name: request.POST.get(name, "") for name in BackfillForm.base_fields}
        return HttpResponseRedirect(visit.url(f"{kind_of(schedule)}_backfill", schedule.pk, **typed, **visit.kept))
    form = BackfillForm(request.POST if posted else request.GET if "start" in request.GET else None)
    form.fields["start"].help_text = escape(gettext("A day, or a day and a time, in %s.") % schedule.timezone)
    for name in "start", "end":
        form.fields[name].widget.attrs["placeholder"] = f"{schedule.local(visit.now):%Y-%m-%d}"
    shown: dict[str, Any] = {}
    if form.is_valid():
        caller, span = visit.caller, form.cleaned_data
        try:
            if posted and request.POST.get("shown", form.span()) == form.span():
                _report(visit, Once(visit).do(lambda: len(operations.backfill(caller, schedule.job_id, **span).slots)))
                return HttpResponseRedirect(visit.schedule_url(schedule))
            shown = _shown(operations.plan_backfill(caller, schedule.job_id, **span)) | {"was_edited": posted}
        except SchedulerError as error:
            show_refusal(form, error, about=schedule)
    return visit.render(
        "backfill",
        gettext("Backfill: %s") % cells.brief(schedule.name, 80),
        trail,
        schedule=schedule,
        form=form,
        fieldsets=AdminForm(form, [(None, {"fields": list(form.fields)})], {}),  # type: ignore[arg-type]
        back=trail[-1][1],
        **shown,
    )


def _report(visit: Visit, count: int) -> None:
    if count:
        added = ngettext("Added %d run.", "Added %d runs. They go oldest first.", count)
        messages.success(visit.request, added % count)
    else:
        messages.warning(visit.request, gettext("No slot in that span needs a run."))


def _shown(plan: operations.Backfill) -> dict[str, Any]:
    first, rest = plan.slots[:_AT_EACH_END], plan.slots[_AT_EACH_END:]
    listed = [
        [cells.clock_time(plan.schedule.local(slot) or slot) for slot in part] for part in (first, rest[-_AT_EACH_END:])
    ]
    between = len(rest[:-_AT_EACH_END])
    return {
        "plan": plan,
        "count": len(plan.slots),
        "first": listed[0],
        "between": between,
        "last": listed[1],
        "warnings": [Wording.of(plan.schedule)(each) for each in plan.warnings],
    }


def cancel_view(visit: Visit, schedule: Schedule) -> HttpResponse:
    if visit.request.method != "POST":
        return HttpResponseRedirect(visit.schedule_url(schedule))
    try:
        count = operations.cancel_backfill(visit.caller, schedule.job_id)
    except SchedulerError as error:
        visit.refuse(str(error))
    else:
        done = ngettext("Cancelled %d run of the backfill.", "Cancelled %d runs of the backfill.", count)
        messages.add_message(visit.request, messages.SUCCESS if count else messages.WARNING, done % count)
    return HttpResponseRedirect(visit.schedule_url(schedule))


def panel(visit: Visit, schedule: Schedule) -> dict[str, Any] | None:
    """For a schedule's page, while some runs of a backfill have not started."""
    unstarted = operations.unfinished_backfill(visit.caller, schedule).filter(status=RunStatus.PENDING, attempt=0)
    if (slot := unstarted.order_by("sequence").values_list("scheduled_for", flat=True).first()) is None:
        return None
    button = cells.button(visit.schedule_url(schedule, "cancel_backfill"), gettext("Cancel what has not started"))
    return {
        "count": unstarted.count(),
        "next": cells.clock_time(schedule.local(slot) or slot),
        "button": visit.may("operate", kind_of(schedule)) and button,
    }
