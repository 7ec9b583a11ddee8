"""The admin of workers."""

from collections.abc import Sequence

from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from django_chronis.admin.console import cells
from django_chronis.admin.console.columns import Column, run_columns, run_name, table, worker_columns, worker_state
from django_chronis.admin.console.listing import ConsoleAdmin
from django_chronis.admin.console.visit import Visit
from django_chronis.models import Worker


class WorkerAdmin(ConsoleAdmin):
    actions = None

    def order(self, request: HttpRequest) -> Sequence[str]:
        return ("-polled_at", "-pk")

    def columns(self, request: HttpRequest) -> Sequence[Column]:
        return worker_columns(self.visit(request))

    def page(self, visit: Visit, row: Worker) -> HttpResponse:
        worker, capabilities = row, row.capabilities
        facts = [
            (_("Problem"), worker.problem),
            (_("Host"), worker.host),
            (_("Process"), str(worker.pid)),
            (_("Started"), cells.when(worker.started_at, visit.now)),
            (_("Last poll"), cells.when(worker.polled_at, visit.now)),
            (_("Ended"), worker.ended_at and cells.when(worker.ended_at, visit.now)),
            (_("Concurrency"), worker.concurrency),
            (_("Poll interval"), cells.length(worker.poll_interval)),
            (_("Lease"), cells.length(worker.lease)),
            (_("Queues"), capabilities.runs_jobs and (", ".join(capabilities.queues) or _("All"))),
            (_("Adapters"), ", ".join(route.adapter for route in capabilities.routes if route.adapter)),
        ]
        running = visit.store.runs.running().filter(worker=worker.pk).select_related("schedule")
        name = Column("name", _("Schedule"), lambda run: run_name(visit, run))
        return visit.render(
            "worker",
            worker.pk,
            self.trail(visit),
            badge=cells.badge(worker_state(visit, worker)),
            facts=[(label, value) for label, value in facts if value],
            texts=[(_("Functions"), "\n".join(sorted(capabilities.functions)))] if capabilities.functions else [],
            running=visit.may("view", "run") and table([name, *run_columns(visit)[:2]], running[:100]),
        )
