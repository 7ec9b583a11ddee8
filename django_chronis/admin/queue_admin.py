"""The Queues page: what waits and runs in each queue, and pausing one or all."""

from datetime import datetime
from typing import Any

from django.contrib import messages
from django.contrib.admin.helpers import AdminForm
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import URLPattern
from django.utils import timezone
from django.utils.translation import gettext, ngettext
from django.utils.translation import gettext_lazy as _

from django_chronis import operations
from django_chronis.admin.console import cells
from django_chronis.admin.console.columns import Column, table
from django_chronis.admin.console.confirmations import PAUSE, form_for
from django_chronis.admin.console.form_fields import show_refusal
from django_chronis.admin.console.listing import ConsoleAdmin
from django_chronis.admin.console.visit import Visit
from django_chronis.errors import SchedulerError
from django_chronis.models import QueuePause
from django_chronis.models.queue import EVERYTHING, lasting
from django_chronis.monitoring.queue_states import QueueState, WaitsFor


class QueueAdmin(ConsoleAdmin):
    """A queue's name travels in the query string, since it may hold anything but a slash."""

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.visit(request).may("view", "job")

    def get_urls(self) -> list[URLPattern]:
        return [
            self.route("", self.changelist_view, "changelist"),
            self.route("pause/", self.pause_view, "pause"),
            self.route("resume/", self.resume_view, "resume"),
        ]

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        if not self.has_view_permission(request):
            raise PermissionDenied
        visit = self.visit(request)
        limits = visit.caller.settings.queue_limits()
        everything = visit.store.all(QueuePause).filter(lasting(visit.now), queue=EVERYTHING).first()
        line_columns = [
            Column("detail", _("What they wait for"), lambda line: line.why),
            Column("waiting", _("Waiting"), lambda line: line.waiting),
            Column("when", _("First in line since"), lambda line: cells.when(line.since, visit.now)),
        ]
        return visit.render(
            "queues",
            _("Queues"),
            [],
            everything=everything and _pause_text(everything),
            button=_button(visit, EVERYTHING, everything),
            queues=table(_columns(visit), operations.queue_states(visit.store, limits, visit.now)),
            lines=table(line_columns, operations.lines(visit.store, limits)),
        )

    def pause_view(self, request: HttpRequest) -> HttpResponse:
        visit, name = self._operating(request)
        form, back = (
            form_for(visit, PAUSE, request.POST if request.method == "POST" else None),
            visit.url("queue_changelist"),
        )
        assert form is not None
        if form.is_valid():
            try:
                count = operations.pause_queue(visit.caller, name, **form.options())
            except SchedulerError as error:
                show_refusal(form, error)
            else:
                told = ngettext(
                    "Paused %d schedule, and any made later.", "Paused %d schedules, and any made later.", count
                )
                messages.success(request, told % count)
                return HttpResponseRedirect(back)
        title = gettext("Pause everything") if name == EVERYTHING else gettext("Pause the queue %s") % name
        fieldsets = AdminForm(form, [(None, {"fields": list(form.fields)})], {})  # type: ignore[arg-type]
        return visit.render(
            "confirm", title, self.trail(visit), action=PAUSE, form=form, fieldsets=fieldsets, back=back
        )

    def resume_view(self, request: HttpRequest) -> HttpResponse:
        visit, name = self._operating(request)
        if request.method != "POST":
            return HttpResponseRedirect(visit.url("queue_changelist"))
        try:
            count = operations.resume_queue(visit.caller, name)
        except SchedulerError as error:
            visit.refuse(str(error))
        else:
            messages.success(request, ngettext("Released %d schedule.", "Released %d schedules.", count) % count)
        return HttpResponseRedirect(visit.url("queue_changelist"))

    def _operating(self, request: HttpRequest) -> tuple[Visit, str]:
        visit, name = self.visit(request), request.GET.get("name", "")
        if not _may_operate(visit, name):
            raise PermissionDenied
        return visit, name


def _may_operate(visit: Visit, name: str) -> bool:
    return visit.may("operate", "job") and (name != EVERYTHING or visit.may("operate", "rule"))


def _columns(visit: Visit) -> list[Column]:
    def state(queue: QueueState) -> str:
        return cells.stacked(
            cells.badge("paused" if queue.pause else "active"), queue.pause and _pause_text(queue.pause), queue.full
        )

    def button(queue: QueueState) -> str:
        return _button(visit, queue.name, queue.pause if queue.pause and queue.pause.queue == queue.name else None)

    return [
        Column("name", _("Queue"), lambda queue: queue.name),
        Column("detail", _("State"), state),
        Column("waiting", _("Waiting"), _waiting),
        Column("running", _("Running"), lambda queue: queue.running),
        Column("took", _("Oldest wait"), lambda queue: cells.between(queue.oldest, visit.now)),
        Column("limits", _("Limits"), _limits),
        Column("buttons", "", button),
    ]


def _waiting(queue: QueueState) -> str:
    causes = {
        WaitsFor.WORKER: gettext("%s for a worker"),
        WaitsFor.PAUSE: gettext("%s for a pause to end"),
        WaitsFor.LIMIT: gettext("%s for a lock or a limit"),
        WaitsFor.EARLIER_RUN: gettext("%s for an earlier run"),
    }
    parts = [causes[cause] % count for cause, count in queue.waiting_for.items() if count]
    return cells.stacked(queue.waiting, *parts)


def _limits(queue: QueueState) -> str:
    if (limit := queue.limit) is None:
        return cells.NOTHING
    parts = [
        limit.concurrency and gettext("%d at once") % limit.concurrency,
        limit.owner_concurrency and gettext("%d for each owner") % limit.owner_concurrency,
        limit.rate,
    ]
    return ", ".join(str(part) for part in parts if part)


def _pause_text(pause: QueuePause) -> str:
    until: datetime | None = pause.paused_until
    ends = gettext("It resumes %s.") % cells.clock_time(timezone.localtime(until)) if until else ""
    return f"{pause.reason.rstrip('.')}. {ends}".strip()


def _button(visit: Visit, name: str, pause: QueuePause | None) -> str:
    if not _may_operate(visit, name):
        return ""
    if pause:
        text = gettext("Resume everything") if name == EVERYTHING else gettext("Resume")
        return cells.button(visit.url("queue_resume", name=name), text)
    return cells.link(
        visit.url("queue_pause", name=name), gettext("Pause everything…") if name == EVERYTHING else gettext("Pause…")
    )
