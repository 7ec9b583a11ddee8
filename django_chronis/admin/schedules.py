"""The admin of jobs and of rules, and their lists."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from django.contrib.admin.views.main import SEARCH_VAR
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from django_chronis.admin import filters, sorting, tables
from django_chronis.admin.listing import Sort
from django_chronis.admin.schedule_editing import EditingAdmin
from django_chronis.admin.schedule_forms import JobForm, RuleForm
from django_chronis.admin.schedule_operating import OperatingAdmin
from django_chronis.admin.schedule_page import history
from django_chronis.admin.tables import Column
from django_chronis.admin.visit import OF_KIND
from django_chronis.models.schedule import ScheduleQuerySet
from django_chronis.operations.tasks import task_with_id


class ScheduleAdmin(EditingAdmin, OperatingAdmin):
    lookups = ("status", "outcome", "function", "declared", *filters.LabelFilter.boxes)
    search_fields = ("name",)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        rows = ScheduleQuerySet(self.model, using=(visit := self.visit(request)).store.alias)
        return rows.filter(OF_KIND[self.noun]).with_pauses(visit.now).defer(*tables.BULKY_IN_SCHEDULE)

    def get_search_results(self, request: HttpRequest, queryset: QuerySet[Any], search_term: str) -> Any:
        text = search_term.strip()
        return filters.search_schedules(request, queryset, text) if text else queryset, False

    def columns(self, request: HttpRequest) -> Sequence[Column]:
        visit = self.visit(request)
        return [
            Column("name", _("Name"), partial(tables.schedule_name, visit)),
            Column("status", _("Status"), tables.schedule_status),
            Column("timing", _("Timing"), lambda row: row.description()),
            Column("next", _("Next fire"), partial(tables.next_fire, visit)),
            Column("strip", _("Latest runs"), self._strips(request).cell),
        ]

    def sorts(self, request: HttpRequest) -> Mapping[str, Sort]:
        return {"name": sorting.by_name, "next": partial(sorting.by_next_fire, self.visit(request), self.noun)}

    def prepare(self, request: HttpRequest, rows: list[Any]) -> None:
        self._strips(request).load(rows)

    def _strips(self, request: HttpRequest) -> tables.Strips:
        strips: tables.Strips = vars(request).setdefault("chronis_strips", tables.Strips(self.visit(request)))
        return strips

    def history_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> HttpResponse:
        visit = self.visit(request)
        visit.require("view", self.noun)
        schedule = self.find(request, object_id)
        return visit.render("changes", gettext("Changes"), self.trail_to(visit, schedule), **history(visit, schedule))


class JobAdmin(ScheduleAdmin):
    schedule_form = JobForm
    lookups = (*ScheduleAdmin.lookups, "tasks")
    list_filter = (
        filters.TaskFilter,
        filters.StatusFilter,
        filters.OutcomeFilter,
        filters.LabelFilter,
        filters.DeclaredFilter,
        filters.FunctionFilter,
    )

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        """A search for a task's id leads to its run."""
        visit, text = self.visit(request), request.GET.get(SEARCH_VAR, "").strip()
        if text and self.has_view_permission(request):
            for key in task_with_id(visit.caller, text).values_list("pk", flat=True):
                return HttpResponseRedirect(visit.url("run_change", key))
        return super().changelist_view(request, extra_context)


class RuleAdmin(ScheduleAdmin):
    schedule_form = RuleForm
    lookups = ("status", "outcome", *filters.LabelFilter.boxes)
    list_filter = (filters.StatusFilter, filters.OutcomeFilter, filters.LabelFilter)

    def order(self, request: HttpRequest) -> Sequence[str]:
        # Every rule's function is NULL. Naming it lets PostgreSQL read them from its index, newest first.
        return ("-function", "-pk")
