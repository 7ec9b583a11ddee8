"""The admin of jobs and of rules: their lists, their forms and their buttons."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.contrib.admin.views.main import SEARCH_VAR
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect, JsonResponse
from django.urls import URLPattern
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from django_chronis.admin.console import cells, filters
from django_chronis.admin.console.columns import (
    BULKY_IN_SCHEDULE,
    Column,
    Strips,
    next_fire,
    schedule_name,
    schedule_status,
)
from django_chronis.admin.console.confirmations import (
    CANCEL,
    DELETE,
    PAUSE,
    PAUSE_SELECTION,
    RESUME,
    RUN_NOW,
    SNOOZE,
    UNSNOOZE,
    Action,
    ask,
    form_for,
    perform,
)
from django_chronis.admin.console.form_fields import show_refusal
from django_chronis.admin.console.listing import ConsoleAdmin, Sort
from django_chronis.admin.console.visit import OF_KIND, Visit
from django_chronis.admin.owner_admin import hold_owners, may_hold_owners
from django_chronis.admin.schedules.backfill_page import backfill_view, cancel_view
from django_chronis.admin.schedules.overview import history, overview
from django_chronis.admin.schedules.schedule_forms import JobForm, RuleForm, ScheduleForm
from django_chronis.admin.schedules.skip_pages import skip_view, unskip_view
from django_chronis.admin.schedules.sorts import by_name, by_next_fire
from django_chronis.admin.timing.timing_form import TimingForm
from django_chronis.admin.timing.timing_preview import preview
from django_chronis.errors import SchedulerError
from django_chronis.models import Schedule
from django_chronis.models.schedule import ScheduleQuerySet
from django_chronis.operations import owner_note
from django_chronis.runs.stored_tasks import task_with_id
from django_chronis.statuses import JobStatus


class _RefusedInForm(Exception):
    """The form has the message, and is to be shown again."""


def _minding(form: forms.Form | None, action: Action, schedule: Schedule) -> Action:
    """The action, with a refusal of one of the form's fields shown beside it, and not on the next page."""
    if form is None:
        return action

    def perform(*args: Any, **options: Any) -> object:
        try:
            return action.perform(*args, **options)
        except SchedulerError as error:
            if error.field not in form.fields:
                raise
            show_refusal(form, error, about=schedule)
            raise _RefusedInForm from error

    return replace(action, perform=perform)


class ScheduleAdmin(ConsoleAdmin):
    schedule_form: type[ScheduleForm]
    lookups = ("status", "outcome", "function", "declared", *filters.LabelFilter.boxes)
    search_fields = ("name",)
    actions = [
        "pause",
        "pause_until",
        "resume",
        "snooze_hour",
        "snooze",
        "unsnooze",
        "run_now",
        "cancel",
        "pause_owner",
        "resume_owner",
        "delete_selected",
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        rows = ScheduleQuerySet(self.model, using=(visit := self.visit(request)).store.alias)
        return rows.filter(OF_KIND[self.noun]).with_pauses(visit.now).defer(*BULKY_IN_SCHEDULE)

    def get_search_results(self, request: HttpRequest, queryset: QuerySet[Any], search_term: str) -> Any:
        text = search_term.strip()
        return filters.search_schedules(request, queryset, text) if text else queryset, False

    def columns(self, request: HttpRequest) -> Sequence[Column]:
        visit = self.visit(request)
        return [
            Column("name", _("Name"), partial(schedule_name, visit)),
            Column("status", _("Status"), schedule_status),
            Column("timing", _("Timing"), lambda row: row.description()),
            Column("next", _("Next fire"), partial(next_fire, visit)),
            Column("strip", _("Latest runs"), self._strips(request).cell),
        ]

    def sorts(self, request: HttpRequest) -> Mapping[str, Sort]:
        return {"name": by_name, "next": partial(by_next_fire, self.visit(request), self.noun)}

    def prepare(self, request: HttpRequest, rows: list[Any]) -> None:
        self._strips(request).load(rows)

    def _strips(self, request: HttpRequest) -> Strips:
        strips: Strips = vars(request).setdefault("chronis_strips", Strips(self.visit(request)))
        return strips

    def history_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> HttpResponse:
        visit = self.visit(request)
        visit.require("view", self.noun)
        schedule = self.find(request, object_id)
        return visit.render("changes", gettext("Changes"), self.trail_to(visit, schedule), **history(visit, schedule))

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.visit(request).may("add", self.noun)

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.visit(request).may("change", self.noun)

    def changeform_view(
        self, request: HttpRequest, object_id: str | None = None, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        visit, posted = self.visit(request), request.method == "POST"
        visit.require("add" if object_id is None else "change" if posted else "view", self.noun)
        schedule = None if object_id is None else self.find(request, object_id)
        context = overview(visit, schedule) if schedule and not posted else {}
        if schedule is None or self.has_change_permission(request):
            form = self.schedule_form(visit, schedule, request.POST if posted else None)
            if posted and "_preview" not in request.POST and form.is_valid() and (saved := form.save()):
                return self._after_saving(visit, saved)
            context |= {
                "form": form,
                "fieldsets": form.fieldsets(),
                "preview": preview(form),
                "previewed_fields": " ".join(TimingForm.base_fields),
                "preview_url": visit.url(f"{self.noun}_preview", schedule and schedule.pk),
                "form_url": visit.schedule_url(schedule) if schedule else request.path,
            }
        if schedule and self.has_delete_permission(request):
            context["delete_url"] = visit.schedule_url(schedule, "delete")
        title = cells.brief(schedule.name, 120) if schedule else gettext("Add %s") % self.opts.verbose_name
        return visit.render("schedule", title, self.trail(visit), schedule=schedule, noun=self.noun, **context)

    def _after_saving(self, visit: Visit, schedule: Schedule) -> HttpResponse:
        told = {"name": cells.brief(schedule.name, 80), "timing": schedule.description()}
        messages.success(visit.request, gettext("Saved “%(name)s”: %(timing)s.") % told)
        if schedule.status == JobStatus.CANCELLED:
            messages.warning(visit.request, gettext("It is cancelled, and stays so until you start it again."))
        elif schedule.next_slot is None and "_end" in visit.request.POST:
            messages.warning(visit.request, gettext("It will not fire again."))
        if "_addanother" in visit.request.POST or not visit.may("view", self.noun):
            return HttpResponseRedirect(visit.url(f"{self.noun}_add"))
        return HttpResponseRedirect(visit.schedule_url(schedule))

    def preview_view(self, request: HttpRequest, object_id: str | None = None) -> HttpResponse:
        visit = self.visit(request)
        visit.require("add" if object_id is None else "change", self.noun)
        schedule = None if object_id is None else self.find(request, object_id)
        return JsonResponse(preview(TimingForm(visit, schedule, request.POST or request.GET)))

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.visit(request).may("delete", self.noun)

    def has_operate_permission(self, request: HttpRequest) -> bool:
        return self.visit(request).may("operate", self.noun)

    def has_hold_permission(self, request: HttpRequest) -> bool:
        return may_hold_owners(self.visit(request))

    def get_urls(self) -> list[URLPattern]:
        single = (PAUSE, RESUME, SNOOZE, UNSNOOZE, RUN_NOW, CANCEL)
        return [
            self.route("preview/", self.preview_view, "preview"),
            self.route("<object_id>/preview/", self.preview_view, "preview"),
            *(self.route(f"<object_id>/{each.name}/", partial(self.action_view, each), each.name) for each in single),
            self.route("<object_id>/skip/", self.skip_view, "skip"),
            self.route("<object_id>/unskip/", self.unskip_view, "unskip"),
            self.route("<object_id>/backfill/", self.backfill_view, "backfill"),
            self.route("<object_id>/cancel-backfill/", self.cancel_backfill_view, "cancel_backfill"),
            *super().get_urls(),
        ]

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        self.visit(request).list_query = request.GET.urlencode()
        return super().changelist_view(request, extra_context)

    def trail(self, visit: Visit) -> list[tuple[object, str]]:
        return [(label, visit.list_url(self.noun)) for label, _url in super().trail(visit)]

    def trail_to(self, visit: Visit, schedule: Schedule) -> list[tuple[object, str]]:
        return [*self.trail(visit), (cells.brief(schedule.name, 60), visit.schedule_url(schedule))]

    def delete_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> HttpResponse:
        try:
            return self.action_view(DELETE, request, object_id)
        except Http404:
            visit = self.visit(request)
            if not self._is_key(object_id) or visit.store.schedules.filter(pk=object_id).exists():
                raise
            messages.warning(request, gettext("That %s is already deleted.") % self.opts.verbose_name)
            return HttpResponseRedirect(visit.list_url(self.noun))

    def action_view(self, action: Action, request: HttpRequest, object_id: str) -> HttpResponse:
        visit, posted = self.visit(request), request.method == "POST"
        visit.require(action.verb, self.noun)
        schedule = self.find(request, object_id)
        form = form_for(visit, action, request.POST if posted else None, schedule)
        if posted and (form is None or form.is_valid()):
            with suppress(_RefusedInForm):
                self._perform(visit, _minding(form, action, schedule), [schedule], **(form.options() if form else {}))
                gone = action is DELETE
                return HttpResponseRedirect(visit.list_url(self.noun) if gone else visit.schedule_url(schedule))
        return ask(visit, action, [schedule], form, self.trail_to(visit, schedule))

    def skip_view(self, request: HttpRequest, object_id: str) -> HttpResponse:
        visit = self.visit(request)
        visit.require("operate", self.noun)
        schedule = self.find(request, object_id)
        return skip_view(visit, schedule, self.trail_to(visit, schedule))

    def unskip_view(self, request: HttpRequest, object_id: str) -> HttpResponse:
        visit = self.visit(request)
        visit.require("operate", self.noun)
        return unskip_view(visit, self.find(request, object_id))

    def backfill_view(self, request: HttpRequest, object_id: str) -> HttpResponse:
        visit = self.visit(request)
        visit.require("operate", self.noun)
        schedule = self.find(request, object_id)
        return backfill_view(visit, schedule, self.trail_to(visit, schedule))

    def cancel_backfill_view(self, request: HttpRequest, object_id: str) -> HttpResponse:
        visit = self.visit(request)
        visit.require("operate", self.noun)
        return cancel_view(visit, self.find(request, object_id))

    def _perform(self, visit: Visit, action: Action, schedules: list[Schedule], **options: Any) -> None:
        changed: Any = perform(visit, action, schedules, **options)
        if action is DELETE and changed:
            self._log_deleted(visit, changed)

    def _log_deleted(self, visit: Visit, schedules: list[Schedule]) -> None:
        """Their own changes have gone with them. The note lets `delete_owner` find the entries."""
        from django.contrib.admin.models import DELETION, LogEntry

        user: Any = visit.request.user
        for owner in {each.owner for each in schedules}:
            own: Any = [each for each in schedules if each.owner == owner]
            LogEntry.objects.log_actions(user.pk, own, DELETION, owner_note(owner))

    def _at_once(self, request: HttpRequest, queryset: QuerySet[Any], action: Action, **options: Any) -> None:
        self._perform(self.visit(request), action, self.chosen(request, queryset), **options)

    def _after_asking(
        self, request: HttpRequest, queryset: QuerySet[Any], action: Action, **options: Any
    ) -> HttpResponse | None:
        # The rows that the page named, in one field: Django takes only a thousand fields.
        visit, named = self.visit(request), []
        if "chosen" in request.POST:
            named = [key for key in request.POST["chosen"].split(",") if self._is_key(key)]
            queryset = queryset.filter(pk__in=named)
            if action is DELETE and not visit.store.schedules.filter(pk__in=named).exists():
                messages.warning(request, gettext("What you selected is already deleted."))
                return None
        if not (schedules := self.chosen(request, queryset, named)):
            return None
        answered = any(name in request.POST for name in ("post", "duration", "until"))
        form = form_for(visit, action, request.POST if answered else None)
        if answered and (form is None or form.is_valid()):
            self._perform(visit, action, schedules, **options, **(form.options() if form else {}))
            return None
        hidden = {
            "action": request.POST["action"],
            ACTION_CHECKBOX_NAME: str(schedules[0].pk),
            "select_across": "1",
            "chosen": ",".join(str(each.pk) for each in schedules),
        }
        return ask(visit, action, schedules, form, self.trail(visit), hidden)

    @admin.action(description=_("Pause"), permissions=["operate"])
    def pause(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        self._at_once(request, queryset, PAUSE_SELECTION)

    @admin.action(description=_("Pause, with an end or a note…"), permissions=["operate"])
    def pause_until(self, request: HttpRequest, queryset: QuerySet[Any]) -> HttpResponse | None:
        return self._after_asking(request, queryset, PAUSE_SELECTION)

    @admin.action(description=_("Resume"), permissions=["operate"])
    def resume(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        self._at_once(request, queryset, RESUME)

    @admin.action(description=_("Snooze for an hour"), permissions=["operate"])
    def snooze_hour(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        self._at_once(request, queryset, SNOOZE, duration="1h", only_later=True)

    @admin.action(description=_("Snooze…"), permissions=["operate"])
    def snooze(self, request: HttpRequest, queryset: QuerySet[Any]) -> HttpResponse | None:
        return self._after_asking(request, queryset, SNOOZE, only_later=True)

    @admin.action(description=_("Undo snooze"), permissions=["operate"])
    def unsnooze(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        self._at_once(request, queryset, UNSNOOZE)

    @admin.action(description=_("Run now"), permissions=["operate"])
    def run_now(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        self._at_once(request, queryset, RUN_NOW)

    @admin.action(description=_("Cancel"), permissions=["operate"])
    def cancel(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        self._at_once(request, queryset, CANCEL)

    @admin.action(description=_("Pause everything of their owners"), permissions=["hold"])
    def pause_owner(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        hold_owners(self.visit(request), self._owners(request, queryset), held=True)

    @admin.action(description=_("Resume their owners"), permissions=["hold"])
    def resume_owner(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        hold_owners(self.visit(request), self._owners(request, queryset), held=False)

    def _owners(self, request: HttpRequest, queryset: QuerySet[Any]) -> list[str]:
        return sorted({each.owner for each in self.chosen(request, queryset) if each.owner})

    @admin.action(description=_("Delete, with all history…"), permissions=["delete"])
    def delete_selected(self, request: HttpRequest, queryset: QuerySet[Any]) -> HttpResponse | None:
        return self._after_asking(request, queryset, DELETE)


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
