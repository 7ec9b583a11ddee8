"""The lists' filters and search. None of them reads its choices from the table."""

import json
import operator
from collections.abc import Iterator
from contextlib import suppress
from functools import reduce
from typing import Any

from django.contrib import admin, messages
from django.contrib.admin.views.main import SEARCH_VAR, ChangeList
from django.db import connections
from django.db.models import F, Q, QuerySet
from django.db.models.functions import Collate
from django.db.models.lookups import IContains
from django.http import HttpRequest
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from django_chronis.admin.console.labels import STATUSES
from django_chronis.admin.console.listing import COUNTED, SCOPE_VAR
from django_chronis.dialects import dialect_of
from django_chronis.models import Schedule, Tag
from django_chronis.models.alert import ALERTS
from django_chronis.models.schedule import AMONG_TASKS, AROUND_TASKS, TASK_ID_PREFIX, has_status
from django_chronis.models.tag import digest
from django_chronis.runs.stored_tasks import of_function
from django_chronis.statuses import ACTIVE, FAILURES, UNFINISHED, JobStatus, RunStatus
from django_chronis.values import could_be_stored

SEARCHED = 5000
_FEW_JOBS = 5000
_SEARCH_COLUMNS = ("name", "job_id", "function", "owner")


def exactly(rows: QuerySet[Any], column: str, value: str) -> QuerySet[Any]:
    return rows.filter(**{column: value}) if could_be_stored(value) else rows.none()


class _Choice(admin.SimpleListFilter):
    column: str

    def has_output(self) -> bool:
        return bool(self.lookup_choices or self.value())  # Django does not apply a filter that it does not show.

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        value = self.value()
        return exactly(queryset, self.column, value) if value else queryset


class StatusFilter(_Choice):
    title = _("status")
    parameter_name = column = "status"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        self._now = model_admin.visit(request).now
        return [(each.value, STATUSES[each]) for each in JobStatus]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        if (status := self.value()) not in (*ACTIVE, JobStatus.PAUSED):
            return super().queryset(request, queryset)
        return queryset.filter(has_status([str(status)], self._now))


class RunStatusFilter(_Choice):
    title = _("outcome")
    parameter_name = column = "status"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        return [(each.value, STATUSES[each]) for each in RunStatus]


class OutcomeFilter(_Choice):
    title = _("last outcome")
    parameter_name, column = "outcome", "last_run_status"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        never = {"job": ("emitted",), "rule": ("succeeded", "handed_off", "timed_out")}[model_admin.noun]
        return [(each.value, STATUSES[each]) for each in RunStatus if each not in (*UNFINISHED, *never)]


class FunctionFilter(_Choice):
    title = _("function")
    parameter_name = column = "function"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        return [(name, name) for name in sorted(model_admin.visit(request).caller.registry.functions.by_name)]


class RunFunctionFilter(FunctionFilter):
    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        if not (name := self.value()):
            return queryset
        return queryset.filter(of_function(name)) if could_be_stored(name) else queryset.none()


class RunKindFilter(admin.SimpleListFilter):
    title = _("kind")
    parameter_name = "kind"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        return [("tasks", _("Tasks")), ("scheduled", _("Runs of schedules")), ("alerts", _("Alerts"))]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        kinds = {"tasks": Q(schedule=None, event_json=None), "scheduled": Q(schedule__isnull=False), "alerts": ALERTS}
        return queryset.filter(kinds.get(self.value() or "", Q()))


class DeclaredFilter(admin.SimpleListFilter):
    title = _("origin")
    parameter_name = "declared"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        return [("yes", _("Declared in the code"))]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(declaration__isnull=False) if self.value() else queryset


class TaskFilter(admin.SimpleListFilter):
    """Leaves out the tasks that 0.2.0 stored as jobs, unless asked: here, or by a function, a failure or an id."""

    title = _("tasks from before 0.3.0")
    parameter_name = "tasks"

    def __init__(self, request: HttpRequest, params: dict[str, list[str]], model: Any, model_admin: Any) -> None:
        super().__init__(request, params, model, model_admin)
        by_id = request.GET.get(SEARCH_VAR, "").strip().startswith(TASK_ID_PREFIX)
        in_trouble = request.GET.get("outcome") in FAILURES or request.GET.get("status") == JobStatus.BROKEN
        self._tasks = model_admin.visit(request).store.schedules.filter(AMONG_TASKS)
        self._implied = by_id or in_trouble or bool(request.GET.get("function"))

    def has_output(self) -> bool:
        return bool(self.value() or self._tasks.order_by("job_id").values("pk")[:1])

    def value(self) -> str | None:
        return super().value() or ("too" if self._implied else None)

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        return [("only", _("Only tasks")), ("too", _("Jobs and tasks"))]

    def choices(self, changelist: ChangeList) -> Iterator[Any]:
        default, *others = super().choices(changelist)
        return iter([{**default, "display": _("Left out")}, *others])

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        if self.value() == "only":
            return queryset.filter(AMONG_TASKS)
        if self.value():
            return queryset
        # A database would rather walk the rows from the newest, past every task. So it is told which ones are jobs.
        keys = Schedule._base_manager.using(queryset.db).values_list("pk", flat=True)
        few = [key for side in AROUND_TASKS for key in keys.filter(side).order_by("job_id")[: _FEW_JOBS + 1]]
        return queryset.filter(Q(pk__in=few) if len(few) <= _FEW_JOBS else AROUND_TASKS[0] | AROUND_TASKS[1])


class TypedFilter(admin.ListFilter):
    """Boxes to type in, for values that are too many to list."""

    template = "django_chronis/typed_filter.html"
    boxes: dict[str, Any]

    def __init__(self, request: HttpRequest, params: dict[str, list[str]], model: Any, model_admin: Any) -> None:
        super().__init__(request, params, model, model_admin)
        self.parameter_name = next(iter(self.boxes))  # django-unfold takes every filter to have one.
        self.typed = {name: params.pop(name, [""])[-1].strip() for name in self.boxes}

    def has_output(self) -> bool:
        return True

    def expected_parameters(self) -> list[str | None]:
        return list(self.boxes)

    def choices(self, changelist: ChangeList) -> Iterator[Any]:
        yield {
            "boxes": [(name, label, self.typed[name]) for name, label in self.boxes.items()],
            "kept": [(name, value) for name, value in changelist.params.items() if name not in self.boxes],
        }


class LabelFilter(TypedFilter):
    title = _("label")
    boxes = {
        "owner": _("Owner"),
        "namespace": _("Namespace"),
        "target": _("Target"),
        "metadata_key": _("Metadata key"),
        "metadata_value": _("Metadata value"),
    }

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        for column in "owner", "namespace", "target":
            if self.typed[column]:
                queryset = exactly(queryset, column, self.typed[column])
        key, text = self.typed["metadata_key"], self.typed["metadata_value"]
        if not (key and text):
            if key or text:
                messages.warning(request, gettext("To filter by metadata, give both a key and a value."))
            return queryset.none() if key or text else queryset
        # Nobody types a JSON type: 7 finds the number and the string.
        digests = [digest(key, text)]
        with suppress(ValueError, RecursionError):
            digests.append(digest(key, json.loads(text)))
        return queryset.filter(pk__in=Tag.objects.filter(digest__in=digests).values("schedule_id"))


class ScheduleFilter(TypedFilter):
    title = _("schedule")
    boxes = {"schedule": _("Schedule's id"), "owner": _("Owner")}

    def __init__(self, request: HttpRequest, params: dict[str, list[str]], model: Any, model_admin: Any) -> None:
        super().__init__(request, params, model, model_admin)
        self._schedules = model_admin.visit(request).store.schedules

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        if self.typed["owner"]:
            queryset = exactly(queryset, "owner", self.typed["owner"])
        if not self.typed["schedule"]:
            return queryset
        found = exactly(self._schedules, "job_id", self.typed["schedule"]).values_list("pk", flat=True)
        return (
            queryset.filter(schedule_id__in=keys)
            if (keys := list(found))
            else exactly(queryset, "pk", self.typed["schedule"])
        )


def search_schedules(request: HttpRequest, rows: QuerySet[Any], text: str) -> QuerySet[Any]:
    """No portable index finds a word inside a name, so unless asked for all this reads only the newest rows."""
    # Ids, functions and owners compare byte for byte. Where that is by a collation, it would decide a search too.
    collation = dialect_of(connections[rows.db]).unicode_collation
    columns = [Collate(name, collation) if collation else F(name) for name in _SEARCH_COLUMNS]
    words = Q()
    for word in text[:200].split()[:10]:
        words &= reduce(operator.or_, (Q(IContains(column, word)) for column in columns))
    if request.GET.get(SCOPE_VAR) == "all":
        return rows.filter(words)
    keys = rows.values_list("pk", flat=True)
    floor = next(iter(keys[SEARCHED : SEARCHED + 1]), 0)
    newest = list(keys.filter(words, pk__gt=floor)[: COUNTED + 1])
    indexed = Q(job_id=text) | Q(owner=text) | (Q(declaration__isnull=False) & words)
    older = list(keys.filter(indexed).order_by()[: COUNTED + 1])
    if floor or len(newest) > COUNTED:
        vars(request)["chronis_search_note"] = gettext(
            "This shows the newest matches, declared jobs, and exact ids and owners. Older matches may be left out."
        )
    return rows.filter(pk__in={*newest, *older})
