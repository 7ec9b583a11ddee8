"""The views that add a job or a rule, show and edit one, and preview its timing."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect, JsonResponse
from django.urls import URLPattern
from django.utils.translation import gettext

from django_chronis.admin import cells
from django_chronis.admin.listing import ConsoleAdmin
from django_chronis.admin.schedule_forms import ScheduleForm
from django_chronis.admin.schedule_page import overview
from django_chronis.admin.timing_form import TimingForm
from django_chronis.admin.timing_preview import preview
from django_chronis.admin.visit import Visit
from django_chronis.models import Schedule
from django_chronis.statuses import JobStatus


class EditingAdmin(ConsoleAdmin):
    schedule_form: type[ScheduleForm]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.visit(request).may("add", self.noun)

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.visit(request).may("change", self.noun)

    def get_urls(self) -> list[URLPattern]:
        return [
            self.route("preview/", self.preview_view, "preview"),
            self.route("<object_id>/preview/", self.preview_view, "preview"),
            *super().get_urls(),
        ]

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
