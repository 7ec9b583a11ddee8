"""The operator's console. Django's autodiscovery puts it on the default admin site."""

from uuid import UUID

from django.contrib import admin
from django.urls import reverse
from django.utils.http import urlencode

from django_chronis.admin.dashboard.dashboard_admin import DashboardAdmin
from django_chronis.admin.owner_admin import OwnerAdmin
from django_chronis.admin.queue_admin import QueueAdmin
from django_chronis.admin.run_admin import RunAdmin
from django_chronis.admin.schedules.schedule_admin import JobAdmin, RuleAdmin
from django_chronis.admin.tasks.failure_admin import FailureAdmin
from django_chronis.admin.tasks.function_admin import FunctionAdmin
from django_chronis.admin.worker_admin import WorkerAdmin
from django_chronis.models import Dashboard, Failure, Function, Job, Owner, Queue, Rule, Run, Worker

__all__ = ["register", "schedule_url"]


def register(site: admin.AdminSite) -> None:
    """Add the console to an admin site of your own. Calling it again changes nothing."""
    for model, model_admin in (
        (Dashboard, DashboardAdmin),
        (Job, JobAdmin),
        (Rule, RuleAdmin),
        (Run, RunAdmin),
        (Function, FunctionAdmin),
        (Failure, FailureAdmin),
        (Worker, WorkerAdmin),
        (Owner, OwnerAdmin),
        (Queue, QueueAdmin),
    ):
        if not site.is_registered(model):
            site.register(model, model_admin)


def schedule_url(job_id: str | int | UUID, site: admin.AdminSite | None = None) -> str:
    """The address of a job's or a rule's page, on the default admin site unless you give another.

    It makes no query, so a list can call it for every row. If no schedule has the id, the page that opens says so.
    """
    path = reverse("admin:django_chronis_dashboard_open", current_app=(site or admin.site).name)
    return f"{path}?{urlencode({'id': str(job_id)})}"


register(admin.site)
