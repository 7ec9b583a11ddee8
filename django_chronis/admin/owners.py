"""The admin of owners: pausing and resuming everything that one of them has."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseNotAllowed, HttpResponseRedirect
from django.urls import URLPattern
from django.utils.html import format_html_join
from django.utils.translation import gettext, ngettext
from django.utils.translation import gettext_lazy as _

from django_chronis import operations
from django_chronis.admin import cells
from django_chronis.admin.listing import ConsoleAdmin
from django_chronis.admin.tables import Column
from django_chronis.admin.visit import OF_KIND, Visit
from django_chronis.models import Owner


class PausedFilter(admin.SimpleListFilter):
    title = _("status")
    parameter_name = "status"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        return [("paused", _("Paused"))]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(paused_at__isnull=False) if self.value() else queryset


class OwnerAdmin(ConsoleAdmin):
    actions = ["pause_owner", "resume_owner"]
    list_filter = (PausedFilter,)
    lookups = ("status",)
    search_fields = ("name",)
    search_help_text = _("The start of an owner's name.")

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return any(self.visit(request).may("view", kind) for kind in OF_KIND)

    def has_operate_permission(self, request: HttpRequest) -> bool:
        """Pausing an owner holds jobs and rules alike, so it takes the right to do both."""
        return all(self.visit(request).may("operate", kind) for kind in OF_KIND)

    def get_urls(self) -> list[URLPattern]:
        return [
            self.route("<object_id>/pause/", partial(self.hold_view, True), "pause"),
            self.route("<object_id>/resume/", partial(self.hold_view, False), "resume"),
            *super().get_urls(),
        ]

    def get_search_results(self, request: HttpRequest, queryset: QuerySet[Any], search_term: str) -> Any:
        text = search_term.strip()
        return queryset.filter(name__range=(text, text + "\U0010ffff")) if text else queryset, False

    def order(self, request: HttpRequest) -> Sequence[str]:
        return ("pk",)

    def columns(self, request: HttpRequest) -> Sequence[Column]:
        visit = self.visit(request)
        return [
            Column("name", _("Owner"), lambda owner: cells.link(visit.url("owner_change", owner.pk), owner.pk)),
            Column("status", _("Status"), _badge),
            Column("when", _("Paused"), lambda owner: cells.when(owner.paused_at, visit.now)),
            Column("schedules", _("Schedules"), partial(_schedules, visit)),
        ]

    def page(self, visit: Visit, row: Owner) -> HttpResponse:
        page, label = ("owner_resume", _("Resume all")) if row.paused_at else ("owner_pause", _("Pause all"))
        facts = [
            (_("Paused"), row.paused_at and cells.when(row.paused_at, visit.now)),
            (_("Schedules"), _schedules(visit, row)),
            (_("Most active schedules"), row.max_active),
        ]
        return visit.render(
            "owner",
            row.pk,
            self.trail(visit),
            badge=_badge(row),
            button=self.has_operate_permission(visit.request) and cells.button(visit.url(page, row.pk), label),
            facts=[(label, value) for label, value in facts if value],
        )

    def hold_view(self, held: bool, request: HttpRequest, object_id: str) -> HttpResponse:
        if not self.has_operate_permission(request):
            raise PermissionDenied
        owner = self.find(request, object_id)
        if request.method != "POST":
            return HttpResponseNotAllowed(["POST"])
        self._hold(request, [owner], held=held)
        return HttpResponseRedirect(self.visit(request).url("owner_change", owner.pk))

    @admin.action(description=_("Pause all their schedules"), permissions=["operate"])
    def pause_owner(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        self._hold(request, self.chosen(request, queryset), held=True)

    @admin.action(description=_("Resume their schedules"), permissions=["operate"])
    def resume_owner(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        self._hold(request, self.chosen(request, queryset), held=False)

    def _hold(self, request: HttpRequest, owners: list[Owner], *, held: bool) -> None:
        operation = operations.pause_owner if held else operations.resume_owner
        count = sum(operation(self.visit(request).door, owner.pk) for owner in owners)
        if held:
            told = ngettext(
                "Paused %d schedule, and any made later.", "Paused %d schedules, and any made later.", count
            )
        else:
            told = ngettext("Released %d schedule.", "Released %d schedules.", count)
        if owners:
            messages.success(request, told % count)


def _badge(owner: Owner) -> str:
    return cells.badge("paused" if owner.paused_at else "active")


def _schedules(visit: Visit, owner: Owner) -> str:
    names = {"job": gettext("Jobs"), "rule": gettext("Rules")}
    links = [
        (visit.url(f"{kind}_changelist", owner=owner.pk), names[kind]) for kind in names if visit.may("view", kind)
    ]
    return format_html_join(" \N{MIDDLE DOT} ", '<a href="{}">{}</a>', links)
