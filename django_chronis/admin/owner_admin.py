"""The admin of owners: pausing, resuming and erasing everything that one of them has."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import F, QuerySet
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import URLPattern
from django.utils.html import format_html_join
from django.utils.translation import gettext, ngettext
from django.utils.translation import gettext_lazy as _

from django_chronis import operations
from django_chronis.admin.console import cells
from django_chronis.admin.console.columns import (
    BULKY_IN_SCHEDULE,
    Column,
    next_fire,
    schedule_name,
    schedule_status,
    table,
)
from django_chronis.admin.console.listing import ConsoleAdmin
from django_chronis.admin.console.submissions import Once
from django_chronis.admin.console.visit import OF_KIND, Visit, unquoted
from django_chronis.errors import InvalidScheduleError
from django_chronis.models import Change, Owner
from django_chronis.values import label

_LISTED = 20


class OwnerAdmin(ConsoleAdmin):
    """Most owners have no row, so the list is of the paused ones and any other is opened by name."""

    actions = ["resume_owner"]
    change_list_template = "django_chronis/owners.html"

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return any(self.visit(request).may("view", kind) for kind in OF_KIND)

    def has_operate_permission(self, request: HttpRequest) -> bool:
        return may_hold_owners(self.visit(request))

    def get_urls(self) -> list[URLPattern]:
        return [
            self.route("open/", self.open_view, "open"),
            self.route("<object_id>/pause/", partial(self.hold_view, True), "pause"),
            self.route("<object_id>/resume/", partial(self.hold_view, False), "resume"),
            *super().get_urls(),
        ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).filter(paused_at__isnull=False)

    def find(self, request: HttpRequest, object_id: str) -> Any:
        try:
            name = label("owner", unquoted(object_id))
        except InvalidScheduleError as error:
            raise Http404(str(error)) from None
        return self.visit(request).store.all(Owner).filter(pk=name).first() or Owner(name=name)

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        return super().changelist_view(request, {"title": _("Paused owners")})

    def open_view(self, request: HttpRequest) -> HttpResponse:
        if not self.has_view_permission(request):
            raise PermissionDenied
        visit = self.visit(request)
        try:
            return HttpResponseRedirect(visit.url("owner_change", label("owner", request.GET.get("name", "").strip())))
        except InvalidScheduleError as error:
            visit.refuse(str(error))
            return HttpResponseRedirect(visit.url("owner_changelist"))

    def order(self, request: HttpRequest) -> Sequence[str]:
        return ("pk",)

    def columns(self, request: HttpRequest) -> Sequence[Column]:
        visit = self.visit(request)
        return [
            Column("name", _("Owner"), lambda owner: cells.link(visit.url("owner_change", owner.pk), owner.pk)),
            Column("when", _("Paused"), lambda owner: cells.when(owner.paused_at, visit.now)),
            Column("schedules", _("Schedules"), partial(_schedules, visit)),
        ]

    def page(self, visit: Visit, row: Owner) -> HttpResponse:
        page, text = ("owner_resume", _("Resume all")) if row.paused_at else ("owner_pause", _("Pause all"))
        facts = [
            (_("Paused"), row.paused_at and cells.when(row.paused_at, visit.now)),
            (_("Schedules"), _schedules(visit, row)),
            (_("Most active schedules"), row.max_active),
        ]
        return visit.render(
            "owner",
            row.pk,
            self.trail(visit),
            badge=cells.badge("paused" if row.paused_at else "active"),
            is_unknown=not any(
                rows.filter(owner=row.pk).exists() for rows in (visit.store.schedules, visit.store.runs)
            ),
            button=self.has_operate_permission(visit.request) and cells.button(visit.url(page, row.pk), text),
            facts=[(label, value) for label, value in facts if value],
            erase_url=may_erase(visit) and visit.url("owner_delete", row.pk),
            **_owned(visit, row),
        )

    def delete_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> HttpResponse:
        # Not `has_delete_permission`, which would bring Django's own action for deleting rows.
        visit = self.visit(request)
        if not may_erase(visit):
            raise PermissionDenied
        owner = self.find(request, object_id)
        if request.method == "POST":
            return erase(visit, owner.pk)
        back = visit.url("owner_change", owner.pk)
        return visit.render(
            "erase",
            gettext("Erase: %s") % owner.pk,
            [*self.trail(visit), (cells.brief(owner.pk, 60), back)],
            facts=what_goes(visit, owner.pk),
            back=back,
            **_owned(visit, owner),
        )

    def hold_view(self, held: bool, request: HttpRequest, object_id: str) -> HttpResponse:
        if not self.has_operate_permission(request):
            raise PermissionDenied
        owner = self.find(request, object_id)
        if request.method == "POST":
            hold_owners(self.visit(request), [owner.pk], held=held)
        return HttpResponseRedirect(self.visit(request).url("owner_change", owner.pk))

    @admin.action(description=_("Resume their schedules"), permissions=["operate"])
    def resume_owner(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        hold_owners(self.visit(request), [owner.pk for owner in self.chosen(request, queryset)], held=False)


def may_hold_owners(visit: Visit) -> bool:
    """Pausing an owner holds jobs and rules alike, so it takes the right to operate both."""
    return all(visit.may("operate", kind) for kind in OF_KIND)


def hold_owners(visit: Visit, names: Sequence[str], *, held: bool) -> None:
    if not names:
        messages.warning(visit.request, gettext("No owner was chosen, so nothing changed."))
        return
    operation = operations.pause_owner if held else operations.resume_owner
    count = sum(operation(visit.caller, name) for name in names)
    if held:
        told = ngettext("Paused %d schedule, and any made later.", "Paused %d schedules, and any made later.", count)
    else:
        told = ngettext("Released %d schedule.", "Released %d schedules.", count)
    messages.success(visit.request, told % count)


def _owned(visit: Visit, owner: Owner) -> dict[str, Any]:
    """Those of their schedules that the reader may see, the soonest first."""
    rows = visit.store.schedules.filter(owner=owner.pk).with_pauses(visit.now).defer(*BULKY_IN_SCHEDULE)
    for kind, of_kind in OF_KIND.items():
        rows = rows if visit.may("view", kind) else rows.exclude(of_kind)
    found = list(rows.order_by(F("next_slot").asc(nulls_last=True), "id")[: _LISTED + 1])
    columns = [
        Column("name", _("Name"), partial(schedule_name, visit)),
        Column("status", _("Status"), schedule_status),
        Column("next", _("Next fire"), partial(next_fire, visit)),
    ]
    return {"owned": table(columns, found[:_LISTED]), "has_more": len(found) > _LISTED}


def _schedules(visit: Visit, owner: Owner) -> str:
    names = {"job": gettext("Jobs"), "rule": gettext("Rules")}
    links = [
        (visit.url(f"{kind}_changelist", owner=owner.pk), names[kind]) for kind in names if visit.may("view", kind)
    ]
    if visit.may("view", "run"):
        links.append((visit.url("run_changelist", owner=owner.pk, kind="tasks"), gettext("Tasks")))
    return format_html_join(" \N{MIDDLE DOT} ", '<a href="{}">{}</a>', links)


def may_erase(visit: Visit) -> bool:
    """It deletes jobs and rules alike, and shows them first."""
    return all(visit.may(verb, kind) for verb in ("view", "delete") for kind in OF_KIND)


def what_goes(visit: Visit, name: str) -> list[tuple[str, int]]:
    owned = visit.store.schedules.filter(owner=name)
    return [
        (gettext("Jobs"), owned.filter(OF_KIND["job"]).count()),
        (gettext("Rules"), owned.filter(OF_KIND["rule"]).count()),
        (gettext("Runs"), visit.store.runs.filter(schedule__owner=name).count()),
        (gettext("Changes"), visit.store.all(Change).filter(schedule__owner=name).count()),
        (gettext("Tasks"), visit.store.runs.alone().filter(owner=name).count()),
    ]


def erase(visit: Visit, name: str) -> HttpResponse:
    owned, is_first = visit.store.schedules.filter(owner=name), False

    def accept() -> int:
        nonlocal is_first
        is_first = True
        return owned.count()

    # Erasing takes many short transactions, so it cannot share the one that notes the form as sent.
    count = Once(visit).do(accept)
    if is_first:
        count = operations.delete_owner(visit.caller, name)
    elif owned.exists():
        left = gettext("These schedules are still being erased, or were left or made since. Erase them if they stay.")
        messages.warning(visit.request, left)
        return HttpResponseRedirect(visit.url("owner_change", name))
    told = ngettext("Erased the owner and %d schedule.", "Erased the owner and %d schedules.", count)
    messages.success(visit.request, told % count)
    return HttpResponseRedirect(visit.url("owner_changelist"))
