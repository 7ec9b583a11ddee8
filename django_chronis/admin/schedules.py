"""The admin of jobs and of rules."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from django.contrib import admin, messages
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect, JsonResponse
from django.urls import URLPattern
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from django_chronis.admin import actions, backfill, cells, filters, skips, sorting, tables
from django_chronis.admin.actions import Action
from django_chronis.admin.listing import ConsoleAdmin, Sort
from django_chronis.admin.owners import hold_owners, may_hold_owners
from django_chronis.admin.schedule_forms import JobForm, RuleForm, ScheduleForm
from django_chronis.admin.schedule_page import history, overview
from django_chronis.admin.tables import Column
from django_chronis.admin.timing_form import TimingForm
from django_chronis.admin.timing_preview import preview
from django_chronis.admin.visit import OF_KIND, Visit
from django_chronis.models import Schedule
from django_chronis.operations import owner_note


class ScheduleAdmin(ConsoleAdmin):
    schedule_form: type[ScheduleForm]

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
    lookups = ("status", "outcome", "function", "declared", *filters.LabelFilter.boxes)
    search_fields = ("name",)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.visit(request).may("add", self.noun)

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.visit(request).may("change", self.noun)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.visit(request).may("delete", self.noun)

    def has_operate_permission(self, request: HttpRequest) -> bool:
        return self.visit(request).may("operate", self.noun)

    def has_hold_permission(self, request: HttpRequest) -> bool:
        return may_hold_owners(self.visit(request))

    def get_urls(self) -> list[URLPattern]:
        single = (actions.PAUSE, actions.RESUME, actions.SNOOZE, actions.UNSNOOZE, actions.RUN_NOW, actions.CANCEL)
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

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).filter(OF_KIND[self.noun]).defer(*tables.BULKY_IN_SCHEDULE)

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

    def _trail_to(self, visit: Visit, schedule: Schedule) -> list[tuple[object, str]]:
        return [*self.trail(visit), (cells.brief(schedule.name, 60), visit.schedule_url(schedule))]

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
                "form_url": request.path,
            }
        if schedule and self.has_delete_permission(request):
            context["delete_url"] = visit.schedule_url(schedule, "delete")
        title = cells.brief(schedule.name, 120) if schedule else gettext("Add %s") % self.opts.verbose_name
        return visit.render("schedule", title, self.trail(visit), schedule=schedule, noun=self.noun, **context)

    def _after_saving(self, visit: Visit, schedule: Schedule) -> HttpResponse:
        told = {"name": cells.brief(schedule.name, 80), "timing": schedule.description()}
        messages.success(visit.request, gettext("Saved “%(name)s”: %(timing)s.") % told)
        if "_addanother" in visit.request.POST or not visit.may("view", self.noun):
            return HttpResponseRedirect(visit.url(f"{self.noun}_add"))
        return HttpResponseRedirect(visit.schedule_url(schedule))

    def preview_view(self, request: HttpRequest, object_id: str | None = None) -> HttpResponse:
        visit = self.visit(request)
        visit.require("add" if object_id is None else "change", self.noun)
        schedule = None if object_id is None else self.find(request, object_id)
        return JsonResponse(preview(TimingForm(visit, schedule, request.POST or request.GET)))

    def history_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> HttpResponse:
        visit = self.visit(request)
        visit.require("view", self.noun)
        schedule = self.find(request, object_id)
        return visit.render("changes", gettext("Changes"), self._trail_to(visit, schedule), **history(visit, schedule))

    def delete_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> HttpResponse:
        return self.action_view(actions.DELETE, request, object_id)

    def action_view(self, action: Action, request: HttpRequest, object_id: str) -> HttpResponse:
        visit, posted = self.visit(request), request.method == "POST"
        visit.require(action.verb, self.noun)
        schedule = self.find(request, object_id)
        form = actions.form_for(visit, action, request.POST if posted else None, schedule)
        if not posted or (form and not form.is_valid()):
            return actions.ask(visit, action, [schedule], form, self._trail_to(visit, schedule))
        self._perform(visit, action, [schedule], **(form.options() if form else {}))
        gone = action is actions.DELETE
        return HttpResponseRedirect(visit.url(f"{self.noun}_changelist") if gone else visit.schedule_url(schedule))

    def skip_view(self, request: HttpRequest, object_id: str) -> HttpResponse:
        visit = self.visit(request)
        visit.require("operate", self.noun)
        schedule = self.find(request, object_id)
        return skips.skip_view(visit, schedule, self._trail_to(visit, schedule))

    def unskip_view(self, request: HttpRequest, object_id: str) -> HttpResponse:
        visit = self.visit(request)
        visit.require("operate", self.noun)
        return skips.unskip_view(visit, self.find(request, object_id))

    def backfill_view(self, request: HttpRequest, object_id: str) -> HttpResponse:
        visit = self.visit(request)
        visit.require("operate", self.noun)
        schedule = self.find(request, object_id)
        return backfill.backfill_view(visit, schedule, self._trail_to(visit, schedule))

    def cancel_backfill_view(self, request: HttpRequest, object_id: str) -> HttpResponse:
        visit = self.visit(request)
        visit.require("operate", self.noun)
        return backfill.cancel_view(visit, self.find(request, object_id))

    def _perform(self, visit: Visit, action: Action, schedules: list[Schedule], **options: Any) -> None:
        changed: Any = actions.perform(visit, action, schedules, **options)
        if action is actions.DELETE and changed:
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
        if "chosen" in request.POST:
            queryset = queryset.filter(pk__in=[key for key in request.POST["chosen"].split(",") if self._is_key(key)])
        visit, schedules = self.visit(request), self.chosen(request, queryset)
        if not schedules:
            return None
        answered = any(name in request.POST for name in ("post", "duration", "until"))
        form = actions.form_for(visit, action, request.POST if answered else None)
        if answered and (form is None or form.is_valid()):
            self._perform(visit, action, schedules, **options, **(form.options() if form else {}))
            return None
        hidden = {
            "action": request.POST["action"],
            ACTION_CHECKBOX_NAME: str(schedules[0].pk),
            "select_across": "1",
            "chosen": ",".join(str(each.pk) for each in schedules),
        }
        return actions.ask(visit, action, schedules, form, self.trail(visit), hidden)

    @admin.action(description=_("Pause"), permissions=["operate"])
    def pause(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        self._at_once(request, queryset, actions.PAUSE)

    @admin.action(description=_("Pause, with an end or a note…"), permissions=["operate"])
    def pause_until(self, request: HttpRequest, queryset: QuerySet[Any]) -> HttpResponse | None:
        return self._after_asking(request, queryset, actions.PAUSE)

    @admin.action(description=_("Resume"), permissions=["operate"])
    def resume(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        self._at_once(request, queryset, actions.RESUME)

    @admin.action(description=_("Snooze for an hour"), permissions=["operate"])
    def snooze_hour(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        self._at_once(request, queryset, actions.SNOOZE, duration="1h", only_later=True)

    @admin.action(description=_("Snooze…"), permissions=["operate"])
    def snooze(self, request: HttpRequest, queryset: QuerySet[Any]) -> HttpResponse | None:
        return self._after_asking(request, queryset, actions.SNOOZE, only_later=True)

    @admin.action(description=_("Undo snooze"), permissions=["operate"])
    def unsnooze(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        self._at_once(request, queryset, actions.UNSNOOZE)

    @admin.action(description=_("Run now"), permissions=["operate"])
    def run_now(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        self._at_once(request, queryset, actions.RUN_NOW)

    @admin.action(description=_("Cancel"), permissions=["operate"])
    def cancel(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        self._at_once(request, queryset, actions.CANCEL)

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
        return self._after_asking(request, queryset, actions.DELETE)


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


class RuleAdmin(ScheduleAdmin):
    schedule_form = RuleForm
    lookups = ("status", "outcome", *filters.LabelFilter.boxes)
    list_filter = (filters.StatusFilter, filters.OutcomeFilter, filters.LabelFilter)

    def order(self, request: HttpRequest) -> Sequence[str]:
        # Every rule's function is NULL. Naming it lets PostgreSQL read them from its index, newest first.
        return ("-function", "-pk")
