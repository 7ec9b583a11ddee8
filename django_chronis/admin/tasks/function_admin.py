"""The Functions page: how often each one runs, fails, takes and waits."""

from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern
from django.utils import timezone
from django.utils.formats import number_format
from django.utils.html import escape, format_html
from django.utils.safestring import mark_safe
from django.utils.translation import gettext as _

from django_chronis import operations
from django_chronis.admin.console import cells
from django_chronis.admin.console.columns import Column, table
from django_chronis.admin.console.listing import ConsoleAdmin
from django_chronis.admin.console.visit import Visit
from django_chronis.monitoring.function_states import FunctionState


class FunctionAdmin(ConsoleAdmin):
    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return any(self.visit(request).may("view", model) for model in ("job", "run"))

    def get_urls(self) -> list[URLPattern]:
        return [self.route("", self.changelist_view, "changelist")]

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        if not self.has_view_permission(request):
            raise PermissionDenied
        visit, window = self.visit(request), "day" if request.GET.get("over") == "day" else "hour"
        states = operations.function_states(visit.store, window, visit.now)
        return visit.render(
            "functions",
            _("Functions"),
            [],
            window=window,
            since=states and cells.clock_time(timezone.localtime(states[0].periods[0][0])),
            functions=table(_columns(visit), states),
        )


def _columns(visit: Visit) -> list[Column]:
    failures_url = visit.url("failure_changelist")
    may_view, may_operate = visit.may("view", "run"), visit.may("operate", "job")
    hours: dict[Any, str] = {}

    def name(state: FunctionState) -> str:
        return cells.link(visit.url("run_changelist", function=state.name) if may_view else None, state.name)

    def failed(state: FunctionState) -> str:
        if not state.failed:
            return "0 %" if state.runs else cells.NOTHING
        share = 100 * state.failed / state.runs
        # Rounding must not turn a few into none, or most into all.
        text = "< 0.1" if share < 0.1 else "> 99.9" if 99.9 < share < 100 else number_format(round(share, 1))
        return cells.stacked(cells.link(failures_url, f"{text} %"), cells.figure(state.failed))

    def rate(state: FunctionState) -> str:
        digits = 0 if state.runs_a_minute >= 100 else 1 if state.runs_a_minute >= 1 or not state.runs else 3
        rounded = number_format(round(state.runs_a_minute, digits), digits, force_grouping=True)
        return cells.stacked(rounded, _("%s in all") % cells.figure(state.runs))

    def chart(state: FunctionState) -> str:
        top, width, bars = max(each[1] for each in state.periods) or 1, 96 // len(state.periods), []
        for number, (start, runs, failures) in enumerate(state.periods):
            label = hours.get(start) or hours.setdefault(start, f"{timezone.localtime(start):%H:%M %Z}")
            for tone, count in ("busy", runs), ("bad", failures):
                if count:
                    height = max(round(24 * count / top), 2)
                    bars.append(
                        f'<rect class="chronis-{tone}" x="{number * width}" y="{24 - height}" width="{width - 1}" '
                        f'height="{height}"><title>{escape(label)}: {failures}/{runs}</title></rect>'
                    )
        return format_html(
            '<svg width="96" height="24" role="img" aria-label="{}"><line x2="96" y1="23.5" y2="23.5"/>{}</svg>',
            spoken,
            mark_safe("".join(bars)),
        )

    def button(state: FunctionState) -> str:
        if not (may_operate and state.waiting):
            return ""
        return cells.link(visit.url("failure_cancel", function=state.name), _("Cancel…"))

    spoken = _("Runs and failures in each period")
    return [
        Column("name", _("Function"), name),
        Column("rate", _("Runs a minute"), rate),
        Column("failed", _("Failed"), failed),
        Column("took", _("Median duration"), lambda state: _times(state.median_duration, state.p95_duration)),
        Column("took", _("Median wait"), lambda state: _times(state.median_wait, state.p95_wait)),
        Column("waiting", _("Waiting now"), lambda state: cells.figure(state.waiting)),
        Column("chart", _("Runs"), chart),
        Column("buttons", "", button),
    ]


def _times(median: float | None, p95: float | None) -> str:
    if median is None or p95 is None:
        return cells.NOTHING
    return cells.stacked(cells.length(median), _("p95 %s") % cells.length(p95))
