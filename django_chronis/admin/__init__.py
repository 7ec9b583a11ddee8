"""The operator's console. Django's autodiscovery puts it on the default admin site."""

from django.contrib import admin

from django_chronis.admin.dashboard import DashboardAdmin
from django_chronis.admin.owners import OwnerAdmin
from django_chronis.admin.queues import QueueAdmin
from django_chronis.admin.runs import RunAdmin
from django_chronis.admin.schedules import JobAdmin, RuleAdmin
from django_chronis.admin.workers import WorkerAdmin
from django_chronis.models import Dashboard, Job, Owner, Queue, Rule, Run, Worker

__all__ = ["register"]


def register(site: admin.AdminSite) -> None:
    """Add the console to an admin site of your own. Calling it again changes nothing."""
    for model, model_admin in (
        (Dashboard, DashboardAdmin),
        (Job, JobAdmin),
        (Rule, RuleAdmin),
        (Run, RunAdmin),
        (Worker, WorkerAdmin),
        (Owner, OwnerAdmin),
        (Queue, QueueAdmin),
    ):
        if not site.is_registered(model):
            site.register(model, model_admin)


register(admin.site)
