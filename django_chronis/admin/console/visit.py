"""One request to the console: who is asking, what they may do, and where its links lead."""

from collections.abc import Collection
from datetime import datetime
from functools import cached_property
from typing import Any

import django
from django.contrib import messages
from django.contrib.admin import AdminSite
from django.contrib.admin.utils import quote, unquote
from django.core.exceptions import PermissionDenied
from django.db.models import Q
from django.http import HttpRequest, QueryDict
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.html import format_html
from django.utils.http import urlencode

from django_chronis.admin.console import themes
from django_chronis.admin.console.wording import Wording
from django_chronis.api.polling import scheduler
from django_chronis.db.store import Store
from django_chronis.models import Run, Schedule
from django_chronis.operations import Caller
from django_chronis.schedules.manual_runs import reruns

# By function and not by `kind`: that has an index, and a row whose kind is damaged still lands in a list.
OF_KIND = {"job": Q(function__isnull=False), "rule": Q(function__isnull=True)}
LIST_VAR = "_changelist_filters"  # Django's own name for it.


def kind_of(schedule: Schedule) -> str:
    return "rule" if schedule.function is None else "job"


def _quoted(key: str) -> str:
    """A browser takes `.` and `..` out of a path, even if they are percent-encoded."""
    return key.replace(".", "_2E") if key in (".", "..") else str(quote(key))


def unquoted(text: str) -> str:
    return str(unquote(text.replace("_2E", ".")))


def is_from_script(request: HttpRequest) -> bool:
    return "X-Requested-With" in request.headers


def _as_written(message: str) -> str:
    """The admin capitalises a message's first character, which would misspell an id that the message begins with."""
    return format_html("<span>{}</span>", message) if message[:1].islower() else message


class Visit:
    def __init__(self, request: HttpRequest, site: AdminSite) -> None:
        self.request, self.site = request, site
        self.reruns: dict[str, str] = {}
        self.wording = Wording()  # That of the schedule which the request is about, once it is found.
        # The filters, search and order of the list of schedules that led here.
        self.list_query = QueryDict(request.GET.get(LIST_VAR, "")).urlencode()

    @property
    def kept(self) -> dict[str, str]:
        """For the address of a page that leads back to that list."""
        return {LIST_VAR: self.list_query} if self.list_query else {}

    def list_url(self, kind: str) -> str:
        return "?".join(filter(None, (self.url(f"{kind}_changelist"), self.list_query)))

    @cached_property
    def caller(self) -> Caller:
        """Late, since every page of the admin asks what the user may do, and few need the store."""
        return scheduler.gateway.caller(name="admin", actor=self.request.user.get_username(), warn=self.warn)

    @property
    def store(self) -> Store:
        return self.caller.store

    @cached_property
    def now(self) -> datetime:
        return self.store.now()

    def warn(self, message: str) -> None:
        messages.warning(self.request, _as_written(self.wording(message)))

    def refuse(self, message: str) -> None:
        messages.error(self.request, _as_written(self.wording(message)))

    def load_reruns(self, runs: Collection[Run]) -> None:
        """Find out, in one or two queries, which of the runs on a page were run again."""
        self.reruns |= reruns(self.caller, runs)

    def may(self, verb: str, model: str) -> bool:
        """Whoever may change or operate something may view it."""
        user: Any = self.request.user
        verbs = ("view", "change", "operate") if verb == "view" else (verb,)
        return any(user.has_perm(f"django_chronis.{each}_{model}") for each in verbs)

    def require(self, verb: str, model: str) -> None:
        if not self.may(verb, model):
            raise PermissionDenied

    def url(self, page: str, key: object = None, **query: str) -> str:
        args = [] if key is None else [_quoted(str(key))]
        path = reverse(f"admin:django_chronis_{page}", args=args, current_app=self.site.name)
        return f"{path}?{urlencode(query)}" if query else path

    def schedule_url(self, schedule: Schedule, page: str = "change") -> str:
        """A task, or an alert, has only its run's page."""
        if schedule.only_run:
            return self.url("run_change", schedule.only_run.pk)
        return self.url(f"{kind_of(schedule)}_{page}", schedule.pk, **self.kept)

    def render(self, template: str, title: object, trail: list[tuple[object, str]], **context: Any) -> TemplateResponse:
        """`trail` has the breadcrumbs between the app and this page."""
        self.request.current_app = self.site.name
        frame = {"title": title, "subtitle": None, "trail": trail, "trail_is_list": django.VERSION >= (6, 1)}
        frame |= {"chronis_theme": themes.installed(), "kept": self.kept}
        if is_from_script(self.request):
            frame["messages"] = []  # They are left for a page that somebody will see.
        return TemplateResponse(
            self.request,
            f"django_chronis/{template}.html",
            {**self.site.each_context(self.request), **frame, **context},
        )
