"""Django's change list, kept fast on a large table: no full count, and only the sorts and lookups that it names."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from django.contrib import admin, messages
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.contrib.admin.views.main import ORDER_VAR, PAGE_VAR, ChangeList
from django.core.exceptions import BadRequest, PermissionDenied, ValidationError
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import URLPattern, path
from django.utils.html import format_html
from django.utils.text import capfirst
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from django_chronis.admin.console import themes
from django_chronis.admin.console.columns import Column
from django_chronis.admin.console.signed_out import returning_after_login
from django_chronis.admin.console.visit import Visit, unquoted
from django_chronis.admin.console.wording import Wording
from django_chronis.errors import shown
from django_chronis.models import Run, Schedule
from django_chronis.models.call import job_of
from django_chronis.values import could_be_stored

if TYPE_CHECKING:
    _ModelAdmin = admin.ModelAdmin[Any]
    _Paginator = Paginator[Any]
else:
    _ModelAdmin, _Paginator = admin.ModelAdmin, Paginator

COUNTED = 1000  # Rows past the start of the page. Also the most that one action takes.
SCOPE_VAR = "scope"


class LookAhead(_Paginator):
    """Counts only a little way past the page that is asked for."""

    def __init__(self, rows: QuerySet[Any], per_page: int, page: str) -> None:
        super().__init__(rows, per_page)
        number = int(page) if page.isdecimal() and len(page) < 10 else 1
        self._rows, self._most = rows, max(number - 1, 0) * per_page + COUNTED

    @cached_property
    def count(self) -> int:
        # With its order, so that the database takes the same index as for the page.
        return self._rows.values("pk")[: self._most + 1].count()

    @property
    def more_than(self) -> int | None:
        return self._most if self.count > self._most else None


@dataclass(frozen=True)
class Wanted:
    """One page of a sorted list."""

    start: int
    stop: int
    descending: bool
    is_filtered: bool


Sort = Callable[[QuerySet[Any], Wanted], list[Any]]


class Listing(ChangeList):
    model_admin: "ConsoleAdmin"
    search_note: str | None = None

    def get_filters_params(self, params: Any = None) -> Any:
        return {name: value for name, value in super().get_filters_params(params).items() if name != SCOPE_VAR}

    def get_ordering(self, request: HttpRequest, queryset: QuerySet[Any]) -> list[Any]:
        return list(self.model_admin.order(request))

    def get_ordering_field_columns(self) -> dict[int, Any]:
        """One column at a time: the one that was clicked last."""
        asked = self.params.get(ORDER_VAR, "").split(".")[0]
        for number, cell in enumerate(self.list_display):
            if hasattr(cell, "admin_order_field") and asked.removeprefix("-") == str(number):
                return {number: "desc" if asked.startswith("-") else "asc"}
        return {}

    def get_results(self, request: HttpRequest) -> None:
        super().get_results(request)
        # Equal counts keep Django's search bar from printing one that may have stopped short.
        self.full_result_count, self.show_admin_actions = self.result_count, bool(self.result_count)
        for number, direction in self.get_ordering_field_columns().items():
            cell: Any = self.list_display[number]
            size = self.list_per_page if self.is_paged else self.result_count
            start = (self.page_num - 1) * size if self.is_paged else 0
            wanted = Wanted(start, start + size, direction == "desc", bool(self.query or self.get_filters_params()))
            self.result_list = self.model_admin.sorts(request)[cell.__name__](self.queryset, wanted)
        self.model_admin.prepare(request, list(self.result_list))
        self.search_note = getattr(request, "chronis_search_note", None)

    @property
    def is_paged(self) -> bool:
        return self.multi_page and not (self.show_all and self.can_show_all)

    @property
    def links(self) -> dict[str, str | None]:
        paged, before, after = self.is_paged, self.page_num > 1, self.page_num < self.paginator.num_pages
        return {
            "previous": self.get_query_string({PAGE_VAR: self.page_num - 1}) if paged and before else None,
            "next": self.get_query_string({PAGE_VAR: self.page_num + 1}) if paged and after else None,
            "search_all": self.get_query_string({SCOPE_VAR: "all"}),
        }


class ConsoleAdmin(_ModelAdmin):
    """Read-only, unless a subclass says otherwise. Django's own forms and deletion never touch these models."""

    change_list_template = "django_chronis/list.html"
    empty_value_display = ""
    list_display_links = None
    list_per_page = 50
    show_add_link = True  # For django-unfold.
    show_facets = admin.ShowFacets.NEVER
    show_full_result_count = False
    lookups: tuple[str, ...] = ()

    @property
    def action_form(self) -> Any:  # type: ignore[override]
        return themes.action_form()

    def columns(self, request: HttpRequest) -> Sequence[Column]:
        return ()

    def order(self, request: HttpRequest) -> Sequence[str]:
        return ("-pk",)

    def sorts(self, request: HttpRequest) -> Mapping[str, Sort]:
        """By the name of their column."""
        return {}

    def get_sortable_by(self, request: HttpRequest) -> Any:
        return None  # Whichever columns have a sort.

    def prepare(self, request: HttpRequest, rows: list[Any]) -> None:
        """Fetch what the columns need for a page of rows."""

    def page(self, visit: Visit, row: Any) -> HttpResponse:
        raise Http404

    def visit(self, request: HttpRequest) -> Visit:
        visit: Visit = vars(request).get("chronis_visit") or Visit(request, self.admin_site)
        vars(request)["chronis_visit"] = visit
        return visit

    @property
    def noun(self) -> str:
        return str(self.opts.model_name)

    def trail(self, visit: Visit) -> list[tuple[object, str]]:
        return [(capfirst(self.opts.verbose_name_plural), visit.url(f"{self.noun}_changelist"))]

    @property
    def urls(self) -> list[URLPattern]:
        patterns = self.get_urls()
        for each in patterns:
            each.callback = returning_after_login(self.admin_site, each.callback)
        return patterns

    def route(self, pattern: str, view: Callable[..., HttpResponse], name: str) -> URLPattern:
        return path(pattern, self.admin_site.admin_view(view), name=f"django_chronis_{self.noun}_{name}")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return self.visit(request).store.all(self.model)

    def find(self, request: HttpRequest, object_id: str) -> Any:
        """The whole row, or a 404."""
        key = unquoted(object_id)
        if self._is_key(key) and (rows := list(self.get_queryset(request).defer(None).filter(pk=key))):
            if isinstance(row := rows[0], Schedule | Run):
                self.visit(request).wording = Wording.of(job_of(row) if isinstance(row, Run) else row)
            return row
        raise Http404(f"No {self.noun} has the id {shown(key)}.")

    def _is_key(self, text: str) -> bool:
        try:
            self.opts.pk.run_validators(self.opts.pk.to_python(text))
        except ValidationError:
            return False
        return could_be_stored(text)

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.visit(request).may("view", self.noun)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        return lookup in self.lookups

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[ChangeList]:
        return Listing

    def get_paginator(self, request: HttpRequest, queryset: QuerySet[Any], per_page: int, *_: Any, **__: Any) -> Any:
        return LookAhead(queryset, per_page, request.GET.get(PAGE_VAR, "1"))

    def get_list_display(self, request: HttpRequest) -> Any:
        return [_displayed(column, column.name in self.sorts(request)) for column in self.columns(request)]

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        if not self.has_view_permission(request):
            raise PermissionDenied
        for key in request.POST.getlist(ACTION_CHECKBOX_NAME):
            if not self._is_key(key):
                raise BadRequest(f"{shown(key)} is not the id of a {self.noun}.")
        frame = {"title": capfirst(self.opts.verbose_name_plural), "chronis_theme": themes.installed()}
        return super().changelist_view(request, frame | (extra_context or {}))

    def changeform_view(
        self, request: HttpRequest, object_id: str | None = None, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        if object_id is None or request.method == "POST" or not self.has_view_permission(request):
            raise PermissionDenied
        return self.page(self.visit(request), self.find(request, object_id))

    def history_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> HttpResponse:
        if not self.has_view_permission(request):
            raise PermissionDenied
        return HttpResponseRedirect(self.visit(request).url(f"{self.noun}_change", self.find(request, object_id).pk))

    def delete_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> HttpResponse:
        raise PermissionDenied

    def chosen(self, request: HttpRequest, queryset: QuerySet[Any], named: Sequence[str] = ()) -> list[Any]:
        """The rows that an action is for, or none if they are too many. `named` has those that a question listed."""
        rows = list(queryset[: COUNTED + 1])
        if len(rows) > COUNTED:
            messages.error(request, _("An action takes at most %d rows. Narrow the list and try again.") % COUNTED)
            return []
        # Django applies the list's filters again, and silently drops the rows that no longer pass them.
        if count := len({*request.POST.getlist(ACTION_CHECKBOX_NAME), *named} - {str(row.pk) for row in rows}):
            left = ngettext(
                "%d selected row was left alone: it has been changed or deleted, and is no longer in this list.",
                "%d selected rows were left alone: they have been changed or deleted, and are no longer in this list.",
                count,
            )
            messages.warning(request, left % count)
        return rows


def _displayed(column: Column, is_sortable: bool) -> Callable[[Any], object]:
    @admin.display(description=str(column.heading), ordering=column.name if is_sortable else None)
    def cell(row: Any) -> object:
        value = column.cell(row)  # Django writes the cell's own tag, so the label goes inside it.
        return format_html('<div data-label="{}">{}</div>', column.label, value) if column.label else value

    cell.__name__ = column.name  # Django makes the column's CSS class from it.
    return cell
