"""One request to the console: who is asking, what they may do, and where its links lead."""

from datetime import datetime
from functools import cached_property, partial
from typing import Any

import django
from django.contrib import messages
from django.contrib.admin import AdminSite
from django.contrib.admin.utils import quote
from django.core.exceptions import PermissionDenied
from django.db.models import Q
from django.http import HttpRequest
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.http import urlencode

from django_chronis.api.polling import scheduler
from django_chronis.models import Schedule
from django_chronis.operations import Caller
from django_chronis.store.store import Store

# By function and not by `kind`: that has an index, and a row whose kind is damaged still lands in a list.
OF_KIND = {"job": Q(function__isnull=False), "rule": Q(function__isnull=True)}


def kind_of(schedule: Schedule) -> str:
    return "rule" if schedule.function is None else "job"


class Visit:
    def __init__(self, request: HttpRequest, site: AdminSite) -> None:
        self.request, self.site = request, site

    @cached_property
    def caller(self) -> Caller:
        """Late, since every page of the admin asks what the user may do, and few need the store."""
        warn = partial(messages.warning, self.request)
        return scheduler._caller(name="admin", actor=self.request.user.get_username(), warn=warn)

    @property
    def store(self) -> Store:
        return self.caller.store

    @cached_property
    def now(self) -> datetime:
        return self.store.now()

    def may(self, verb: str, model: str) -> bool:
        """Whoever may change or operate something may view it."""
        user: Any = self.request.user
        verbs = ("view", "change", "operate") if verb == "view" else (verb,)
        return any(user.has_perm(f"django_chronis.{each}_{model}") for each in verbs)

    def require(self, verb: str, model: str) -> None:
        if not self.may(verb, model):
            raise PermissionDenied

    def url(self, page: str, key: object = None, **query: str) -> str:
        args = [] if key is None else [quote(str(key))]
        path = reverse(f"admin:django_chronis_{page}", args=args, current_app=self.site.name)
        return f"{path}?{urlencode(query)}" if query else path

    def schedule_url(self, schedule: Schedule, page: str = "change") -> str:
        return self.url(f"{kind_of(schedule)}_{page}", schedule.pk)

    def render(self, template: str, title: object, trail: list[tuple[object, str]], **context: Any) -> TemplateResponse:
        """`trail` has the breadcrumbs between the app and this page."""
        self.request.current_app = self.site.name
        frame = {"title": title, "subtitle": None, "trail": trail, "trail_is_list": django.VERSION >= (6, 1)}
        return TemplateResponse(
            self.request,
            f"django_chronis/{template}.html",
            {**self.site.each_context(self.request), **frame, **context},
        )
