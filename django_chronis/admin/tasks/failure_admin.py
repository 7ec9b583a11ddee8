"""The Failures page, and the page that counts the runs that match a filter and then acts on them all."""

import json
from functools import partial
from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.admin.helpers import AdminForm
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import URLPattern
from django.utils.translation import gettext, ngettext, ngettext_lazy
from django.utils.translation import gettext_lazy as _

from django_chronis import operations
from django_chronis.admin.console import cells
from django_chronis.admin.console.columns import Column, table
from django_chronis.admin.console.form_fields import Line, show_refusal
from django_chronis.admin.console.listing import ConsoleAdmin
from django_chronis.admin.console.visit import Visit
from django_chronis.errors import SchedulerError
from django_chronis.models import BulkAction
from django_chronis.operations import CANCEL, RETRY, RunFilter
from django_chronis.runs.failure_groups import FailureGroup

_GROUPS = 100
A_REQUEST = 5000  # Runs. The page then sends its form again, so that no request outlasts a web server's patience.
_TITLES = {RETRY: _("Run failures again"), CANCEL: _("Cancel what waits")}
_EFFECTS = {
    RETRY: _("Each failed run that matches runs again, with all of its retries. A workflow goes on from its failure."),
    CANCEL: _(
        "Each task, run and one-shot job that matches and has yet to start is cancelled, whenever it is due. "
        "Runs under way go on, and recurring jobs keep their later slots."
    ),
}
_DONE = {
    RETRY: ngettext_lazy("%d run will run again.", "%d runs will run again."),
    CANCEL: ngettext_lazy("Cancelled %d run.", "Cancelled %d runs."),
}


class FilterForm(forms.Form):
    function = Line(_("Function"), _("An empty box matches everything."))
    error = Line(_("Error"), _("The class of the latest error, such as ConnectionError."))
    queue = Line(_("Queue"))
    owner = Line(_("Owner"))
    as_of = forms.DateTimeField(required=False)
    counted = forms.CharField(required=False)  # The boxes as they were when the runs were counted.


class FailureAdmin(ConsoleAdmin):
    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return any(self.visit(request).may("view", model) for model in ("job", "run"))

    def get_urls(self) -> list[URLPattern]:
        return [
            self.route("", self.changelist_view, "changelist"),
            *(self.route(f"{action}/", partial(self.action_view, action), action) for action in (RETRY, CANCEL)),
        ]

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        if not self.has_view_permission(request):
            raise PermissionDenied
        visit = self.visit(request)
        groups, count = operations.failure_groups(visit.store, _GROUPS)
        return visit.render(
            "failures",
            _("Failures"),
            [],
            groups=table(_group_columns(visit), groups),
            others=count - len(groups),
            links=[cells.link(visit.url(f"failure_{action}"), f"{title}…") for action, title in _TITLES.items()]
            if visit.may("operate", "job")
            else [],
            actions=table(_audit_columns(visit), visit.store.all(BulkAction).order_by("-id")[:20]),
        )

    def action_view(self, action: str, request: HttpRequest) -> HttpResponse:
        visit, posted = self.visit(request), request.method == "POST"
        visit.require("operate", "job")
        form, back = FilterForm(request.POST if posted else request.GET), visit.url("failure_changelist")
        shown: dict[str, Any] = {}
        boxes = ["function", "error", "queue", "owner"]
        if form.is_valid():
            data = form.cleaned_data
            labels = {name: data[name] for name in boxes}
            goes_ahead = (
                posted and "confirmed" in request.POST and data["as_of"] and data["counted"] == json.dumps(labels)
            )
            try:
                wanted = RunFilter(min(data["as_of"], visit.now) if goes_ahead else visit.now, **labels)
            except SchedulerError as error:
                show_refusal(form, error)
            else:
                if goes_ahead and _act(visit, action, wanted):
                    return HttpResponseRedirect(back)
                if "confirmed" in request.POST and not goes_ahead:
                    messages.warning(request, gettext("You changed the filter, so nothing was done. Check its count."))
                shown = {
                    "count": operations.count_matching(visit.caller, action, wanted),
                    "as_of": wanted.as_of.isoformat(),
                    "counted": json.dumps(labels),
                    "goes_on": goes_ahead,
                }
        return visit.render(
            "bulk_action",
            _TITLES[action],
            self.trail(visit),
            effect=_EFFECTS[action],
            cancels=action == CANCEL,
            form=form,
            fieldsets=AdminForm(form, [(None, {"fields": boxes})], {}),  # type: ignore[arg-type]
            back=back,
            **shown,
        )


def _act(visit: Visit, action: str, wanted: RunFilter) -> bool:
    """Whether nothing is left to do."""
    result = operations.act_on_matching(visit.caller, action, wanted, most=A_REQUEST)
    if result.is_over:
        done = visit.store.all(BulkAction).filter(at=wanted.as_of, action=action, **wanted.labels)
        messages.success(visit.request, _DONE[action] % sum(done.values_list("count", flat=True)))
    if result.is_over and (count := result.left_alone):
        left = ngettext(
            "%d was left alone. Its own page says why.", "%d were left alone. Their own pages say why.", count
        )
        messages.warning(visit.request, left % count)
    return result.is_over


def _group_columns(visit: Visit) -> list[Column]:
    may_view, may_operate = visit.may("view", "run"), visit.may("operate", "job")

    def example(group: FailureGroup) -> str:
        url = visit.url("run_change", group.example_run_id) if may_view else None
        return cells.link(url, cells.brief(group.example.removeprefix(f"{group.error}: ")))

    def button(group: FailureGroup) -> str:
        url = visit.url("failure_retry", function=group.function, error=group.error)
        return cells.link(url, gettext("Run again…")) if may_operate else ""

    return [
        Column("name", _("Function and error"), lambda group: cells.stacked(group.function, group.error)),
        Column("count", _("Runs"), lambda group: cells.figure(group.count)),
        Column("when", _("First seen"), lambda group: cells.when(group.first_seen, visit.now)),
        Column("when", _("Last seen"), lambda group: cells.when(group.last_seen, visit.now)),
        Column("detail", _("Example"), example),
        Column("buttons", "", button),
    ]


def _audit_columns(visit: Visit) -> list[Column]:
    def what(row: BulkAction) -> str:
        fields = FilterForm.base_fields
        labels = [f"{fields[name].label}: {text}" for name in fields if (text := getattr(row, name, None))]
        return cells.stacked(_TITLES[row.action], *labels)

    return [
        Column("when", _("When"), lambda row: cells.when(row.at, visit.now)),
        Column("detail", _("What"), what),
        Column("count", _("Runs"), lambda row: cells.figure(row.count)),
        Column("who", _("Who"), lambda row: row.actor or cells.NOTHING),
        Column("door", _("Through"), lambda row: row.door),
    ]
