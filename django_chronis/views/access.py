"""How far a request may reach: by the user's permissions, and as an owner."""

import logging
from dataclasses import dataclass, replace
from typing import Literal

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest
from django.utils.module_loading import import_string

from django_chronis import operations
from django_chronis.api.polling import scheduler
from django_chronis.errors import InvalidScheduleError
from django_chronis.models import Schedule
from django_chronis.models.schedule import ScheduleQuerySet
from django_chronis.operations import Caller
from django_chronis.runs.stored_tasks import as_jobs, task_with_id
from django_chronis.schedules.queries import not_found, with_id
from django_chronis.statuses import Kind

logger = logging.getLogger("django_chronis")

Right = Literal["view", "operate"]


@dataclass(frozen=True)
class Access:
    """With a permission a request acts for the site, on that kind of schedule. On the rest it acts as its owner."""

    request: HttpRequest
    right: Right
    kinds: list[str]
    site: Caller
    own: Caller | None

    def schedules(self) -> ScheduleQuerySet:
        if len(self.kinds) == len(Kind):
            return operations.visible(self.site)
        permitted = operations.visible(self.site).filter(kind__in=self.kinds)
        return permitted if self.own is None else permitted | operations.visible(self.own)

    def caller_for(self, schedule: Schedule) -> Caller:
        """For one of `schedules`."""
        return self.own if self.own and schedule.kind not in self.kinds else self.site

    def find(self, job_id: str) -> Schedule:
        reached = (self.schedules() & with_id(self.site, job_id)).with_pauses(self.site.store.now())
        if found := operations.first(reached, 1):
            return found[0]
        if Kind.JOB in self.kinds and (found := as_jobs(self.site, task_with_id(self.site, job_id))):
            return found[0]
        # To an owner, what they may not even see is the same as what does not exist.
        known = list(Kind) if self.own is None else permitted_kinds(self.request, "view")
        if kind := with_id(self.site, job_id).filter(kind__in=known).values_list("kind", flat=True).first():
            raise PermissionDenied(f"You need the permission django_chronis.{self.right}_{kind}.")
        raise not_found(job_id)


def access(request: HttpRequest, right: Right) -> Access:
    """Raises PermissionDenied if the request can reach nothing."""
    user = getattr(request, "user", None)
    if user is None or not user.is_authenticated or not user.is_active:
        raise PermissionDenied("Sign in first.")
    kinds = permitted_kinds(request, right)
    site = scheduler.gateway.caller(name="http", actor=user.get_username(), warn=logger.debug)
    own = None if len(kinds) == len(Kind) else _own_caller(request, site)
    if not kinds and own is None:
        raise PermissionDenied(f"You need the permission django_chronis.{right}_job or {right}_rule.")
    return Access(request, right, kinds, site, own)


def permitted_kinds(request: HttpRequest, right: Right) -> list[str]:
    user = getattr(request, "user", None)
    return [kind.value for kind in Kind if user is not None and user.has_perm(f"django_chronis.{right}_{kind}")]


def _own_caller(request: HttpRequest, site: Caller) -> Caller | None:
    path = site.settings.owner_for_request
    owner = import_string(path)(request) if path else None
    if owner is None or owner == "":  # A caller with no owner would reach everything.
        return None
    try:
        return replace(site, owner=owner)
    except InvalidScheduleError as error:
        logger.error("%s returned no usable owner: %s", path, error)
        return None
