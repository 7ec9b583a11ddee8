"""The views that act on one job or rule, and the actions of their lists."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import URLPattern
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from django_chronis.admin import actions, backfill, cells, skips
from django_chronis.admin.actions import Action
from django_chronis.admin.fields import show_refusal
from django_chronis.admin.listing import ConsoleAdmin
from django_chronis.admin.owners import hold_owners, may_hold_owners
from django_chronis.admin.visit import Visit
from django_chronis.errors import SchedulerError
from django_chronis.models import Schedule
from django_chronis.operations import owner_note


class _RefusedInForm(Exception):
    """The form has the message, and is to be shown again."""


def _minding(form: forms.Form | None, action: Action) -> Action:
    """The action, with a refusal of one of the form's fields shown beside it, and not on the next page."""
    if form is None:
        return action

    def perform(*args: Any, **options: Any) -> object:
        try:
            return action.perform(*args, **options)
        except SchedulerError as error:
            if error.field not in form.fields:
                raise
            show_refusal(form, error)
            raise _RefusedInForm from error

    return replace(action, perform=perform)


class OperatingAdmin(ConsoleAdmin):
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

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.visit(request).may("delete", self.noun)

    def has_operate_permission(self, request: HttpRequest) -> bool:
        return self.visit(request).may("operate", self.noun)

    def has_hold_permission(self, request: HttpRequest) -> bool:
        return may_hold_owners(self.visit(request))

    def get_urls(self) -> list[URLPattern]:
        single = (actions.PAUSE, actions.RESUME, actions.SNOOZE, actions.UNSNOOZE, actions.RUN_NOW, actions.CANCEL)
        return [
            *(self.route(f"<object_id>/{each.name}/", partial(self.action_view, each), each.name) for each in single),
            self.route("<object_id>/skip/", self.skip_view, "skip"),
            self.route("<object_id>/unskip/", self.unskip_view, "unskip"),
            self.route("<object_id>/backfill/", self.backfill_view, "backfill"),
            self.route("<object_id>/cancel-backfill/", self.cancel_backfill_view, "cancel_backfill"),
            *super().get_urls(),
        ]

    def trail_to(self, visit: Visit, schedule: Schedule) -> list[tuple[object, str]]:
        return [*self.trail(visit), (cells.brief(schedule.name, 60), visit.schedule_url(schedule))]

    def delete_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> HttpResponse:
        try:
            return self.action_view(actions.DELETE, request, object_id)
        except Http404:
            visit = self.visit(request)
            if not self._is_key(object_id) or visit.store.schedules.filter(pk=object_id).exists():
                raise
            messages.warning(request, gettext("That %s is already deleted.") % self.opts.verbose_name)
            return HttpResponseRedirect(visit.url(f"{self.noun}_changelist"))

    def action_view(self, action: Action, request: HttpRequest, object_id: str) -> HttpResponse:
        visit, posted = self.visit(request), request.method == "POST"
        visit.require(action.verb, self.noun)
        schedule = self.find(request, object_id)
        form = actions.form_for(visit, action, request.POST if posted else None, schedule)
        if posted and (form is None or form.is_valid()):
            with suppress(_RefusedInForm):
                self._perform(visit, _minding(form, action), [schedule], **(form.options() if form else {}))
                gone = action is actions.DELETE
                return HttpResponseRedirect(
                    visit.url(f"{self.noun}_changelist") if gone else visit.schedule_url(schedule)
                )
        return actions.ask(visit, action, [schedule], form, self.trail_to(visit, schedule))

    def skip_view(self, request: HttpRequest, object_id: str) -> HttpResponse:
        visit = self.visit(request)
        visit.require("operate", self.noun)
        schedule = self.find(request, object_id)
        return skips.skip_view(visit, schedule, self.trail_to(visit, schedule))

    def unskip_view(self, request: HttpRequest, object_id: str) -> HttpResponse:
        visit = self.visit(request)
        visit.require("operate", self.noun)
        return skips.unskip_view(visit, self.find(request, object_id))

    def backfill_view(self, request: HttpRequest, object_id: str) -> HttpResponse:
        visit = self.visit(request)
        visit.require("operate", self.noun)
        schedule = self.find(request, object_id)
        return backfill.backfill_view(visit, schedule, self.trail_to(visit, schedule))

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
        visit, named = self.visit(request), []
        if "chosen" in request.POST:
            named = [key for key in request.POST["chosen"].split(",") if self._is_key(key)]
            queryset = queryset.filter(pk__in=named)
            if action is actions.DELETE and not visit.store.schedules.filter(pk__in=named).exists():
                messages.warning(request, gettext("What you selected is already deleted."))
                return None
        if not (schedules := self.chosen(request, queryset, named)):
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
        self._at_once(request, queryset, actions.PAUSE_SELECTION)

    @admin.action(description=_("Pause, with an end or a note…"), permissions=["operate"])
    def pause_until(self, request: HttpRequest, queryset: QuerySet[Any]) -> HttpResponse | None:
        return self._after_asking(request, queryset, actions.PAUSE_SELECTION)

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
