"""The admin of runs."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import URLPattern
from django.utils.html import format_html
from django.utils.translation import gettext, ngettext
from django.utils.translation import gettext_lazy as _

from django_chronis import operations
from django_chronis.admin.console import cells, filters
from django_chronis.admin.console.columns import (
    BULKY_IN_RUN,
    BULKY_IN_SCHEDULE,
    Column,
    rerun_link,
    run_buttons,
    run_columns,
    run_name,
)
from django_chronis.admin.console.confirmations import report_refusals
from django_chronis.admin.console.listing import ConsoleAdmin
from django_chronis.admin.console.submissions import Once
from django_chronis.admin.console.visit import OF_KIND, Visit, kind_of
from django_chronis.admin.workflow_timeline import send_view, timeline_panel
from django_chronis.errors import InvalidJobStateError, JobNotFoundError, SchedulerError
from django_chronis.infos import Progress
from django_chronis.models import Attempt, Run, Schedule
from django_chronis.models.call import job_of
from django_chronis.models.workflow import run_of
from django_chronis.runs.stored_tasks import as_jobs
from django_chronis.statuses import UNFINISHED, RunStatus

_ATTEMPTS_SHOWN = 20
_ONLY_A_REQUEST = _("It runs in a thread, so Stop is only a request. The job must look at run.stopping.")


class RunAdmin(ConsoleAdmin):
    actions = ["run_again"]
    list_filter = (filters.RunStatusFilter, filters.RunKindFilter, filters.ScheduleFilter, filters.RunFunctionFilter)
    lookups = ("status", "schedule", "kind", "function", "owner")
    search_fields = ("id",)
    search_help_text = _("The whole id of a run, a task or a schedule.")

    def has_operate_permission(self, request: HttpRequest) -> bool:
        return any(self.visit(request).may("operate", kind) for kind in OF_KIND)

    def get_urls(self) -> list[URLPattern]:
        return [
            self.route("<object_id>/again/", self.again_view, "again"),
            self.route("<object_id>/stop/", self.stop_view, "stop"),
            self.route("<object_id>/send/", self.send_view, "send"),
            self.route("<object_id>/end-sleep/", self.end_sleep_view, "end_sleep"),
            self.route("<object_id>/edit/", self.edit_view, "edit"),
            *super().get_urls(),
        ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        bulky = (*BULKY_IN_RUN, *(f"schedule__{name}" for name in BULKY_IN_SCHEDULE))
        return super().get_queryset(request).select_related("schedule").defer(*bulky)

    def get_search_results(self, request: HttpRequest, queryset: QuerySet[Any], search_term: str) -> Any:
        if not (text := search_term.strip()):
            return queryset, False
        schedules = list(self.visit(request).store.schedules.filter(job_id=text).values_list("pk", flat=True))
        found = queryset.filter(Q(schedule_id__in=schedules) if schedules else Q(pk=text))
        return found.order_by("-sequence"), False

    def order(self, request: HttpRequest) -> Sequence[str]:
        """Newest first, by whichever index the filter uses."""
        if request.GET.get("schedule", "").strip():
            return ("-sequence",)
        return ("-pk",) if request.GET.get("status", "") in ("", *UNFINISHED) else ("-finished_at", "-pk")

    def columns(self, request: HttpRequest) -> Sequence[Column]:
        visit = self.visit(request)
        slot, *rest = run_columns(visit)
        name = Column("name", _("Schedule"), partial(run_name, visit))
        return [slot, name, *rest, Column("buttons", "", partial(rerun_link, visit))]

    def prepare(self, request: HttpRequest, rows: list[Any]) -> None:
        self.visit(request).load_reruns(rows)

    def page(self, visit: Visit, row: Run) -> HttpResponse:
        run, schedule = row, job_of(row)
        if schedule.only_run and not schedule.is_rule:
            (schedule,) = as_jobs(visit.caller, [run])
        visit.load_reruns([run])
        earlier = visit.store.all(Attempt).filter(run_id=run.pk).order_by("-number")[:_ATTEMPTS_SHOWN]

        def at(moment: Any) -> str | None:
            return moment and cells.when(moment, visit.now, schedule.local(moment))

        first_try = run.attempt == 1 and run.started_at and not run.manual
        facts = [
            *(_task_facts(visit, schedule) if schedule.only_run else [(_("Schedule"), run_name(visit, run))]),
            (_("Child of"), run.parent and cells.link(visit.url("run_change", run_of(run.parent)), run_of(run.parent))),
            (_("Scheduled for"), at(run.scheduled_for)),
            (_("Slots"), run.slots > 1 and run.slots),
            (_("Last slot"), at(run.last_slot)),
            (_("May start"), run.status == RunStatus.PENDING and at(run.due_at)),
            (_("Started"), at(run.started_at)),
            (_("Late by"), first_try and cells.between(run.scheduled_for, run.started_at)),
            (_("Finished"), at(run.finished_at)),
            (_("Took"), run.started_at and run.finished_at and cells.between(run.started_at, run.finished_at)),
            (_("Attempt"), run.attempt),
            (_("Worker"), cells.code(run.worker)),
            (_("Task"), cells.code(run.task_id)),
            (_("Reason"), visit.wording(run.reason or "")),
            (_("Waiting"), run.is_pending and operations.why_waiting(visit.caller, schedule, run)),
            *_attempt_facts(run, schedule),
        ]
        stored = [
            (_("Arguments"), run.args_json),
            (_("Keyword arguments"), run.kwargs_json),
            (_("Result"), run.result_json),
            (_("Event"), run.event_json),
            (_("Checkpoint"), run.checkpoint_json),
        ]
        outputs = [(label, cells.pretty_json(text)) for label, text in stored]
        return visit.render(
            "run",
            run.pk,
            self.trail(visit),
            is_live=run.status in UNFINISHED,
            badge=cells.badge(run.status),
            button=run_buttons(visit, run, schedule),
            edit_button=_edit_button(visit, schedule),
            facts=[(label, value) for label, value in facts if value],
            texts=[(label, text) for label, text in outputs if text] + _texts(run),
            timeline=timeline_panel(visit, run, schedule),
            attempts=[
                {
                    "row": each,
                    "badge": cells.badge(each.status),
                    "started": each.started_at and cells.clock_time(schedule.local(each.started_at) or each.started_at),
                    "took": cells.between(each.started_at, each.finished_at),
                    "texts": _texts(each),
                }
                for each in earlier
            ],
        )

    def changeform_view(
        self, request: HttpRequest, object_id: str | None = None, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        """A run with no schedule has no other page, so whoever may view jobs or rules may view it."""
        visit = self.visit(request)
        if object_id and request.method != "POST" and not self.has_view_permission(request):
            for run in visit.store.runs.alone().filter(pk=object_id if self._is_key(object_id) else ""):
                visit.require("view", kind_of(job_of(run)))
                return self.page(visit, run)
        return super().changeform_view(request, object_id, form_url, extra_context)

    def edit_view(self, request: HttpRequest, object_id: str) -> HttpResponse:
        visit = self.visit(request)
        if not (visit.may("operate", "job") or visit.may("change", "job")):
            raise PermissionDenied
        try:
            job = operations.find(visit.caller, object_id)
            if request.method == "POST":
                job = operations.update(visit.caller, job.job_id, {})
        except JobNotFoundError as error:
            raise Http404(str(error)) from None
        return HttpResponseRedirect(visit.schedule_url(job))

    def again_view(self, request: HttpRequest, object_id: str) -> HttpResponse:
        return self._operate(request, object_id, _run_again, gettext("It will run again."))

    def stop_view(self, request: HttpRequest, object_id: str) -> HttpResponse:
        return self._operate(request, object_id, _stop, gettext("The run was told to stop."))

    def end_sleep_view(self, request: HttpRequest, object_id: str) -> HttpResponse:
        return self._operate(request, object_id, _end_sleep, gettext("It goes on as soon as a worker takes it."))

    def send_view(self, request: HttpRequest, object_id: str) -> HttpResponse:
        visit = self.visit(request)
        visit.require("operate", "job")
        return send_view(visit, self.find(request, object_id), self.trail(visit))

    def _operate(
        self, request: HttpRequest, object_id: str, operation: Callable[[Visit, Run], str], done: str
    ) -> HttpResponse:
        if not self.has_operate_permission(request):
            raise PermissionDenied
        visit, run = self.visit(request), self.find(request, object_id)
        visit.require("operate", kind_of(job := job_of(run)))
        if request.method != "POST":
            page = visit.url("run_change", run.pk) if self.has_view_permission(request) else None
            return HttpResponseRedirect(page or visit.schedule_url(job))
        try:
            Once(visit).do(lambda: operation(visit, run))
            messages.success(request, done)
        except SchedulerError as error:
            visit.refuse(str(error))
        stays = run.waits and self.has_view_permission(request)  # A workflow is followed on its run's page.
        return HttpResponseRedirect(visit.url("run_change", run.pk) if stays else visit.schedule_url(job))

    @admin.action(description=_("Run again"), permissions=["operate"])
    def run_again(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        visit, runs, refused = self.visit(request), self.chosen(request, queryset), []
        ranges, once = 0, Once(visit)
        for kind in {kind_of(job_of(run)) for run in runs}:
            visit.require("operate", kind)
        for run in reversed(runs):
            try:
                once.do(partial(_run_again, visit, run), row=run.pk)
            except SchedulerError as error:
                refused.append(str(error))
            else:
                ranges += run.slots > 1
        if count := len(runs) - len(refused):
            messages.success(request, ngettext("%d run will run again.", "%d runs will run again.", count) % count)
        if ranges:
            only_first = ngettext(
                "%d of them stands for several slots, and only its first runs. Its own page offers them all.",
                "%d of them stand for several slots, and only the first of each runs. Their own pages offer them all.",
                ranges,
            )
            messages.warning(request, only_first % ranges)
        report_refusals(visit, refused)


def _task_facts(visit: Visit, task: Schedule) -> list[tuple[Any, Any]]:
    return [
        (_("Function"), cells.code(task.function)),
        (_("Queue"), task.function and task.queue),
        (_("Owner"), task.owner and cells.link(visit.url("owner_change", task.owner), task.owner)),
        (_("Retries"), task.max_retries),
        (_("Timeout"), task.timeout_seconds and cells.length(task.timeout_seconds)),
        (_("Lock"), cells.code(task.lock)),
    ]


def _edit_button(visit: Visit, task: Schedule) -> str:
    """It gives the task a schedule, whose page has the form and the other actions."""
    if not task.only_run or task.is_rule or not (visit.may("operate", "job") or visit.may("change", "job")):
        return ""
    return cells.button(visit.url("run_edit", task.job_id), _("Edit, pause or snooze"))


def _run_again(visit: Visit, run: Run) -> str:
    return str(operations.retry_run(visit.caller, run.pk, once=True)[1].pk)


def _end_sleep(visit: Visit, run: Run) -> str:
    if unchanged := operations.end_sleep(visit.caller, run.pk).unchanged:
        raise InvalidJobStateError(unchanged)
    return str(run.pk)


def _stop(visit: Visit, run: Run) -> str:
    return str(operations.stop_run(visit.caller, run.pk)[1].pk)


def _texts(attempt: Run | Attempt) -> list[tuple[Any, str]]:
    texts = [(_("Error"), attempt.error), (_("Traceback"), attempt.traceback), (_("Log"), attempt.log)]
    return [(label, text) for label, text in texts if text]


def _attempt_facts(run: Run, schedule: Schedule) -> list[tuple[Any, Any]]:
    is_job_running = run.is_running and not schedule.is_rule
    return [
        (_("Progress"), run.progress and progress_bar(run.progress)),
        (_("Times put off"), run.put_off),
        (_("Stop"), is_job_running and run.stop_requested and _("It has been asked to stop.")),
        (_("Stopping"), is_job_running and not run.stoppable and _ONLY_A_REQUEST),
    ]


def progress_bar(progress: Progress) -> str:
    if not progress.total:
        return str(progress)
    return format_html(
        '<progress value="{}" max="{}"></progress> {}', str(progress.done), str(progress.total), progress
    )
