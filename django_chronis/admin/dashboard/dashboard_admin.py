"""The dashboard: is it healthy, what went wrong, and what comes next."""

from typing import Any

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import URLPattern
from django.utils import timezone
from django.utils.translation import gettext as _

from django_chronis import operations
from django_chronis.admin.console import cells
from django_chronis.admin.console.columns import (
    Column,
    Strips,
    Table,
    last_failures,
    next_fire,
    run_buttons,
    run_link,
    run_name,
    schedule_link,
    schedule_name,
    table,
    worker_columns,
)
from django_chronis.admin.console.listing import ConsoleAdmin
from django_chronis.admin.console.visit import OF_KIND, Visit, kind_of
from django_chronis.admin.console.wording import Wording
from django_chronis.admin.dashboard import attention, charts
from django_chronis.admin.dashboard.attention import SHOWN, Attention, Found
from django_chronis.errors import JobNotFoundError
from django_chronis.models import Run
from django_chronis.models.call import job_of
from django_chronis.monitoring.explanation import labels, needs_a_consumer
from django_chronis.timing import describe_duration


class DashboardAdmin(ConsoleAdmin):
    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return any(self.visit(request).may("view", model) for model in (*OF_KIND, "run", "worker"))

    def get_urls(self) -> list[URLPattern]:
        return [self.route("", self.changelist_view, "changelist"), self.route("open/", self.open_view, "open")]

    def open_view(self, request: HttpRequest) -> HttpResponse:
        """Where `schedule_url` leads. A schedule's own address has its kind and its key, which a site does not know."""
        visit = self.visit(request)
        if not any(visit.may("view", kind) for kind in OF_KIND):
            raise PermissionDenied
        try:
            return HttpResponseRedirect(visit.schedule_url(operations.find(visit.caller, request.GET.get("id", ""))))
        except JobNotFoundError as error:
            messages.warning(request, _("%s It may have been deleted, or pruned after it ended.") % error)
            return HttpResponseRedirect(visit.url("dashboard_changelist"))

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        if not self.has_view_permission(request):
            raise PermissionDenied
        visit = self.visit(request)
        health, kinds = operations.health(visit.store), [kind for kind in OF_KIND if visit.may("view", kind)]
        found = attention.gather(visit.store, kinds, visit.now)
        outcomes, lateness, past_axis = charts.last_day(visit.store, visit.now)
        workers = visit.store.workers.present().order_by("started_at")[:50]
        slow = _slow_runs(visit, health, kinds)
        return visit.render(
            "dashboard",
            _("Dashboard"),
            [],
            is_live=True,
            health=health,
            summary=Wording(names={job.job_id: job.name for job in map(job_of, slow)})(health.summary),
            zone=timezone.get_current_timezone_name(),
            slow=slow and _slow_table(visit, health, slow),
            is_empty=not (visit.store.schedules.exists() or visit.store.runs.exists()),
            add_url=visit.may("add", "job") and visit.url("job_add"),
            sees_schedules=bool(kinds),
            panels=_panels(visit, found, health),
            charts=[(_("Outcomes"), outcomes), (_("Lateness"), lateness)],
            past_axis=past_axis,
            coming_axis=charts.axis(visit.now),
            upcoming=[
                {
                    "name": cells.stacked(schedule_link(visit, schedule), schedule.description()),
                    "next": next_fire(visit, schedule),
                    "boxes": charts.fires(schedule, visit.now),
                }
                for schedule, __ in found.upcoming[:SHOWN]
            ],
            workers=visit.may("view", "worker") and table(worker_columns(visit), workers),
        )


def _slow_runs(visit: Visit, health: operations.Health, kinds: list[str]) -> list[Run]:
    found = visit.store.runs.filter(id__in=[each.run_id for each in health.slow_runs]).select_related("schedule")
    return [run for run in found.order_by("slow_since") if kind_of(job_of(run)) in kinds]


def _slow_table(visit: Visit, health: operations.Health, runs: list[Run]) -> Table:
    costly = {each.run_id for each in health.slow_runs if each.costs_slots}

    def why(run: Run) -> str:
        if not (limit := job_of(run).slow_after):
            return _("It is taking far longer than usual, and later slots are being skipped.")
        if run.pk in costly:
            return _("It has run for over %s, and later slots are being skipped.") % describe_duration(limit)
        return _("It has run for over %s.") % describe_duration(limit)

    columns = [
        Column("name", _("Schedule"), lambda run: run_name(visit, run)),
        Column("when", _("Started"), lambda run: run_link(visit, run, cells.when(run.started_at, visit.now))),
        Column("detail", "", why),
        Column("buttons", "", lambda run: run_buttons(visit, run, job_of(run))),
    ]
    return table(columns, runs)


def _panels(visit: Visit, found: Attention, health: operations.Health) -> list[dict[str, Any]]:
    strips = Strips(visit)
    schedules = [each.schedule for each in found.failing[:SHOWN]]
    strips.load(schedules)
    failures = last_failures(visit, schedules, live=True)
    visit.load_reruns(failures.values())

    def at(each: Found) -> str:
        return cells.when(each.at, visit.now, each.schedule.local(each.at))

    def error(each: Found) -> str:
        run = each.schedule.only_run or failures.get(each.schedule.pk)
        return run_link(visit, run, cells.brief(run.error) or run.status) if run else ""

    def again(each: Found) -> str:
        run = each.schedule.only_run or failures.get(each.schedule.pk)
        return run_buttons(visit, run, each.schedule) if run else ""

    limited = {waiting.queue for waiting in health.waiting if waiting.limited}

    def cause(each: Found) -> str:
        if not each.schedule.is_rule and each.schedule.queue in limited:
            return cells.link(visit.url("queue_changelist"), _("It waits for its queue's limit."))
        if any(worker.capabilities.serves(each.schedule) for worker in health.workers):
            return _("The workers are behind.")
        if needs_a_consumer(visit.caller.settings, each.schedule):
            if named := labels(each.schedule):
                return _("It waits for a consumer, or for an adapter that takes its %s.") % named
            return _("It waits for a consumer: no live adapter takes it.")
        if not any(worker.capabilities.runs_jobs for worker in health.workers):
            return _("No worker is running.")
        if each.schedule.is_rule:
            return _("No live worker has its adapter.")
        return _("No live worker offers its function on its queue.")

    def why(each: Found) -> str:
        url = visit.url(f"{kind_of(each.schedule)}_change", each.schedule.pk, at=each.at.isoformat())
        return cells.link(url, _("Why?"))

    def panel(name: str, title: str, tone: str, rows: list[Found], *columns: Column, **query: str) -> dict[str, Any]:
        named = Column("name", _("Schedule"), lambda each: schedule_name(visit, each.schedule))
        incomplete = len(rows) > SHOWN
        lists = {"job": _("More jobs"), "rule": _("More rules")} if incomplete and query else {}
        kinds = {kind_of(each.schedule) for each in rows}
        more = [cells.link(visit.url(f"{kind}_changelist", **query), lists[kind]) for kind in lists if kind in kinds]
        if incomplete and name == "missed" and visit.may("view", "run"):  # The lists go by the last outcome only.
            more = [cells.link(visit.url("run_changelist", status="missed"), _("All missed runs"))]
        return {
            "name": name,
            "title": title,
            "tone": tone if rows else "idle",
            "count": f"{SHOWN}+" if incomplete else len(rows),
            "table": table([named, *columns], rows[:SHOWN]),
            "more": more,
        }

    failing = [
        Column("when", _("Last run"), at),
        Column("detail", _("Error"), error),
        Column("strip", _("Latest runs"), lambda each: strips.cell(each.schedule)),
        Column("buttons", "", again),
    ]
    overdue = [Column("when", _("Due"), at), Column("detail", _("Cause"), cause)]
    missed = [Column("when", _("Scheduled for"), at), Column("detail", "", why)]
    damage = Column("detail", _("Cause"), lambda each: cells.brief(each.schedule.reason, 300))
    return [
        panel("failing", _("Failing"), "bad", found.failing, *failing, outcome="failed"),
        panel("overdue", _("Overdue"), "warn", found.overdue, *overdue),
        panel("missed", _("Missed in 24 hours"), "warn", found.missed, *missed, outcome="missed"),
        panel("broken", _("Broken"), "bad", found.broken, damage, status="broken"),
    ]
